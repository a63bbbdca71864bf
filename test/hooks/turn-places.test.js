// Whose work a turn lands: in which worktrees, and in a checkout that the user shares, which files.
import assert from "node:assert/strict";
import { Agent, CLIENTS, subjectsOf } from "./agents.js";
import { makeRepo, Repo, scratchFolder, START, test } from "../support/repo.js";
import { startIn } from "../support/worktrees.js";

const landedFiles = (repo) => repo.git("diff", "--name-only", repo.git("rev-list", "--max-parents=0", "main"), "main");
const START_OF_SUBAGENT = { hook_event_name: "SubagentStart" };

async function twoWorktrees() {
  const repo = makeRepo();
  return { repo, mine: await startIn(repo, "mine"), other: await startIn(repo, "other", { "b.txt": "a draft\n" }) };
}

test("an agent that has looked into another worktree never lands that one, in this turn or the next", async () => {
  const { repo, mine, other } = await twoWorktrees();
  const agent = new Agent(mine);
  agent.prompt();
  agent.runs(() => mine.write({ "a.txt": "by a command\n" }));
  const away = agent.in(other);
  away.runs(() => other.write({ "coverage.txt": "" }));
  away.says("May I land?");
  away.prompt("Yes.");
  assert.match(away.finishes().toUser, /landed \w{7}[^]*other was left alone/);
  away.prompt();
  away.finishes();
  assert.equal(landedFiles(repo), "a.txt");
});

test("with no prompt on record, the worktree of the last edit stays the agent's", async () => {
  const { repo, mine, other } = await twoWorktrees();
  const agent = new Agent(mine);
  agent.edits({ "a.txt": "mine\n" });
  agent.in(other).finishes();
  mine.write({ "more.txt": "" });
  agent.in(other).finishes();
  assert.equal(landedFiles(repo), "a.txt\nmore.txt");
});

test("work lands from each worktree that was edited, even if the agent has left the repository", async () => {
  const { repo, mine, other } = await twoWorktrees();
  const elsewhere = new Repo(Repo.create(scratchFolder(), START).root);
  const agent = new Agent(repo, { env: { CLAUDE_PROJECT_DIR: repo.root } });
  agent.prompt();
  agent.in(mine).edits({ "a.txt": "mine\n" });
  agent.in(other).edits({ "c.txt": "mine\n" });
  agent.in(elsewhere).edits({ "a.txt": "not for mfc\n" });
  agent.in(elsewhere).finishes();
  assert.deepEqual([landedFiles(repo), elsewhere.status()], ["a.txt\nb.txt\nc.txt", " M a.txt"]);
  const outside = new Agent(new Repo(scratchFolder()));
  assert.deepEqual([outside.prompt().answer, outside.finishes().answer], [{}, {}]);
});

test("a subagent lands a worktree of its own, whatever else runs, and its parent never does", async () => {
  const { repo, mine, other } = await twoWorktrees();
  const parent = new Agent(repo);
  parent.prompt();
  const [first, second] = [parent.in(mine).subagent("a1"), parent.in(other).subagent("a2")];
  for (const one of [first, second]) assert.match(JSON.stringify(one.send(START_OF_SUBAGENT).answer), /Land:/);
  mine.write({ "a.txt": "by a command\n" });
  second.edits({ "c.txt": "half\n" });
  const background_tasks = [
    { id: "a2", type: "subagent", status: "running" },
    { id: "m", type: "monitor", status: "running" },
  ];
  first.with({ background_tasks }).finishes("The first's");
  assert.match(second.says("I am stuck.").toUser, /other is finished, so nothing/);
  parent.edits({ "d.txt": "" });
  parent.with({ background_tasks }).finishes("The parent's");
  assert.deepEqual([subjectsOf(repo), landedFiles(repo)], [["The parent's", "The first's"], "a.txt\nd.txt"]);
});

