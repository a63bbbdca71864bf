import assert from "node:assert/strict";
import { makeRepo, Repo, setVariable, test } from "../support/repo.js";
import { filesOn, followHint, land, landsFrom, landWhile, refusesFrom, startOn } from "../support/worktrees.js";

async function stack() {
  const repo = makeRepo({ base: "" });
  const parent = await startOn(repo, "parent", "main", { api: "v1\n", shim: "stopgap\n" });
  const child = await startOn(repo, "child", "parent", { api: "v2\n", shim: null });
  return { repo, parent, child };
}

function childByGit(repo) {
  repo.git("worktree", "add", "-q", "-b", "child", repo.beside("child"), "parent");
  const child = new Repo(repo.beside("child"));
  child.commit({ ui: "" });
  return child;
}

test("a stack of three lands from the bottom, each with only its own work", async () => {
  const { repo, child } = await stack();
  const top = await startOn(repo, "top", "child", { api: "v3\n" });
  await landsFrom(repo, { remove: true }, "parent");
  const targets = async () =>
    (await (await repo.open()).status()).worktrees.map(({ target, ahead }) => `${target} ${ahead}`);
  assert.deepEqual(await targets(), ["main 1", "child 1"]);
  await landsFrom(child);
  assert.deepEqual([repo.read("api"), repo.read("shim")], ["v2\n", null]);
  await landsFrom(top);
  assert.deepEqual(
    [repo.read("api"), repo.git("log", "-3", "--format=%s")],
    ["v3\n", "Work of top\nWork of child\nWork of parent"],
  );
});

test.slow("a child lands on its parent until that has landed, and does not take it to main", async () => {
  const { repo, parent, child } = await stack();
  await refusesFrom(repo, child, "INHERITED_COMMITS", { branch: "main" });
  assert.equal((await landsFrom(child)).branch, "parent");
  await landsFrom(parent);
  child.write({ api: "v3\n" });
  assert.deepEqual([(await landsFrom(child)).branch, repo.read("api")], ["main", "v3\n"]);
});

test.slow("a child that began after its parent's landing stays with the parent", async () => {
  const { repo, parent } = await stack();
  await landsFrom(parent);
  assert.equal((await landsFrom(await startOn(repo, "late", "parent", { late: "" }))).branch, "parent");
});

test.slow("what the parent took out before it landed does not come back with the child", async () => {
  const repo = makeRepo({ base: "" });
  const parent = await startOn(repo, "parent", "main", { api: "v1\n", debug: "d\n" });
  const child = await startOn(repo, "child", "parent", { ui: "u\n" });
  parent.git("reset", "-q", "--hard", "main");
  parent.commit({ api: "other\n" });
  await landsFrom(parent);
  await landsFrom(child);
  assert.deepEqual([filesOn(repo, "main"), repo.read("api")], [["api", "base", "ui"], "other\n"]);
});

test.slow("a child follows a parent that was squashed by hand, or that git made", async () => {
  const { repo, child } = await stack();
  repo.git("merge", "-q", "--squash", "parent");
  repo.commit();
  repo.git("worktree", "add", "-q", "-b", "top", "../top", "child");
  const top = new Repo(repo.beside("top"));
  top.write({ api: "v3\n" });
  assert.deepEqual([(await landsFrom(child)).branch, repo.read("shim")], ["main", null]);
  assert.deepEqual([(await landsFrom(top)).branch, repo.read("api")], ["main", "v3\n"]);
});

test.slow("the work of a parent that was abandoned or undone does not land with the child", async () => {
  const abandoned = await stack();
  abandoned.repo.git("worktree", "remove", abandoned.parent.root);
  abandoned.repo.git("branch", "-D", "parent");
  await refusesFrom(abandoned.repo, abandoned.child, "INHERITED_COMMITS");

  const { repo, parent, child } = await stack();
  await landsFrom(parent);
  await (await repo.open()).undo();
  await refusesFrom(repo, child, "LANDED_BEFORE");
  await refusesFrom(repo, child, "INHERITED_COMMITS", { again: true });
});

