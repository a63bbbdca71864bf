import assert from "node:assert/strict";
import fs from "node:fs";
import {
  adding,
  applying,
  endsOf,
  join,
  joinAll,
  joinAsProcess,
  queueOf,
  queueRepo,
  release,
  tipsOf,
  untilRuns,
} from "../support/queue.js";
import { create, edit, home, makeRepo, plan, SIMPLE, START, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { startGit } from "../support/rendezvous.js";
import { land, startIn } from "../support/worktrees.js";

test("plans are checked at once, each on top of those ahead, and land in their order with no second run", async () => {
  const repo = queueRepo({ concurrency: 3, batch: false });
  const joined = await joinAll(repo, ["a", "b"]);
  const landing = land(await startIn(repo, "w", { "new/c": "" }));
  await untilRuns(repo, 3);
  release(repo);
  await Promise.all([endsOf(joined), landing]);
  const all = ["a", "a b", "a b c"];
  assert.deepEqual([repo.noted("runs").toSorted(), tipsOf(repo), repo.status(), repo.leftovers()], [all, all, "", []]);
});

test("only the bad plan fails, and the one behind it says why it was checked again", async () => {
  const repo = queueRepo({ concurrency: 3, batch: false });
  const joined = await joinAll(repo, ["a", "bad", "c"]);
  await untilRuns(repo, 3);
  release(repo);
  const [a, bad, c] = await endsOf(joined);
  assert.deepEqual(
    [a.error, bad.error.code, c.error, tipsOf(repo)],
    [undefined, "CHECK_FAILED", undefined, ["a", "a c"]],
  );
  assert.deepEqual(c.queue.checkedAgain, [`landing ${bad.planId}, which it was built on, changed or failed`]);
  // If `bad` fails before `a` has passed, its check is tried on `a` once more.
  assert.deepEqual([new Set(repo.noted("runs")).size, bad.checks.map(({ status }) => status)], [4, ["failed"]]);
});

test("what fits or clashes with a plan ahead counts for nothing once that plan has failed", async () => {
  const repo = queueRepo({ concurrency: 3, batch: false });
  const joined = [await join(repo, plan(create("new/bad", ""), create("new/x", "first")))];
  joined.push(
    await join(repo, plan(create("new/x", "second"))),
    await join(repo, plan(edit("new/x", "first", "third"))),
  );
  joined.push(await join(repo, plan(create("new/y", ""))));
  release(repo);
  const codes = (await endsOf(joined)).map(({ error }) => error?.code);
  assert.deepEqual([codes, repo.read("new/x")], [["CHECK_FAILED", undefined, "FILE_MISSING", undefined], "second"]);
});

test("a plan that fits nowhere, and a plan for another branch, wait for nobody", async () => {
  const repo = queueRepo();
  repo.git("branch", "other");
  await join(repo, adding("a"));
  assert.equal((await repo.apply(plan(edit("a.txt", "typo", "")))).error.code, "NO_MATCH");
  const elsewhere = await repo.apply(SIMPLE, { branch: "other", skipChecks: true });
  assert.deepEqual([elsewhere.status, elsewhere.queue], ["completed", undefined]);
});

test("a plan beyond the concurrency says what it waits for, and takes no worktree", async () => {
  const repo = queueRepo({ batch: false });
  const joined = await joinAll(repo, ["a", "b", "c"]);
  await untilRuns(repo, 1);
  await until(async () =>
    (await queueOf(repo)).slice(1).every(({ waitingFor }) => waitingFor === `landing ${joined[0].planId}`),
  );
  const waiting = ["waiting", `landing ${joined[0].planId}`];
  assert.deepEqual(
    (await queueOf(repo)).map(({ state, waitingFor }) => [state, waitingFor]),
    [["checking", undefined], waiting, waiting],
  );
  release(repo);
  assert.ok((await endsOf(joined)).at(-1).queue.waitedMs > 0);
  assert.deepEqual(
    [repo.noted("runs"), fs.readdirSync(repo.path(".git/mfc/worktrees"))],
    [
      ["a", "a b", "a b c"],
      ["0", "0.held"],
    ],
  );
});

test("two plans with nothing to check overtake a slow one, and the third waits", async () => {
  const repo = queueRepo();
  const slow = await join(repo, adding("a"));
  for (const name of ["b", "c"]) assert.ok((await repo.apply(adding(name), { skipChecks: true })).commit);
  const third = await join(repo, adding("d"), { skipChecks: true });
  release(repo);
  await endsOf([slow, third]);
  assert.deepEqual(tipsOf(repo), ["b", "b c", "a b c", "a b c d"]);
});

test("cancel stops a running plan of another process, and the next one lands without it", async () => {
  const repo = queueRepo();
  const first = await joinAsProcess(repo, applying(repo, "a"));
  const second = await join(repo, adding("b"));
  const repository = await repo.open();
  assert.deepEqual(await repository.cancel(first.planId), { planId: first.planId, status: "cancelled" });
  const { status, json } = await first.ended;
  assert.deepEqual([status, json.error.wasCancelled], [130, true]);
  release(repo);
  await second.ended;
  assert.deepEqual([tipsOf(repo), repo.leftovers(), repo.mfc(["cancel", second.planId]).status], [["b"], [], 2]);
});

test("a ticket that is held but not yet written is passed over", async () => {
  const repo = queueRepo();
  await join(repo, adding("a"));
  await untilRuns(repo, 1);
  const [ticket] = fs
    .readdirSync(repo.path(".git/mfc/queue"), { recursive: true })
    .filter((name) => /\/\d+-/.test(name));
  fs.truncateSync(repo.path(`.git/mfc/queue/${ticket}`));
  assert.deepEqual(await queueOf(repo), []);
});

test("a killed plan holds up nobody", async () => {
  const repo = queueRepo();
  const first = await joinAsProcess(repo, applying(repo, "a"));
  const second = await join(repo, adding("b"));
  process.kill(first.pid, "SIGKILL");
  release(repo);
  await second.ended;
  assert.deepEqual([tipsOf(repo), (await (await repo.open()).show(first.planId)).status], [["b"], "rolled_back"]);
});

test.slow("a suspended plan loses its place, does not time out, and lands once it is resumed", async () => {
  const repo = makeRepo();
  const input = { ...adding("a"), checks: [{ run: WAIT_FOR_GO, timeoutSeconds: 8 }] };
  const first = await joinAsProcess(repo, () => repo.start(["apply", "-", "--json"], { input }));
  await until(() => repo.read("../waiting"));
  process.kill(first.pid, "SIGSTOP");
  assert.ok((await repo.apply(adding("b"), { checks: ["true"] })).commit);
  assert.match((await (await repo.open()).doctor()).problems.join(), /is suspended/);
  process.kill(first.pid, "SIGCONT");
  await until(() => repo.noted("waiting").length === 2);
  release(repo);
  assert.deepEqual([(await first.ended).json.queue.checkedAgain, tipsOf(repo)], [["main moved"], ["b", "a b"]]);
});

test("a check that lands a plan of its own is refused, and does not wait for ever", async () => {
  const repo = makeRepo();
  repo.write({ "../inner.json": JSON.stringify(adding("b")) });
  const { checks } = await repo.refuses("CHECK_FAILED", SIMPLE, {
    checks: ['git-mfc -C "$BOX/repo" apply "$BOX/inner.json" --check true'],
  });
  assert.match(checks[0].output, /runs inside a check/);
});

test("a plan waits for the checks of the user's git commit", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ checks: [WAIT_FOR_GO] }) });
  const repository = await repo.open();
  await repository.installHooks();
  repo.write({ "b.txt": "mine\n" });
  const committing = startGit(repo, "commit", "-am", "mine");
  await until(() => repo.read("../waiting"));
  repository.on("plan:waiting", ({ message }) => message.includes("git commit") && release(repo));
  const { error } = await repository.apply(SIMPLE, { skipChecks: true, noVerify: true });
  assert.deepEqual(
    [error, await committing.ended, repo.git("log", "-1", "--format=%s", "HEAD^")],
    [undefined, 0, "mine"],
  );
});

