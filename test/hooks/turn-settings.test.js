// The hooks that `hooks install --agent` writes, and what `init` and `doctor` say of them.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { Agent, CLIENTS } from "./agents.js";
import { has, makeRepo, START, test } from "../support/repo.js";
import { startIn } from "../support/worktrees.js";

const OWN_CREATE = JSON.stringify({ hooks: { WorktreeCreate: [{ hooks: [{ type: "command", command: "mine" }] }] } });

/** By event, the command of its first hook. */
const commandsIn = (repo, file) =>
  Object.entries(JSON.parse(repo.read(file)).hooks).map(([event, [first]]) => [
    event,
    (first.hooks?.[0] ?? first).command,
  ]);

for (const [agent, { settings }] of Object.entries(CLIENTS)) {
  test(`${agent}: its hooks are installed once, beside the user's settings, and taken out again`, async () => {
    const repo = makeRepo();
    const repository = await repo.open();
    const mine = '\uFEFF{\r\n\t"version": 1,\r\n\t"theme": "dark"\r\n}\r\n';
    repo.write({ [settings]: mine });
    await repository.installHooks({ agent });
    const count = repo.read(settings).match(/turn --agent/g).length;
    assert.deepEqual((await repository.doctor()).agents, [{ agent, land: false, update: undefined }]);
    assert.deepEqual((await repository.installHooks({ agent, land: true })).warnings, []);
    assert.deepEqual(repo.read(settings).match(/(?<=turn --agent \w+) \S+/g), Array(count).fill(" --land"));
    assert.deepEqual((await repository.doctor()).agents, [{ agent, land: true, update: undefined }]);
    await repository.uninstallHooks({ agent });
    assert.equal(repo.read(settings), mine);
  });

  test(`${agent}: no hook blocks a user who lacks mfc`, async () => {
    const repo = makeRepo();
    await (await repo.open()).installHooks({ agent, land: true });
    repo.script("../bin/git", `PATH='${process.env.PATH}' exec git "$@"`);
    assert.ok(has("git-mfc"), "only this test's PATH lacks it");
    for (const [event, command] of commandsIn(repo, settings)) {
      const options = { cwd: repo.root, env: { PATH: repo.beside("bin") }, input: "{}", encoding: "utf8" };
      const { status, stdout, stderr } = spawnSync("/bin/sh", ["-c", command], options);
      if (event === "WorktreeCreate") assert.deepEqual([status, fs.existsSync(`${stdout.trim()}/a.txt`)], [0, true]);
      else if (/stop|AfterAgent$/i.test(event)) assert.deepEqual([status, /git-mfc/.test(stderr)], [1, true]);
      else assert.deepEqual([status, stdout, stderr], [0, "", ""]);
    }
  });
}

test("a tracked settings file is named until it is committed, and then new worktrees have the hooks", async () => {
  const repo = makeRepo({ ...START, ".codex/hooks.json": "{}\n" });
  const install = async () => (await (await repo.open()).installHooks({ agent: "codex" })).warnings.join();
  for (let time = 0; time < 2; time += 1) assert.match(await install(), /tracks \.codex\/hooks\.json, so commit it/);
  repo.commit();
  assert.equal(await install(), "");
  assert.match((await startIn(repo, "w")).read(".codex/hooks.json"), /git-mfc turn/);
});

test("hooks that are installed in a linked worktree are no part of its work", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { "a.txt": "good\n" });
  await (await work.open()).installHooks({ agent: "codex", land: true });
  new Agent(work, { client: "codex" }).finishes();
  assert.equal(repo.git("show", "--format=", "--name-only", "main"), "a.txt");
});

test("the user's own WorktreeCreate gets no rival, wherever it is set, and an earlier one of mfc's goes", async () => {
  for (const file of [".claude/settings.json", "../config/settings.json"]) {
    const repo = makeRepo();
    const env = { CLAUDE_CONFIG_DIR: repo.beside("config") };
    const install = () => repo.mfc(["hooks", "install", "--agent", "claude", "--json"], { env }).json;
    install();
    assert.match(repo.read(CLIENTS.claude.settings), /WorktreeCreate/);
    repo.write({ [file]: OWN_CREATE });
    assert.match(install().warnings.join(), /has a WorktreeCreate hook, so mfc added none/);
    assert.doesNotMatch(repo.read(CLIENTS.claude.settings), /WorktreeCreate/);
    assert.deepEqual(repo.mfc(["doctor", "--json"], { env }).json.agents, [{ agent: "claude", land: false }]);
  }
  const repo = makeRepo({ [CLIENTS.claude.settings]: OWN_CREATE });
  await (await repo.open()).installHooks({ agent: "claude" });
  assert.deepEqual(
    JSON.parse(repo.read(CLIENTS.claude.settings)).hooks.WorktreeCreate,
    JSON.parse(OWN_CREATE).hooks.WorktreeCreate,
  );
});

test("init ends with the command for the project's agent, until one is connected", () => {
  const repo = makeRepo({ "GEMINI.md": "" });
  const lastLine = () => repo.mfc(["init"]).stdout.trimEnd().split("\n").at(-1).trim();
  const command = "git mfc hooks install --agent gemini --land";
  assert.deepEqual([lastLine(), lastLine()], [command, command]);
  repo.git(...command.split(" ").slice(1));
  assert.match(lastLine(), /already exists/);
});

test.run();
