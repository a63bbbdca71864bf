// The step that brings the target into a worktree, and resolves what conflicts as a careful agent would.
import assert from "node:assert/strict";

const CONFLICT = /^<{7} .*\n([^]*?)(?:^\|{7} .*\n([^]*?))?^={7}\n([^]*?)^>{7} .*\n/gm;

/** Keeps what either side added, and leaves out what either removed. A deleted file's markers show no base. */
function resolve(text, isRemoved) {
  return text.replace(CONFLICT, (_, ...sides) => {
    const [ours, base, theirs] = sides.slice(0, 3).map((side = "") => side.split("\n").filter(Boolean));
    const isKept = (line) =>
      sides[1] === undefined
        ? !isRemoved(line)
        : !base.includes(line) || (ours.includes(line) && theirs.includes(line));
    return [...new Set([...ours, ...theirs])].flatMap((line) => (isKept(line) ? `${line}\n` : [])).join("");
  });
}

/** Gives the worktree's result. */
export async function sync(world, agent, open) {
  const [before, held] = [world.branches(), world.linesIn(agent)];
  const [result] = (await (await open(agent.box.root)).sync()).worktrees;
  world.tell(`${agent.name} syncs → ${result.status} ${result.error?.message ?? result.target}`);
  const target = before.get(result.target);
  const isRemoved = (line) =>
    target.has(line) ? agent.removed.has(line) : world.landed.has(line) || !world.authors.get(line).has(agent);
  for (const file of result.status === "conflict" ? result.error.problems.map((problem) => problem.file) : [])
    agent.box.write({ [file]: resolve(agent.box.read(file), isRemoved) });
  const now = world.linesIn(agent);
  for (const [branch, lines] of world.branches())
    if (branch !== agent.branch || !result.commit) assert.deepEqual(lines, before.get(branch), `${branch} has changed`);
  if (!result.commit) return (assert.deepEqual(now, held, "the worktree has changed"), result);

  const isOwn = (line) => world.authors.get(line).has(agent) && world.authors.get(line).size === 1;
  for (const line of held.keys())
    if (isOwn(line) && !world.landed.has(line) && !agent.removed.has(line)) assert.ok(now.has(line), `${line} is lost`);
  for (const line of agent.gone) assert.ok(!now.has(line), `${line} is back in ${agent.name}, which took it out`);
  for (const line of target.keys()) assert.ok(now.has(line) || agent.removed.has(line), `${line} has not arrived`);
  for (const line of now.keys())
    assert.ok(target.has(line) || world.authors.get(line).has(agent), `${line} is neither the target's nor its own`);
  return result;
}
