// The steps that take a snapshot, restore one, and remove a worktree. Each gives a word for what came of it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { bringingBack } from "./steps.mjs";

/** The lines that only this worktree has ever had. */
function unlandedLines(world, agent) {
  const isOwn = (line) => world.authors.get(line).has(agent) && world.authors.get(line).size === 1;
  return [...world.linesIn(agent).keys()].filter((line) => isOwn(line) && !world.landed.has(line));
}

export async function snapshot(world, agent, open) {
  const input = { session_id: agent.name, cwd: agent.box.root, hook_event_name: "PreToolUse", tool_name: "Bash" };
  agent.box.mfc(["turn", "--agent", "claude"], { input: { ...input, tool_input: { command: "make" } } });
  const [{ id }] = (await (await open(agent.box.root)).snapshots()).snapshots;
  (agent.snapshots ??= []).push({
    id,
    head: agent.box.head(),
    files: agent.box.files(),
    own: unlandedLines(world, agent),
  });
  world.tell(`${agent.name} gets snapshot ${id}`);
  return "snapshot";
}

export async function restore(world, agent, open) {
  const saved = world.pick(agent.snapshots);
  const [mfc, branches, files, lines] = [
    await open(world.repo.root),
    world.branches(),
    agent.box.files(),
    world.linesIn(agent),
  ];
  const { before, warnings } = await mfc.restore(saved.id);
  world.tell(`${agent.name} restores ${saved.id} ${warnings.join(" ")}`);
  const now = world.linesIn(agent);
  assert.deepEqual(world.branches(), branches, "a restore has changed a branch");
  if (agent.box.head() === saved.head) assert.deepEqual(agent.box.files(), saved.files);
  // The removal of a line stays if it has landed since, and a warning then says so.
  const mayStayOut = (line) => world.landed.has(line) && warnings.some((warning) => warning.includes("stays"));
  for (const line of saved.own) assert.ok(now.has(line) || mayStayOut(line), `${line} has not come back`);
  if (world.random() < 0.3) {
    await mfc.restore(before);
    assert.deepEqual(agent.box.files(), files, "the restore could not be taken back");
    return "restore taken back";
  }
  // Someone else's line that is gone with no warning stays out of `removed`, so that to land its removal breaks a rule.
  const isWarned = warnings.some((warning) => warning.includes("replaced"));
  for (const line of lines.keys())
    if (!now.has(line) && (isWarned || world.authors.get(line).has(agent))) agent.removed.add(line);
  bringingBack(world, agent, lines);
  agent.gone.clear();
  return "restored";
}

/** Removes the worktree, by force if need be, and makes it again, so that the sequence goes on there. */
export async function remove(world, agent, open) {
  const mfc = await open(world.repo.root);
  const [files, head, own, branches] = [
    agent.box.files(),
    agent.box.head(),
    // A stash can bring back a line whose removal has landed.
    unlandedLines(world, agent).filter((line) => !agent.removed.has(line)),
    world.branches(),
  ];
  const gently = await mfc
    .remove([agent.branch])
    .catch((error) => assert.equal(error.code, "UNCOMMITTED_CHANGES", error.message));
  if (gently) assert.deepEqual(own, [], "unlanded work was removed");
  const { removed } = gently ?? (await mfc.remove([agent.branch], { force: true }));
  world.tell(`${agent.name} is removed${gently ? "" : " by force"}, and restored`);
  assert.ok(!fs.existsSync(agent.box.root));
  await mfc.restore(removed[0].snapshot);
  assert.deepEqual([agent.box.files(), agent.box.head(), world.branches()], [files, head, branches]);
  return gently ? "removed" : "removed by force";
}
