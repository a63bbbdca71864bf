import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cliPath } from "../../scripts/lib/project.mjs";
import { hookEvent } from "../support/guard.js";
import { makeRepo, test } from "../support/repo.js";

const FILE = ".claude/settings.json";
const THEIRS = { matcher: "Bash", hooks: [{ type: "command", command: "./audit.sh" }] };

const hooks = (repo, verb) => repo.mfc(["hooks", verb, "--claude", "--json"]);
const succeeds = (repo, verb) => assert.equal(hooks(repo, verb).status, 0);
const settingsOf = (repo) => JSON.parse(repo.read(FILE).trimStart());

test("installing twice gives two hooks, and uninstalling leaves nothing", () => {
  const repo = makeRepo();
  succeeds(repo, "install");
  const text = repo.read(FILE);
  succeeds(repo, "install");
  assert.equal(repo.read(FILE), text);
  assert.equal(text, `${JSON.stringify(settingsOf(repo), null, 2)}\n`);
  assert.deepEqual(
    Object.entries(settingsOf(repo).hooks).map(([event, groups]) => [event, ...groups.map((group) => group.matcher)]),
    [
      ["PreToolUse", "Edit|MultiEdit|Write|NotebookEdit|mcp__mfc__apply_changes"],
      ["PostToolUse", "Read|Edit|MultiEdit|Write|NotebookEdit|mcp__mfc__apply_changes|mcp__mfc__read_files"],
    ],
  );
  for (const local of [repo.root, path.dirname(cliPath), process.execPath]) assert.ok(!text.includes(local));
  succeeds(repo, "uninstall");
  assert.ok(!fs.existsSync(repo.path(".claude")));
});

test("existing settings keep their formatting, and come back byte for byte", () => {
  const repo = makeRepo();
  for (const text of [
    '\uFEFF{\r\n\t"permissions": { "allow": ["Read",  "Edit"] }\r\n}',
    `{\n    "hooks": {\n        "PreToolUse": [\n            ${JSON.stringify(THEIRS)}\n        ]\n    }\n}\n`,
    JSON.stringify({ hooks: { PostToolUse: [THEIRS], Stop: [] }, model: "é" }),
  ]) {
    repo.write({ [FILE]: text });
    succeeds(repo, "install");
    const { PreToolUse, PostToolUse } = settingsOf(repo).hooks;
    for (const groups of [PreToolUse, PostToolUse]) assert.match(groups.at(-1).hooks[0].command, /git-mfc guard/);
    if (text.includes("\r")) assert.doesNotMatch(repo.read(FILE), /[^\r]\n|^ /m);
    succeeds(repo, "uninstall");
    assert.equal(repo.read(FILE), text);
  }
});

test("uninstalling keeps a hook that was added to the guard's group, a link, and the file's mode", () => {
  const repo = makeRepo({ "linked.json": "{}", ".claude/other": "" });
  fs.symlinkSync("../linked.json", repo.path(FILE));
  fs.chmodSync(repo.path("linked.json"), 0o600);
  succeeds(repo, "install");
  const settings = settingsOf(repo);
  settings.hooks.PreToolUse[0].hooks.push(...THEIRS.hooks);
  repo.write({ [FILE]: JSON.stringify(settings) });
  succeeds(repo, "uninstall");
  assert.deepEqual(settingsOf(repo), {
    hooks: { PreToolUse: [{ ...settings.hooks.PreToolUse[0], hooks: THEIRS.hooks }] },
  });
  assert.ok(fs.lstatSync(repo.path(FILE)).isSymbolicLink());
  assert.equal(fs.statSync(repo.path(FILE)).mode & 0o777, 0o600);
});

test("invalid settings are an error, and stay as they are", () => {
  const repo = makeRepo();
  for (const text of [
    '{"a": 1,}',
    "[]",
    '{"hooks": []}',
    '{"hooks": {"PostToolUse": {}}}',
    '{"hooks": {}, "hooks": {}}',
  ]) {
    repo.write({ [FILE]: text });
    const { status, json } = hooks(repo, "install");
    assert.deepEqual([status, json.error.code, repo.read(FILE)], [2, "INVALID_CONFIG", text]);
    assert.match(json.error.message, /\.claude\/settings\.json/);
  }
});

test("the installed command guards, finds the project's own mfc, and only tells a user who has none", () => {
  const repo = makeRepo();
  succeeds(repo, "install");
  const run = (event, tool, env) =>
    spawnSync("/bin/sh", ["-c", settingsOf(repo).hooks[event][0].hooks[0].command], {
      input: JSON.stringify(hookEvent(repo, event, tool, "a.txt")),
      env: { ...process.env, CLAUDE_PROJECT_DIR: repo.root, ...env },
      encoding: "utf8",
    });
  assert.deepEqual(run("PostToolUse", "Read").output, [null, "", ""]);
  assert.equal(run("PreToolUse", "Edit").status, 0);
  repo.write({ "a.txt": "other" });

  const PATH = repo.beside("bin");
  fs.mkdirSync(PATH);
  fs.symlinkSync(process.execPath, path.join(PATH, "node"));
  const missing = run("PreToolUse", "Edit", { PATH });
  assert.equal(missing.status, 1);
  assert.match(missing.stderr, /git-mfc.*not found/);
  repo.script("../broken/git-mfc", "exit 70");
  assert.equal(run("PreToolUse", "Edit", { PATH: repo.beside("broken") }).status, 2);

  fs.mkdirSync(repo.path("node_modules/.bin"), { recursive: true });
  fs.symlinkSync(cliPath, repo.path("node_modules/.bin/git-mfc"));
  const stale = run("PreToolUse", "Edit", { PATH });
  assert.deepEqual([stale.status, JSON.parse(stale.stderr).error_type], [2, "STALE_FILE"]);
});

test.run();
