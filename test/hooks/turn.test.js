import assert from "node:assert/strict";
import fs from "node:fs";
import { Agent, CLIENTS, subjectsOf } from "./agents.js";
import { makeRepo, START, test } from "../support/repo.js";
import { source } from "../support/source.js";
import { startIn } from "../support/worktrees.js";

const CHECKED = { ...START, ".mfcrc": JSON.stringify({ checks: ["! grep --color=always bad a.txt"] }) };

for (const client of Object.keys(CLIENTS)) {
  const declare = client === "claude" ? test : test.slow;
  declare(
    `${client}: a question lands nothing, a failure goes back, and the agent's files land under its subject`,
    () => {
      const repo = makeRepo(CHECKED);
      const agent = new Agent(repo, { client });
      const { answer } = agent.prompt();
      repo.write({ "b.txt": "the user's\n" });
      agent.edits({ "a.txt": "bad\n", "new.txt": "" });
      // Cursor cannot be told anything at a prompt.
      const rule = client === "cursor" ? agent.says("Done.").toAgent : answer.hookSpecificOutput.additionalContext;
      assert.match(rule, /scratch files.*"Land: /);

      const asked = agent.says("Which word do you want?");
      assert.equal(asked.toAgent, undefined);
      assert.match(
        asked.toUser,
        /nothing was checked or landed\. New files: new\.txt\..*git mfc land .*--only a\.txt --only new\.txt/,
      );
      const { toAgent } = agent.finishes();
      assert.match(toAgent, /^bad$[^]*"Land:" line again/m);
      assert.doesNotMatch(toAgent, /delet|remov|skip|git mfc/i);

      agent.edits({ "a.txt": "good\n" });
      assert.equal(agent.says("That should do.").toAgent, undefined);
      assert.deepEqual(subjectsOf(repo), []);
      assert.match(agent.finishes("Say a good word").toUser, /landed \w{7} on main\. New files: new\.txt\./);
      assert.deepEqual(
        [subjectsOf(repo), repo.blob("HEAD:a.txt"), repo.status()],
        [["Say a good word"], "good\n", " M b.txt"],
      );
    },
  );
}

test("the Land: line counts where it is said, and not where it is shown", () => {
  const said = {
    "Land: Add tax": "Add tax",
    "Done.\r\n\r\nLand: Add tax\r\n": "Add tax",
    "**Land: Add tax**": "Add tax",
    "**Land:** Add tax": "Add tax",
    "__Land__: Add tax": "Add tax",
    "**_Land: Add tax_**.": "Add tax.",
    "Land: **Add tax**": "Add tax",
    "\uFEFFLand:\u00a0Add tax  ": "Add tax",
    "- a list\nLand: Add tax": "Add tax",
    "Land: Add tax\n\nAnything else?": "Add tax",
    "Land: First\n```\ncode\n```\nLand: Second\n> Land: Quoted": "Second",
    "*Land: fix(cart): sum `a_b` in *.js and __init__*": "fix(cart): sum `a_b` in *.js and __init__",
    "Land: --amend $(x) \u001b[1m税": "--amend $(x) 税",
  };
  for (const [reply, subject] of Object.entries(said)) assert.equal(source.landSubjectOf(reply), subject, reply);
  const shown = [
    "```\nLand: x\n```",
    "~~~text\nLand: x",
    "````\n```\nLand: x\n```\n````",
    "- step\n  ```\n  Land: x\n  ```",
    "Like so:\n\n    Land: x",
    "> Land: x",
    "> You said:\nLand: x",
    "`Land: x`",
    '"Land: x"',
    "I will end with Land: x",
    "- Land: x",
    "Landed: x",
    "Land:",
    "**Land:**",
    "Land: ...",
    "Land: <commit subject>",
  ];
  for (const reply of shown) assert.equal(source.landSubjectOf(reply), undefined, reply);
});

test("a failure is sent back once for one tree and five times in a row, until the user prompts again", async () => {
  const repo = makeRepo(CHECKED);
  const work = await startIn(repo, "w");
  const repository = await work.open();
  const hears = async (text) => {
    work.write({ "a.txt": `bad ${text}\n` });
    const { forAgent, forUser } = await repository.turn({ session: "s" });
    return forAgent ? "agent" : forUser && "user";
  };
  const heard = [];
  for (const text of [1, 1, 2, 3, 4, 5, 6]) heard.push(await hears(text));
  assert.deepEqual(heard, ["agent", "user", "agent", "agent", "agent", "agent", "user"]);
  new Agent(work).prompt();
  assert.equal(await hears(7), "agent");
});

test("without --land there is no rule, the user hears once that it passed, and their edit in the way is theirs", async () => {
  const repo = makeRepo(CHECKED);
  const work = await startIn(repo, "w", { "a.txt": "good\n", "new.txt": "" });
  const agent = new Agent(work, { land: false });
  assert.deepEqual(agent.prompt().answer, {});
  assert.match(agent.finishes().toUser, /passed its checks.*New files: new\.txt/);
  assert.deepEqual([agent.says("Yes.").answer, subjectsOf(repo)], [{}, []]);
  repo.write({ "a.txt": "the user's\n" });
  const { toAgent, toUser } = new Agent(work).finishes();
  assert.deepEqual([toAgent, /a\.txt/.test(toUser)], [undefined, true]);
});

test("a malformed event is reported, holds no agent and lands nothing", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { "a.txt": "good\n" });
  const stop = { hook_event_name: "Stop", session_id: "s", last_assistant_message: "Land: It" };
  const faults = [
    { session_id: 7 },
    { cwd: [] },
    { last_assistant_message: ["Land: It"] },
    { hook_event_name: "SubagentStop" },
  ];
  for (const input of ["", "[]", "{", ...faults.map((fault) => ({ ...stop, ...fault }))]) {
    const { status, json, stderr } = work.mfc(["turn", "--agent", "claude", "--land"], { input });
    assert.deepEqual([status, Object.keys(json), stderr], [0, ["systemMessage"], `${json.systemMessage}\n`]);
  }
  assert.deepEqual(subjectsOf(repo), []);
});

