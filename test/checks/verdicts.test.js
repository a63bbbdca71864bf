import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { create, edit, makeRepo, plan, setVariable, SIMPLE, START, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { afterTest } from "../support/suite.js";

const COUNTED = 'echo run >> "$BOX/runs"';
const mfcrc = (config) => ({ ".mfcrc": JSON.stringify(config) });
const statuses = ({ checks }) => checks.map(({ status }) => status);
const dryRun = (repo, source = SIMPLE, options = {}) => repo.apply(source, { ...options, dryRun: true });

test("a pass is reused, but never by a dry run, and a failure erases it", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ checks: ['test ! -e "$BOX/broken" || grep -q alpha a.txt'] }) });
  await dryRun(repo);
  repo.write({ "../broken": "" });
  assert.equal((await dryRun(repo)).error.code, "CHECK_FAILED");
  await repo.refuses("CHECK_FAILED", SIMPLE);
  fs.rmSync(repo.beside("broken"));
  assert.match((await dryRun(repo)).warnings.join(), /failed and then passed/);
  assert.deepEqual(statuses(await repo.lands(SIMPLE)), ["skipped"]);
  assert.equal((await (await repo.open()).doctor()).flaky.length, 1);
});

const CHECK = { run: COUNTED, paths: ["*.txt"] };
const settings = (check, worktree = { copy: ["local.ini"] }, before = []) =>
  mfcrc({ checks: [...before, { ...CHECK, ...check }], worktree });
/** Each changes one part of the key. */
const PARTS = {
  "the command": (repo) => repo.write(settings({ run: `${COUNTED}; true` })),
  "what is expected": (repo) => repo.write(settings({ expected: "exit code 0" })),
  "the time limit": (repo) => repo.write(settings({ timeoutSeconds: 99 })),
  "its arguments": (repo) => repo.write(settings({ run: COUNTED, passFiles: true })),
  "an earlier command": (repo) => repo.write(settings({}, undefined, ["true"])),
  "a file of its paths": (repo) => repo.commit({ "b.txt": "other\n" }),
  "what a changed file was before": (repo) => repo.commit({ "a.txt": "older\n" }),
  "a copied file": (repo) => repo.write({ "local.ini": "other" }),
  "an installed package": (repo) => repo.write({ "node_modules/p/index.js": "other" }),
  "a manifest": (repo) => repo.commit({ "Cargo.toml": "" }),
  "git's conversions": (repo) => repo.git("config", "core.eol", "crlf"),
  "the worktree settings": (repo) => repo.write(settings({}, { copy: ["local.ini"], keep: ["out"] })),
  "the target's name": (repo) => repo.git("branch", "-m", "renamed"),
  "a variable": () => setVariable("SKIP_SLOW", "1"),
};

async function runsAfter(change) {
  const repo = makeRepo({ ...START, ".gitignore": "local.ini\nnode_modules\n" });
  repo.write({ ...settings(), "local.ini": "", "node_modules/p/index.js": "", ".git/info/exclude": ".mfcrc\n" });
  const source = plan({ path: "a.txt", operation: "modify", content: "new\n" });
  await dryRun(repo, source);
  await change(repo);
  await repo.lands(source);
  return repo.noted("runs").length;
}

for (const [part, change] of Object.entries(PARTS))
  test.slow(`a check runs again after a change to ${part} alone`, async () => assert.equal(await runsAfter(change), 2));

test("a check is not run again after a landing outside its paths, or for what the shell adds", async () => {
  const change = (repo) => (repo.commit({ "notes.md": "" }), setVariable("SHLVL", "7"));
  assert.equal(await runsAfter(change), 1);
});

test.slow("a pass is forgotten after an hour", async () => {
  const { now } = Date;
  afterTest(() => (Date.now = now));
  assert.equal(await runsAfter(() => (Date.now = () => now() + 61 * 60_000)), 2);
});

test.slow("a check that passed runs again if a later one may need what it builds, and not otherwise", async () => {
  const checks = [
    { run: "true", paths: ["n"] },
    { run: "cp a.txt built", paths: ["a.txt"] },
    { run: 'grep -q ALPHA built && test -e "$BOX/ready"', paths: ["*.txt"] },
  ];
  const source = plan(...SIMPLE.files, create("n", ""));
  const repo = makeRepo({ ...START, ...mfcrc({ checks }) });
  await dryRun(repo, source);
  repo.write({ "../ready": "" });
  assert.deepEqual(statuses(await repo.lands(source)), ["skipped", "passed", "passed"]);
});

test.slow("a check that is asked for again without its paths is not remembered by them", async () => {
  const run = "grep -q beta b.txt";
  const repo = makeRepo({ ...START, ...mfcrc({ checks: [{ run, paths: ["a.txt"] }] }) });
  await dryRun(repo);
  await repo.refuses("CHECK_FAILED", plan(...SIMPLE.files, edit("b.txt", "beta", "")), { checks: [run] });
});

