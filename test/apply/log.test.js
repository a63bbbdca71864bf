import assert from "node:assert/strict";
import fs from "node:fs";
import { create, edit, makeRepo, move, plan, SIMPLE, test } from "../support/repo.js";

const recordFile = (id) => `.git/mfc/plans/${id}.json`;

test("a record holds the plan, its files' times and its checks, and is written before they run", async () => {
  const repo = makeRepo();
  const source = plan(create("n", "n\n", { reason: "why" }), edit("a.txt", "alpha", "x", { dependencies: ["n"] }));
  const result = await repo.lands(source, { checks: ['git mfc -C "$BOX/repo" show "$MFC_PLAN_ID" --json'] });
  const record = await (await repo.open()).show(result.planId.slice(0, -2), { diff: true });
  assert.equal(JSON.parse(record.checks[0].output).status, "executing");
  assert.deepEqual(
    [record.status, record.commit, record.featureId, record.planContent.totalFiles],
    ["completed", result.commit, "T-1", 2],
  );
  const [first, second] = record.files;
  assert.deepEqual(first, {
    path: "n",
    operation: "create",
    phase: 0,
    dependencies: [],
    reason: "why",
    executed: true,
    rolledBack: false,
    executedAt: first.executedAt,
  });
  assert.deepEqual([second.phase, second.dependencies], [1, ["n"]]);
  const times = [
    record.createdAt,
    record.executionStartedAt,
    first.executedAt,
    second.executedAt,
    record.executionCompletedAt,
  ];
  assert.deepEqual(times.map((time) => new Date(time).toISOString()).toSorted(), times);
  assert.match(record.diff, /^\+x$/m);
  assert.equal(JSON.parse(repo.read(recordFile(result.planId))).format, 1);
});

test("a plan that was rolled back says why, shows its diff, and can be applied again, once", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const { planId } = await repo.refuses("CHECK_FAILED", SIMPLE, {
    checks: [{ name: "false", run: 'test -e "$BOX/mended"' }],
  });
  repo.write({ "../mended": "" });
  const record = await repository.show(planId, { diff: true });
  assert.deepEqual([record.status, record.files[0].rolledBack, record.rollbackLog.length], ["rolled_back", true, 1]);
  assert.match(record.failureReason, /"false" failed/);
  assert.match(record.diff, /^\+ALPHA$/m);
  assert.equal((await repository.applyById(planId)).status, "completed");
  assert.equal((await repository.show(planId)).failureReason, undefined);
  await repo.staysPut("ALREADY_APPLIED", () => repository.applyById(planId));
});

test("log filters, newest first", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  await repo.lands({ featureId: "one", files: [move("b.txt", "d/b.txt")] });
  await repo.apply({ featureId: "two", files: [edit("a.txt", "absent", "")] });
  await repository.plan({ featureId: "three", files: [create("d/n", "")] });
  const features = async (filter) => (await repository.log(filter)).map(({ featureId }) => featureId).join();
  assert.equal(await features(), "three,two,one");
  assert.equal(await features({ feature: "two" }), "two");
  assert.equal(await features({ status: "completed", limit: 1 }), "one");
  assert.equal(await features({ file: "b.txt" }), "one");
  assert.equal(await features({ since: "1 hour ago", limit: 2 }), "three,two");
  assert.equal(await features({ since: "2999-01-01" }), "");
  await assert.rejects(features({ since: "01/02/2026" }), { code: "USAGE" });
  assert.deepEqual(
    repo.mfc(["log", "--json", "--file", ".", "-n", "5"], { cwd: "d" }).json.map(({ featureId }) => featureId),
    ["three", "one"],
  );
});

test("an unknown or ambiguous id is named", async () => {
  const repository = await makeRepo().open();
  const { id } = await repository.plan(SIMPLE);
  await repository.plan(SIMPLE);
  await assert.rejects(repository.show(id.slice(0, 1)), { code: "AMBIGUOUS_PLAN_ID" });
  for (const unknown of ["zzzz", "../mutex", ""])
    await assert.rejects(repository.show(unknown), { code: "UNKNOWN_PLAN" });
});

test("a damaged record is reported and set aside; one from a later release is left alone", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const [cut, odd, newer, sound] = [
    await repository.plan(SIMPLE),
    await repository.plan(SIMPLE),
    await repository.plan(SIMPLE),
    await repository.plan(SIMPLE),
  ];
  fs.truncateSync(repo.path(recordFile(cut.id)), 20);
  repo.write({ [recordFile(odd.id)]: '{"format": 1}', [recordFile(newer.id)]: '{"format": 2}' });
  const { status, json, stderr } = repo.mfc(["log", "--json"]);
  assert.deepEqual([status, json.map(({ planId }) => planId)], [0, [sound.id]]);
  assert.deepEqual([stderr.match(/is damaged/g).length, /newer mfc/.test(stderr)], [2, true]);
  assert.equal(fs.readdirSync(repo.path(".git/mfc/damaged")).length, 2);
  await repository.gc({ keepDays: 0 });
  assert.deepEqual(fs.readdirSync(repo.path(".git/mfc/plans")), [`${newer.id}.json`]);
});

test("gc keeps recent records", async () => {
  const repo = makeRepo();
  await repo.lands(SIMPLE);
  assert.deepEqual(repo.mfc(["gc", "--json"]).json, { worktreesRemoved: 0, plansRemoved: 0, buildsRemoved: 0 });
  assert.equal(repo.mfc(["gc", "--json", "--keep-days", "0"]).json.plansRemoved, 1);
});

test("the log is stored under NODE_ENV=test too", () => {
  const repo = makeRepo();
  repo.mfc(["apply", "-"], { input: SIMPLE, env: { NODE_ENV: "test" } });
  assert.equal(repo.mfc(["log", "--json"]).json.length, 1);
});

test.run();
