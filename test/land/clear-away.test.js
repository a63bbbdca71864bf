// Telling worktrees apart with `status`, and clearing them away with `remove`.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Agent } from "../hooks/agents.js";
import { makeRepo, Repo, START, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { addWorktree, filesOn, land, landsFrom, startIn, startOn } from "../support/worktrees.js";

const remove = async (repo, names, options) => (await repo.open()).remove(names, options);
const states = async (repo) =>
  (await (await repo.open()).status()).worktrees.map(({ branch, state }) => `${branch} ${state}`);

test("a worktree that was removed by force comes back whole, and lands where it was to", async () => {
  const repo = makeRepo({ ...START, ".gitignore": "*.db\n" });
  repo.git("branch", "develop");
  const work = await startOn(repo, "w", "develop", { committed: "" });
  work.write({ draft: "draft", "data/notes.db": "irreplaceable" });
  const [files, head] = [work.files(), work.head()];
  await work.staysPut("UNCOMMITTED_CHANGES", () => remove(repo, ["w"]));
  const [{ snapshot, kept }] = (await remove(work, ["w"], { force: true })).removed;
  assert.deepEqual(
    [fs.existsSync(work.root), repo.git("branch", "--list", "w"), new Repo(kept).read("data/notes.db")],
    [false, "", "irreplaceable"],
  );
  repo.git("gc", "-q", "--prune=now");
  await (await repo.open()).restore(snapshot);
  assert.deepEqual([work.files(), work.head()], [files, head]);
  assert.deepEqual((await landsFrom(work)).filesChanged, ["committed", "draft"]);
  assert.ok(filesOn(repo, "develop").includes("committed"));
});

test.slow("status gives each state, with those that need a person first, and notices each change", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ checks: ["! grep DRAFT b.txt"] }) });
  await startIn(repo, "idle");
  await landsFrom(await startIn(repo, "done", { done: "" }));
  const good = await startIn(repo, "good", { good: "1" });
  await land(good, { dryRun: true });
  await land(await startIn(repo, "secret", { "x.orig": "" }));
  const { planId } = await land(await startIn(repo, "bad", { "b.txt": "DRAFT" }), { dryRun: true });
  const clash = await startIn(repo, "clash", { "a.txt": "mine\n" });
  new Agent(await startIn(repo, "thinking")).prompt();
  assert.equal((await states(repo)).length, 7);
  repo.commit({ "a.txt": "theirs\n" });
  const expected = [
    "clash conflict",
    "bad failed",
    "secret held",
    "good passed",
    "thinking working",
    "done landed",
    "idle empty",
  ];
  assert.deepEqual([await states(repo), await states(repo)], [expected, expected]);
  const shown = repo.mfc(["status"]).stdout;
  assert.match(
    shown,
    new RegExp(`^bad +failed +main \\(1 behind\\) +b.txt .*\n.*grep DRAFT.*\n +→ git mfc show ${planId}$`, "m"),
  );
  assert.match(repo.mfc(["log"]).stdout, new RegExp(`^${planId} .* failed .*dry run[^]* passed .*dry run`));

  good.write({ good: "2" });
  clash.git("checkout", "a.txt");
  assert.deepEqual(
    (await states(repo)).filter((row) => /good|clash/.test(row)),
    ["good working", "clash empty"],
  );
  const landing = land(good, { checks: [WAIT_FOR_GO] });
  await until(() => repo.noted("waiting").length > 0);
  assert.ok((await states(repo)).includes("good queued"));
  await assert.rejects(remove(repo, ["good"], { force: true }), { code: "ALREADY_RUNNING" });
  repo.write({ "../go": "" });
  await landing;
  assert.ok((await states(repo)).includes("good landed"));
});

