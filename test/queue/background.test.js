import assert from "node:assert/strict";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { queueOf, queueRepo, release, untilRuns } from "../support/queue.js";
import { test, until } from "../support/repo.js";
import { serve } from "../support/server.js";
import { afterTest } from "../support/suite.js";
import { startIn } from "../support/worktrees.js";

async function scene(files = { "new/a": "taken" }) {
  const repo = queueRepo();
  const work = await startIn(repo, "w", files);
  afterTest(() => (release(repo), repo.mfc(["wait"])));
  return { repo, work };
}

const inBackground = (work) => work.mfc(["land", "--background", "--json"]);

test("--background returns once the work is taken, and `wait` gives each result and a failure's status", async () => {
  const { repo, work } = await scene();
  const bad = await startIn(repo, "bad", { "new/bad": "" });
  const [first, second] = [inBackground(work), inBackground(bad)];
  assert.deepEqual([first.status, first.json.status, repo.read("new/a")], [0, "queued", null]);
  work.write({ "new/a": "later" });
  release(repo);

  const own = work.mfc(["wait", "--json"]);
  const [{ planId, commit, source }, ...others] = own.json.results;
  assert.deepEqual([own.status, planId, commit, source.moved, others], [0, first.json.planId, repo.head(), true, []]);
  assert.deepEqual([repo.read("new/a"), work.status()], ["taken", " M new/a"]);
  const rest = repo.mfc(["wait", "--json"]);
  assert.deepEqual([rest.status, rest.json.results.map(({ error }) => error.code)], [1, ["CHECK_FAILED"]]);
  assert.equal(bad.mfc(["wait"]).status, 1, "its own agent still hears of it");
  assert.deepEqual([repo.mfc(["wait", second.json.planId]).status, repo.mfc(["wait", planId]).status], [1, 0]);
  assert.deepEqual([repo.mfc(["wait", "--json"]).json, repo.leftovers()], [{ results: [] }, []]);
});

test.slow("what is refused before the work is taken is told at once", async () => {
  const { repo, work } = await scene({ "debug.log": "" });
  const { status, json } = inBackground(work);
  assert.deepEqual([status, json.error.code], [2, "SUSPICIOUS_CHANGE"]);
  assert.equal(repo.mfc(["land", "nobody", "--background", "--json"]).json.error.code, "UNKNOWN_SOURCE");
  assert.equal(repo.mfc(["wait", "nothing", "--json"]).json.error.code, "UNKNOWN_PLAN");
});

test.slow("if the landing's process is killed, `status` and `wait` say so, and the work stays", async () => {
  const { repo, work } = await scene();
  const { planId } = inBackground(work).json;
  await untilRuns(repo, 1);
  const waiting = repo.start(["wait", planId, "--json"]);
  killTree((await queueOf(repo))[0].pid);
  await until(async () => (await queueOf(repo)).length === 0);
  assert.equal(repo.mfc(["status", "--json"]).json.worktrees.find(({ branch }) => branch === "w").state, "failed");
  const { status, json } = await waiting.ended;
  assert.deepEqual([status, json.results[0].error.message], [130, "The landing's process was killed."]);
  release(repo);
  assert.deepEqual([work.mfc(["land"]).status, repo.read("new/a"), repo.leftovers()], [0, "taken", []]);
});

test.slow("the server answers at once where asked to, and the landing outlives it", async () => {
  const { repo } = await scene();
  const server = await serve(repo);
  const { planId } = await server.expect(202, "POST", "/api/land", { source: "w", background: true });
  await server.stop();
  release(repo);
  const { results } = await (await serve(repo)).expect(200, "POST", "/api/wait", { ids: [planId] });
  assert.deepEqual([results[0].commit, repo.read("new/a")], [repo.head(), "taken"]);
});

function hooksOf(work) {
  const input = (name, fields) => ({ hook_event_name: name, session_id: "s", cwd: work.root, ...fields });
  const args = ["turn", "--agent", "claude", "--land"];
  return {
    prompt: () => work.mfc(args, { input: input("UserPromptSubmit", { prompt: "Go" }) }).json,
    edit(file, text) {
      work.write({ [file]: text });
      work.mfc(args, {
        input: input("PostToolUse", { tool_name: "Write", tool_input: { file_path: work.path(file) } }),
      });
    },
    stop: (...more) =>
      work.start([...args, ...more], { input: input("Stop", { last_assistant_message: "Land: Add" }) }),
  };
}

test.slow("a landing outlives its hook, and its result is told at the next prompt, once", async () => {
  const { repo, work } = await scene({});
  const hooks = hooksOf(work);
  hooks.prompt();
  hooks.edit("new/a", "taken");
  const { pid, ended } = hooks.stop();
  await untilRuns(repo, 1);
  process.kill(-pid, "SIGKILL");
  await ended;
  release(repo);
  let told;
  await until(() => (told = hooks.prompt()).systemMessage);
  assert.match(told.systemMessage, /landed \w+ on main/);
  assert.match(told.hookSpecificOutput.additionalContext, /landed \w+ on main.*Land:/s);
  assert.deepEqual([repo.read("new/a"), hooks.prompt().systemMessage], ["taken", undefined]);
});

test.slow("with --async, a failure wakes the agent, and the next turn's edits wait for their own turn", async () => {
  const { repo, work } = await scene({});
  const hooks = hooksOf(work);
  hooks.prompt();
  hooks.edit("new/a", "first");
  const first = hooks.stop("--async");
  await untilRuns(repo, 1);
  hooks.prompt();
  hooks.edit("new/a", "second");
  hooks.edit("new/bad", "");
  release(repo);
  assert.deepEqual([(await first.ended).status, repo.read("new/a"), work.read("new/a")], [0, "first", "second"]);
  const { status, stderr } = await hooks.stop("--async").ended;
  assert.deepEqual([status, /cannot land on main yet/.test(stderr)], [2, true]);
});

test.slow("a prompt that follows at once never lets its own edits into the landing", async () => {
  const { repo, work } = await scene({});
  const hooks = hooksOf(work);
  release(repo);
  hooks.prompt();
  hooks.edit("new/a", "finished");
  const stopping = hooks.stop("--async");
  await new Promise((resolve) => setTimeout(resolve, 30));
  hooks.prompt();
  hooks.edit("new/a", "half way");
  const { systemMessage } = (await stopping.ended).json;
  assert.equal(repo.read("new/a"), /held for you/.test(systemMessage) ? null : "finished", systemMessage);
});

test.slow("only Claude Code's end of a turn is installed with --async, and not with --wait", () => {
  const repo = queueRepo();
  const asyncEvents = (...more) => {
    repo.mfc(["hooks", "install", "--agent", "claude", "--land", ...more]);
    const { hooks } = JSON.parse(repo.read(".claude/settings.local.json"));
    const isAsync = ([
      {
        hooks: [one],
      },
    ]) => one.asyncRewake && one.command.includes(" --async ");
    return Object.keys(hooks).filter((event) => isAsync(hooks[event]));
  };
  assert.deepEqual([asyncEvents(), asyncEvents("--wait")], [["Stop"], []]);
});

test.run();
