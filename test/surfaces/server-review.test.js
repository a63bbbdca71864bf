// What the server knows for the page: the glance, reviews, and plans in the background.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Agent } from "../hooks/agents.js";
import { adding, joinAll, queueRepo, release, untilRuns } from "../support/queue.js";
import { create, edit, makeRepo, plan, SIMPLE, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { serve } from "../support/server.js";
import { addWorktree, land, landsFrom, startIn } from "../support/worktrees.js";

const filesIn = (diff) => Array.from(diff.matchAll(/^diff --git a\/(\S+)/gm), ([, file]) => file);
const states = ({ worktrees }) => Object.fromEntries(worktrees.map(({ branch, state }) => [branch, state]));

test("a glance lists worktrees before any look, and follows landings without a new one", async () => {
  const repo = makeRepo();
  const one = addWorktree(repo, "one", { "a.txt": "one\n" });
  addWorktree(repo, "two", { "a.txt": "two\n" });
  const repository = await repo.open();
  assert.deepEqual(states(await repository.glance()), { one: undefined, two: undefined });
  await repository.status();
  await repository.status({ diffOf: one.root });
  const seen = await repository.glance();
  assert.deepEqual([seen.target, states(seen)], ["main", { one: "working", two: "working" }]);
  assert.deepEqual(seen.worktrees[0].overlaps[0].files, ["a.txt"]);

  const { planId, commit } = await landsFrom(one, { skipChecks: true });
  const { verdict, state } = (await repository.glance()).worktrees.at(-1);
  assert.deepEqual([state, verdict.planId, verdict.commit, verdict.skipped], ["landed", planId, commit, ["checks"]]);
});

test.slow(
  "a glance finds a prompt and a landing of an earlier day, and a prompt that was given elsewhere",
  async () => {
    const repo = makeRepo();
    const [one, two] = [addWorktree(repo, "one", { "a.txt": "one\n" }), addWorktree(repo, "two")];
    const { planId } = await land(one, { checks: ["false"] });
    const histories = repo.path(`.git/mfc/private-${process.getuid()}/history`);
    const [today] = fs.readdirSync(histories, { recursive: true }).filter((name) => name.endsWith(".jsonl"));
    fs.renameSync(`${histories}/${today}`, `${histories}/${today.replace(/[\d-]+\.jsonl$/, "2020-01-02.jsonl")}`);
    new Agent(one).prompt("Mend it");
    const visitor = new Agent(repo, { session: "visitor" });
    visitor.prompt("Edit the other one");
    visitor.in(two).edits({ "b.txt": "two\n" });
    visitor.says("Which name do you want?");
    const { worktrees } = await (await repo.open()).glance();
    assert.deepEqual(
      worktrees.map(({ branch, lastPrompt, verdict }) => [branch, lastPrompt, verdict?.planId]),
      [
        ["one", "Mend it", planId],
        ["two", "Edit the other one", undefined],
      ],
    );
  },
);

test.slow("a cancellation that an earlier release recorded is still known as one", async () => {
  const repo = makeRepo();
  const { planId } = await land(addWorktree(repo, "one", { "a.txt": "one\n" }), { checks: ["false"] });
  const file = `.git/mfc/plans/${planId}.json`;
  const error = { code: "INTERRUPTED", message: "Cancelled with `git mfc cancel`." };
  repo.write({ [file]: JSON.stringify({ ...JSON.parse(repo.read(file)), error }) });
  const server = await serve(repo);
  const [brief] = await server.expect(200, "GET", "/api/plans?brief");
  const { worktrees } = await server.expect(200, "GET", "/api/glance");
  assert.deepEqual([brief.error.wasCancelled, worktrees[0].verdict.error.wasCancelled], [true, true]);
});

test("undone work is not called landed, and conflict markers are a conflict", async () => {
  const repo = makeRepo();
  const [one, two] = [await startIn(repo, "one", { "b.txt": "one\n" }), await startIn(repo, "two", { "a.txt": "2\n" })];
  const repository = await repo.open();
  await repository.undo((await landsFrom(one)).planId);
  await repo.lands(SIMPLE);
  await repository.sync(["two"]);
  assert.deepEqual(states(await repository.status()), { two: "conflict", one: "undone" });
  assert.deepEqual((await repository.remove([], { landed: true })).removed, []);
  two.write({ "a.txt": "both\n" });
  await repository.remove(["one"]);
  assert.deepEqual(states(await repository.status()), { two: "working" });
});

test("a glance says which plans share a run, and how long that has left", async () => {
  const repo = queueRepo();
  release(repo);
  await repo.lands(adding("first"));
  fs.rmSync(repo.beside("go"));
  const joined = await joinAll(repo, ["a", "b", "c"]);
  await untilRuns(repo, 2);
  const repository = await repo.open();
  // The first plan's run may give way to one for more plans at any moment.
  let queue;
  const isRunOfFirst = ({ planId, checks }) => checks?.length > 0 && planId === queue[0].checkedBy;
  await until(async () => (queue = (await repository.glance()).queue).some(isRunOfFirst));
  assert.equal(queue[0].title, "T-1");
  assert.ok(queue.every(({ msLeft }) => msLeft >= 0) && queue.length === joined.length);
});

test("a diff gives an earlier snapshot, or what is new since it, without what a sync has brought", async () => {
  const repo = makeRepo();
  const one = await startIn(repo, "one", { "first.txt": "1\n" });
  addWorktree(repo, "other");
  const server = await serve(repo);
  const diff = (body, status = 200) => server.expect(status, "POST", "/api/diff", { source: "one", ...body });
  const first = await diff();
  await repo.lands(SIMPLE);
  await server.expect(200, "POST", "/api/sync", { names: ["one"] });
  one.write({ "second.txt": "2\n" });
  const second = await diff({ since: first.snapshot });
  assert.deepEqual([filesIn(second.diff), filesIn(second.newer)], [["first.txt", "second.txt"], ["second.txt"]]);
  assert.equal((await diff({ snapshot: first.snapshot })).diff, first.diff);
  assert.equal((await diff({ source: "other", snapshot: first.snapshot }, 400)).error.code, "UNUSABLE_SNAPSHOT");

  await server.expect(200, "POST", "/api/remove", { names: ["one"], force: true });
  const objects = repo.git("count-objects");
  const changes = async (query) =>
    filesIn((await server.expect(200, "GET", `/api/snapshots/${second.snapshot}/diff${query}`)).diff);
  assert.deepEqual(await changes(""), ["first.txt", "second.txt"]);
  assert.deepEqual(await changes(`?since=${first.snapshot}`), ["a.txt", "second.txt"]);
  assert.equal(repo.git("count-objects"), objects);
});

test("a snapshot that is in the queue is not queued again", async () => {
  const repo = makeRepo();
  addWorktree(repo, "one", { "a.txt": "one\n" });
  const server = await serve(repo);
  const { snapshot } = await server.expect(200, "POST", "/api/diff", { source: "one" });
  const body = { source: "one", snapshot, background: true, checks: [WAIT_FOR_GO] };
  const { planId } = await server.expect(202, "POST", "/api/land", body);
  assert.equal((await server.expect(409, "POST", "/api/land", body)).error.code, "ALREADY_RUNNING");
  release(repo);
  assert.ok((await server.expect(200, "POST", "/api/wait", { ids: [planId] })).results[0].commit);
});

test("a logged plan and an undo run in the background, and wait gives the latest run's result", async () => {
  const repo = makeRepo();
  const server = await serve(repo);
  const { id } = await server.expect(201, "POST", "/api/plans", SIMPLE);
  const stale = await server.expect(201, "POST", "/api/plans", SIMPLE);
  const run = async (route, body) => {
    const { planId } = await server.expect(202, "POST", `/api/plans/${id}/${route}`, { ...body, background: true });
    return (await server.expect(200, "POST", "/api/wait", { ids: [planId] })).results[0];
  };
  assert.equal((await run("execute", { checks: ["false", "true"] })).error.code, "CHECK_FAILED");
  assert.equal((await run("execute", { checks: ["true"] })).error.code, "CHECK_FAILED");
  assert.equal((await run("execute", { checks: ["true"], replaceChecks: true })).commit, repo.head());
  const refusal = await server.expect(409, "POST", `/api/plans/${stale.id}/execute`, { background: true });
  assert.equal(refusal.error_type, "STALE_FILE");
  assert.deepEqual([(await run("undo")).commit, repo.read("a.txt")], [repo.head(), "alpha\n"]);
});

test("a failed plan names the fix that has landed it, through any number of fixes", async () => {
  const repo = makeRepo();
  const first = await repo.apply(SIMPLE, { checks: ["test -e y"] });
  const second = await repo.apply(plan(create("x", "")), { fix: first.planId });
  const repository = await repo.open();
  await repo.apply(plan(create("y", "")), { fix: second.planId, dryRun: true });
  assert.equal((await repository.show(first.planId)).fixedBy, undefined);
  const { planId } = await repo.lands(plan(create("y", "")), { fix: second.planId });
  for (const failed of [first, second]) assert.equal((await repository.show(failed.planId)).fixedBy, planId);
});

test("a search finds a plan by its id, its commit, or a path however it is written", async () => {
  const repo = makeRepo();
  const { root } = addWorktree(repo, "one");
  const { planId, commit } = await repo.lands(plan(create("docs/My guide.md", "")));
  await repo.lands(plan(edit("b.txt", "beta", "")));
  const repository = await repo.open();
  const paths = ["./docs/My guide.md", "  docs/my guide.md\n", repo.path("docs/My guide.md"), `${root}/docs`];
  for (const search of [planId, commit, commit.slice(0, 9).toUpperCase(), ...paths])
    assert.deepEqual(
      (await repository.log({ search })).map((one) => one.planId),
      [planId],
      search,
    );
});

test.run();
