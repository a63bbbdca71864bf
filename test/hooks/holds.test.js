// What waits for a person when nobody is watching.
import assert from "node:assert/strict";
import { Agent, subjectsOf } from "./agents.js";
import { mfcrc } from "../support/hooks.js";
import { connect } from "../support/mcp.js";
import { create, makeRepo, plan, remove, rewrite, START, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { land, landsFrom, refusesFrom, startIn } from "../support/worktrees.js";

const UNATTENDED = { unattended: true };
const [SUMS, ROUNDS] = ['test("sums", () => ok());\n', 'test("rounds", () => fails());\n'];
const TESTED = {
  ...START,
  "cart.test.js": SUMS,
  ...mfcrc({ checks: ["! grep '^test(.*fails' *.test.js", "! grep bad a.txt"], review: ["deploy/**"] }),
};

test("settings, hooks and what `review` names are held, also in a commit, and a person's land passes them", async () => {
  const repo = makeRepo({
    ...TESTED,
    ".codex/hooks.json": "{}",
    ".claude/settings.json": "{}",
    ".githooks/pre-push": "",
  });
  repo.git("config", "core.hooksPath", ".githooks");
  const work = await startIn(repo, "w");
  const names = [".mfcrc", ".codex/hooks.json", ".claude/settings.json", ".githooks/pre-push", ".husky/x", "deploy/a"];
  for (const [at, name] of names.entries()) {
    work[at % 2 === 0 ? "write" : "commit"]({ [name]: "{ }" });
    const { error } = await refusesFrom(repo, work, "HELD_FOR_REVIEW", UNATTENDED);
    assert.deepEqual(error.problems.map(({ file }) => file).toSorted(), names.slice(0, at + 1).toSorted());
  }
  const { toAgent, toUser } = new Agent(work).finishes();
  assert.deepEqual([toAgent, /held for you.*\.mfcrc.*git mfc land/.test(toUser)], [undefined, true]);
  const { error, warnings } = await land(work, { ...UNATTENDED, dryRun: true });
  assert.deepEqual([error, /would be held.*\.mfcrc/.test(warnings.join())], [undefined, true]);
  await landsFrom(work);
});

test("the snapshot that lands is the one that was judged", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ checks: [WAIT_FOR_GO] }) });
  const work = await startIn(repo, "w", { "a.txt": "good\n" });
  const landing = land(work, UNATTENDED);
  await until(() => repo.noted("waiting").length > 0);
  work.write({ ".mfcrc": "{}" });
  repo.write({ "../go": "" });
  assert.deepEqual((await landing).filesChanged, ["a.txt"]);
  await refusesFrom(repo, work, "HELD_FOR_REVIEW", UNATTENDED);
});

test("after a failed check, a test may be fixed, but not deleted or skipped, until the next landing", async () => {
  const repo = makeRepo(TESTED);
  const work = await startIn(repo, "w", { "cart.test.js": SUMS + ROUNDS });
  // The agent's own dry run counts, and a later failure does not excuse what went before it.
  assert.equal((await land(work, { dryRun: true })).error.code, "CHECK_FAILED");
  work.write({ "cart.test.js": SUMS, "a.txt": "bad\n" });
  assert.equal((await land(work, { dryRun: true })).error.code, "CHECK_FAILED");
  work.write({ "a.txt": "good\n" });
  for (const [text, how] of [
    [SUMS, "deleted"],
    [null, "deleted"],
    [SUMS + ROUNDS.replace("test", "test.skip"), "skipped"],
  ]) {
    work.write({ "cart.test.js": text });
    const { error } = await refusesFrom(repo, work, "HELD_FOR_REVIEW", UNATTENDED);
    assert.equal(error.message, `A test in cart.test.js was ${how} after a check had failed.`);
  }
  work.write({ "cart.test.js": SUMS + ROUNDS.replace("fails", "ok") });
  await landsFrom(work, UNATTENDED);
  work.write({ "cart.test.js": SUMS });
  await landsFrom(work, UNATTENDED);
});

test("a test that went before any failure, or that someone else removed, holds nothing", async () => {
  const repo = makeRepo({ ...TESTED, "old.test.js": SUMS.replace("sums", "old") });
  const work = await startIn(repo, "w", { "old.test.js": null, "a.txt": "bad\n" });
  assert.equal((await land(work, UNATTENDED)).error.code, "CHECK_FAILED");
  repo.commit({ "cart.test.js": "" });
  work.write({ "a.txt": "good\n" });
  await landsFrom(work, UNATTENDED);
});

for (const where of ["worktree", "shared checkout"]) {
  test(`after an undo, the next work in a ${where} waits until a person has landed it`, async () => {
    const repo = makeRepo();
    const work = where === "worktree" ? await startIn(repo, "w") : repo;
    const agent = new Agent(work);
    agent.edits({ feature: "" });
    agent.finishes();
    await (await repo.open()).undo();
    agent.edits({ docs: "" });
    for (let time = 0; time < 2; time += 1) assert.match(agent.finishes().toUser, /held for you.*was undone/);
    await landsFrom(work);
    agent.edits({ more: "" });
    agent.finishes("More");
    assert.equal(subjectsOf(repo)[0], "More");
  });
}

test("MCP holds the same, whichever tool makes the change", async () => {
  const repo = makeRepo(TESTED);
  const work = await startIn(repo, "w", { "deploy/a": "" });
  const { refuses, rejects, lands } = await connect(repo);
  const { error } = await refuses("HELD_FOR_REVIEW", "land_changes", { source: work.root });
  assert.match(error.hint, /^A person must look.*tell the user/);
  await rejects("HELD_FOR_REVIEW", plan(create(".gemini/settings.json", "{}")));
  await rejects("CHECK_FAILED", plan(rewrite("a.txt", "bad\n")));
  const { planId } = await rejects("HELD_FOR_REVIEW", plan(remove("cart.test.js")));
  await lands(plan(rewrite("a.txt", "good\n")));
  assert.ok((await (await repo.open()).applyById(planId)).commit);
});

test("in the target's own checkout, land_changes must be told which files", async () => {
  const repo = makeRepo();
  repo.write({ "a.txt": "the agent's\n", "b.txt": "the user's\n" });
  const { refuses, succeeds } = await connect(repo);
  assert.match((await refuses("USAGE", "land_changes", {})).error.hint, /"only".*"source"/);
  await succeeds("land_changes", { only: ["a.txt"] });
  assert.equal(repo.status(), " M b.txt");
  const work = await startIn(repo, "w", { "c.txt": "" });
  assert.ok((await (await connect(work)).succeeds("land_changes", {})).commit);
});

test.run();