test.slow("the agent's own commits keep their messages, and a plan is not work", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  work.commit({ "a.txt": "good\n" }, "In my own words");
  const agent = new Agent(work);
  assert.deepEqual(agent.with({ permission_mode: "plan" }).finishes().answer, {});
  agent.finishes("Another subject");
  assert.deepEqual(subjectsOf(repo), ["In my own words"]);
});

test.slow("work whose conflict the agent resolves in its files keeps its subject", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { "a.txt": "mine\n" });
  repo.commit({ "a.txt": "theirs\n" }, "Theirs");
  const agent = new Agent(work);
  assert.match(agent.finishes("Speak up").toAgent, /remove the markers/);
  work.write({ "a.txt": "both\n" });
  agent.finishes("Speak up");
  assert.deepEqual([subjectsOf(repo), repo.read("a.txt")], [["Speak up", "Theirs"], "both\n"]);
});

test.slow("what is held back goes to the agent with no way round it, and then to the user with one", async () => {
  const repo = makeRepo();
  const agent = new Agent(await startIn(repo, "w", { "a.txt": "good\n", "debug.log": "x\n" }));
  const { toAgent } = agent.finishes();
  assert.match(toAgent, /debug\.log/);
  assert.doesNotMatch(toAgent, /allow/);
  const [, command] = /`(cd .*--allow debug\.log)`/.exec(agent.finishes("Keep a log").toUser);
  repo.script("../land.sh", command);
  repo.git("-c", "alias.go=!../land.sh", "go");
  assert.deepEqual(subjectsOf(repo), ["Keep a log"]);
});

test.slow("Gemini's text of the whole turn lands only by a new last line", async () => {
  const repo = makeRepo(CHECKED);
  const agent = new Agent(await startIn(repo, "w"), { client: "gemini" });
  const turn = agent.with({ prompt: "Go on." });
  agent.prompt();
  agent.edits({ "a.txt": "bad\n" });
  agent.prompt(turn.says("Land: First").toAgent);
  agent.edits({ "a.txt": "half a fix\n" });
  // After Esc the text is as it was.
  for (const text of ["Land: First", "Land: First\nShall I go on?"]) assert.match(turn.says(text).toUser, /not said/);
  turn.says("Land: First\nLand: Second");
  assert.deepEqual(subjectsOf(repo), ["Second"]);
});

