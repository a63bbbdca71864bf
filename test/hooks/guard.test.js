import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cliPath, inProject } from "../../scripts/lib/project.mjs";
import { hookEvent } from "../support/guard.js";
import { makeRepo, Repo, rewrite, plan, scratchFolder, sha256, test } from "../support/repo.js";

const LEDGER = ".git/mfc/agent_trace.jsonl";
const SILENCE = { status: 0, signal: null, stdout: "", stderr: "" };

const send = (repo, ...event) => repo.mfc(["guard"], { input: hookEvent(repo, ...event) });
const saw = (repo, file, { tool = "Read", ...more } = {}) =>
  assert.deepEqual(send(repo, "PostToolUse", tool, file, more), SILENCE);
const passes = (repo, file, { tool = "Write", ...more } = {}) =>
  assert.deepEqual(send(repo, "PreToolUse", tool, file, more), SILENCE);

function reasonOf({ status, stdout, stderr }) {
  assert.deepEqual([status, stdout], [2, ""], stderr);
  return stderr;
}
const refusal = (repo, file, { tool = "Write", ...more } = {}) => reasonOf(send(repo, "PreToolUse", tool, file, more));
const denied = (...call) => JSON.parse(refusal(...call));

const ledgerOf = (repo, file = LEDGER) =>
  (repo.read(file)?.trimEnd().split("\n") ?? []).map((line) => JSON.parse(line));
const stored = (repo) =>
  fs.readdirSync(repo.path(".git/mfc/guard"), { recursive: true }).map((name) => repo.path(`.git/mfc/guard/${name}`));
const records = (repo) => stored(repo).filter((file) => file.endsWith(".json"));
function age(repo, days) {
  const then = new Date(Date.now() - days * 86_400_000);
  for (const file of stored(repo)) fs.utimesSync(file, then, then);
}

test("a write after someone else's gets the five keys and one ledger line, until the file is read again", () => {
  const repo = makeRepo();
  const file = repo.path("a.txt");
  saw(repo, file);
  repo.write({ "a.txt": "other\n" });
  const report = {
    error_type: "STALE_FILE",
    file_path: file,
    expected_hash: sha256("alpha\n"),
    actual_hash: sha256("other\n"),
    resolution: "RE_READ_REQUIRED",
  };
  assert.equal(refusal(repo, file), `${JSON.stringify(report)}\n`);
  const [{ timestamp, ...line }, ...rest] = ledgerOf(repo);
  assert.deepEqual([line, rest], [{ format: 1, plan_id: null, session_id: "s1", tool_name: "Write", ...report }, []]);
  assert.ok(Date.parse(timestamp));
  for (const tool of ["Edit", "MultiEdit", "NotebookEdit"]) assert.deepEqual(denied(repo, file, { tool }), report);
  saw(repo, file);
  passes(repo, file);
  assert.deepEqual([ledgerOf(repo).length, repo.status()], [4, " M a.txt"]);
});

test("an agent's own writes, unread files, new times and other tools pass", () => {
  const repo = makeRepo();
  saw(repo, "a.txt");
  for (const tool of ["Edit", "MultiEdit", "Write", "NotebookEdit"]) {
    repo.write({ "a.txt": tool });
    saw(repo, "a.txt", { tool });
    fs.utimesSync(repo.path("a.txt"), 1, 1);
    passes(repo, "a.txt");
  }
  repo.write({ "a.txt": "other", "b.txt": "other" });
  passes(repo, "b.txt");
  passes(repo, "new/folder/c.txt");
  passes(repo, "a.txt", { tool: "Read" });
  passes(repo, undefined, { tool: "Bash" });
  assert.deepEqual(repo.mfc(["guard"], { input: { hook_event_name: "Stop" } }), SILENCE);
  assert.deepEqual(ledgerOf(repo), []);
});

test("each session and each subagent has records of its own", () => {
  const repo = makeRepo();
  const subagent = { agent_id: "../one" };
  saw(repo, "a.txt");
  repo.write({ "a.txt": "second" });
  passes(repo, "a.txt", subagent);
  passes(repo, "a.txt", { session_id: "s2" });
  saw(repo, "a.txt", subagent);
  assert.equal(denied(repo, "a.txt").expected_hash, sha256("alpha\n"));
  repo.write({ "a.txt": "third" });
  assert.equal(denied(repo, "a.txt", subagent).expected_hash, sha256("second"));
  assert.equal(ledgerOf(repo)[1].agent_id, "../one");
});

