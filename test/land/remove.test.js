import assert from "node:assert/strict";
import fs from "node:fs";
import { makeRepo, Repo, START, test } from "../support/repo.js";
import { landsFrom, startIn } from "../support/worktrees.js";

const IGNORING = { ...START, ".gitignore": "scratch/\n" };

/** Each leaves something in the worktree that exists nowhere else, and gives a file that must survive. */
const OWN_THINGS = {
  "worktree .*inner lies inside": (work) => (work.git("worktree", "add", "-q", "scratch/inner"), "scratch/inner/a.txt"),
  "worktree .*lost lies inside": (work) => {
    work.git("worktree", "add", "-q", "scratch/lost");
    fs.rmSync(work.path("scratch/lost/.git"));
    return "scratch/lost/a.txt";
  },
  "scratch/deep/own in it has commits": (work) => (
    Repo.create(work.path("scratch/deep/own"), START),
    "scratch/deep/own/a.txt"
  ),
  "scratch/clone in it has uncommitted": (work) => {
    work.git("clone", "-q", ".", "scratch/clone");
    work.write({ "scratch/clone/draft": "" });
    return "scratch/clone/draft";
  },
  "not landed: .claude/settings.local.json": (work) => (
    work.write({ ".claude/settings.local.json": "{}" }),
    ".claude/settings.local.json"
  ),
};

test("--remove keeps a worktree that holds something of its own, and the work still lands", async () => {
  const repo = makeRepo(IGNORING);
  for (const [at, [why, leave]] of Object.entries(OWN_THINGS).entries()) {
    const work = await startIn(repo, `w${at}`, { [`file${at}`]: "" });
    const file = leave(work);
    const { source, warnings } = await landsFrom(repo, { remove: true }, `w${at}`);
    assert.deepEqual([source.removed, fs.existsSync(work.path(file))], [false, true], why);
    assert.match(warnings.join(), new RegExp(why));
  }
});

test("--remove deletes ignored files, and a clone that has nothing of its own", async () => {
  const repo = makeRepo(IGNORING);
  const work = await startIn(repo, "w", { c: "", "scratch/cache/.git": "" });
  work.git("clone", "-q", ".", "scratch/clone");
  assert.equal(
    repo.mfc(["land", "w", "--remove"]).stdout.trimEnd().split("\n").at(-1),
    `Removed the branch w and the worktree ${work.root}`,
  );
  assert.equal(fs.existsSync(work.root), false);
});

test("--remove does not claim a worktree that has been switched to another branch", async () => {
  const repo = makeRepo();
  const before = await startIn(repo, "before");
  before.commit({ c: "" });
  before.git("switch", "-qc", "next");
  assert.match(repo.mfc(["land", "before", "--remove"]).stdout, /^Removed the branch before$/m);

  const during = await startIn(repo, "during");
  during.commit({ d: "" });
  const checks = [`git -C "${during.root}" switch -qc later`];
  const { source, warnings } = await landsFrom(repo, { remove: true, checks }, "during");
  assert.deepEqual([source.removed, fs.existsSync(before.root), fs.existsSync(during.root)], [false, true, true]);
  assert.match(warnings.join(), /during was not/);
});

test.run();
