// A journal names a checkout by its path, which may lead somewhere else by the time of the recovery.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { AT, crash, recover } from "../support/crash.js";
import { create, edit, makeRepo, plan, Repo, test } from "../support/repo.js";

const MINE = "alpha\nuncommitted\n";
const HALF = "ALPHA\nuncommitted\n";

async function killLandingIn(checkout) {
  checkout.write({ "a.txt": MINE });
  const input = plan(edit("a.txt", "alpha", "ALPHA"), create("new.txt", "new\n"));
  await crash(checkout, { at: AT.indexInstalled, args: ["apply", "-", "--dirty", "include"], input });
  assert.equal(checkout.read("a.txt"), HALF);
}

async function killedInLinkedWorktree() {
  const repo = makeRepo();
  repo.git("worktree", "add", "-q", "../linked");
  const linked = new Repo(repo.beside("linked"));
  await killLandingIn(linked);
  return { repo, linked };
}

function assertPutBack(checkout) {
  assert.deepEqual([checkout.read("a.txt"), checkout.status(), checkout.leftovers()], [MINE, " M a.txt", []]);
}

function assertRescued({ warnings }) {
  assert.match(warnings.join("\n"), /nothing was put back/);
  const [, saved] = /uncommitted a\.txt.* is in (.*)\.$/m.exec(warnings.join("\n"));
  assert.equal(fs.readFileSync(saved, "utf8"), MINE);
}

function copy(from, name) {
  execFileSync("cp", ["-Rp", from.root, from.beside(name)]);
  return new Repo(from.beside(name));
}

test("a worktree that git has moved is put back in its new place, and a newcomer in the old one is left", async () => {
  const { repo, linked } = await killedInLinkedWorktree();
  repo.git("worktree", "move", "../linked", "../moved");
  repo.git("worktree", "add", "-q", "-b", "newcomer", "../linked");
  linked.write({ "a.txt": HALF, "new.txt": "new\n" });
  const before = linked.snapshot();
  assert.deepEqual((await recover(repo)).warnings, []);
  assertPutBack(new Repo(repo.beside("moved")));
  assert.deepEqual(linked.snapshot(), before);
});

test("a worktree that was moved by hand is put back by a command that runs in it", async () => {
  const { repo, linked } = await killedInLinkedWorktree();
  const moved = new Repo(repo.beside("moved"));
  fs.renameSync(linked.root, moved.root);
  await recover(moved);
  assertPutBack(moved);
});

test("the uncommitted text of a worktree that cannot be found is rescued, and outlives gc", async () => {
  const { repo, linked } = await killedInLinkedWorktree();
  fs.renameSync(linked.root, repo.beside("hidden"));
  const report = await recover(repo);
  await (await repo.open()).gc();
  assertRescued(report);
  assert.deepEqual(repo.leftovers(), []);
});

test("the uncommitted text of a worktree that git has removed is rescued", async () => {
  const { repo } = await killedInLinkedWorktree();
  repo.git("worktree", "remove", "--force", "../linked");
  assertRescued(await recover(repo));
  assert.deepEqual(repo.leftovers(), []);
});

test("a copy of the repository leaves the original's worktree alone", async () => {
  const { repo, linked } = await killedInLinkedWorktree();
  const before = [linked.snapshot(), linked.leftovers()];
  const { status, stderr } = copy(repo, "copy").mfc(["log"]);
  assert.deepEqual([status, linked.snapshot(), linked.leftovers()], [0, ...before]);
  assertRescued({ warnings: [stderr] });
  await recover(repo);
  assertPutBack(linked);
});

test("a copy of a linked worktree does not take the original's place", async () => {
  const { linked } = await killedInLinkedWorktree();
  const other = copy(linked, "copy");
  const files = other.files();
  await recover(other);
  assertPutBack(linked);
  assert.deepEqual(other.files(), files);
});

test("a copy of a repository with its main checkout recovers its own files only", async () => {
  const repo = makeRepo();
  await killLandingIn(repo);
  const before = [repo.snapshot(), repo.leftovers()];
  const other = copy(repo, "copy");
  await recover(other);
  assertPutBack(other);
  assert.deepEqual([repo.snapshot(), repo.leftovers()], before);
});

test.run();
