// One random sequence of work and landings, and what must hold after each landing.
import assert from "node:assert/strict";
import fs from "node:fs";
import { makeTemporaryFolder } from "../sandbox.mjs";
import { remove, restore, snapshot } from "./snapshots.mjs";
import { AGENT_STEPS, comeBack, hasChildren, parentOf, startAgent, targetOf, USER_STEPS } from "./steps.mjs";
import { sync } from "./sync.mjs";
import { World } from "./world.mjs";

const SNAPSHOT_STEPS = { snapshot, restore, remove };
const STEPS = 12;
const MOST_AGENTS = 3;
const AGENT_WEIGHTS = {
  write: 5,
  erase: 4,
  commit: 5,
  amend: 3,
  stash: 1,
  pop: 2,
  reset: 2,
  rebase: 1,
  switch: 1,
  rename: 1,
};
const DURING_CHECK = { write: 2, erase: 3, commit: 2, amend: 3, stash: 2, reset: 2, switch: 1 };
const REFUSALS = [
  "MERGE_CONFLICT",
  "INHERITED_COMMITS",
  "LANDED_BEFORE",
  "ALREADY_APPLIED",
  "NOTHING_TO_UNDO",
  "SUSPICIOUS_CHANGE",
  "DIRTY_CONFLICT",
  "UNCOMMITTED_CHANGES",
  "FILE_IN_THE_WAY",
];

const minus = (a, b) => [...a.keys()].filter((line) => !b.has(line));

/** Throws, with the story so far, if a rule is broken. Otherwise adds what became of each landing to `tally`. */
export async function runSequence(seed, open, tally) {
  const world = new World(makeTemporaryFolder(), seed);
  const count = (outcome) => (tally[outcome] = (tally[outcome] ?? 0) + 1);
  try {
    for (let step = 0; step < STEPS; step += 1) {
      const agent = world.pick(world.agents);
      const canStart = world.agents.length < MOST_AGENTS;
      const kind = agent
        ? world.choose({
            agent: 11,
            user: 4,
            land: 4,
            undo: agent.landedAt ? 1 : 0,
            start: canStart ? 3 : 0,
            snapshot: 2,
            sync: 3,
            restore: agent.snapshots ? 4 : 0,
            remove: hasChildren(world, agent) ? 0 : 1,
          })
        : "start";
      if (kind === "start") {
        const started = await startAgent(world, open);
        world.write(started);
        if (world.random() < 0.6) world.commit(started);
      }
      if (kind === "agent") agentStep(world, agent, AGENT_WEIGHTS);
      if (kind === "user") USER_STEPS[world.choose({ commit: 3, amend: 1, review: 2, squash: 2 })](world);
      if (kind === "land") count(await land(world, agent, open));
      if (kind in SNAPSHOT_STEPS) count(await SNAPSHOT_STEPS[kind](world, agent, open));
      if (kind === "sync") count(await syncStep(world, agent, open));
      if (kind === "undo") count(await undo(world, agent, open));
    }
    count(await land(world, world.pick(world.agents) ?? (await startAgent(world, open)), open));
  } catch (error) {
    error.message = `Sequence ${seed}: ${error.message}\n${world.story.map((line) => `  ${line}`).join("\n")}`;
    throw error;
  } finally {
    fs.rmSync(world.folder, { recursive: true, force: true });
  }
}

function agentStep(world, agent, weights) {
  const step = world.choose(weights);
  if (step === "amend") world[world.pick(["write", "erase"])](agent);
  AGENT_STEPS[step](world, agent);
}

function outcomeOf(call) {
  return call.catch((error) => ({ error: error.code ? error : assert.fail(error) }));
}

function assertKnown({ error }) {
  assert.ok(!error || REFUSALS.includes(error.code), `${error?.code}: ${error?.message}`);
}

async function syncStep(world, agent, open) {
  if (world.random() < 0.7) USER_STEPS.commit(world);
  const result = await sync(world, agent, open);
  assertKnown(result);
  if (result.commit) settleTarget(agent, result.target, result);
  return `sync: ${result.status}`;
}

