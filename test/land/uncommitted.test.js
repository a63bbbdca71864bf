import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { makeRepo, Repo, START, test } from "../support/repo.js";
import { addWorktree, land, landsFrom, refusesFrom, startIn } from "../support/worktrees.js";

test("a worktree inside the source is no part of its work, even when git add -A has staged it", async () => {
  const repo = makeRepo();
  repo.git("worktree", "add", "-q", "trees/one");
  repo.git("add", "-A");
  repo.git("worktree", "add", "-q", "trees/two");
  repo.write({ c: "", "trees/two/draft": "" });
  assert.deepEqual((await landsFrom(repo)).filesChanged, ["c"]);
});

test("a worktree that has lost its .git lands nothing of the checkout around it, nor the other way round", async () => {
  const repo = makeRepo();
  repo.git("worktree", "add", "-q", "trees/job");
  fs.rmSync(repo.path("trees/job/.git"));
  repo.write({ "b.txt": "the user's\n", "trees/job/sub/c": "" });
  const { error } = await repo.staysPut("CHECKOUT_UNAVAILABLE", () => land(new Repo(repo.path("trees/job/sub"))));
  assert.match(error.hint, /git worktree repair/);
  const { filesChanged, warnings } = await landsFrom(repo);
  assert.deepEqual([filesChanged, /lost its \.git/.test(warnings.join())], [["b.txt"], true]);

  repo.git("worktree", "prune");
  await repo.staysPut("CHECKOUT_UNAVAILABLE", () => land(new Repo(repo.path("trees/job/sub"))));
});

test("a link in the place of an ignored folder is left out, and another link lands", async () => {
  const repo = makeRepo({ ...START, ".gitignore": ".venv/\n", "ui/.gitignore": "/dist/\n" });
  const work = addWorktree(repo, "w");
  for (const [link, target] of Object.entries({ ".venv": repo.root, "ui/dist": "../gone", dist: "ui" }))
    fs.symlinkSync(target, work.path(link));
  work.git("add", ".venv");
  const { filesChanged, source } = await landsFrom(repo, { remove: true }, "w");
  assert.deepEqual([filesChanged, source.removed, repo.read("a.txt")], [["dist"], true, "alpha\n"]);
});

test("a name that git forbids stops the landing", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { c: "", "docs/git~1": "" });
  assert.match((await refusesFrom(repo, work, "INVALID_PATH")).error.message, /docs\/git~1/);
});

test("a worktree that was never checked out is refused, and lands after the step that the hint gives", async () => {
  const repo = makeRepo();
  repo.git("worktree", "add", "-q", "--no-checkout", "../w");
  const work = new Repo(repo.beside("w"));
  work.write({ "a.txt": "mine\n" });
  const { error } = await repo.staysPut("CHECKOUT_UNAVAILABLE", () => land(work));
  spawnSync("sh", ["-c", /`(.*)`/.exec(error.hint)[1]], { cwd: work.root });
  assert.deepEqual([(await landsFrom(work)).filesChanged, repo.read("a.txt")], [["a.txt"], "mine\n"]);
});

test("nor does a commit there land as the deletion of the files that never came", async () => {
  const repo = makeRepo();
  repo.git("worktree", "add", "-q", "--no-checkout", "../w");
  const work = new Repo(repo.beside("w"));
  work.commit({ c: "" });
  const { error } = await refusesFrom(repo, work, "CHECKOUT_UNAVAILABLE");
  spawnSync("sh", ["-c", /`(.*)`/.exec(error.hint)[1]], { cwd: work.root });
  assert.deepEqual((await landsFrom(work)).filesChanged, ["c"]);
});

test("a file that is only intended to be added lands without a warning", async () => {
  const repo = makeRepo();
  for (const [file, checkout] of Object.entries({ c: await startIn(repo, "w"), d: repo })) {
    checkout.write({ [file]: "text\n" });
    checkout.git("add", "-N", file);
    const { filesChanged, warnings = [] } = await landsFrom(checkout);
    assert.deepEqual([filesChanged, warnings, checkout.status()], [[file], [], ""]);
  }
});

test.run();
