import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { openRepository } from "git-mfc";
import { cliPath } from "../../scripts/lib/project.mjs";
import { AT, crashedAt, startUntil, stepsTaken } from "../support/crash.js";
import {
  create,
  edit,
  has,
  makeRepo,
  plan,
  rewrite,
  sha256,
  SIMPLE,
  test,
  until,
  WAIT_FOR_GO,
} from "../support/repo.js";
import { afterTest } from "../support/suite.js";

const numbers = (count) => Array.from({ length: count }, (_, number) => number);
const OTHER = plan(create("other.txt", "other\n"));

/** One process for each plan. No check ends before all are in the queue. */
async function race(repo, plans) {
  const note = 'echo "$MFC_PLAN_ID $(git add -A && git write-tree)" >> "$BOX/checked"';
  const args = ["apply", "-", "--json", "--check", `${note}; ${WAIT_FOR_GO}`];
  let hasEnded = false;
  const runs = plans.map((input) => repo.start(args, { input }).ended.finally(() => (hasEnded = true)));
  const repository = await repo.open();
  await until(async () => hasEnded || (await sleep(200), (await repository.status()).queue.length === plans.length));
  repo.write({ "../go": "" });
  return Promise.all(runs);
}

/** Starts a landing that keeps the repository's lock, and gives its id and the function that lets it finish. */
async function holdLanding(repo) {
  repo.script(".git/hooks/reference-transaction", `cat >/dev/null; ${WAIT_FOR_GO}`);
  const { ended } = repo.start(["apply", "-"], { input: SIMPLE });
  const finish = () => (repo.write({ "../go": "" }), ended);
  afterTest(finish);
  await until(() => repo.read("../waiting"));
  return { planId: JSON.parse(repo.read(".git/mfc/landing/journal.json")).planId, finish };
}

test.slow("32 processes all land in a straight line, and each tip is a tree that was checked", async () => {
  const repo = makeRepo();
  repo.write({ "b.txt": "mine\n" });
  const runs = await race(
    repo,
    numbers(32).map((number) => plan(create(`new/${number}.txt`, `${number}\n`))),
  );
  for (const { status, stdout, stderr } of runs) assert.equal(status, 0, stdout + stderr);

  assert.deepEqual([repo.git("rev-list", "--count", "HEAD"), repo.git("rev-list", "--merges", "HEAD")], ["33", ""]);
  const checked = repo.noted("checked").map((line) => line.split(" ")[1]);
  for (const tree of repo.git("log", "-g", "--format=%T", "main").split("\n").slice(0, -1))
    assert.ok(checked.includes(tree));
  assert.deepEqual(
    new Set(runs.map(({ json }) => json.commit)),
    new Set(repo.git("rev-list", "-32", "HEAD").split("\n")),
  );
  for (const number of numbers(32)) assert.equal(repo.read(`new/${number}.txt`), `${number}\n`);
  assert.deepEqual([repo.status(), repo.read("b.txt"), repo.leftovers()], [" M b.txt", "mine\n", []]);
  assert.equal((await (await repo.open()).log({ status: "completed" })).length, 32);
});

test("of the processes that hold the same hash, one wins and each of the others is stale once", async () => {
  const repo = makeRepo();
  const expectedHash = sha256("alpha\n");
  const runs = await race(
    repo,
    numbers(6).map((number) => plan(rewrite("a.txt", `${number}\n`, { expectedHash }))),
  );
  const winner = runs.findIndex((run) => run.status === 0);
  assert.deepEqual([repo.read("a.txt"), repo.git("rev-list", "--count", "HEAD")], [`${winner}\n`, "2"]);
  for (const { status, json } of runs.toSpliced(winner, 1)) {
    assert.deepEqual([status, json.error_type, json.actual_hash], [3, "STALE_FILE", sha256(`${winner}\n`)]);
  }
  const losers = (await (await repo.open()).log({ status: "rolled_back" })).map((record) => record.planId);
  const ledger = repo.read(".git/mfc/agent_trace.jsonl").trimEnd().split("\n");
  assert.deepEqual([ledger.length, new Set(ledger.map((line) => JSON.parse(line).plan_id))], [5, new Set(losers)]);
  assert.deepEqual([repo.status(), repo.leftovers()], ["", []]);
});

test("a waiting plan names the plan that it waits for, while log and show answer", async () => {
  const repo = makeRepo();
  const { planId, finish } = await holdLanding(repo);
  const repository = await repo.open();
  const waits = [];
  repository.on("plan:waiting", ({ message }) => waits.push(message));
  assert.equal((await repository.log())[0].status, "executing");
  assert.equal((await repository.show(planId)).status, "executing");
  assert.deepEqual([await repository.recover(), waits], [{ recovered: [], warnings: [] }, []]);

  const waiting = repository.apply(OTHER);
  await until(() => waits.length > 0);
  assert.deepEqual(waits, [`Waiting for landing ${planId} to finish`]);
  assert.deepEqual([(await finish()).status, (await waiting).status], [0, "completed"]);
});