test.slow("a child that git made follows a parent that was amended during its checks", async () => {
  const repo = makeRepo({ base: "" });
  const parent = await startOn(repo, "parent", "main", { api: "v1\n" });
  const child = childByGit(repo);
  await landWhile(parent, () => parent.git("commit", "-q", "--amend", "-m", "Reworded"));
  const { branch, filesChanged } = await land(child);
  assert.deepEqual([branch, filesChanged], ["main", ["ui"]]);
});

test.slow("a rebase does not make the parent's commits the child's", async () => {
  const { repo, child } = await stack();
  repo.commit({ other: "" });
  child.git("rebase", "-q", "main");
  await refusesFrom(repo, child, "INHERITED_COMMITS", { branch: "main" });
});

test.slow("nor does it bring back a commit that was amended off the target after the worktree began", async () => {
  const repo = makeRepo({ base: "" });
  const worktree = await startOn(repo, "w", "main", { own: "own\n" });
  repo.commit({ kept: "kept\n" }, "Keep");
  repo.commit({ mistake: "mistake\n" }, "Oops");
  worktree.git("rebase", "-q", "main");
  repo.git("rm", "-q", "mistake");
  repo.git("commit", "-q", "--amend", "--allow-empty", "-m", "Never mind");
  worktree.git("rebase", "-q", "main");
  followHint(worktree, await refusesFrom(repo, worktree, "INHERITED_COMMITS"), "git rebase");
  assert.deepEqual((await landsFrom(worktree)).filesChanged, ["own"]);
});

async function removeAndRestore(repo, name) {
  const repository = await repo.open();
  const { removed } = await repository.remove([name], { force: true });
  await repository.restore(removed[0].snapshot);
}

test.slow("a child that is removed and restored still follows a parent that is gone, or was renamed", async () => {
  const gone = await stack();
  await landsFrom(gone.repo, { remove: true }, "parent");
  await removeAndRestore(gone.repo, "child");
  assert.deepEqual([(await landsFrom(gone.child)).branch, filesOn(gone.repo, "main")], ["main", ["api", "base"]]);

  const repo = makeRepo({ base: "" });
  const parent = await startOn(repo, "parent", "main", { api: "v1\n" });
  const child = await startOn(repo, "child", "parent");
  parent.git("branch", "-m", "renamed");
  child.write({ api: "v2\n" });
  child.git("commit", "-qa", "--amend", "--no-edit");
  await removeAndRestore(repo, "child");
  assert.deepEqual([(await landsFrom(child)).branch, filesOn(repo, "main")], ["renamed", ["base"]]);
});

test.slow("a child that git made follows a parent that landed, and was then reset to the fork point", async () => {
  const repo = makeRepo({ base: "" });
  const parent = await startOn(repo, "parent", "main");
  const child = childByGit(repo);
  parent.write({ api: "" });
  await landsFrom(parent);
  parent.git("reset", "-q", "--hard", "HEAD~");
  assert.equal((await landsFrom(child)).branch, "main");
});

test.slow("but not a parent whose work came to nothing", async () => {
  const repo = makeRepo({ base: "" });
  const parent = await startOn(repo, "parent", "main", { api: "" });
  parent.write({ api: null });
  assert.equal((await land(parent)).commit, undefined);
  const child = childByGit(repo);
  assert.equal((await landsFrom(child)).branch, "parent");
});

test.slow("nor one that had nothing to land, and was moved only after the child began", async () => {
  const ways = [
    (parent) => parent.git("commit", "-q", "--amend", "-m", "Other words"),
    (parent) => parent.git("commit", "-q", "--allow-empty", "-m", "Nothing"),
    (parent) => [{ api: "" }, { api: null }].forEach((files) => parent.commit(files)),
  ];
  for (const way of ways) {
    const repo = makeRepo({ base: "" });
    repo.commit({ second: "" });
    const parent = await startOn(repo, "parent", "main");
    way(parent);
    const child = childByGit(repo);
    assert.equal((await land(parent)).commit, undefined);
    assert.equal((await landsFrom(child)).branch, "parent");
  }
});