test.slow("Cursor lands a deletion, and nothing after an interruption or by an earlier turn's reply", () => {
  const repo = makeRepo();
  const agent = new Agent(repo, { client: "cursor" });
  repo.write({ "a.txt": null });
  agent.send({ hook_event_name: "postToolUse", tool_name: "Delete", tool_input: { file_path: repo.path("a.txt") } });
  agent.with({ status: "aborted" }).finishes();
  assert.deepEqual(agent.prompt().answer, { continue: true });
  agent.send({ hook_event_name: "stop", status: "completed" });
  assert.deepEqual(subjectsOf(repo), []);
  agent.finishes();
  assert.equal(repo.git("ls-tree", "--name-only", "main"), "b.txt");
});

test.slow("prompts and landings stay in the worktree's history, which outlives it until gc", async () => {
  const repo = makeRepo(CHECKED);
  const work = await startIn(repo, "w");
  const agent = new Agent(work, { client: "gemini" });
  const event = (prompt) => ({ hook_event_name: "BeforeAgent", session_id: prompt, cwd: work.root, prompt });
  const others = ["one", "two", "three"].map((text) =>
    work.start(["turn", "--agent", "gemini"], { input: event(text) }),
  );
  await Promise.all(others.map(({ ended }) => ended));
  agent.prompt("A private\nwish");
  agent.edits({ "a.txt": "bad\n" });
  agent.prompt(agent.finishes().toAgent);
  agent.edits({ "a.txt": "good\n" });
  agent.finishes();
  repo.git("worktree", "remove", work.root);

  const history = () =>
    fs
      .readdirSync(repo.path(`.git/mfc/private-${process.getuid()}/history`), { recursive: true })
      .filter((name) => name.endsWith(".jsonl"))
      .toSorted((a, b) => a.localeCompare(b))
      .flatMap((name) => repo.read(`.git/mfc/private-${process.getuid()}/history/${name}`).trimEnd().split("\n"))
      .map((line) => JSON.parse(line));
  await (await repo.open()).gc();
  const entries = history();
  assert.deepEqual(
    entries
      .slice(0, 3)
      .map(({ prompt }) => prompt)
      .toSorted(),
    ["one", "three", "two"],
  );
  assert.deepEqual(
    entries.slice(3).map(({ type, prompt, status }) => prompt ?? status ?? type),
    ["A private\nwish", "taken", "check-failed", "failed", "taken", "landed", "landed", "stop"],
  );
  const { agent: name, session, commit, path } = entries.at(-2);
  assert.deepEqual([name, session, commit, path], ["gemini", "s", repo.head(), work.root]);
  assert.doesNotMatch(repo.git("log", "--format=%B"), /private/);
  await (await repo.open()).gc({ keepDays: 0 });
  assert.deepEqual(history(), []);
});

test.slow("an agent is not sent back for a check that fails on the target too", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": '{"checks": ["false"]}' });
  const agent = new Agent(await startIn(repo, "w"));
  agent.prompt();
  agent.edits({ "a.txt": "good\n" });
  const { toAgent, toUser } = agent.finishes();
  assert.equal(toAgent, undefined);
  assert.match(toUser, /fails on main too.*Fix main first/);
});

test("Claude Code gets its worktrees from start, also for a name that it has used before", () => {
  const repo = makeRepo();
  const input = { hook_event_name: "WorktreeCreate", session_id: "s", cwd: repo.root, name: "idea" };
  const ask = () => repo.mfc(["turn", "--agent", "claude"], { input }).stdout;
  const place = repo.beside("repo.worktrees/idea");
  assert.deepEqual([ask(), ask()], [`${place}\n`, `${place}\n`]);
  repo.git("worktree", "remove", place);
  assert.deepEqual([ask(), fs.existsSync(`${place}/a.txt`)], [`${place}\n`, true]);
});

test.run();
