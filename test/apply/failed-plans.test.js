// What the log and the result say about a plan that did not land.
import assert from "node:assert/strict";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { create, makeRepo, plan, SIMPLE, test, until, WAIT_FOR_GO } from "../support/repo.js";

test("the id of a run whose command failed is refused, and its record stays", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const { planId } = await repository.run(["sh", "-c", "echo x > a.txt; false"]);
  const record = await repository.show(planId);
  for (const dryRun of [false, true])
    await repo.staysPut("INVALID_PLAN", () => repository.applyById(planId, { dryRun }));
  assert.deepEqual(await repository.show(planId), record);
});

test("the id of a run that was killed is refused", async () => {
  const repo = makeRepo();
  const { pid, ended } = repo.start(["run", "--", "sh", "-c", WAIT_FOR_GO]);
  await until(() => repo.noted("waiting").length > 0);
  killTree(pid);
  await ended;
  const repository = await repo.open();
  const [{ planId }] = (await repository.recover()).recovered;
  await repo.staysPut("INVALID_PLAN", () => repository.applyById(planId));
});

test("a run that only failed its check can be applied by its id", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const { planId } = await repository.run(["sh", "-c", "echo x > a.txt"], { checks: ['test -e "$BOX/mended"'] });
  repo.write({ "../mended": "" });
  assert.deepEqual([(await repository.applyById(planId)).status, repo.blob("HEAD:a.txt")], ["completed", "x\n"]);
});

test("a dry run, passing or not, is only added to the record of a failed plan", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const { planId } = await repo.refuses("CHECK_FAILED", SIMPLE, { checks: ['test -e "$BOX/mended"'] });
  repo.write({ "../mended": "" });
  const record = await repository.show(planId);
  for (const [check, code] of [
    ["true", undefined],
    ["false", "CHECK_FAILED"],
  ]) {
    assert.equal((await repository.applyById(planId, { dryRun: true, checks: [check] })).error?.code, code);
    const { laterDryRun, ...rest } = await repository.show(planId);
    assert.deepEqual([rest, laterDryRun.error?.code], [record, code]);
  }
});

test("failedAt names the file that a check's output blames, or none", async () => {
  const repo = makeRepo();
  const source = plan(...["a.js", "b.js", "lib/a.js"].map((file) => create(file, "")));
  for (const [output, file] of [
    ["PASS a.js\nFAIL b.js", "b.js"],
    ["\u001b[32m✓\u001b[0m a.js\n\u001b[31m✗\u001b[0m b.js", "b.js"],
    ["ok 1 - a.js\nnot ok 2 - b.js", "b.js"],
    ["checking a.js\nb.js:3:1 unexpected token", "b.js"],
    ["checking b.js\nerror in lib/a.js", "lib/a.js"],
    ["b.js", "b.js"],
    ["PASS a.js\nFAIL other.js", ""],
    ["error in data.js, a.json and a.js.map", ""],
    ["checking a.js\nchecking b.js", ""],
  ]) {
    repo.write({ "../output": output });
    const { failedAt } = await repo.apply(source, { checks: ['cat "$BOX/output"; false'] });
    assert.equal(failedAt.file, file, output);
  }
});

test.run();