test.slow(
  "a child that git made follows a parent only if that was squashed by hand after the child began",
  async () => {
    const now = Math.floor(Date.now() / 1000);
    for (const [forkedAt, target] of [
      [now + 100, "main"],
      [now + 300, "parent"],
    ]) {
      const repo = makeRepo({ base: "" });
      await startOn(repo, "parent", "main", { api: "" });
      setVariable("GIT_COMMITTER_DATE", `${now + 200} +0000`);
      repo.git("merge", "-q", "--squash", "parent");
      repo.commit();
      setVariable("GIT_COMMITTER_DATE", `${forkedAt} +0000`);
      assert.equal((await landsFrom(childByGit(repo))).branch, target);
      delete process.env.GIT_COMMITTER_DATE;
    }
  },
);

for (const maker of ["git", "start"])
  test.slow(`a child that ${maker} made stays with a parent whose inherited commits have landed`, async () => {
    const repo = makeRepo({ base: "" });
    const bottom = await startOn(repo, "bottom", "main", { api: "v1\n" });
    await startOn(repo, "parent", "bottom");
    bottom.write({ api: "v2\n" });
    bottom.git("commit", "-qa", "--amend", "-m", "Second try");
    const child = maker === "git" ? childByGit(repo) : await startOn(repo, "child", "parent", { ui: "" });
    await landsFrom(bottom);
    assert.equal((await landsFrom(child)).branch, "parent");
  });

test.slow("a child's conflict is not skipped because its parent had merged the target", async () => {
  const repo = makeRepo({ list: "start\nend\n" });
  const parent = await startOn(repo, "parent", "main", { list: "start\ndropped\nend\n" });
  repo.commit({ other: "" });
  parent.git("merge", "-q", "--no-edit", "main");
  const child = await startOn(repo, "child", "parent", { list: "start\ndropped\nchild\nend\n" });
  parent.commit({ list: "start\nend\n", api: "" });
  await landsFrom(parent);
  await land(child);
  assert.doesNotMatch(repo.read("list"), /dropped/);
});

test.slow("the advice for a child's conflict that no markers can show replays only its own commits", async () => {
  const { repo, parent, child } = await stack();
  await landsFrom(parent);
  repo.commit({ api: "\0theirs\n" });
  const result = await land(child);
  assert.throws(() => followHint(child, result, "cd "), /rebase --onto main/);
  assert.equal(child.status(), "UU api\nD  shim");
});

test.slow(
  "a child that is made from the amended commit, in the second of the landing, stays on its parent",
  async () => {
    const repo = makeRepo({ base: "" });
    const parent = await startOn(repo, "parent", "main", { api: "v1\n" });
    const before = `@${Math.floor(Date.now() / 1000)} +0000`;
    await landWhile(parent, () => {
      parent.write({ api: "v2\n" });
      parent.git("commit", "-qa", "--amend", "--no-edit");
    });
    setVariable("GIT_COMMITTER_DATE", before);
    repo.git("worktree", "add", "-q", "-b", "child", repo.beside("child"), "parent");
    const child = new Repo(repo.beside("child"));
    child.commit({ ui: "" });
    assert.equal((await land(child)).branch, "parent");
    assert.deepEqual((await landsFrom(parent)).filesChanged, ["api", "ui"]);
  },
);

test.slow("undo in a parent reverses its own landing, and not what a child has landed on it", async () => {
  const { repo, parent } = await stack();
  await landsFrom(parent);
  await landsFrom(await startOn(repo, "late", "parent", { ui: "" }));
  assert.equal((await (await parent.open()).undo()).branch, "main");
  assert.deepEqual([filesOn(repo, "main"), parent.read("ui")], [["base"], ""]);
});

test.run();
