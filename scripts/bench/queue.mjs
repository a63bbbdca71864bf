// Many agents that apply a plan at the same moment, against one agent alone. Each row is timed once, since it is long.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Sandbox } from "../lib/sandbox.mjs";
import { atMost } from "./report.mjs";
import { summarise } from "./timing.mjs";

const CHECK_MS = 10_000;
/** Enough to fix the order of arrival. */
const APART_MS = 50;

const ROWS = [
  { title: "8 agents, `concurrency` 8", queue: { concurrency: 8 }, target: 1.6, mostRuns: 8 },
  { title: "8 agents, `concurrency` 8, one bad plan", queue: { concurrency: 8 }, bad: 3, target: 2.8 },
  { title: "8 agents, `concurrency` 1 with `batch`", queue: { concurrency: 1, batch: true }, target: 2.6, mostRuns: 2 },
  { title: "8 agents taking turns, `concurrency` 1", queue: { concurrency: 1 } },
  { title: "100 agents, `concurrency` 8 with `batch`", queue: { concurrency: 8, batch: true }, agents: 100 },
  { title: "100 agents, `concurrency` 25", queue: { concurrency: 25 }, agents: 100 },
];

/** Gives the time until all have ended, and how often the check was started. */
async function timeAgents(repo, { queue, bad, agents = 8 }, check) {
  const name = `agents-${Date.now()}`;
  const runs = path.join(process.env.HOME, name);
  repo.write({
    ".mfcrc": JSON.stringify({
      queue,
      typecheck: false,
      checks: [`echo >> '${runs}'; ${check} && test ! -e ${name}/bad`],
    }),
  });
  const started = performance.now();
  const endings = await Promise.all(
    Array.from({ length: agents }, async (_, at) => {
      await sleep(at * APART_MS);
      const input = [{ path: `${name}/${at === bad ? "bad" : at}`, operation: "create", content: "" }];
      return repo.start(["apply", "-"], { input }).ended;
    }),
  );
  const times = summarise([performance.now() - started]);
  for (const [at, { status, stdout, stderr }] of endings.entries())
    assert.equal(status, at === bad ? 1 : 0, stdout + stderr);
  assert.equal(fs.readdirSync(repo.path(name)).length, agents - Number(bad !== undefined));
  return { times, runs: fs.readFileSync(runs).length };
}

/** With `check`, the repository that was given and its own command take the place of a small one and a check that waits. */
export async function queue({ source, home, scaled, check, isSmoke }) {
  const repo = check ? source.open({ withDependencies: true }) : Sandbox.create(path.join(home, "queue"), { file: "" });
  const command = check ?? `sleep ${scaled(CHECK_MS) / 1000}`;
  const small = ROWS.filter(({ agents }) => agents === undefined);
  const chosen = isSmoke
    ? [{ ...ROWS[1], agents: 4 }]
    : check
      ? [{ title: "8 agents, `concurrency` 2", queue: { concurrency: 2 } }, ...small.slice(2)]
      : ROWS;
  await timeAgents(repo, { agents: 1 }, command);
  const alone = await timeAgents(repo, { agents: 1 }, command);
  const rows = [];
  for (const row of chosen) {
    const { times, runs } = await timeAgents(repo, row, command);
    const limit = row.target && atMost(row.target);
    const target =
      limit && row.mostRuns
        ? { text: `${limit.text}, ${row.mostRuns} runs`, isMet: (ratio) => limit.isMet(ratio) && runs <= row.mostRuns }
        : limit;
    rows.push({
      title: row.title,
      note: `${runs} runs`,
      files: check ? source.size : 1,
      mfc: times,
      against: "One agent alone",
      other: alone.times,
      target,
    });
  }
  if (check) repo.git("restore", ".mfcrc");
  return rows;
}
