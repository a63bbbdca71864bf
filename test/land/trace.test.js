// Which agent and prompt a line came from, and taking back all that one of them landed.
import assert from "node:assert/strict";
import { Agent } from "../hooks/agents.js";
import { create, makeRepo, NINE_LINES, plan, test } from "../support/repo.js";
import { land, landsFrom, startIn } from "../support/worktrees.js";

const texts = ({ prompts }) => prompts.map(({ text }) => text);

function task(place, session, prompt, files) {
  const agent = new Agent(place, { session });
  agent.prompt(prompt);
  agent.edits(files);
  agent.finishes();
}

test("why names the agent and its prompt, and undo takes back a worktree's plans in one commit", async () => {
  const repo = makeRepo({ n: NINE_LINES });
  const work = await startIn(repo, "w");
  task(work, "first", "Spell out two", { n: NINE_LINES.replace("2", "two") });
  work.write({ n: NINE_LINES.replace("2", "TWO"), more: "" });
  const repository = await repo.open();
  const found = await repository.why("n", { line: 2 });
  assert.deepEqual(
    [found.commit.id, found.worktree.name, found.agent, found.session, texts(found)],
    [repo.head(), "w", "claude", "first", ["Spell out two"]],
  );
  await landsFrom(work);
  repo.commit({ n: repo.read("n").replace("9", "nine") });
  const { planId } = await repository.undo(undefined, { worktree: "w", message: "Back" });
  assert.deepEqual([repo.read("n"), repo.read("more")], [NINE_LINES.replace("9", "nine"), null]);
  assert.deepEqual(
    (await repository.log({ worktree: "w" })).map(({ undoneBy }) => undoneBy),
    [planId, planId],
  );
});

test.slow("a session's plans are found across worktrees that are gone, and its undo can be undone", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  for (const [name, session] of [
    ["x", "one-1"],
    ["y", "two-2"],
    ["z", "one-1"],
  ])
    task(await startIn(repo, name), session, `Write ${name}`, { [name]: "text\n" });
  await repository.remove([], { landed: true });
  assert.deepEqual(texts(repo.mfc(["why", "z:1", "--json"]).json), ["Write z"]);
  assert.equal((await repository.log({ worktree: "y" })).length, 1);
  const held = () => ["x", "y", "z"].filter((name) => repo.read(name) !== null);
  const { planId } = await repository.undo([], { session: "one" });
  assert.deepEqual(held(), ["y"]);
  await repo.staysPut("NOTHING_TO_UNDO", () => repository.undo([], { session: "one" }));
  await repo.staysPut("USAGE", () => repository.undo([], { session: "three" }));
  await repository.undo(planId);
  assert.deepEqual(held(), ["x", "y", "z"]);

  repo.commit({ z: "changed since\n" });
  await repo.staysPut("MERGE_CONFLICT", () => repository.undo([], { session: "one" }));
  const ids = await Promise.all(["x", "y"].map(async (name) => (await repository.log({ worktree: name }))[0].planId));
  assert.equal(repo.mfc(["undo", ...ids]).status, 0);
  assert.deepEqual(held(), ["z"]);
});

test.slow("why follows work that a person lands, and never takes the user's own for an agent's", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  const agent = new Agent(work, { land: false });
  agent.prompt("Begin");
  work.commit({ early: "1\n" });
  agent.says("Like so?");
  agent.prompt("Go on");
  work.commit({ late: "1\n" });
  agent.edits({ draft: "1\n" });
  agent.says("Done.");
  const unlanded = await (await work.open()).why("draft", { line: 1 });
  assert.deepEqual([unlanded.commit, texts(unlanded)], [null, ["Begin", "Go on"]]);
  const { planId } = await landsFrom(work, { keepCommits: true });
  const repository = await repo.open();
  const early = await repository.why("early", { line: 1 });
  assert.deepEqual([early.planId, texts(early)], [planId, ["Begin", "Go on"]]);

  new Agent(repo, { session: "idle" }).prompt("Only a question");
  repo.write({ mine: "1\n" });
  await land(repo);
  for (const file of ["mine", "a.txt"]) assert.equal((await repository.why(file, { line: 1 })).session, undefined);
  await assert.rejects(repository.why("mine", { line: 2 }), { code: "USAGE" });
  for (const file of ["absent", "../outside"]) await assert.rejects(repository.why(file), { code: "INVALID_PATH" });
});

test.slow("log names the commits of a batch that were not checked by themselves", async () => {
  const repo = makeRepo();
  const [first, last] = [await repo.lands(plan(create("x", ""))), await repo.lands(plan(create("y", "")))];
  for (const { planId } of [first, last]) {
    const file = `.git/mfc/plans/${planId}.json`;
    const queue = { waitedMs: 0, checkedAgain: [], batch: [first.planId, last.planId] };
    repo.write({ [file]: JSON.stringify({ ...JSON.parse(repo.read(file)), queue }) });
  }
  assert.equal(repo.mfc(["log", "--unchecked"]).stdout, `${first.commit}\n`);
  assert.match(repo.mfc(["show", first.planId]).stdout, new RegExp(`not by itself, .* ${last.planId}`));
});

test.slow("hooks that are installed in a linked worktree are not its work", async () => {
  const repo = makeRepo();
  repo.git("config", "core.hooksPath", ".githooks");
  const work = await startIn(repo, "w", { mine: "" });
  await (await work.open()).installHooks({ claude: true, agent: "codex" });
  assert.ok(work.read(".claude/settings.json") && work.read(".githooks/pre-commit"));
  assert.deepEqual((await landsFrom(work)).filesChanged, ["mine"]);
});

test.run();
