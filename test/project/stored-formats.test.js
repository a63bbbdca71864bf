// What each release left on users' disks must open whole in every later one.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { hookEvent } from "../support/guard.js";
import { gitFails, gitPasses } from "../support/hooks.js";
import { edit, plan, Repo, scratchFolder, sha256, test } from "../support/repo.js";
import { restoreScene } from "../support/stored-scene.js";

function restore(name, release = "format-1") {
  const box = scratchFolder();
  restoreScene(fs.readFileSync(new URL(`../fixtures/${release}/${name}.json`, import.meta.url), "utf8"), box);
  return new Repo(path.join(box, "repo"));
}

function stored(repo, folder) {
  return fs.readdirSync(repo.path(`.git/mfc/${folder}`)).map((name) => {
    const { format, ...record } = JSON.parse(repo.read(`.git/mfc/${folder}/${name}`));
    assert.equal(format, 1);
    return record;
  });
}

/** A later release may add keys, but none may be lost or changed. */
function assertHolds(actual, expected, at = "record") {
  if (typeof expected !== "object" || expected === null) return assert.equal(actual, expected, at);
  if (Array.isArray(expected)) assert.equal(actual?.length, expected.length, at);
  for (const [key, value] of Object.entries(expected)) assertHolds(actual?.[key], value, `${at}.${key}`);
}

test("plan records are listed and shown whole, and can be applied and undone", async () => {
  const repo = restore("records");
  const repository = await repo.open();
  const records = stored(repo, "plans");
  for (const record of records) assertHolds(await repository.show(record.planId), record);
  const listed = (await repository.log()).map(({ featureId, status }) => `${featureId} ${status}`);
  for (const line of ["stale failed", "planned planned", "failed rolled_back", "landed completed"]) {
    assert.ok(listed.includes(line), `${line} in ${listed}`);
  }

  const idOf = (name) => records.find(({ featureId }) => featureId === name).planId;
  for (const name of ["planned", "failed"]) assert.equal((await repository.applyById(idOf(name))).status, "completed");
  await repo.staysPut("ALREADY_APPLIED", () => repository.applyById(idOf("landed")));
  assert.equal((await repository.undo(idOf("landed"))).status, "completed");
  assert.deepEqual([repo.read("a.txt"), repo.read("b.txt"), repo.read("failed.txt")], ["alpha\n", "BETA\n", "f\n"]);
});

test("a paused build is shown whole, takes its answer, and lands with the task that it had done", async () => {
  const repo = restore("records");
  const repository = await repo.open();
  const { status, question, progress } = await repository.showBuild();
  assert.deepEqual([status, question, progress.completed], ["paused", "Which colour?", 1]);
  const [{ id }] = stored(repo, "builds");
  await repository.answerBuild(id, "teal");
  assert.equal((await repository.resumeBuild(id)).status, "completed");
  assert.deepEqual([repo.blob("HEAD:first.txt"), repo.blob("HEAD:colour.txt")], ["first", "teal"]);
  assert.deepEqual([repo.git("branch", "--list", "mfc/*"), repo.leftovers()], ["", []]);
});

test("the guard goes by the old read records, and the ledger grows by lines like its old ones", async () => {
  const repo = restore("records");
  const file = repo.path("b.txt");
  // A read record is named after the file's absolute path, which differs from run to run.
  const [agent] = fs.readdirSync(repo.path(".git/mfc/guard")).map((name) => repo.path(`.git/mfc/guard/${name}`));
  fs.renameSync(path.join(agent, fs.readdirSync(agent)[0]), path.join(agent, `${sha256(file).slice(0, 32)}.json`));
  const ledger = () => repo.read(".git/mfc/agent_trace.jsonl");
  const old = ledger();

  await repo.refuses("STALE_FILE", plan(edit("b.txt", "beta", "x", { expectedHash: sha256("") })));
  assert.ok(ledger().startsWith(old));
  assert.deepEqual(Object.keys(JSON.parse(ledger().slice(old.length))), Object.keys(JSON.parse(old)));

  repo.write({ "b.txt": "changed\n" });
  const { status, stderr } = repo.mfc(["guard"], { input: hookEvent(repo, "PreToolUse", "Write", file) });
  assert.deepEqual([status, JSON.parse(stderr).expected_hash], [2, sha256("beta\n")]);
});