async function land(world, agent, open) {
  if (world.random() < 0.6) world[world.pick(["write", "write", "erase"])](agent);
  const files = [...new Set(world.linesIn(agent).values())];
  const way = world.choose({ whole: 8, committed: 1, keepCommits: 1, remove: 2, only: files.length > 0 ? 1 : 0 });
  const options = way === "whole" ? {} : way === "only" ? { only: [world.pick(files)] } : { [way]: true };
  const isNamed = agent.isStarted && way !== "only" && world.random() < 0.3;
  const mfc = await open(isNamed ? world.repo.root : agent.box.root);
  const taken = { lines: world.linesIn(agent), gone: new Set(agent.gone) };
  const committed = world.linesOf([agent.branch]).get(agent.branch);
  agent.takenUncommitted = [...(agent.takenUncommitted ?? []), ...minus(taken.lines, committed)];
  let before = world.branches();
  let held = taken.lines;
  const later = [];
  const isDisturbed = world.random() < 0.4;
  let hasDisturbed = false;
  mfc.on("check:started", () => {
    if (hasDisturbed) return;
    hasDisturbed = true;
    world.tell("  during the check:");
    const who = world.choose({
      agent: 8,
      user: 2,
      again: 2,
      deletion: hasChildren(world, agent) ? 0 : 1,
    });
    if (who === "user") USER_STEPS[world.pick(["commit", "review"])](world);
    if (who === "agent") agentStep(world, agent, DURING_CHECK);
    if (who === "again") {
      world[world.pick(["write", "erase"])](agent);
      later.push(open(agent.box.root).then((again) => outcomeOf(again.land(undefined, { message: "again" }))));
    }
    if (who === "deletion") {
      world.git(world.user, "worktree", "remove", "--force", agent.box.root);
      world.git(world.user, "worktree", "add", "-q", agent.box.root, agent.branch);
      agent.gone.clear();
      agent.snapshots = undefined;
    }
    [before, held] = [world.branches(), world.linesIn(agent)];
  });
  world.tell(`${agent.name} lands ${JSON.stringify(options)}${isNamed ? " by name" : ""}`);
  const checks = isDisturbed ? ["true"] : [];
  const result = await outcomeOf(mfc.land(isNamed ? agent.branch : undefined, { ...options, checks }));
  const results = [result, ...(await Promise.all(later))];
  for (const one of results)
    world.tell(
      `  → ${one.error?.code ?? (one.commit ? "landed" : "nothing")} ${one.error?.message ?? one.branch} ${one.warnings?.join(" ") ?? ""}`,
    );
  results.forEach(assertKnown);

  const own = agent.branch;
  if (result.source?.removed) {
    agent.isRemoved = true;
    world.agents.splice(world.agents.indexOf(agent), 1);
  }
  const after = world.branches();
  const done = results.find(({ error }) => !error);
  const target = done?.branch;
  if (done) settleTarget(agent, target, done);
  for (const [branch, lines] of after) {
    if (branch !== target && (branch !== own || !done))
      assert.deepEqual(lines, before.get(branch), `${branch} has changed`);
  }
  if (!done)
    return (assert.deepEqual(world.linesIn(agent), held, "a refusal has changed the worktree"), result.error.code);

  const [was, now, left] = [before.get(target), after.get(target), world.linesIn(agent)];
  for (const line of minus(now, was))
    assert.ok(world.authors.get(line).has(agent), `${line} has landed, and is not ${agent.name}'s`);
  for (const line of minus(was, now))
    assert.ok(agent.removed.has(line), `${line} has left ${target}, and ${agent.name} did not remove it`);
  const isUnlanded = (line) =>
    world.authors.get(line).has(agent) &&
    world.authors.get(line).size === 1 &&
    !world.landed.has(line) &&
    !agent.removed.has(line);
  for (const line of held.keys()) if (isUnlanded(line)) assert.ok(left.has(line) || now.has(line), `${line} is lost`);
  for (const line of agent.gone) assert.ok(!left.has(line), `${line} is back in ${agent.name}, which took it out`);
  if (!result.error && !options.only && !options.committed && later.length === 0) {
    for (const line of taken.lines.keys()) if (isUnlanded(line)) assert.ok(now.has(line), `${line} has not landed`);
    for (const line of taken.gone) assert.ok(!now.has(line), `the removal of ${line} has not landed`);
  }
  handOver(world, agent, was, now);
  // Of two landings in a row, the second may have taken away a line that the first brought.
  for (const { commit } of later.length > 0 ? results : [])
    for (const line of commit ? world.linesOf([commit]).get(commit) : []) {
      world.landed.add(line);
      if (!was.has(line) && parentOf(agent)) world.authors.get(line).add(parentOf(agent));
    }
  if (results.some(({ commit }) => commit)) {
    agent.landedAt = Date.now();
    for (const child of world.agents) if (child.parent === agent) child.follows = true;
  }
  return result.error?.code ?? (result.commit ? "landed" : "nothing to land");
}

/** Checks the branch that the work went to. A child may follow a parent whose work was squashed by hand, and need not. */
function settleTarget(agent, target, { commit, source }) {
  const choices = [parentOf(agent)];
  for (let one = agent; one; one = one.parent) if (one.mayFollow) choices.push(parentOf(one.parent));
  const at = choices.findIndex((one) => (one?.branch ?? "main") === target);
  assert.ok(at !== -1, `${agent.name} has landed on ${target}, not on ${targetOf(agent)}`);
  if (source?.moved) agent.resetPast = agent.takenUncommitted = undefined;
  if (commit || source.moved) Object.assign(agent, { parent: choices[at], follows: false, mayFollow: false });
}

function handOver(world, agent, was, now) {
  const parent = parentOf(agent);
  for (const line of minus(now, was)) {
    world.landed.add(line);
    if (parent) world.authors.get(line).add(parent);
    parent?.gone.delete(line);
  }
  for (const line of minus(was, now)) parent?.removed.add(line);
  // Once a removal has landed, the line may come back with someone else's work.
  for (const line of agent.gone) if (!now.has(line)) agent.gone.delete(line);
}

async function undo(world, agent, open) {
  comeBack(world);
  const before = world.branches();
  world.tell(`${agent.name} undoes`);
  const result = await outcomeOf((await open(agent.box.root)).undo());
  world.tell(`  → ${result.error?.code ?? result.branch}`);
  assertKnown(result);
  const other = world.agents.find(({ branch }) => branch === result.branch);
  for (const [branch, now] of world.branches()) {
    const was = before.get(branch);
    if (result.error || branch !== result.branch) assert.deepEqual(now, was, `${branch} has changed`);
    for (const line of minus(was, now)) {
      assert.ok(world.authors.get(line).has(agent), `undo has taken ${line}, which is not ${agent.name}'s`);
      other?.removed.add(line);
    }
    for (const line of minus(now, was)) {
      assert.ok(agent.removed.has(line), `undo has brought ${line}, which ${agent.name} did not remove`);
      if (other) world.authors.get(line).add(other);
      other?.gone.delete(line);
      // The undo also stands if the agent had reset to before that removal, and made it again.
      agent.gone.delete(line);
    }
  }
  return result.error ? `undo: ${result.error.code}` : "undone";
}
