// Many agents that each land their own worktree, with no queue settings. Each row is timed once, since it is long.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { inProject } from "../lib/project.mjs";
import { Sandbox, sha256 } from "../lib/sandbox.mjs";
import { atMost, grouped } from "./report.mjs";
import { summarise } from "./timing.mjs";

const CHECK_MS = 30_000;
const ARRIVALS_CHECK_MS = 10_000;
const SAMPLE_MS = 5000;

const inRuns = (most) => ({ text: `at most ${most} runs`, isMet: (_, { runs }) => runs <= most });
const inMemory = ({ text, isMet }, gigabytes) => ({
  text: `${text}, under ${gigabytes} GB`,
  isMet: (ratio, { bytes }) => isMet(ratio) && bytes < gigabytes * 2 ** 30,
});
const ROWS = [
  { title: "8 agents at once", agents: 8, target: atMost(1.5) },
  { title: "100 agents at once", agents: 100, target: inMemory(atMost(4), 4) },
  { title: "8 agents, one bad, and the failure names its file", agents: 8, bad: [3], names: true, target: inRuns(4) },
  { title: "8 agents, one bad, and the failure names nothing", agents: 8, bad: [3], target: inRuns(7) },
];

/** The memory of these processes and their children, with each shared page counted once. Only Linux tells that. */
function memoryOf(pids) {
  const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "");
  const sizeOf = (pid) => {
    try {
      const children = read(`/proc/${pid}/task/${pid}/children`).split(" ").filter(Boolean);
      const own = Number(/^Pss: +(\d+)/m.exec(read(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0) * 1024;
      return children.reduce((sum, child) => sum + sizeOf(child), own);
    } catch {
      return 0;
    }
  };
  return pids.reduce((sum, pid) => sum + sizeOf(pid), 0);
}

let rounds = 0;

/** Gives the time until all have ended, each one's wait, the runs of the check that ended, and the most memory. */
async function timeAgents(repo, { agents, bad = [], names, queue, arrivesAt = () => 0 }, check) {
  const name = `agents-${(rounds += 1)}`;
  const runs = path.join(process.env.HOME, name);
  const verdict = `! git grep ${names ? "-H" : "-q"} WRONG -- 'agents-*'`;
  const checks = [`${check}; status=$?; echo >> "$RUNS"; test $status = 0 && ${verdict}`];
  repo.write({ ".mfcrc": JSON.stringify({ queue, typecheck: false, checks }) });
  const worktrees = Array.from({ length: agents }, (_, at) => {
    const worktree = new Sandbox(path.join(process.env.HOME, `${name}-${at}`));
    repo.git("worktree", "add", "-q", "-b", `${name}-${at}`, worktree.root, repo.git("branch", "--show-current"));
    worktree.write({ [`${name}/${at}.txt`]: bad.includes(at) ? "WRONG\n" : `${at}\n` });
    return worktree;
  });

  const pids = [];
  let bytes = 0;
  const sampling = setInterval(() => (bytes = Math.max(bytes, memoryOf(pids))), SAMPLE_MS);
  const started = performance.now();
  const endings = await Promise.all(
    worktrees.map(async (worktree, at) => {
      await sleep(arrivesAt(at));
      const arrived = performance.now();
      const running = worktree.start(["land", "-m", `Add ${at}`], { env: { RUNS: runs } });
      pids.push(running.pid);
      return { ...(await running.ended), waitedMs: performance.now() - arrived };
    }),
  );
  const times = summarise([performance.now() - started]);
  clearInterval(sampling);
  for (const [at, { status, stdout, stderr }] of endings.entries())
    assert.equal(status, bad.includes(at) ? 1 : 0, stdout + stderr);
  assert.equal(fs.readdirSync(repo.path(name)).length, agents - bad.length);
  for (const { root } of worktrees) repo.git("worktree", "remove", "--force", root);
  return {
    times,
    waits: summarise(endings.map(({ waitedMs }) => waitedMs)),
    runs: fs.readFileSync(runs).length,
    bytes,
  };
}

/** With `check`, the repository that was given and its own command take the place of a small one and a busy loop. */
export async function queue({ source, home, scaled, check, isSmoke }) {
  const repo = check ? source.open({ withDependencies: true }) : Sandbox.create(path.join(home, "queue"), { file: "" });
  const command = check ?? `node '${inProject("scripts/bench/fill-cores.cjs")}' ${scaled(CHECK_MS)}`;
  // This fills the workspace, and the caches of a real check.
  await timeAgents(repo, { agents: 1 }, check ?? "true");
  const alone = await timeAgents(repo, { agents: 1 }, command);
  const rows = [];
  for (const row of isSmoke ? [{ ...ROWS[2], agents: 4 }] : check ? ROWS.slice(0, 1) : ROWS) {
    const measured = await timeAgents(repo, row, command);
    const { times, runs, bytes } = measured;
    rows.push({
      title: row.title,
      note: `${runs} runs${bytes > 0 ? `, ${grouped(bytes / 2 ** 20)} MB` : ""}`,
      files: check ? source.size : 1,
      mfc: times,
      against: "One agent alone",
      other: alone.times,
      target: { text: row.target.text, isMet: (ratio) => row.target.isMet(ratio, measured) },
    });
  }
  if (check) repo.git("restore", ".mfcrc");
  return rows;
}

/** Thirty agents arrive at seeded random times, three in each check's time. The times are their waits. */
export async function arrivals({ home, scaled, isSmoke }) {
  const [agents, checkMs] = [isSmoke ? 3 : 30, scaled(ARRIVALS_CHECK_MS)];
  const arrivesAt = (at) =>
    (Number.parseInt(sha256(`arrival ${at}`).slice(0, 8), 16) / 2 ** 32) * (agents / 3) * checkMs;
  const bad = Array.from({ length: agents / 10 }, (_, at) => at * 10);
  const sides = Object.entries({ named: { names: true }, unnamed: {}, turns: { queue: { batch: false } } });
  // The check only sleeps, so the three can share the machine.
  const [named, unnamed, turns] = await Promise.all(
    sides.map(([name, side]) => {
      const repo = Sandbox.create(path.join(home, `arrivals-${name}`), { file: "" });
      return timeAgents(repo, { agents, bad, arrivesAt, ...side }, `sleep ${checkMs / 1000}`);
    }),
  );
  return Object.entries({ "its file": named, nothing: unnamed }).map(([what, { waits, runs }]) => ({
    title: `${agents} agents at random times, one in ten bad, and a failure names ${what}`,
    note: `${runs} runs`,
    files: 1,
    mfc: waits,
    against: `Taking turns (${turns.runs} runs)`,
    other: turns.waits,
  }));
}
