// What the user and the agents do with their editors and with git.
import path from "node:path";
import { Sandbox } from "../sandbox.mjs";

/** The agent that `agent` lands on, or `undefined` for main. */
export function parentOf({ parent, follows }) {
  return parent && (follows || parent.isRemoved) ? parentOf(parent) : parent;
}

export const hasChildren = (world, agent) => world.agents.some((one) => [one.parent, parentOf(one)].includes(agent));

export const targetOf = (agent) => parentOf(agent)?.branch ?? "main";

/** A line that git brings back into a worktree at its owner's wish is written there anew. */
export function bringingBack(world, agent, before) {
  for (const line of world.linesIn(agent).keys()) {
    if (before.has(line)) continue;
    world.authors.get(line).add(agent);
    agent.gone.delete(line);
  }
}

/** After a reset or a stash, to delete a line that has landed leaves what `git clean` would, which reverses nothing. */
function noteReset(agent) {
  for (const line of agent.takenUncommitted ?? []) (agent.resetPast ??= new Set()).add(line);
}

export const AGENT_STEPS = {
  write: (world, agent) => world.write(agent),
  erase: (world, agent) => world.erase(agent),
  commit: (world, agent) => world.commit(agent),
  amend(world, agent) {
    // An amended first commit would share no history with anything.
    if (agent.box.git("rev-list", "--count", "HEAD") !== "1") world.commit(agent, "--amend", "--allow-empty");
  },
  stash(world, agent) {
    if (world.stash || agent.box.status() === "") return;
    world.git(agent, "stash", "-q", "-u");
    world.stash = agent;
    noteReset(agent);
    agent.gone.clear();
  },
  pop(world, agent) {
    if (world.stash !== agent) return;
    world.stash = undefined;
    const before = world.linesIn(agent);
    if (!world.git(agent, "stash", "pop", "-q")) {
      world.git(agent, "stash", "drop", "-q");
      world.git(agent, "reset", "-q", "--hard");
      agent.gone.clear();
    }
    bringingBack(world, agent, before);
  },
  reset(world, agent) {
    const mode = world.pick(["--hard", "--hard", "--soft", "--mixed"]);
    const to = mode === "--hard" ? world.pick(["HEAD", "HEAD~", "HEAD~2"]) : "HEAD~";
    if (!world.git(agent, "reset", "-q", mode, to)) return;
    agent.gone.clear();
    noteReset(agent);
    for (const row of agent.box.git("diff", "-U0", "HEAD", "ORIG_HEAD").match(/^[+-]L\d+$/gm) ?? []) {
      // To erase such a line leaves what `reset --hard` would, and that never reverses what the target has.
      const isTargets = world.landed.has(row.slice(1)) || !world.authors.get(row.slice(1)).has(agent);
      if (row.startsWith("+") && isTargets) (agent.resetPast ??= new Set()).add(row.slice(1));
      if (mode === "--hard") continue;
      // What the commit changed is now uncommitted, and so is the agent's to answer for.
      if (row.startsWith("+")) world.authors.get(row.slice(1)).add(agent);
      else agent.removed.add(row.slice(1));
    }
  },
  rebase(world, agent) {
    world.commit(agent);
    const before = world.linesIn(agent);
    if (!world.git(agent, "rebase", "-q", targetOf(agent))) world.git(agent, "rebase", "--abort");
    // Git itself may put a line back, where the target has it from a commit that the agent has since amended.
    for (const line of world.linesIn(agent).keys()) if (!before.has(line)) agent.gone.delete(line);
  },
  switch(world, agent) {
    if (hasChildren(world, agent)) return;
    const branch = world.name("w");
    if (world.git(agent, "switch", "-q", "-c", branch)) agent.branch = branch;
  },
  rename(world, agent) {
    const branch = world.name("w");
    if (world.git(agent, "branch", "-m", branch)) agent.branch = branch;
  },
};

export function comeBack(world) {
  if (world.user.isAway) world.git(world.user, "switch", "-q", "main");
  world.user.isAway = false;
}

export const USER_STEPS = {
  commit(world, flags = []) {
    const { user } = world;
    comeBack(world);
    world[world.pick(["write", "erase"])](user);
    world.commit(user, ...flags);
  },
  amend(world) {
    if (world.repo.git("rev-list", "--count", "main") !== "1") USER_STEPS.commit(world, ["--amend", "--allow-empty"]);
  },
  review(world) {
    const { user } = world;
    if (user.isAway) return comeBack(world);
    world.git(user, "switch", "-q", ...(world.hasReview ? ["review"] : ["-c", "review"]));
    [user.isAway, world.hasReview] = [true, true];
    world.write(user);
    return world.commit(user);
  },
  squash(world) {
    const { user } = world;
    const agent = world.pick(world.agents.filter((one) => !one.parent));
    if (!agent) return;
    comeBack(world);
    world.commit(agent);
    if (!world.git(user, "merge", "-q", "--squash", agent.branch) || !world.commit(user)) {
      world.git(user, "reset", "-q", "--hard");
      return;
    }
    for (const line of world.linesIn(user).keys()) world.landed.add(line);
    for (const child of world.agents) if (child.parent === agent) child.mayFollow = true;
  },
};

/** Starts an agent on main or on another agent's branch, with mfc or with git alone. */
export async function startAgent(world, open) {
  const parent = world.random() < 0.5 ? world.pick(world.agents) : undefined;
  const [name, from] = [world.name("w"), parent?.branch ?? "main"];
  const root = path.join(world.folder, name);
  const isStarted = world.random() < 0.65;
  // A reflog has only whole seconds, so it cannot say whether the child or its parent's landing came first.
  const mayFollow = !isStarted && Math.floor(Date.now() / 1000) <= parent?.landedAt / 1000;
  if (isStarted) await (await open(world.repo.root)).start(name, { branch: from, path: root });
  else world.repo.git("worktree", "add", "-q", "-b", name, root, from);
  const agent = { name, branch: name, box: new Sandbox(root), parent, isStarted, removed: new Set(), gone: new Set() };
  world.agents.push(Object.assign(agent, { mayFollow }));
  world.tell(`${name} is made from ${from} by ${isStarted ? "mfc" : "git"}`);
  return agent;
}
