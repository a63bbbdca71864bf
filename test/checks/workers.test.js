import assert from "node:assert/strict";
import fs from "node:fs";
import os from "node:os";
import { PassThrough } from "node:stream";
import { serveWorker } from "git-mfc";
import { adding, endsOf, joinAll, release } from "../support/queue.js";
import { create, edit, isAlive, makeRepo, plan, setVariable, SIMPLE, START, test } from "../support/repo.js";
import { until, WAIT_FOR_GO } from "../support/repo.js";
import { launcherFor, onWorker, sentBy, workerRepo } from "../support/workers.js";

const NOTE = 'echo run >> "$BOX/runs"';
const launches = (repo) => repo.noted("launches").map(Number);
const untilWaiting = (repo, count = 1) => until(() => repo.noted("waiting").length >= count);
/** Shell for a launcher that passes what the worker prints through `filter`. */
const filtering = (filter) =>
  `HOME="$BOX/far" "$@" | node -e 'require("readline").createInterface({ input: process.stdin }).on("line", ${filter})'; exit`;

test("a change is checked on the worker, through a login banner, and its output is heard here", async () => {
  const first = 'echo "Welcome <mfc-user>"; echo "Last login" >&2; printf "no end of line"';
  const repo = workerRepo('cat a.txt; echo "<mfc-says>1 {}"; ! grep DRAFT a.txt', { first });
  const opened = await repo.open();
  let heard = "";
  opened.on("check:output", ({ text }) => (heard += text));
  const { status, checks } = await opened.apply(SIMPLE);
  assert.deepEqual(
    [status, heard, checks[0].output, checks[0].worker],
    ["completed", "ALPHA\n<mfc-says>1 {}\n", heard, os.hostname()],
  );
});

test.slow("a failure and a time-out are verdicts, with their output, and the target is tried there too", async () => {
  const slow = { run: "if test -e slow; then echo waiting; sleep 600; fi", paths: ["slow"], timeoutSeconds: 2 };
  const repo = workerRepo(["! grep DRAFT a.txt b.txt", slow]);
  const { error } = await repo.refuses("CHECK_FAILED", plan(edit("a.txt", "alpha", "DRAFT")));
  assert.deepEqual([error.problems[0].detail, error.failsOnTarget], ["a.txt:DRAFT", undefined]);
  await repo.refuses("CHECK_TIMED_OUT", plan(create("slow", "")));
  repo.commit({ "b.txt": "DRAFT\n" });
  assert.equal((await repo.refuses("CHECK_FAILED", SIMPLE)).error.failsOnTarget, true);
  assert.equal(launches(repo).length, 3);
});

test.slow("--keep leaves the failed result on this machine", async () => {
  const { kept } = await workerRepo("! grep ALPHA a.txt").apply(SIMPLE, { keep: true });
  assert.equal(fs.readFileSync(`${kept.worktree}/a.txt`, "utf8"), "ALPHA\n");
});

test.slow("hooks, checks that fix and the type check stay here", async () => {
  const fixer = { run: 'echo "$HOME" > "$BOX/fixer"; echo fixed >> a.txt', fix: true };
  const files = { "tsconfig.json": "{}", "a.ts": "export const a = 1;\n" };
  const repo = workerRepo([fixer, "grep -q fixed a.txt"], { files, compiler: { idleSeconds: 0 } });
  repo.script(".git/hooks/pre-commit", 'echo "$HOME" > "$BOX/hook"');
  await repo.refuses("TYPE_ERROR", plan(create("b.ts", "export const b: string = 1;\n")));
  assert.deepEqual(launches(repo), []);
  await repo.lands(SIMPLE);
  assert.deepEqual([repo.noted("fixer"), repo.noted("hook")], [[process.env.HOME], [process.env.HOME]]);
});

