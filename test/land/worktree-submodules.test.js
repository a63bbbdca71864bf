import assert from "node:assert/strict";
import fs from "node:fs";
import { makeRepo, Repo, test } from "../support/repo.js";
import { addWorktree, land, landsFrom, startIn } from "../support/worktrees.js";

const LOCAL = ["-c", "protocol.file.allow=always"];
const submoduleOf = (checkout) => new Repo(checkout.path("vendor/lib"));
const keptIn = (repo) =>
  submoduleOf(repo).git("log", "--format=%s", "--glob=refs/mfc/kept", "--not", "HEAD").split("\n");

function withSubmodule() {
  const repo = makeRepo();
  Repo.create(repo.beside("library"), { "lib.txt": "good\n" });
  repo.git(...LOCAL, "submodule", "add", "-q", "../library", "vendor/lib");
  repo.commit();
  return repo;
}

test("edits in a submodule are named, and keep --remove from the worktree until they are committed", async () => {
  const repo = withSubmodule();
  const work = await startIn(repo, "w", { c: "", "vendor/lib/new.txt": "" });
  const first = await landsFrom(repo, { remove: true }, "w");
  assert.deepEqual([first.filesChanged, first.source.removed], [["c"], false]);
  assert.match(first.warnings.join(), /submodule vendor\/lib has uncommitted work/);

  const inner = submoduleOf(work);
  const start = inner.head();
  inner.commit({}, "set aside");
  inner.git("checkout", "-q", start);
  work.write({ d: "" });
  await landsFrom(repo, { remove: true }, "w");
  assert.deepEqual([fs.existsSync(work.root), keptIn(repo)], [false, ["set aside"]]);
  assert.deepEqual(fs.readdirSync(repo.path(".git/mfc/submodules")), []);
});

test("a submodule's commits outlive a worktree that is deleted without mfc", async () => {
  const repo = withSubmodule();
  const work = await startIn(repo, "w");
  work.git(...LOCAL, "submodule", "update", "--init");
  for (const subject of ["one", "two"]) submoduleOf(work).commit({ [subject]: "" }, subject);
  repo.git("worktree", "remove", "--force", work.root);
  await startIn(repo, "w2");
  assert.deepEqual(keptIn(repo).toSorted(), ["one", "two"]);
});

test("the checks see a commit that the main checkout's copy lacks, and that copy has it once it has landed", async () => {
  const repo = withSubmodule();
  const inner = submoduleOf(await startIn(repo, "w"));
  const landPushed = (text) => {
    inner.commit({ "lib.txt": text });
    inner.git("push", "-q", "origin", "HEAD:refs/heads/next");
    return land(repo, { checks: ["! grep -r broken vendor --exclude=.git"] }, "w");
  };
  assert.equal((await landPushed("broken\n")).error.code, "CHECK_FAILED");
  assert.equal((await landPushed("better\n")).status, "completed");
  assert.equal(submoduleOf(repo).git("show", `${inner.head()}:lib.txt`), "better");
  assert.equal((await startIn(repo, "next")).read("vendor/lib/lib.txt"), "better\n");
});

test("--remove takes a worktree whose submodule git checked out, but not files in one that it did not", async () => {
  const repo = withSubmodule();
  addWorktree(repo, "filled", { c: "" }).git(...LOCAL, "submodule", "update", "--init");
  assert.equal((await landsFrom(repo, { remove: true }, "filled")).source.removed, true);
  const work = addWorktree(repo, "unfilled", { d: "", "vendor/lib/draft": "mine" });
  const { warnings } = await landsFrom(repo, { remove: true }, "unfilled");
  assert.deepEqual([work.read("vendor/lib/draft"), /submodule vendor\/lib/.test(warnings.join())], ["mine", true]);
});

test("--remove keeps a worktree whose former submodule has commits of its own", async () => {
  const repo = withSubmodule();
  const work = addWorktree(repo, "w", { c: "" });
  work.git(...LOCAL, "submodule", "update", "--init");
  submoduleOf(work).commit({ mine: "" });
  work.git("submodule", "deinit", "-f", "vendor/lib");
  const { source, warnings } = await landsFrom(repo, { remove: true }, "w");
  assert.deepEqual([source.removed, /former submodule/.test(warnings.join())], [false, true]);
});

test.run();
