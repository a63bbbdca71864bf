// Agents apply and land plans at once, some in the background, while they are killed, interrupted, cancelled and suspended at random.
//   node scripts/verify/queue-soak.mjs [ROUNDS] [SEED]
// After each round: every tip has passed, every record is true, only bad or disturbed plans are missing, and nothing is left.
import assert from "node:assert/strict";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { readRecords } from "../lib/crash-scene.mjs";
import { killTree, send } from "../lib/kill-tree.mjs";
import { isolateEnvironment, Sandbox, sha256 } from "../lib/sandbox.mjs";

const AGENTS = 8;
const HANG_MS = 120_000;
const [rounds = "50", seed = "1"] = process.argv.slice(2);
if (!/^[1-9]\d*$/.test(rounds)) {
  console.error("Usage: node scripts/verify/queue-soak.mjs [ROUNDS] [SEED]");
  process.exit(2);
}
const home = isolateEnvironment();
let draws = 0;
const random = () => Number.parseInt(sha256(`${seed} ${(draws += 1)}`).slice(0, 8), 16) / 2 ** 32;
const pick = (list) => list[Math.floor(random() * list.length)];

const DISTURBANCES = {
  kill: ({ pid }) => send(pid, "SIGKILL"),
  "kill with children": ({ pid }) => killTree(pid),
  interrupt: ({ pid }) => send(pid, "SIGINT"),
  async cancel({ pid }, repo) {
    const found = (await repo.start(["status", "--json"]).ended).json.queue.find((plan) => plan.pid === pid);
    if (found) await repo.start(["cancel", found.planId]).ended;
  },
  async suspend({ pid }, _repo, ms) {
    send(pid, "SIGSTOP");
    await sleep(ms);
    send(pid, "SIGCONT");
  },
};

function makeScene(round) {
  const queue = pick([undefined, undefined, undefined, { concurrency: pick([1, 2, 8]), batch: random() < 0.5 }]);
  const passed = path.join(home, `passed-${round}`);
  const checks = [`sleep 0.3; ! ls new | grep ${pick(["-q", ""])} bad && git write-tree >> '${passed}'`];
  const repo = Sandbox.create(path.join(home, `round-${round}`), {
    mine: "",
    ".mfcrc": JSON.stringify({ queue, checks }),
  });
  repo.write({ mine: "the user's\n" });
  const agents = Array.from({ length: AGENTS }, (_, at) => {
    const name = random() < 0.15 ? `bad${at}` : `good${at}`;
    const worktree = random() < 0.6 ? new Sandbox(repo.mfc(["start", name]).stdout.trim()) : undefined;
    worktree?.write({ [`new/${name}`]: name });
    const disturbance = random() < 0.4 ? pick(Object.keys(DISTURBANCES)) : undefined;
    return {
      name,
      worktree,
      isBackground: worktree && random() < 0.6,
      disturbance,
      startMs: random() * 500,
      share: random(),
      pauseMs: pick([300, 300, 300, 11_000]),
    };
  });
  return { repo, queue, passed, agents };
}

/** Gives the landing's own process, which is the one to disturb, and the end of a `wait` for it. */
async function startInBackground(worktree) {
  const { planId } = (await worktree.start(["land", "--background", "--json"]).ended).json;
  const waiting = worktree.start(["wait", planId]);
  const { queue } = (await worktree.start(["status", "--json"]).ended).json;
  const own = queue.find((plan) => plan.planId === planId);
  return { pid: own?.pid, ended: own ? waiting.ended : Promise.resolve(await waiting.ended) };
}

async function run(repo, agent) {
  await sleep(agent.startMs);
  const input = [{ path: `new/${agent.name}`, operation: "create", content: agent.name }];
  const running = agent.isBackground
    ? await startInBackground(agent.worktree)
    : (agent.worktree?.start(["land"]) ?? repo.start(["apply", "-"], { input }));
  const watchdog = setTimeout(() => ((agent.hung = true), killTree(running.pid)), HANG_MS);
  const isDue =
    agent.disturbance && (await Promise.race([sleep(500 + agent.share * 4000, true), running.ended.then(() => false)]));
  if (isDue && running.pid) await DISTURBANCES[agent.disturbance](running, repo, agent.pauseMs);
  const ending = await running.ended;
  clearTimeout(watchdog);
  return { ...agent, ...ending, disturbance: isDue ? agent.disturbance : undefined };
}

function judge({ repo, passed }, agents) {
  assert.equal(repo.mfc(["recover"]).status, 0);
  const trees = new Sandbox("/").read(passed) ?? "";
  for (const tree of repo.git("log", "-g", "--format=%T", "main").split("\n").slice(0, -1))
    assert.ok(trees.includes(tree), "A tip was never checked.");
  const commits = repo.git("log", "--min-parents=1", "--format=%H").split("\n").filter(Boolean);
  const claimed = readRecords(repo.path(".git")).filter(
    ({ status }) => status === "completed" || status === "executing",
  );
  assert.deepEqual(new Set(claimed.map(({ commit }) => commit)), new Set(commits), "A record is not true.");
  for (const { name, status, signal, stdout, stderr, disturbance, worktree, hung } of agents) {
    const hasLanded = repo.read(`new/${name}`) === name;
    const said = `${name} (${disturbance}) ended with ${signal ?? status}: ${stdout}${stderr}`;
    assert.ok(!hung && (signal || hasLanded === (status === 0)), said);
    if (!disturbance || disturbance === "suspend") assert.equal(status, name.startsWith("bad") ? 1 : 0, said);
    if (!worktree) continue;
    assert.equal(worktree.read(`new/${name}`), name, "A source has lost its work.");
    if (name.startsWith("good")) assert.deepEqual([worktree.mfc(["land"]).status, worktree.status()], [0, ""]);
    if (name.startsWith("good")) assert.equal(repo.git("rev-list", "--count", "HEAD", "--", `new/${name}`), "1");
  }
  assert.deepEqual([repo.status(), repo.read("mine"), repo.leftovers()], [" M mine", "the user's\n", []]);
  repo.git("fsck", "--strict", "--no-dangling");
}

const totals = {
  rounds: 0,
  plans: 0,
  background: 0,
  ...Object.fromEntries(Object.keys(DISTURBANCES).map((name) => [name, 0])),
  broken: 0,
};
for (; totals.rounds < Number(rounds); totals.rounds += 1) {
  const scene = makeScene(totals.rounds);
  const agents = await Promise.all(scene.agents.map((agent) => run(scene.repo, agent)));
  totals.plans += agents.length;
  totals.background += agents.filter(({ isBackground }) => isBackground).length;
  for (const { disturbance } of agents) if (disturbance) totals[disturbance] += 1;
  try {
    judge(scene, agents);
  } catch (error) {
    totals.broken += 1;
    console.error(`Round ${totals.rounds}, ${JSON.stringify(scene.queue)}: ${error.stack}\n`);
  }
}
console.table([totals]);
process.exitCode = totals.broken > 0 ? 1 : 0;