test("the worktrees of a deleted repository leave the cache, and those that were kept stay", async () => {
  const [gone, living] = [makeRepo(), makeRepo()];
  const { kept } = await gone.apply(SIMPLE, { checks: ["false"], keep: true });
  const { checks } = await gone.apply(SIMPLE, { checks: ["pwd"] });
  const cached = checks[0].output.trim();
  assert.ok(cached.startsWith(home) && fs.existsSync(cached));
  fs.rmSync(gone.root, { recursive: true });
  await living.lands(SIMPLE, { checks: ["true"] });
  assert.deepEqual([cached, kept.worktree].map(fs.existsSync), [false, true]);
});

test("queued plans with --push reach the remote in their order, each checked once", async () => {
  const repo = queueRepo({ concurrency: 2 });
  repo.git("clone", "-q", "--bare", ".", "../remote");
  repo.git("remote", "add", "origin", repo.beside("remote"));
  const joined = [await join(repo, adding("a"), { push: "origin" }), await join(repo, adding("b"), { push: "origin" })];
  await untilRuns(repo, 2);
  release(repo);
  await endsOf(joined);
  assert.deepEqual(
    [repo.noted("runs").length, tipsOf(repo), repo.git("-C", "../remote", "rev-parse", "main")],
    [2, ["a", "a b"], repo.head()],
  );
});

test.run();