for (const where of ["worktree", "shared checkout"]) {
  test(`in its parent's ${where}, a subagent leaves the work to the parent, which waits for it`, async () => {
    const repo = makeRepo();
    const parent = new Agent(where === "worktree" ? await startIn(repo, "w") : repo);
    parent.prompt();
    const child = parent.subagent("a1");
    assert.deepEqual(child.send(START_OF_SUBAGENT).answer, {});
    child.edits({ "a.txt": "half\n" });
    const running = parent.with({ background_tasks: [{ id: "a1", type: "subagent", status: "running" }] });
    assert.match(running.finishes().toUser, /held.*still running/);
    assert.deepEqual([child.finishes().answer, subjectsOf(repo)], [{}, []]);
    parent.finishes("All of it");
    assert.deepEqual(subjectsOf(repo), ["All of it"]);
  });
}

test("a client's own helper lands nothing, with a type or without", async () => {
  const repo = makeRepo();
  const parent = new Agent(await startIn(repo, "w", { "a.txt": "half\n" }));
  const helpers = ["", "compact"].map((agent_type) => parent.subagent("h").with({ agent_type }));
  for (const helper of helpers) assert.deepEqual(helper.finishes().answer, {});
  parent.prompt();
  for (const helper of helpers) assert.deepEqual(helper.finishes().answer, {});
  assert.deepEqual(subjectsOf(repo), []);
});

for (const client of Object.keys(CLIENTS)) {
  test(`${client}: in a shared checkout, files that changed during a command are named, and nothing lands`, () => {
    const repo = makeRepo({ ...START, "old.txt": "old\n" });
    const agent = new Agent(repo, { client });
    repo.write({ "b.txt": "the user's\n" });
    agent.edits({ "a.txt": "mine\n" });
    agent.runs(() => repo.write({ "made by it.txt": "", "old.txt": null }));
    const { toAgent, toUser } = agent.finishes("Make it");
    assert.deepEqual([toAgent, subjectsOf(repo)], [undefined, []]);
    assert.match(toUser, /held.*: made by it\.txt, old\.txt\./);

    repo.script("../land.sh", /`(git mfc land .*)`/.exec(toUser)[1]);
    repo.git("-c", "alias.go=!../land.sh", "go");
    assert.deepEqual([subjectsOf(repo), repo.status()], [["Make it"], " M b.txt"]);
  });
}

test("what the user changes between commands, or a command writes and takes back, holds nothing up", () => {
  const repo = makeRepo({ ...START, "old.txt": "old\n", ".gitignore": "out\n" });
  const agent = new Agent(repo);
  repo.write({ "b.txt": "the user's\n", "old.txt": null });
  agent.edits({ "a.txt": "mine\n" });
  agent.runs(() => {
    repo.git("stash");
    repo.git("stash", "pop");
    repo.write({ "a.txt": "formatted\n", "out/built": "", scratch: "", ".claude/settings.local.json": "{}" });
  });
  repo.write({ "notes.txt": "the user's\n" });
  agent.runs(() => repo.write({ scratch: null }));
  agent.finishes();
  assert.deepEqual([landedFiles(repo), repo.blob("main:a.txt")], ["a.txt", "formatted\n"]);
});

test("a command that fails, never reports its end or runs in the background is watched too", () => {
  const after = (tool_input) => ({ hook_event_name: "PostToolUse", tool_name: "Bash", tool_input });
  const failed = { ...after({ command: "make" }), hook_event_name: "PostToolUseFailure" };
  for (const [early, late] of [
    [[], [failed]],
    [[], []],
    [[after({ command: "make", run_in_background: true })], []],
  ]) {
    const repo = makeRepo();
    const agent = new Agent(repo);
    agent.send(...CLIENTS.claude.before("make"), ...early);
    repo.write({ generated: "" });
    agent.send(...late);
    assert.match(agent.finishes().toUser, /held.*: generated\./);
  }
});

test("once the user has committed an agent's file, their next edit of it is not the agent's", () => {
  const repo = makeRepo();
  const agent = new Agent(repo);
  agent.prompt();
  agent.edits({ "a.txt": "mine\n" });
  agent.says("Is this right?");
  repo.commit({}, "By hand");
  repo.write({ "a.txt": "the user's draft\n" });
  agent.edits({ "b.txt": "mine\n" });
  agent.finishes();
  assert.deepEqual([repo.blob("main:a.txt"), repo.blob("main:b.txt")], ["mine\n", "mine\n"]);
});

test.run();