test.slow("only the variables and ignored files that `runner` names reach a check", async () => {
  const files = { ".gitignore": ".env*\ndata\n" };
  const check = 'echo "${SECRET-none} $NAMED $OWN"; ls -d .env*; cat .env.test data/deep/link; data/run';
  const runner = { env: ["NAMED", "UNSET"], copy: [".env.test", "data"] };
  const repo = workerRepo({ run: check }, { files, runner, worktree: { copy: [".env"] } });
  repo.write({ ".env": "made-up-key\n", ".env.test": "one\n", "data/deep/file": "deep\n" });
  repo.script("data/run", "echo ran");
  fs.symlinkSync("file", repo.path("data/deep/link"));
  setVariable("SECRET", "made-up-secret");
  setVariable("NAMED", "named");
  const seen = async () => (await repo.apply(SIMPLE, { dryRun: true })).checks[0].output;
  assert.equal(await seen(), "none named \n.env.test\none\ndeep\nran\n");
  assert.doesNotMatch(sentBy(repo), new RegExp(`made-up|${btoa("made-up-key\n")}`));

  // Like srun, this launcher passes its whole environment on.
  repo.git("config", "mfc.runner", 'env OWN=own HOME="$BOX/far"');
  repo.write({ ".env.test": "two\n" });
  assert.equal(await seen(), "none named own\n.env.test\ntwo\ndeep\nran\n");
  const { error } = await repo.apply(SIMPLE, { checks: ["cat .env"] });
  assert.match(error.hint, /add "\.env" to runner\.copy/);
});

test.slow("on a shared disk, a path into the checkout leads into the worker's workspace", async () => {
  const repo = workerRepo('test "$(cat "$DATA")" = ALPHA', { runner: { env: ["DATA"] } });
  setVariable("DATA", repo.path("a.txt"));
  await repo.lands(SIMPLE);
});

test.slow("a pass is remembered for one runner, and never stands for a run here or the reverse", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ checks: [NOTE], runner: { env: ["MODE"] } }) });
  const launcher = launcherFor(repo);
  const start = repo.head();
  const runsWith = async (runner) => {
    repo.git("reset", "-q", "--hard", start);
    repo.git("config", "mfc.runner", runner);
    const before = repo.noted("runs").length;
    await repo.lands(SIMPLE);
    return repo.noted("runs").length - before;
  };
  assert.deepEqual([await runsWith("false"), await runsWith(launcher), await runsWith(launcher)], [1, 1, 0]);
  assert.equal(launches(repo).length, 1, "a remembered pass needs no worker");
  assert.equal(await runsWith(`nice ${launcher}`), 1);
  setVariable("MODE", "strict");
  assert.deepEqual([await runsWith(launcher), await runsWith("false")], [1, 1]);
});

test.slow("the set-up runs on the worker, once for each set of manifests", async () => {
  const setup = 'mkdir -p node_modules/x && touch node_modules/x/index.js && echo set >> "$BOX/setups"';
  const files = { ".gitignore": "node_modules\n", "package.json": "{}" };
  const repo = workerRepo("test -e node_modules/x/index.js && test ! -e node_modules/mine", {
    files,
    worktree: { setup },
  });
  repo.write({ "node_modules/mine/index.js": "" });
  await repo.lands(SIMPLE);
  await repo.lands(adding("one"));
  assert.equal(repo.noted("setups").length, 1);
  await repo.lands(plan(edit("package.json", "{}", '{"dependencies": {}}')));
  assert.equal(repo.noted("setups").length, 2);
});

test.slow("a set-up that fails on any commit there is not the change's fault, nor a flaky check", async () => {
  const repo = workerRepo("true", { worktree: { setup: 'test -e "$BOX/online"' } });
  assert.equal((await repo.refuses("SETUP_FAILED", SIMPLE)).error.failsOnTarget, true);
  repo.write({ "../online": "" });
  assert.deepEqual((await repo.lands(SIMPLE)).warnings ?? [], []);
});

