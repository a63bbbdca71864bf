import assert from "node:assert/strict";
import { Agent } from "../hooks/agents.js";
import { crash, listSteps, recover, sample, sweep } from "../support/crash.js";
import { connect } from "../support/mcp.js";
import { makeRepo, NINE_LINES, START, test } from "../support/repo.js";
import { addWorktree, land, landsFrom, startIn, startOn } from "../support/worktrees.js";

const sync = async (from, names, options) => (await (await from.open()).sync(names, options)).worktrees;
const statusesOf = (results) => Object.fromEntries(results.map(({ name, status }) => [name, status]));
const changesIn = (worktree) => worktree.git("status", "--porcelain").trim().split(/\s+/).join(" ");

async function collided({ isCommitted = false, files } = {}) {
  const repo = makeRepo({ ...START, ...files });
  const work = await startIn(repo, "w", { "a.txt": "mine\n", fresh: "new\n" });
  if (isCommitted) work.commit({}, "Speak for me");
  repo.commit({ "a.txt": "theirs\n", "b.txt": "TWO\n" }, "Speak for them");
  return { repo, work };
}

test("sync marks a conflict in the file, and editing that is all it takes to land", async () => {
  const { repo, work } = await collided();
  const { status, stderr } = work.mfc(["sync"]);
  assert.equal(status, 4, stderr);
  assert.match(stderr, /a\.txt, at line 1.*Speak for them/);
  assert.match(work.read("a.txt"), /^<{7} main\ntheirs\n\|{7} base\nalpha\n={7}\nmine\n>{7} w\n$/);
  assert.deepEqual([work.head(), changesIn(work)], [repo.head(), "M a.txt ?? fresh"]);
  work.write({ "a.txt": "both\n" });
  await landsFrom(work);
  assert.deepEqual(repo.files(), work.files());
  assert.equal(repo.read("a.txt"), "both\n");
});

test.slow("commits stay, staged work stays staged, and uncommitted edits are merged", async () => {
  const repo = makeRepo({ ...START, nine: NINE_LINES, old: "to be moved\n1\n2\n3\n" });
  const work = await startOn(repo, "w", "main", { own: "own\n" });
  const own = work.head();
  work.write({ nine: NINE_LINES.replace("1", "one"), staged: "s\n", old: "to be moved\n1\n2\nthree\n" });
  work.git("add", "staged");
  repo.commit({ nine: NINE_LINES.replace("9", "nine"), old: null, moved: "to be moved\n1\n2\n3\n" });
  const [{ status, before }] = await sync(repo, ["w"]);
  assert.equal(status, "synced");
  assert.equal(work.git("log", "-1", "--format=%P"), `${own} ${repo.head()}`);
  assert.equal(changesIn(work), "M moved M nine A staged");
  assert.equal(work.read("nine"), NINE_LINES.replace("1", "one").replace("9", "nine"));
  assert.ok((await (await work.open()).snapshots()).snapshots.some(({ id }) => id === before));
  assert.deepEqual(statusesOf(await sync(work)), { w: "current" });
  await landsFrom(work);
  assert.equal(repo.git("log", "-1", "--format=%s"), "Work of w");
  assert.match(repo.read("moved"), /three/);
});

test.slow("markers never land, and to discard them takes back nothing of the target's", async () => {
  for (const isCommitted of [false, true]) {
    const { repo, work } = await collided({ isCommitted });
    assert.match((await land(work)).error.hint, /`git mfc sync w`/);
    assert.equal((await (await repo.open()).status()).worktrees[0].next, "git mfc sync w");
    assert.deepEqual(statusesOf(await sync(work)), { w: "conflict" });
    assert.equal((await land(work)).error.code, "SUSPICIOUS_CHANGE");
    work.git("checkout", "--", ".");
    await landsFrom(work);
    assert.deepEqual([repo.read("a.txt"), repo.read("fresh")], ["theirs\n", "new\n"]);
  }
});