test.slow("remove --landed takes what has landed in any way, and leaves what is new, busy or needed", async () => {
  const repo = makeRepo();
  await startIn(repo, "new");
  for (const name of ["done", "locked", "prompted", "again"])
    await landsFrom(await startIn(repo, name, { [name]: "" }));
  const at = (name) => new Repo(repo.beside(`repo.worktrees/${name}`));
  repo.git("worktree", "lock", at("locked").root);
  new Agent(at("prompted")).prompt();
  at("again").write({ more: "" });
  addWorktree(repo, "squashed").commit({ squashed: "" });
  repo.git("merge", "-q", "--squash", "squashed");
  repo.commit();
  const { removed, left } = await remove(repo, [], { landed: true });
  assert.deepEqual([removed.map(({ name }) => name), left.map(({ name }) => name)], [["done", "squashed"], ["locked"]]);
  new Agent(at("prompted")).says("Nothing to do.");
  assert.deepEqual(
    (await remove(repo, [], { landed: true })).removed.map(({ name }) => name),
    ["prompted"],
  );
});

test.slow(
  "not even --force removes a target, the main checkout or a nested repository, and then nothing goes",
  async () => {
    const repo = makeRepo();
    await startIn(repo, "spare");
    await startOn(repo, "parent", "main", { parent: "" });
    await startOn(repo, "child", "parent", { child: "" });
    addWorktree(repo, "develop");
    Repo.create((await startIn(repo, "nest")).path("inner"), START);
    const refusals = {
      main: "USAGE",
      develop: "USAGE",
      parent: "USAGE",
      nest: "UNCOMMITTED_CHANGES",
      nobody: "UNKNOWN_SOURCE",
    };
    for (const [name, code] of Object.entries(refusals))
      await repo.staysPut(code, () => remove(repo, ["spare", name], { force: true }));
    await repo.staysPut("USAGE", () => remove(repo, []));
    assert.equal((await remove(repo, ["parent", "child"], { force: true })).removed.length, 2);
  },
);

test.slow(
  "of what start supplied only the edits are kept, with large files and those that git is told not to see",
  async () => {
    const repo = makeRepo({
      ...START,
      ".gitignore": "node_modules\n.env*\n",
      ".worktreeinclude": ".env*\n",
      "package.json": "{}",
    });
    repo.write({ ".env": "A=1", ".env.test": "B=1", "node_modules/x/a.js": "", "node_modules/x/b.js": "" });
    const work = await startIn(repo, "w", { ".env": "A=2", huge: Buffer.alloc(10_000_001), "a.txt": "hidden" });
    fs.rmSync(work.path("node_modules/x/b.js"));
    work.write({ "node_modules/x/b.js": "patched" });
    work.git("update-index", "--assume-unchanged", "a.txt");
    const [{ kept }] = (await remove(repo, ["w"], { force: true })).removed;
    const names = new Repo(kept).files().filter((row) => !row.endsWith("/"));
    assert.deepEqual(
      names.map((row) => row.split(" ")[0]),
      [".env", "a.txt", "huge", "node_modules/x/b.js"],
    );
  },
);

test.slow("a worktree that git or rm removed comes back too, beside a new one of its name", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const ways = {
    deleted: (work) => fs.rmSync(work.root, { recursive: true }),
    removed: (work) => repo.git("worktree", "remove", "--force", work.root),
    "reused-2": async (work) => {
      repo.git("worktree", "remove", "--force", work.root);
      repo.git("branch", "-D", "reused");
      await startIn(repo, "reused", { theirs: "" });
    },
  };
  for (const [branch, act] of Object.entries(ways)) {
    const name = branch.replace("-2", "");
    const work = await startOn(repo, name, "main", { [name]: "" });
    work.write({ [`${name}.draft`]: "" });
    const { snapshot } = await repository.diff(name);
    await act(work);
    const { path, remadeOn } = await repository.restore(snapshot);
    assert.deepEqual([remadeOn, (await landsFrom(new Repo(path))).filesChanged], [branch, [name, `${name}.draft`]]);
  }
});

test.slow("a worktree that is removed and restored still knows what it amended", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  work.commit({ kept: "kept\n", key: "key\n" });
  repo.git("merge", "-q", "--squash", "w");
  repo.git("commit", "-qm", "Squashed by hand");
  work.git("rm", "-q", "key");
  work.git("commit", "-q", "--amend", "--no-edit");
  const repository = await repo.open();
  await repository.restore((await repository.remove(["w"], { force: true })).removed[0].snapshot);
  assert.deepEqual(
    [(await repository.land("w")).filesChanged, repo.read("key"), work.read("key")],
    [["key"], null, null],
  );
});

test.run();