test.slow("a worker that is killed in mid-check is no verdict", async () => {
  const repo = workerRepo(`${WAIT_FOR_GO}; ! grep DRAFT a.txt`);
  const ended = repo.apply(plan(edit("a.txt", "alpha", "DRAFT")));
  for (const [at, signal] of ["SIGKILL", "SIGTERM"].entries()) {
    await untilWaiting(repo, at + 1);
    process.kill(launches(repo)[at], signal);
    await until(() => !isAlive(repo.noted("waiting")[at]));
  }
  await untilWaiting(repo, 3);
  release(repo);
  const { error, checks, warnings } = await ended;
  assert.deepEqual([error.code, checks.map(({ status }) => status)], ["CHECK_FAILED", ["failed"]]);
  assert.match(warnings.join("\n"), /was lost: .* was killed\. The checks were started again/);
});

test.slow("a worker that falls silent is replaced, but not one whose check is silent", async () => {
  const repo = workerRepo(WAIT_FOR_GO, { runner: { silenceSeconds: 9 } });
  const ended = repo.apply(SIMPLE);
  await untilWaiting(repo);
  process.kill(launches(repo)[0], "SIGSTOP");
  await untilWaiting(repo, 2);
  const since = Date.now();
  await until(() => Date.now() - since > 10_000);
  release(repo);
  const { status, warnings } = await ended;
  assert.deepEqual([status, isAlive(launches(repo)[0])], ["completed", false]);
  assert.match(warnings[0], /was silent for 9 s/);
});

test.slow("a launcher that gives no verdict is tried three times, and its own words are shown", async () => {
  const damaging = '(line) => line.includes("started") || console.log(line)';
  const lying = '(line) => console.log(line.replace(/"tree":"\\w{9}/, `"tree":"000000000`))';
  for (const [first, says] of [
    ["echo 'Permission denied (publickey).' >&2; exit 255", /exit status 255, and started no worker.*publickey/s],
    ["exit 0", /exit status 0, and started no worker/],
    ['exec "$@" </dev/null', /must pass standard input on/],
    [filtering(damaging), /arrived damaged/],
    [filtering(lying), /had the tree 000000000\w+ in place of/],
  ]) {
    const repo = workerRepo("true", { first });
    const { error } = await repo.refuses("RUNNER_FAILED", SIMPLE);
    assert.match(`${error.message} ${error.problems[0].detail}`, says);
    assert.equal(launches(repo).length, 3);
  }
});

test.slow("what another try would not mend is refused at once", async () => {
  const hello = (version, id) => `echo '<mfc-hello>${JSON.stringify({ version, host: "n7", id, more: 1 })}'`;
  for (const [options, says] of [
    [{ first: `${hello("9.9.9", "a")}; exec cat >/dev/null` }, /The worker on n7 is mfc 9\.9\.9, and this is mfc \d/],
    [
      { first: filtering('(line) => console.log(line + "\\n" + line.replace(/"id":"/, "$&x"))') },
      /more than one worker/,
    ],
    [{ first: "exec sleep 600", runner: { startSeconds: 1 } }, /started no worker within 1 s/],
    [{ runner: { command: ["no-such-launcher"] } }, /Cannot start the runner `no-such-launcher`/],
  ]) {
    const repo = workerRepo("true", options);
    assert.match((await repo.refuses("RUNNER_FAILED", SIMPLE)).error.message, says);
    assert.deepEqual([launches(repo).length <= 1, launches(repo).filter(isAlive)], [true, []]);
  }
});

test.slow("a runner that is written wrongly is refused with the right form", async () => {
  const wrong = workerRepo("true", { runner: { command: "ssh box" } });
  assert.match((await wrong.refuses("INVALID_CONFIG", SIMPLE)).error.message, /runner\.command.*must be an array/);
  const repo = workerRepo("true");
  repo.git("config", "mfc.runner", '["ssh", "box"]');
  assert.match((await repo.refuses("INVALID_CONFIG", SIMPLE)).error.hint, /git config mfc\.runner "ssh build-box"/);
});