test.slow("a file that one side deleted gets markers, and a binary conflict changes nothing", async () => {
  const repo = makeRepo({ ...START, image: "\0" });
  const work = await startIn(repo, "w", { "a.txt": "mine", "b.txt": null });
  const painter = await startIn(repo, "painter", { image: "\0mine" });
  repo.commit({ "a.txt": null, "b.txt": "theirs\n", image: "\0theirs" });
  assert.deepEqual(statusesOf(await sync(work)), { w: "conflict" });
  assert.equal(work.read("a.txt"), "<<<<<<< main deleted this file\n=======\nmine\n>>>>>>> w\n");
  assert.equal(work.read("b.txt"), "<<<<<<< main\ntheirs\n=======\n>>>>>>> w deleted this file\n");
  assert.equal((await land(work)).error.code, "SUSPICIOUS_CHANGE");
  work.write({ "a.txt": "kept\n", "b.txt": null });
  await landsFrom(work);
  assert.deepEqual([repo.read("a.txt"), repo.read("b.txt")], ["kept\n", null]);
  const { error } = await painter.staysPut("MERGE_CONFLICT", async () => (await sync(painter))[0]);
  assert.match(error.hint, /git merge main/);
});

test.slow("an ignored file in the way, a wrong name and the target's own checkout are refused", async () => {
  const repo = makeRepo({ ...START, ".gitignore": "local\n" });
  const work = await startIn(repo, "w", { local: "precious\n" });
  repo.commit({ ".gitignore": "", local: "tracked\n" });
  const [{ status }] = await sync(work);
  assert.deepEqual([status, work.read("local")], ["left", "precious\n"]);
  await assert.rejects(sync(repo, ["w", "nowhere"]), { code: "UNKNOWN_SOURCE" });
  await assert.rejects(sync(repo, ["w"], { all: true }), { code: "USAGE" });
  assert.equal(repo.mfc(["sync"]).status, 2);
});

test.slow("a child whose parent has landed keeps only its own commits", async () => {
  const repo = makeRepo();
  const parent = await startOn(repo, "parent", "main", { "a.txt": "parent\n" });
  const child = await startOn(repo, "child", "parent", { "b.txt": "child\n" });
  await landsFrom(parent);
  assert.equal((await sync(child))[0].target, "main");
  assert.equal(child.git("log", "--format=%s", "main..child"), "Work of child");
  await landsFrom(child);
  assert.deepEqual([repo.read("a.txt"), repo.read("b.txt")], ["parent\n", "child\n"]);
});

test.slow("a child's commit that conflicts keeps its message, and the target's version of the file", async () => {
  const repo = makeRepo();
  const parent = await startOn(repo, "parent", "main", { "a.txt": "parent\n" });
  const child = await startOn(repo, "child", "parent", { "a.txt": "child\n", own: "" });
  await landsFrom(parent);
  repo.commit({ "a.txt": "theirs\n" });
  assert.deepEqual(statusesOf(await sync(child)), { child: "conflict" });
  assert.equal(child.git("log", "--format=%s", "main..child"), "Work of child");
  assert.equal(child.git("diff", "--name-only", "main", "child"), "own");
  assert.match(child.read("a.txt"), /theirs\n\|{7} base\nparent\n={7}\nchild/);
});

test.slow("sync --all leaves a worktree that would conflict, or whose agent is in mid-turn", async () => {
  const repo = makeRepo();
  const clash = await startIn(repo, "clash", { "a.txt": "mine\n" });
  const busy = await startIn(repo, "busy");
  const plain = addWorktree(repo, "plain", { fresh: "" });
  new Agent(busy).prompt();
  repo.commit({ "a.txt": "theirs\n" });
  assert.deepEqual(statusesOf(await sync(repo, [], { all: true })), { clash: "left", busy: "left", plain: "synced" });
  assert.deepEqual(
    [clash, busy, plain].map((one) => one.read("a.txt")),
    ["mine\n", "alpha\n", "theirs\n"],
  );
  assert.equal(repo.mfc(["sync", "--all"]).status, 0);
});