test("a deleted file is denied once, and may then be created unless someone else has", () => {
  const repo = makeRepo({ "d/a.txt": "alpha\n" });
  saw(repo, "d/a.txt");
  fs.rmSync(repo.path("d"), { recursive: true });
  assert.equal(denied(repo, "d/a.txt").actual_hash, "DELETED");
  passes(repo, "d/a.txt");
  repo.write({ "d/a.txt": "back" });
  assert.equal(denied(repo, "d/a.txt").expected_hash, "ABSENT");
});

test("parallel calls lose no record and no ledger line", async () => {
  const names = ["1", "2", "3", "4", "5", "6"];
  const fill = (text) => Object.fromEntries(names.map((name) => [name, text]));
  const repo = makeRepo(fill("old"));
  const all = (event, tool, files) =>
    Promise.all(files.map((file) => repo.start(["guard"], { input: hookEvent(repo, event, tool, file) }).ended));
  for (const outcome of await all("PostToolUse", "Read", [...names, "1", "1"])) assert.deepEqual(outcome, SILENCE);
  repo.write(fill("new"));
  (await all("PreToolUse", "Edit", names)).forEach(reasonOf);
  const logged = ledgerOf(repo).map((line) => path.basename(line.file_path));
  assert.deepEqual([logged.length, new Set(logged), repo.leftovers()], [6, new Set(names), []]);
});

test("all spellings of a file share one record", () => {
  const repo = makeRepo({ "d/a.txt": "alpha\n" });
  fs.symlinkSync("d/a.txt", repo.path("link"));
  fs.symlinkSync(repo.root, repo.beside("alias"));
  saw(repo, "link");
  repo.write({ "d/a.txt": "other" });
  assert.equal(denied(repo, "../d/./a.txt", { cwd: repo.path("d") }).file_path, repo.path("d/a.txt"));
  denied(repo, repo.beside("alias/d/a.txt"));
  const fromHome = hookEvent(repo, "PreToolUse", "Edit", "~/d/a.txt");
  reasonOf(repo.mfc(["guard"], { input: fromHome, env: { HOME: repo.root } }));
  saw(repo, "d/a.txt");
  passes(repo, "link");
  repo.write({ "d/a.txt": null });
  const { expected_hash, actual_hash } = denied(repo, "link");
  assert.deepEqual([expected_hash, actual_hash], [sha256("other"), "DELETED"]);
});

test("a link that now leads to another file is stale", () => {
  const repo = makeRepo();
  fs.symlinkSync("a.txt", repo.path("link"));
  saw(repo, "link");
  repo.write({ link: null });
  fs.symlinkSync("b.txt", repo.path("link"));
  assert.equal(denied(repo, "link").actual_hash, sha256("beta\n"));
});

test("linked worktrees and submodules log where their plans do", () => {
  const repo = makeRepo();
  repo.git("worktree", "add", "-q", repo.beside("linked"));
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", repo.clone("library").root, "sub");
  for (const folder of ["../linked", "sub"]) {
    const checkout = new Repo(repo.path(folder));
    saw(repo, `${folder}/a.txt`);
    checkout.write({ "a.txt": "other" });
    passes(repo, "a.txt");
    denied(checkout, "a.txt");
    assert.equal(ledgerOf(repo, path.relative(repo.root, checkout.mfc(["doctor", "--json"]).json.ledger)).length, 1);
  }
});

test("the ledger is the one that plans use, or the default one if that is broken", async () => {
  const repo = makeRepo();
  saw(repo, "a.txt");
  repo.write({ "a.txt": "other", ".orchestration/keep": "" });
  denied(repo, "a.txt");
  assert.equal(ledgerOf(repo, ".orchestration/agent_trace.jsonl").length, 1);
  repo.write({ ".mfcrc": '// a comment\n{"ledger": "logs/stale.jsonl"}' });
  denied(repo, "a.txt");
  await assert.rejects(repo.apply(plan(rewrite("a.txt", "x", { expectedHash: sha256("alpha\n") }))));
  assert.equal(ledgerOf(repo, "logs/stale.jsonl").length, 2);

  fs.rmSync(repo.path(".orchestration"), { recursive: true });
  for (const broken of ["{", '{"ledger": "logs"}']) {
    repo.write({ ".mfcrc": broken });
    denied(repo, "a.txt");
  }
  assert.equal(ledgerOf(repo).length, 2);
  repo.write({ [LEDGER]: null, [`${LEDGER}/in-the-way`]: "" });
  assert.match(refusal(repo, "a.txt"), /changed after it was read, and the ledger cannot be written/);
});