test.given(has("python3"), "python3")("a terminal shows what a plan waits for", async () => {
  const repo = makeRepo();
  const { planId, finish } = await holdLanding(repo);
  repo.write({ "../plan.json": JSON.stringify(OTHER) });
  const terminal = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", process.execPath, cliPath];
  const child = spawn("python3", [...terminal, "apply", "../plan.json"], {
    cwd: repo.root,
    env: { ...process.env, TERM: "xterm" },
    stdio: ["ignore", "pipe", "ignore"],
  });
  let screen = "";
  child.stdout.on("data", (chunk) => (screen += chunk));
  await until(() => screen.includes(`Waiting for landing ${planId}`));
  await Promise.all([once(child, "close"), finish()]);
  assert.equal(repo.read("other.txt"), "other\n");
});

/** Stops a process at a step until the function that this gives is called. */
async function pause(repo, options) {
  const { ended } = startUntil(repo, { ...options, how: "pause" });
  const resume = () => (repo.write({ "../resume": "" }), ended);
  afterTest(resume);
  await until(() => stepsTaken(repo).some((name) => new RegExp(options.at).test(name)));
  return resume;
}

test("another plan's landing, seen half way, is waited for and not taken for the user's edits", async () => {
  const repo = makeRepo();
  const resume = await pause(repo, { at: "^git add", input: SIMPLE });
  const repository = await repo.open();
  repository.on("plan:waiting", resume);
  assert.equal((await repository.apply(plan(edit("a.txt", "\n", "!\n")))).status, "completed");
  assert.deepEqual([repo.read("a.txt"), repo.status()], ["ALPHA!\n", ""]);
});

test("a plan waits for a recovery that holds its claim, and refuses only to be applied twice at once", async () => {
  const repo = await crashedAt(AT.staging);
  const [{ planId }] = repo.records();
  const resume = await pause(repo, { at: `^rm .git/mfc/running/${planId}$`, args: ["recover"] });
  const repository = await openRepository(repo.root);
  repository.on("plan:waiting", resume);
  const first = repository.applyById(planId, { checks: [WAIT_FOR_GO] });
  await until(() => repo.read("../waiting"));
  const second = await repository.applyById(planId).catch((error) => error);
  repo.write({ "../go": "" });
  assert.deepEqual([(await first).status, second.code, repo.verdict()], ["completed", "LOCKED", "landed"]);
});

/** Makes each check a new one, so that no pass is reused. */
let rounds = 0;

/** Applies SIMPLE, and lets the user `act` while its first check runs. Gives the result and the trees checked. */
async function applyWhile(repo, act) {
  const repository = await repo.open();
  const stopListening = repository.on("check:started", () => (stopListening(), act()));
  const result = await repository.apply(SIMPLE, { checks: [`git write-tree >> "$BOX/checked" # ${(rounds += 1)}`] });
  return { ...result, checked: repo.noted("checked") };
}

test("a commit during the checks becomes the parent, and the result is checked again", async () => {
  const repo = makeRepo();
  const { status, checked } = await applyWhile(repo, () => repo.commit({ "a.txt": "alpha\nmine\n" }, "mine"));
  assert.deepEqual([status, repo.git("log", "-1", "--format=%s", "HEAD^")], ["completed", "mine"]);
  assert.deepEqual([repo.read("a.txt"), checked.slice(1)], ["ALPHA\nmine\n", [repo.git("rev-parse", "HEAD^{tree}")]]);
});

test("an edit during the checks stays: beside the plan in another file, and in its stead in a planned one", async () => {
  const repo = makeRepo();
  const { error } = await applyWhile(repo, () => repo.write({ "a.txt": "alpha\nmine\n" }));
  assert.deepEqual([error.code, repo.read("a.txt")], ["UNCOMMITTED_CHANGES", "alpha\nmine\n"]);
  repo.git("checkout", "-q", "a.txt");
  const { status } = await applyWhile(repo, () => repo.write({ "b.txt": "mine\n" }));
  assert.deepEqual([status, repo.read("b.txt"), repo.status()], ["completed", "mine\n", " M b.txt"]);
});

test("a switch of branch during the checks leaves that checkout alone", async () => {
  const repo = makeRepo();
  const { status } = await applyWhile(repo, () => repo.git("switch", "-q", "-c", "other"));
  assert.deepEqual([status, repo.blob("main:a.txt")], ["completed", "ALPHA\n"]);
  assert.deepEqual([repo.read("a.txt"), repo.status()], ["alpha\n", ""]);
});

for (const [moment, at] of [
  ["the old file is kept", "^link a.txt"],
  ["the files are exchanged", "^swap"],
]) {
  test(`a save in the instant before ${moment} is not overwritten`, async () => {
    const repo = makeRepo();
    const resume = await pause(repo, { at, args: ["apply", "-", "--json"], input: SIMPLE });
    repo.write({ "a.txt": "alpha\nmine\n" });
    assert.equal((await resume()).json.error.code, "UNCOMMITTED_CHANGES");
    assert.deepEqual([repo.read("a.txt"), repo.status(), repo.leftovers()], ["alpha\nmine\n", " M a.txt", []]);
  });
}

test.run();