test.slow("an agent syncs its own worktree over MCP", async () => {
  const { work } = await collided();
  const { status, conflicts } = (await (await connect(work)).call("sync_worktree", {})).json;
  assert.equal(status, "conflict");
  assert.match(conflicts.join(), /Speak for them/);
  assert.match(work.read("a.txt"), /^<{7} main/);
});

const installed = (...names) => ({
  "package.json": JSON.stringify({ dependencies: Object.fromEntries(names.map((name) => [name, "1.0.0"])) }),
  ...Object.fromEntries(names.map((name) => [`node_modules/${name}/package.json`, '{"version":"1.0.0"}'])),
});

test.slow("sync brings new dependencies as copies or by the set-up command, and otherwise says so", async () => {
  const repo = makeRepo({ ".gitignore": "node_modules\n", ...installed("one") });
  const work = await startIn(repo, "w");
  repo.commit(installed("one", "two"));
  assert.deepEqual(statusesOf(await sync(work, [], { ifIdle: true })), { w: "left" });
  assert.deepEqual((await sync(work))[0].warnings, []);
  assert.ok(work.read("node_modules/one/package.json") && work.read("node_modules/two/package.json"));
  repo.commit({ "package.json": installed("one", "two", "three")["package.json"] });
  assert.match((await sync(work))[0].warnings.join(), /Install the dependencies/);
  assert.ok(work.read("node_modules/two/package.json"));
  const setup = "cp package.json node_modules/seen";
  repo.commit({ ...installed("four"), ".mfcrc": JSON.stringify({ worktree: { setup } }) });
  assert.deepEqual((await sync(work))[0].warnings, []);
  assert.match(work.read("node_modules/seen"), /four/);
});

test.slow("the end of a turn hands back a conflict in the files, and a failure with the target's files", async () => {
  const checks = ["! grep -q TWO b.txt || ! grep -q bad a.txt"];
  const { repo, work } = await collided({ files: { ".mfcrc": JSON.stringify({ checks }) } });
  const agent = new Agent(work);
  agent.prompt();
  assert.match(agent.finishes().toAgent, /has brought main[^]*Speak for them[^]*No git command/);
  agent.edits({ "a.txt": "bad\n" });
  repo.commit({ later: "later\n" });
  assert.match(agent.finishes().toAgent, /These files changed: later/);
  assert.equal(work.read("later"), "later\n");
  agent.edits({ "a.txt": "both\n" });
  assert.match(agent.finishes().toUser, /landed/);
});

test.slow("the files of an agent that has gone on are not changed", async () => {
  const checks = ["! grep -q bad a.txt"];
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ checks }) });
  const work = await startIn(repo, "w", { "a.txt": "bad\n" });
  repo.commit({ "b.txt": "TWO\n" });
  const mfc = await work.open();
  const stop = mfc.on("check:started", () => (stop(), new Agent(work).prompt()));
  const { status } = await mfc.turn({ agent: "claude", session: "s", land: true, reply: "Land: Do it" });
  assert.deepEqual([status, work.read("b.txt")], ["failed", "beta\n"]);
});

test.slow("a prompt brings the target only into a worktree that is as mfc left it", async () => {
  const repo = makeRepo();
  repo.commit({ second: "" });
  const [idle, edited, reset] = [
    await startIn(repo, "i"),
    await startIn(repo, "e", { x: "" }),
    await startIn(repo, "r"),
  ];
  const committed = await startOn(repo, "c", "main", { x: "" });
  reset.git("reset", "-q", "--hard", "HEAD~");
  repo.commit({ "b.txt": "TWO\n" });
  const all = [idle, edited, reset, committed];
  const [told] = all.map((one) => new Agent(one, { session: one.root }).prompt().answer);
  assert.match(told.hookSpecificOutput.additionalContext, /has brought main.*b\.txt[^]*Land:/);
  assert.deepEqual(
    all.map((one) => one.read("b.txt")),
    ["TWO\n", "beta\n", "beta\n", "beta\n"],
  );
  new Agent(idle, { session: idle.root }).says("Nothing to do.");
  repo.commit({ "b.txt": "THREE\n" });
  new Agent(idle, { session: idle.root }).prompt();
  assert.equal(idle.read("b.txt"), "THREE\n");
});

