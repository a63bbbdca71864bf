// How long many agents wait for their work to land, by the number of workers and the share of work that fails.
import { parseArgs } from "node:util";
import { sha256 } from "../../lib/sandbox.mjs";
import { QueueModel } from "./queue-model.mjs";

const DEFAULTS = {
  agents: "1000",
  hours: "8",
  check: "120",
  prepare: "0.5",
  workers: "1,4,16,64",
  failing: "2,10,30",
  seed: "1",
};
const USAGE = `Usage: node scripts/bench/simulation/simulate-queue.mjs [OPTIONS]
  --agents N      Each brings one change (${DEFAULTS.agents})
  --hours N       They arrive at random over this time; 0 is all at once (${DEFAULTS.hours})
  --check N       Seconds for one run of the checks (${DEFAULTS.check})
  --prepare N     Seconds to prepare one plan (${DEFAULTS.prepare})
  --workers N,…   (${DEFAULTS.workers})
  --failing N,…   The percentage of changes that fail (${DEFAULTS.failing})
  --seed N        (${DEFAULTS.seed})
  --unnamed       A failure's output names no file`;

function readArguments() {
  try {
    const numeric = Object.entries(DEFAULTS).map(([name, value]) => [name, { type: "string", default: value }]);
    const { unnamed, ...values } = parseArgs({
      options: { ...Object.fromEntries(numeric), unnamed: { type: "boolean" } },
    }).values;
    const lists = Object.entries(values).map(([name, text]) => {
      const form = /^(agents|workers)$/.test(name) ? /^[1-9]\d*$/ : /^\d+(\.\d+)?$/;
      if (!text.split(",").every((part) => form.test(part))) throw new Error(`--${name} cannot be ${text}.`);
      return [name, /^(workers|failing)$/.test(name) ? text.split(",").map(Number) : Number.parseFloat(text)];
    });
    return { ...Object.fromEntries(lists), names: !unnamed };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    return process.exit(2);
  }
}

const { agents, hours, check, prepare, workers, failing, seed, names } = readArguments();
const random = (what) => Number.parseInt(sha256(`${seed} ${what}`).slice(0, 8), 16) / 2 ** 32;

/** Every row has the same arrivals, and a change that fails at one rate fails at each higher one. */
function plansWith(percent) {
  const plans = Array.from({ length: agents }, (_, at) => ({
    at: Math.round(random(`time ${at}`) * hours * 3_600_000),
    luck: random(`luck ${at}`),
  }));
  for (const [rank, plan] of plans.toSorted((a, b) => a.luck - b.luck).entries())
    plan.isBad = rank < (agents * percent) / 100;
  return plans.toSorted((a, b) => a.at - b.at);
}

/** The median and the 95th percentile, in minutes. */
function waitsOf(plans) {
  const waits = plans.map(({ at, endedAt }) => (endedAt - at) / 60_000).toSorted((a, b) => a - b);
  const shown = (minutes) => minutes.toFixed(minutes < 10 ? 1 : 0);
  return waits.length === 0
    ? ""
    : [0.5, 0.95].map((share) => shown(waits[Math.floor(share * waits.length)])).join(" / ");
}

const print = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const heading = [
  "Failing",
  "Workers",
  "Good work waits",
  "Bad work waits",
  "Longest queue",
  "Runs that ended",
  "Workers in use",
];
print(...heading);
print(...heading.map(() => "---"));
for (const percent of failing) {
  for (const count of workers) {
    const plans = plansWith(percent);
    const model = new QueueModel({ workers: count, runMs: check * 1000, prepareMs: prepare * 1000, names }).run(plans);
    const inUse = model.busyMs / Math.max(...plans.map(({ endedAt }) => endedAt));
    const waits = [false, true].map((bad) => waitsOf(plans.filter(({ isBad }) => isBad === bad)));
    print(`${percent}%`, count, ...waits, model.longestQueue, model.runs, inUse.toFixed(1));
  }
}
console.log("\nWaits are the median and the 95th percentile, in minutes. Workers in use is their mean number.");