test.slow("cancel stops the check on the worker, and so does the death of mfc", async () => {
  const repo = workerRepo(WAIT_FOR_GO);
  const opened = await repo.open();
  const ended = opened.apply(SIMPLE);
  await untilWaiting(repo);
  await opened.cancel((await opened.status()).queue[0].planId);
  assert.equal((await ended).error.code, "INTERRUPTED");
  assert.deepEqual([...repo.noted("waiting"), ...launches(repo)].filter(isAlive), []);

  const running = repo.start(["apply", "-"], { input: SIMPLE });
  await untilWaiting(repo, 2);
  process.kill(running.pid, "SIGKILL");
  await until(() => ![...repo.noted("waiting"), ...launches(repo)].some(isAlive));
  assert.equal(repo.read("a.txt"), START["a.txt"]);
});

test.slow("cancel ends a launcher whose job is still queued, and that wait is announced", async () => {
  const repo = workerRepo("true", { first: "echo 'job 7 queued' >&2; exec sleep 600" });
  const opened = await repo.open();
  const stop = new AbortController();
  opened.on("plan:waiting", ({ message }) => message.endsWith("job 7 queued") && stop.abort());
  assert.equal((await opened.apply(SIMPLE, { signal: stop.signal })).error.code, "INTERRUPTED");
  assert.deepEqual(launches(repo).filter(isAlive), []);
});

test.slow("queue.concurrency workers run at once on one machine, each in a workspace of its own", async () => {
  const check = `echo "$MFC_SLOT" $(ls new) >> "$BOX/runs"; ${WAIT_FOR_GO}`;
  const repo = workerRepo(check, { queue: { concurrency: 2, batch: false } });
  const joined = await joinAll(repo, ["a", "b", "c"]);
  await untilWaiting(repo, 2);
  const runs = repo.noted("runs").map((line) => line.split(/ (.*)/));
  assert.deepEqual(
    [0, 1].map((at) => runs.map((run) => run[at]).toSorted()),
    [
      ["0", "1"],
      ["a", "a b"],
    ],
  );
  assert.equal(launches(repo).length, 2);
  release(repo);
  assert.deepEqual(
    (await endsOf(joined)).map(({ status }) => status),
    ["completed", "completed", "completed"],
  );
});

test.slow("a limit that is meant for workers does not hold for runs on this machine", async () => {
  const repo = workerRepo({ run: WAIT_FOR_GO }, { queue: { concurrency: 8 } });
  repo.git("config", "mfc.runner", "false");
  const opened = await repo.open();
  const waits = [];
  opened.on("plan:waiting", ({ message }) => waits.push(message));
  const both = ["a", "b"].map((name) => opened.apply(adding(name), { dryRun: true }));
  await until(() => waits.length > 0);
  release(repo);
  await Promise.all(both);
  assert.deepEqual(launches(repo), []);
});

test.slow("doctor --checks tries the worker, and does not look here for its programs", async () => {
  const repo = workerRepo([{ run: "only-there" }, "true"], { first: 'PATH="$PATH:$BOX/tools"' });
  repo.script("../tools/only-there", onWorker("true"));
  const { runner, problems, checkRun } = await (await repo.open()).doctor({ checks: true });
  assert.deepEqual([runner, problems, checkRun.passed], [repo.beside("launch"), [], true]);
  repo.git("config", "mfc.runner", "exit 255;");
  assert.match((await (await repo.open()).doctor({ checks: true })).problems[0], /^No worker gave a verdict/);
});

test.slow("the library's worker repeats its hello until it is answered", async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const serving = serveWorker({ input, output });
  let said = "";
  output.on("data", (text) => (said += text));
  await until(() => said.split("<mfc-hello>").length > 2);
  input.end();
  await assert.rejects(serving, { code: "USAGE" });
});

test.run();