test.slow("a rule about the change itself is never blamed on the target", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ checks: ['grep -qa NEWS "$MFC_CHANGED_FILES"'] }) });
  assert.equal((await repo.refuses("CHECK_FAILED", SIMPLE)).error.failsOnTarget, undefined);
});

test.slow("a run that was suspended holds the others up again once it is resumed", async () => {
  const repo = makeRepo();
  const first = dryRun(repo, SIMPLE, { checks: [WAIT_FOR_GO] });
  await until(() => repo.read("../waiting"));
  const ticket = repo.path(`.git/mfc/runs/${fs.readdirSync(repo.path(".git/mfc/runs"))[0]}`);
  fs.utimesSync(ticket, 0, 0);
  await until(() => fs.statSync(ticket).mtimeMs > 0);
  const repository = await repo.open();
  repository.on("plan:waiting", () => repo.write({ "../go": "" }));
  assert.equal((await repository.apply(SIMPLE, { checks: ['test -e "$BOX/go"'] })).status, "completed");
  await first;
});

test.slow("nothing is remembered where a check reads a folder beside the repository", async () => {
  const repo = makeRepo({ ...START, "Cargo.toml": 'path = "../store"', ...mfcrc({ checks: ["test -e ../store/ok"] }) });
  repo.write({ "../store/ok": "" });
  await dryRun(repo);
  fs.rmSync(repo.beside("store/ok"));
  await repo.refuses("CHECK_FAILED", SIMPLE);
});

test("a failure that the target has too says so, and a change that mends it lands", async () => {
  const repo = makeRepo({
    ...START,
    ...mfcrc({ checks: [`${COUNTED}; grep -q mended b.txt && grep -q alpha a.txt`] }),
  });
  const red = await repo.refuses("CHECK_FAILED", plan(create("n", "")));
  assert.deepEqual([red.error.failsOnTarget, statuses(red), repo.noted("runs").length], [true, ["failed"], 2]);
  await repo.lands(plan(edit("b.txt", "beta", "mended")));
  const own = await repo.refuses("CHECK_FAILED", SIMPLE);
  assert.deepEqual([own.error.failsOnTarget, repo.noted("runs").length], [undefined, 4]);
});

test.slow("trying the target does not disturb what --keep keeps", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ checks: ["cp a.txt seen; false"] }) });
  const { error, kept } = await repo.apply(SIMPLE, { keep: true });
  assert.deepEqual([error.failsOnTarget, fs.readFileSync(`${kept.worktree}/seen`, "utf8")], [true, "ALPHA\n"]);
});

test("retries run on clean files, and a pass after a failure is reported", async () => {
  const repo = makeRepo();
  const leaves = { run: "test -e left || { touch left; false; }", retries: 2 };
  await repo.refuses("CHECK_FAILED", SIMPLE, { checks: [leaves] });
  const run = `${COUNTED}; test $(wc -l < "$BOX/runs") -gt 1`;
  const { checks, warnings } = await repo.lands(SIMPLE, { checks: [{ name: "suite", run, retries: 1 }] });
  assert.deepEqual([checks.map(({ flaky }) => flaky), /"suite" failed and then passed/.test(warnings)], [[true], true]);
});

test("a run sees nothing that an earlier one left in its temporary folder or beside the workspace", async () => {
  const repo = makeRepo();
  const check = 'for at in "$TMPDIR" .. ../..; do mkdir "$at/left" || exit; done; echo "$TMPDIR"';
  await dryRun(repo, SIMPLE, { checks: [check] });
  const { checks } = await repo.lands(plan(create("n", "")), { checks: [check] });
  assert.equal(fs.existsSync(checks[0].output.trim()), false);
});

test.slow("dry runs, commit hooks and plans for other branches wait for the run before them", async () => {
  const repo = makeRepo();
  repo.git("branch", "other");
  const first = dryRun(repo, SIMPLE, { checks: [WAIT_FOR_GO] });
  await until(() => repo.read("../waiting"));
  repo.write({ ".git/hooks/pre-commit": `#!/bin/sh\n${COUNTED}\n` });
  fs.chmodSync(repo.path(".git/hooks/pre-commit"), 0o755);
  const repository = await repo.open();
  const waiting = new Set();
  repository.on("plan:waiting", ({ planId }) => waiting.add(planId));
  const others = [
    repository.apply(SIMPLE, { dryRun: true, noVerify: true, checks: [COUNTED] }),
    repository.apply(SIMPLE, { branch: "other" }),
  ];
  await until(() => waiting.size === 2);
  await sleep(200);
  assert.deepEqual(repo.noted("runs"), []);
  repo.write({ "../go": "" });
  await Promise.all([first, ...others]);
  assert.deepEqual([repo.noted("runs").length, fs.readdirSync(repo.path(".git/mfc/worktrees"))], [2, ["0", "0.held"]]);
});

test("an empty .mfcrc is refused, however it is empty", async () => {
  const repo = makeRepo();
  for (const text of ["", "\r\n", "\ufeff", "\0\0\0", "// checks\n"]) {
    repo.write({ ".mfcrc": text });
    await repo.refuses("INVALID_CONFIG", SIMPLE);
  }
});

test.run();