test.slow("status names the worktrees that would conflict with each other, and an agent is told once", async () => {
  const repo = makeRepo({ nine: NINE_LINES });
  const [x, y, z] = [await startIn(repo, "x"), await startIn(repo, "y"), await startIn(repo, "z")];
  const edit = (work, from, to) => {
    const agent = new Agent(work, { session: work.root });
    work.write({ nine: NINE_LINES.replace(from, to) });
    return agent.send(...agent.events.edit(work.path("nine"))).answer.hookSpecificOutput?.additionalContext;
  };
  assert.deepEqual([edit(x, "1", "X"), edit(z, "9", "Z")], [undefined, undefined]);
  assert.match(edit(y, "1", "Y"), /nine conflicts with work that has not landed yet, in x\./);
  assert.equal(edit(y, "1", "YY"), undefined);
  const overlaps = async () =>
    Object.fromEntries((await (await repo.open()).status()).worktrees.map((one) => [one.branch, one.overlaps]));
  const on = (work, branch) => [{ path: work.root, branch, files: ["nine"] }];
  assert.deepEqual(await overlaps(), { x: on(y, "y"), y: on(x, "x"), z: undefined });
  assert.match(repo.mfc(["status"]).stdout, /It overlaps y in nine/);
  y.write({ nine: NINE_LINES.replace("5", "Y") });
  assert.deepEqual(await overlaps(), { x: undefined, y: undefined, z: undefined });
});

test.slow("after a kill at any step of a sync, the worktree is all old or all new", async () => {
  const scene = async () => {
    const repo = makeRepo({ nine: NINE_LINES, gone: "" });
    repo.git("switch", "-qc", "w");
    repo.commit({ own: "own\n" });
    repo.git("switch", "-q", "main");
    repo.commit({ nine: NINE_LINES.replace("9", "theirs"), "new/file": "new\n", gone: null });
    repo.git("switch", "-q", "w");
    repo.write({ nine: NINE_LINES.replace("1", "mine"), fresh: "fresh\n" });
    return repo;
  };
  const args = ["sync", "--branch", "main"];
  const synced = await scene();
  const steps = await listSteps(synced, args);
  const wanted = [synced.files(), changesIn(synced)];
  assert.match(synced.read("nine"), /^mine[^]*theirs/);
  const outcomes = await sweep(
    sample(steps, 40, ({ at, isLanding }) => isLanding && at % 8 === 0),
    async ({ at }) => {
      const repo = await scene();
      const before = repo.snapshot();
      await crash(repo, { at, args });
      await recover(repo);
      const outcome = repo.read("gone") === null ? "synced" : "absent";
      if (outcome === "absent") assert.deepEqual(repo.snapshot(), before);
      assert.deepEqual(repo.leftovers(), []);
      await sync(repo, [], { branch: "main" });
      assert.deepEqual([repo.files(), changesIn(repo)], wanted);
      return outcome;
    },
  );
  assert.deepEqual(outcomes, ["absent", "synced"]);
});

test.slow("what is amended into a merge commit is work, even if the worktree has no other", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  repo.commit({ theirs: "" });
  work.git("merge", "-q", "--no-ff", "--no-edit", "main");
  const mfc = await repo.open();
  const stateNow = async () => (await mfc.status()).worktrees.map(({ state, ahead }) => `${state} ${ahead}`).join();
  assert.match(await stateNow(), /^(empty|landed) 0$/);
  work.write({ mine: "" });
  work.git("add", "-A");
  work.git("commit", "-q", "--amend", "--no-edit");
  assert.equal(await stateNow(), "working 1");
  await assert.rejects(mfc.remove(["w"]), { code: "UNCOMMITTED_CHANGES" });
  repo.commit({ later: "" });
  await sync(work);
  assert.deepEqual([work.status(), await stateNow()], ["", "working 2"]);
  await (await work.open()).turn({ session: "s", land: true, reply: "Land: Add mine" });
  assert.equal(repo.read("mine"), "");
});

test.run();
