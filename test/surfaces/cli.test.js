import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { cliPath, inProject } from "../../scripts/lib/project.mjs";
import { create, edit, has, HAS_NODEGIT, makeRepo, plan, scratchFolder, SIMPLE, START, test } from "../support/repo.js";

test("a success shows the phases, each check with its time, the commit and its diffstat", () => {
  const repo = makeRepo({ ...START, "sub/x": "" });
  repo.write({
    "../plan.json": JSON.stringify(
      plan(create("n.txt", "1\n2\n"), edit("a.txt", "alpha", "x", { dependencies: ["n.txt"] })),
    ),
  });
  const args = [
    "mfc",
    "apply",
    "../../plan.json",
    "--check",
    "true",
    "--check='true' && 'true'",
    "-m",
    "- one",
    "-mtwo",
  ];
  const { status, stdout, stderr } = spawnSync("git", args, { cwd: repo.path("sub"), encoding: "utf8" });
  assert.deepEqual([status, stderr], [0, ""]);
  assert.match(
    stdout,
    /phase 0 {2}create {2}n\.txt\n {2}phase 1 {2}modify {2}a\.txt\n\n {2}✓ true {2}\d+ ms\n {2}✓ 'true' && 'true' /,
  );
  assert.match(
    stdout,
    new RegExp(
      `Landed ${repo.head().slice(0, 10)} on main\n  a.txt \\| 2 \\+-\n  n.txt \\| 2 \\+\\+\n  2 files changed`,
    ),
  );
  assert.match(repo.git("log", "-1", "--format=%B"), /^- one\n\ntwo\n\nChange-Plan/);
});

test("a failure says what failed, that nothing changed and what to do, and show has it all", () => {
  const repo = makeRepo();
  const { status, stdout, stderr } = repo.mfc(["apply", "-", "--check", "seq 100; exit 1"], { input: SIMPLE });
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(
    stderr,
    /error: The check "seq 100; exit 1" failed with exit status 1\.\n {2}│ 61\n[^]*│ 100\nNothing changed\. .*\nhint: /,
  );
  const id = /git mfc show (\w+)/.exec(stderr)[1];
  assert.match(repo.mfc(["show", id, "--diff"]).stdout, /rolled_back[^]*│ 1\n[^]*\+ALPHA/);
  assert.match(repo.mfc(["log"]).stdout, new RegExp(`^${id} .* rolled_back {2}T-1 \\(1 file\\)\n$`));
});

test("plan prints a document that apply takes, as it does its id", () => {
  const repo = makeRepo();
  const { stdout } = repo.mfc(["plan", "-", "--json"], { input: SIMPLE });
  assert.equal(repo.mfc(["apply", "-"], { input: stdout }).status, 0);
  const next = /git mfc apply (\w+)/.exec(repo.mfc(["plan", "-"], { input: plan(create("n", "")) }).stdout)[1];
  assert.equal(repo.mfc(["apply", next, "--repo", repo.root], { cwd: ".." }).status, 0);
  assert.equal(repo.git("rev-list", "--count", "HEAD"), "3");
  const cycle = repo.mfc(["plan", "-", "--json"], { input: plan(create("x", "", { dependencies: ["x"] })) });
  assert.deepEqual(
    [cycle.status, cycle.json.validationResult.valid, cycle.json.error.code],
    [2, false, "CIRCULAR_DEPENDENCY"],
  );
});

test("a user's mistake is one JSON document and exit 2, or a message with a hint and no stack", () => {
  const repo = makeRepo();
  for (const [code, ...args] of [
    ["USAGE", "aply"],
    ["USAGE", "apply"],
    ["USAGE", "apply", "-", "--dryrun"],
    ["USAGE", "apply", "-", "--dirty", "maybe"],
    ["USAGE", "apply", "-", "-m", " "],
    ["USAGE", "log", "-n", "many"],
    ["INPUT_UNREADABLE", "apply", "absent.json"],
    ["INPUT_UNREADABLE", "plan", "."],
    ["UNKNOWN_PLAN", "apply", "absent"],
    ["UNKNOWN_BRANCH", "apply", "-", "--branch", "mian"],
    ["NOT_A_REPOSITORY", "log", "-C", ".."],
  ]) {
    const { status, json, stderr } = repo.mfc([...args, "--json"], { input: SIMPLE });
    assert.deepEqual([args, status, json.error.code, stderr], [args, 2, code, ""]);
  }
  const { stdout, stderr } = repo.mfc(["apply", "-", "--branch", "mian"], { input: SIMPLE });
  assert.deepEqual([stdout, stderr], ["", "error: There is no branch named mian.\nhint: Did you mean main?\n"]);
});