test("a file outside any repository is guarded from inside one, and passes from outside", () => {
  const repo = makeRepo();
  const outside = new Repo(scratchFolder());
  outside.write({ "x.txt": "one" });
  saw(outside, "x.txt");
  saw(repo, outside.path("x.txt"));
  saw(outside, repo.path("a.txt"));
  outside.write({ "x.txt": "two" });
  repo.write({ "a.txt": "other" });
  passes(outside, "x.txt");
  denied(repo, outside.path("x.txt"));
  denied(outside, repo.path("a.txt"));
  assert.deepEqual(fs.readdirSync(outside.root), ["x.txt"]);
});

test("a bad event denies, and says what is wrong with it", () => {
  const repo = makeRepo();
  const event = (more) => hookEvent(repo, "PreToolUse", "Edit", "a.txt", more);
  for (const [input, reason] of [
    ["", /no event/],
    ["{not json", /not valid JSON/],
    ["null", /hook_event_name/],
    [event({ session_id: undefined }), /session_id/],
    [event({ tool_input: { file_path: 7 } }), /file_path/],
  ]) {
    assert.match(reasonOf(repo.mfc(["guard"], { input })), reason);
  }
});

test("an unreadable file or record denies, and reading again fixes the record", () => {
  const repo = makeRepo();
  saw(repo, "a.txt");
  const [record] = records(repo);
  assert.equal(JSON.parse(fs.readFileSync(record, "utf8")).format, 1);
  for (const [text, reason] of [
    ["{", /is damaged/],
    ['{"format": 1}', /is damaged/],
    ['{"format": 2}', /newer mfc/],
  ]) {
    fs.writeFileSync(record, text);
    assert.match(refusal(repo, "a.txt"), reason);
  }
  saw(repo, "a.txt");
  passes(repo, "a.txt");

  repo.write({ "a.txt": null });
  execFileSync("mkfifo", [repo.path("a.txt")]);
  saw(repo, "a.txt");
  assert.match(refusal(repo, "a.txt"), /Cannot read .*a\.txt: it is not a regular file/);
  fs.symlinkSync("loop", repo.path("loop"));
  assert.match(refusal(repo, "loop"), /ELOOP/);
  fs.rmSync(repo.path(".git/mfc/guard"), { recursive: true });
  repo.write({ ".git/mfc/guard": "" });
  assert.match(reasonOf(send(repo, "PostToolUse", "Read", "b.txt")), /Cannot record .*b\.txt/);
  assert.deepEqual(ledgerOf(repo), []);
});

test("old records expire, and go with the next new agent or with gc", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  saw(repo, "a.txt");
  repo.write({ "a.txt": "other" });
  age(repo, 6);
  await repository.gc();
  denied(repo, "a.txt");
  age(repo, 8);
  passes(repo, "a.txt");
  saw(repo, "b.txt", { session_id: "s2" });
  assert.equal(stored(repo).length, 2);
  age(repo, 8);
  saw(repo, "a.txt", { session_id: "s2" });
  await repository.gc();
  assert.equal(records(repo).length, 1);
  await repository.gc({ keepDays: 0 });
  assert.deepEqual(stored(repo), []);
});

test("guard is in the help, takes -C, and reads a large event", () => {
  const repo = makeRepo();
  assert.match(repo.mfc(["help"]).stdout, /^ {2}guard /m);
  saw(repo, "a.txt", { tool_response: { content: "é".repeat(2_000_000) } });
  repo.write({ "a.txt": "other" });
  const input = hookEvent(repo, "PreToolUse", "Edit", "a.txt", { cwd: undefined });
  const outcome = repo.mfc(["-C", "repo", "guard", "--json"], { input, cwd: ".." });
  assert.equal(JSON.parse(reasonOf(outcome)).error_type, "STALE_FILE");
});

test("the guard needs only its own small bundle, and denies without it", () => {
  const repo = makeRepo();
  const copy = repo.beside("cli.cjs");
  const input = JSON.stringify(hookEvent(repo, "PostToolUse", "Read", "a.txt"));
  const run = () => spawnSync(process.execPath, [copy, "guard"], { input, encoding: "utf8", env: {} });
  fs.copyFileSync(cliPath, copy);
  assert.match(reasonOf(run()), /Install git-mfc again/);
  fs.copyFileSync(inProject("dist/guard.cjs"), repo.beside("guard.cjs"));
  assert.deepEqual([run().status, records(repo).length], [0, 1]);
  assert.ok(fs.statSync(repo.beside("guard.cjs")).size < 150_000, "a heavy module got into the bundle");
});

test.run();
