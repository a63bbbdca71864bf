import assert from "node:assert/strict";
import { makeRepo, START, test } from "../support/repo.js";
import { startIn } from "../support/worktrees.js";

const CHECKED = { ...START, ".mfcrc": JSON.stringify({ checks: ["! grep --color=always bad a.txt"] }) };
const who = (repo) => ({ session_id: "s", cwd: repo.root });
const PATCH = "*** Begin Patch\n*** Update File: a.txt\n@@\n-alpha\n+bad\n*** End Patch";
const CLIENTS = {
  claude: {
    file: ".claude/settings.local.json",
    edit: (repo) => ({
      hook_event_name: "PostToolUse",
      tool_name: "Edit",
      tool_input: { file_path: repo.path("a.txt") },
    }),
    end: { hook_event_name: "Stop" },
  },
  codex: {
    file: ".codex/hooks.json",
    edit: () => ({ hook_event_name: "PostToolUse", tool_name: "apply_patch", tool_input: { command: PATCH } }),
    end: { hook_event_name: "Stop" },
  },
  gemini: {
    file: ".gemini/settings.json",
    edit: () => ({ hook_event_name: "AfterTool", tool_name: "replace", tool_input: { file_path: "a.txt" } }),
    end: { hook_event_name: "AfterAgent" },
  },
  cursor: {
    file: ".cursor/hooks.json",
    edit: (repo) => ({ hook_event_name: "afterFileEdit", conversation_id: "s", file_path: repo.path("a.txt") }),
    end: { hook_event_name: "stop", conversation_id: "s", status: "completed" },
  },
};

function send(repo, agent, event, ...more) {
  const answer = repo.mfc(["turn", "--agent", agent, ...more], { input: { ...who(repo), ...event } });
  assert.equal(answer.status, 0, answer.stderr);
  return answer;
}

for (const [agent, { file, edit, end }] of Object.entries(CLIENTS)) {
  test(`${agent}: in a shared checkout a failure goes back, and only the agent's own files land`, () => {
    const repo = makeRepo(CHECKED);
    repo.write({ "a.txt": "bad\n", "b.txt": "the user's\n" });
    assert.equal(send(repo, agent, edit(repo), "--land").stdout, "");
    const { reason, decision, followup_message: followUp } = send(repo, agent, end, "--land").json;
    assert.equal(decision, agent === "cursor" ? undefined : "block");
    assert.match(reason ?? followUp, /^bad$/m);
    repo.write({ "a.txt": "good\n" });
    send(repo, agent, end, "--land");
    assert.deepEqual([repo.blob("HEAD:a.txt"), repo.status()], ["good\n", " M b.txt"]);
  });

  test(`${agent}: its hooks are installed once, beside the user's settings, and taken out again`, async () => {
    const repo = makeRepo();
    const repository = await repo.open();
    const mine = '{\n\t"version": 1,\n\t"theme": "dark"\n}\n';
    repo.write({ [file]: mine });
    await repository.installHooks({ agent });
    const count = repo.read(file).match(/turn --agent/g).length;
    await repository.installHooks({ agent, land: true });
    const commands = repo.read(file).match(/turn --agent \w+( --land)?/g);
    assert.deepEqual([commands.length, commands.some((command) => command.endsWith("--land"))], [count, true]);
    await repository.uninstallHooks({ agent });
    assert.equal(repo.read(file), mine);
  });
}

test("a failure is sent back once for one tree and five times in a row; then the user is told", async () => {
  const repo = makeRepo(CHECKED);
  const work = await startIn(repo, "w");
  const repository = await work.open();
  const heard = [];
  for (const text of [1, 1, 2, 3, 4, 5, 6]) {
    work.write({ "a.txt": `bad ${text}\n` });
    const { forAgent, forUser } = await repository.turn({ session: "s" });
    heard.push(forAgent ? "agent" : forUser && "user");
  }
  assert.deepEqual(heard, ["agent", "user", "agent", "agent", "agent", "agent", "user"]);
});

test("without --land the work is only checked, and the user's edit in the way goes to the user", async () => {
  const repo = makeRepo(CHECKED);
  const work = await startIn(repo, "w", { "a.txt": "good\n" });
  assert.deepEqual([send(work, "claude", CLIENTS.claude.end).json, work.status()], [{}, " M a.txt"]);
  repo.write({ "a.txt": "the user's\n" });
  const answer = send(work, "claude", CLIENTS.claude.end, "--land").json;
  assert.deepEqual(Object.keys(answer), ["systemMessage"]);
  assert.match(answer.systemMessage, /a\.txt/);
});

test("a malformed event is reported, and does not hold the agent", () => {
  const repo = makeRepo();
  for (const input of ["", "[]", "{", '{"hook_event_name":"Stop"}']) {
    const { status, json, stderr } = repo.mfc(["turn", "--agent", "claude"], { input });
    assert.deepEqual([status, stderr], [0, `${json.systemMessage}\n`]);
  }
});

test("Claude Code gets its worktrees from start", () => {
  const repo = makeRepo();
  const ask = () => send(repo, "claude", { hook_event_name: "WorktreeCreate", name: "idea" }).stdout;
  assert.deepEqual([ask(), ask()], Array(2).fill(`${repo.beside("repo.worktrees/idea")}\n`));
});

test.run();