test("installed hooks still check a commit, are not doubled, and come out cleanly", async () => {
  const repo = restore("records");
  repo.write({ "b.txt": "DRAFT\n" });
  assert.match(gitFails(repo, ["commit", "-am", "draft"]), /^earlier\n[^]*DRAFT/);

  const again = restore("records");
  for (const args of [
    ["install", "--claude"],
    ["uninstall", "--claude"],
  ])
    assert.equal(again.mfc(["hooks", ...args]).status, 0);
  assert.equal(repo.mfc(["hooks", "uninstall", "--claude"]).status, 0);
  for (const one of [repo, again]) {
    assert.deepEqual(fs.readdirSync(one.path(".git/hooks")), ["pre-commit"]);
    assert.equal(one.read(".git/hooks/pre-commit"), "#!/bin/sh\necho earlier >&2\n");
    assert.equal(one.read(".claude/settings.json"), '{\n  "model": "opus"\n}\n');
  }
  gitPasses(repo, ["commit", "-qam", "draft"]);
});

for (const [scene, folder] of [
  ["killed-main", "repo"],
  ["killed-linked", "linked"],
]) {
  test(`${scene}: the landing is put back with the uncommitted text, and the plan can be applied again`, async () => {
    const repo = restore(scene);
    const checkout = new Repo(repo.beside(folder));
    assert.equal(checkout.read("a.txt"), "ALPHA\nuncommitted\n");
    const { recovered, warnings } = await (await repo.open()).recover();
    assert.deepEqual([recovered.map(({ status }) => status), warnings, repo.leftovers()], [["rolled_back"], [], []]);
    assert.deepEqual([checkout.read("a.txt"), checkout.status()], ["alpha\nuncommitted\n", " M a.txt"]);
    assert.ok(!fs.existsSync(checkout.path("new")));

    const { status } = await (await checkout.open()).applyById(recovered[0].planId, { dirty: "include" });
    assert.deepEqual([status, checkout.blob("HEAD:a.txt")], ["completed", "ALPHA\nuncommitted\n"]);
  });
}

test("a landing that was killed after its commit is recorded as completed", async () => {
  const repo = restore("killed-after-commit");
  const before = repo.snapshot();
  const [{ status, commit }] = (await (await repo.open()).recover()).recovered;
  assert.deepEqual([status, commit, repo.snapshot(), repo.leftovers()], ["completed", repo.head(), before, []]);
  assert.deepEqual([repo.read("a.txt"), repo.status()], ["ALPHA\nuncommitted\n", ""]);
});

test("worktrees with no record land their own work on their own targets, after a kill or a move that failed too", async () => {
  const repo = restore("worktrees", "format-1-land");
  const repository = await repo.open();
  for (const record of stored(repo, "plans").filter(({ status }) => status === "completed"))
    assertHolds(await repository.show(record.planId), record);
  assert.equal(stored(repo, "sources").length, 2);
  repo.write({ "../unmoved/n": "3\n" });
  const landings = [];
  for (const name of ["fix", "child", "unmoved", "killed"]) {
    const { branch, filesChanged, error } = await (await new Repo(repo.beside(name)).open()).land();
    landings.push(error?.message ?? `${filesChanged} on ${branch}`);
  }
  assert.deepEqual(landings, ["fix on develop", "api on main", "n on main", "k on main"]);
  assert.deepEqual(
    [repo.read("api"), repo.read("n"), repo.leftovers(), stored(repo, "sources")],
    ["v2\n", "3\n", [], []],
  );
  assert.deepEqual((await repository.status()).queue, []);
  assert.deepEqual((await (await new Repo(repo.beside("parent")).open()).undo()).error?.code, "MERGE_CONFLICT");
});

test.run();
