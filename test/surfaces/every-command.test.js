// The main path of every command, through the program. Other files try each command's other cases.
import assert from "node:assert/strict";
import { templated } from "../support/builds.js";
import { AT, crashedAt } from "../support/crash.js";
import { hookEvent } from "../support/guard.js";
import { makeRepo, Repo, sha256, SIMPLE, START, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { serve } from "../support/server.js";
import { workerRepo } from "../support/workers.js";

const tried = new Set();

/** A test of these commands. Its body gets a function that runs mfc, which must succeed, and gives the JSON result. */
function testCommands(names, body) {
  for (const name of names) tried.add(name);
  test(names.join(", "), () =>
    body((place, args, input) => {
      const { status, stdout, stderr } = place.mfc(["--json", ...args], { input });
      assert.equal(status, 0, `${args.join(" ")}: ${stdout}${stderr}`);
      return JSON.parse(stdout);
    }),
  );
}

testCommands(["start", "status", "sync", "diff", "snapshots", "restore", "land", "why", "remove"], (mfc) => {
  const repo = makeRepo();
  const worktree = new Repo(mfc(repo, ["start", "w"]).path);
  worktree.write({ "new.txt": "new\n" });
  assert.deepEqual(mfc(repo, ["status"]).worktrees[0].uncommitted, ["new.txt"]);
  repo.commit({ "b.txt": "later\n" });
  mfc(worktree, ["sync"]);
  assert.equal(worktree.read("b.txt"), "later\n");
  assert.match(mfc(worktree, ["diff"]).diff, /^\+new$/m);
  worktree.write({ "new.txt": null });
  mfc(worktree, ["restore", mfc(worktree, ["snapshots"]).snapshots[0].id]);
  const { planId } = mfc(worktree, ["land", "-m", "Add it"]);
  assert.deepEqual([repo.read("new.txt"), mfc(repo, ["why", "new.txt:1"]).planId], ["new\n", planId]);
  assert.equal(mfc(repo, ["remove", "--landed"]).removed[0].path, worktree.root);
});

testCommands(["wait", "cancel"], async (mfc) => {
  const repo = makeRepo();
  repo.write({ "a.txt": "edited\n" });
  const { planId } = mfc(repo, ["land", "--background", "--check", WAIT_FOR_GO]);
  await until(() => repo.noted("waiting").length > 0);
  mfc(repo, ["cancel", planId]);
  assert.equal(repo.mfc(["wait", planId, "--json"]).json.results[0].error.code, "INTERRUPTED");
  assert.equal(repo.blob("HEAD:a.txt"), START["a.txt"]);
});

testCommands(["hash", "schema", "plan", "apply", "log", "show", "undo", "run", "gc"], (mfc) => {
  const repo = makeRepo();
  assert.match(repo.mfc(["hash", "a.txt"]).stdout, new RegExp(sha256(START["a.txt"])));
  assert.ok(mfc(repo, ["schema"]).properties.files);
  const { id } = mfc(repo, ["plan", "-"], SIMPLE);
  const { commit } = mfc(repo, ["apply", id]);
  assert.deepEqual([repo.read("a.txt"), mfc(repo, ["show", id]).commit], ["ALPHA\n", commit]);
  assert.match(repo.mfc(["log"]).stdout, new RegExp(id));
  mfc(repo, ["undo"]);
  mfc(repo, ["run", "--", "cp", "a.txt", "c.txt"]);
  assert.equal(repo.blob("HEAD:c.txt"), START["a.txt"]);
  mfc(repo, ["gc", "--keep-days", "0"]);
  assert.doesNotMatch(repo.mfc(["log"]).stdout, new RegExp(id));
});

testCommands(["move", "rename", "impact", "build"], (mfc) => {
  const repo = makeRepo({
    "sum.js": "export const sum = 1;\n",
    "use.js": 'export { sum } from "./sum.js";\n',
    "tasks.md": templated("T-1", "built.txt"),
  });
  assert.equal(mfc(repo, ["impact", "fix the sum"]).files[0].path, "sum.js");
  mfc(repo, ["move", "sum.js", "math.js"]);
  mfc(repo, ["rename", "math.js", "sum", "total"]);
  assert.equal(repo.read("use.js"), 'export { total } from "./math.js";\n');
  mfc(repo, ["build", "tasks.md"]);
  assert.equal(repo.blob("HEAD:built.txt"), "T-1\n");
});

testCommands(["init", "hooks", "doctor", "completion"], (mfc) => {
  const repo = makeRepo({ Makefile: "test:\n\ttrue\n" });
  mfc(repo, ["init"]);
  assert.match(repo.read(".mfcrc"), /make test/);
  mfc(repo, ["hooks", "install", "--agent", "claude", "--land"]);
  assert.deepEqual(mfc(repo, ["doctor"]).agents, [{ agent: "claude", land: true }]);
  assert.match(repo.mfc(["completion", "bash"]).stdout, /complete .*mfc/);
});

testCommands(["guard", "turn"], (mfc) => {
  const repo = makeRepo();
  repo.mfc(["guard"], { input: hookEvent(repo, "PostToolUse", "Read", "a.txt") });
  repo.commit({ "a.txt": "other\n" });
  assert.match(repo.mfc(["guard"], { input: hookEvent(repo, "PreToolUse", "Edit", "a.txt") }).stderr, /STALE_FILE/);
  const worktree = new Repo(mfc(repo, ["start", "w"]).path);
  worktree.write({ "new.txt": "" });
  const input = { session_id: "s", cwd: worktree.root, hook_event_name: "Stop", last_assistant_message: "Land: It" };
  worktree.mfc(["turn", "--agent", "claude", "--land"], { input });
  assert.equal(repo.git("log", "-1", "--format=%s"), "It");
});

testCommands(["mcp", "serve", "worker"], async (mfc) => {
  const repo = workerRepo("grep ALPHA a.txt");
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const input = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`;
  assert.ok(repo.mfc(["mcp"], { input }).json.result.capabilities.tools);
  const { planId, checks } = mfc(repo, ["apply", "-"], SIMPLE);
  assert.ok(checks[0].worker);
  assert.equal((await (await serve(repo)).expect(200, "GET", `/api/plans/${planId}`)).status, "completed");
});

testCommands(["recover"], async (mfc) => {
  const repo = await crashedAt(AT.halfSwapped);
  mfc(repo, ["recover"]);
  assert.equal(await repo.verdict(), "absent");
});

test("no command is left out", () => {
  const { stdout } = makeRepo().mfc(["help"]);
  assert.deepEqual(new Set(stdout.match(/(?<=^ {2})\w+/gm)), tried);
});

test.run();