test.slow("every word after -- is an operand, also for a command that takes a list", () => {
  const repo = makeRepo({ ...START, "-x": "", help: "" });
  assert.deepEqual(Object.keys(repo.mfc(["hash", "--json", "a.txt", "--", "-x", "help"]).json), [
    "a.txt",
    "-x",
    "help",
  ]);
  for (const command of ["wait", "undo"])
    assert.equal(repo.mfc([command, "--json", "--", "absent"]).json.error.code, "UNKNOWN_PLAN");
});

test("nothing that a plan or a check says can steer the terminal", () => {
  const repo = makeRepo();
  const evil = "\x1b]0;title\x07\x1b[2J\x9b\r\u202e";
  const input = { featureId: evil, files: [create(`n${evil}`, `${evil}\n`, { reason: evil })] };
  const runs = [["plan", "-"], ["apply", "-", "--dry-run"], ["apply", "-", "--check", "cat n*; false"], ["log"]].map(
    (args) => repo.mfc(args, { input }),
  );
  runs.push(repo.mfc(["show", runs[3].stdout.split(" ")[0], "--diff"]));
  for (const { stdout, stderr } of runs) assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n\t]|\u202e/u);
});

test.given(has("python3"), "python3")("on a terminal, progress is live and then erased", () => {
  const repo = makeRepo();
  repo.write({ "../plan.json": JSON.stringify(SIMPLE) });
  const command = [process.execPath, cliPath, "apply", "../plan.json", "--check", "echo step-$((1+1)); sleep 0.5"];
  const env = { ...process.env, TERM: "xterm" };
  const { stdout } = spawnSync("python3", ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", ...command], {
    cwd: repo.root,
    encoding: "utf8",
    env,
  });
  const [live, answer] = [
    stdout.slice(0, stdout.lastIndexOf("\r\x1b[K")),
    stdout.slice(stdout.lastIndexOf("\r\x1b[K")),
  ];
  assert.match(live, /Running echo .* step-2/);
  assert.match(answer, /Plan \w+[^]*Landed/);
});

test("a reader that goes away does not disturb a landing", () => {
  const repo = makeRepo();
  const { stderr } = spawnSync("sh", ["-c", "git mfc apply - | true"], {
    cwd: repo.root,
    input: JSON.stringify(SIMPLE),
    encoding: "utf8",
  });
  assert.deepEqual([stderr, repo.read("a.txt"), repo.leftovers()], ["", "ALPHA\n", []]);
});

test("init takes the project's scripts, and never overwrites", () => {
  const scripts = { test: "uvu", lint: "oxlint", "type-check": "tsc", build: "x" };
  const repo = makeRepo({ "package.json": `\uFEFF${JSON.stringify({ scripts })}`, "pnpm-lock.yaml": "" });
  assert.match(repo.mfc(["init"]).stdout, /pnpm run lint\n {2}pnpm run type-check\n {2}pnpm run test/);
  assert.deepEqual(repo.mfc(["doctor", "--json"]).json.checks, ["lint", "types", "test"]);
  repo.write({ ".mfcrc": "// mine\n{}" });
  assert.deepEqual([repo.mfc(["init", "--json"]).json.created, repo.read(".mfcrc")], [false, "// mine\n{}"]);
  assert.deepEqual(makeRepo({ "go.mod": "module x\n" }).mfc(["init", "--json"]).json.config.checks, [
    { name: "test", run: "go test ./..." },
  ]);
  assert.deepEqual(
    makeRepo({ "package.json": '{"scripts": {"test": "echo no test specified"}}' }).mfc(["init", "--json"]).json.config
      .checks,
    [],
  );
});

test("doctor reports the writer and what is wrong, and accepts the example .mfcrc", () => {
  const repo = makeRepo({ ".mfcrc": fs.readFileSync(inProject(".mfcrc.example")) });
  const { json } = repo.mfc(["doctor", "--json"]);
  assert.deepEqual([json.objectWriter, json.problems], [HAS_NODEGIT ? "nodegit" : "git", []]);
  repo.write({ ".mfcrc": "{oops" });
  assert.match(repo.mfc(["doctor"]).stdout, /problem: \.mfcrc \(line 1\)/);
});

test("schema, help and the version need no repository", () => {
  const run = (...args) => makeRepo({}).mfc(args, { cwd: scratchFolder() });
  assert.deepEqual(run("schema").json.properties.files.items.required, ["path", "operation"]);
  assert.match(run("help").stdout, /Work in worktrees:\n {2}start .*\n {2}status [^]*\n {2}apply /);
  assert.match(run("apply", "-h").stdout, /--dry-run/);
  assert.equal(run("--version").stdout.trim(), JSON.parse(fs.readFileSync(inProject("package.json"), "utf8")).version);
});

test.run();
