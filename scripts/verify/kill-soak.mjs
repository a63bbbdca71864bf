// Kills the built program at random moments while a user works in the repository, and verifies each outcome.
// The seed fixes every choice and delay of a case. What the programs are doing by then is up to the scheduler.
import { fork } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { pathForReftable } from "../lib/git-version.mjs";
import { choose } from "./soak/choices.mjs";
import { KINDS } from "./soak/kinds.mjs";
import { ACTIVITIES } from "./soak/user.mjs";

const USAGE = `Usage: node scripts/verify/kill-soak.mjs [KILLS] [--jobs N] [--seed TEXT] [--kind KIND]... [--user ACTIVITY]...
  KIND      ${Object.keys(KINDS).join(", ")}
  ACTIVITY  ${Object.keys(ACTIVITIES).join(", ")}, or none`;

/** Runs that end before their kill are judged too, but a soak in which nearly all do so must still end. */
const MOST_RUNS_PER_KILL = 5;

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function readArguments() {
  const options = {
    jobs: { type: "string", default: "1" },
    seed: { type: "string", default: "1" },
    kind: { type: "string", multiple: true, default: Object.keys(KINDS) },
    user: { type: "string", multiple: true, default: Object.keys(ACTIVITIES) },
  };
  try {
    const { values, positionals } = parseArgs({ allowPositionals: true, options });
    const [kills, jobs] = [positionals[0] ?? 1000, values.jobs].map(Number);
    const activities = values.user.filter((name) => name !== "none");
    const isSound =
      positionals.length <= 1 &&
      [kills, jobs].every((count) => Number.isInteger(count) && count > 0) &&
      values.kind.every((name) => Object.hasOwn(KINDS, name)) &&
      activities.every((name) => Object.hasOwn(ACTIVITIES, name));
    return isSound ? { kills, jobs, seed: values.seed, kinds: values.kind, activities } : refuse(USAGE);
  } catch (error) {
    return refuse(`${error.message}\n${USAGE}`);
  }
}

const soak = readArguments();
if (soak.kinds.some((name) => KINDS[name].needsNewerGit) && !pathForReftable(process.env.MFC_TEST_NEWER_GIT)) {
  console.error("Reftable is left out: it needs git 2.47 or later, on PATH or named by MFC_TEST_NEWER_GIT.");
  soak.kinds = soak.kinds.filter((name) => !KINDS[name].needsNewerGit);
  if (soak.kinds.length === 0) process.exit(2);
}

const results = [];
let started = 0;
/** Kills that are done, and cases under way. */
let promised = 0;

async function runWorker() {
  const worker = fork(new URL("soak/worker.mjs", import.meta.url));
  const exited = once(worker, "exit");
  while (promised < soak.kills && started < soak.kills * MOST_RUNS_PER_KILL) {
    promised += 1;
    const choices = choose(soak, started++);
    worker.send(choices);
    const [result] = await Promise.race([once(worker, "message"), exited.then(() => [])]);
    if (!result) throw new Error(`The worker ended during case ${choices.number}.`);
    results.push({ ...choices, ...result });
    if (!result.killed) promised -= 1;
    if (result.broken) {
      const { folder, message } = result.broken;
      console.error(`Case ${choices.number} (${choices.kind}) is broken. See ${folder}/log.txt\n${message}\n`);
    }
    if (process.stderr.isTTY) process.stderr.write(`${promised} of ${soak.kills}\x1b[K\r`);
  }
  worker.disconnect();
  await exited;
}

await Promise.all(Array.from({ length: soak.jobs }, runWorker));

const COLUMNS = {
  kills: (one) => one.killed,
  "in the landing": (one) => one.killed && one.inLanding,
  "with files swapped": (one) => one.killed && one.hadSwapped,
  "not killed": (one) => !one.killed,
  "user's commands": (one) => one.commands,
  refused: (one) => one.refused,
  landed: (one) => one.landed,
  absent: (one) => one.absent,
  broken: (one) => one.broken !== undefined,
};
const row = (list) =>
  Object.fromEntries(
    Object.entries(COLUMNS).map(([title, of]) => [title, list.reduce((sum, one) => sum + Number(of(one) ?? 0), 0)]),
  );
const total = row(results);
console.table({
  ...Object.fromEntries(soak.kinds.map((kind) => [kind, row(results.filter((one) => one.kind === kind))])),
  total,
});
console.log(`Seed ${soak.seed}, ${Math.round(process.uptime())} s. Runs that ended before their kill are judged too.`);
if (total.kills < soak.kills) console.error(`Only ${total.kills} of ${soak.kills} kills came in time.`);
process.exitCode = total.broken > 0 || total.kills < soak.kills ? 1 : 0;
