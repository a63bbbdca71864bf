// Kills the built program at random moments, and verifies each outcome: node scripts/verify/kill-soak.mjs [KILLS] [--seed TEXT]
// The seed fixes each kill's aim and delay. What the program is doing by then is up to the scheduler.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { PLAN, Scene } from "../lib/crash-scene.mjs";
import { killTree, send } from "../lib/kill-tree.mjs";
import { isolateEnvironment, makeTemporaryFolder, sha256 } from "../lib/sandbox.mjs";

const AIMED_SHARE = 0.8;
const TRIAL_RUNS = 5;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: "string", default: "1" } },
});
const kills = Number(positionals[0] ?? 1000);
if (!Number.isInteger(kills) || kills < 1 || positionals.length > 1) {
  console.error("Usage: node scripts/verify/kill-soak.mjs [KILLS] [--seed TEXT]");
  process.exit(2);
}

const random = (...name) => Number.parseInt(sha256([values.seed, ...name].join(" ")).slice(0, 8), 16) / 2 ** 32;
const home = isolateEnvironment();
const start = Scene.prepare();
fs.mkdirSync(start.path(".git/mfc"));

/** Starts the plan on a fresh copy. `landing` resolves when the landing begins, or the program ends without one. */
function launch() {
  const repo = start.copyTo(path.join(makeTemporaryFolder(), "repo"));
  const watcher = fs.watch(repo.path(".git/mfc"));
  const times = { start: performance.now() };
  const { pid, ended } = repo.start(["apply", "-", "--check", "true"], { input: PLAN });
  const begun = new Promise((resolve) =>
    watcher.on("change", (_, name) => {
      if (name !== "landing") return;
      times.landing ??= performance.now();
      times.landed = performance.now();
      resolve();
    }),
  );
  const finished = ended.finally(() => (watcher.close(), (times.end = performance.now())));
  return { repo, pid, times, ended: finished, landing: Promise.race([begun, finished]) };
}

function discard(repo) {
  for (const folder of [path.dirname(repo.root), path.join(home, ".cache"), path.join(home, "Library")]) {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** How long a whole run and its landing take on this machine. */
async function measure() {
  const spans = { run: [], landing: [] };
  for (let trial = 0; trial < TRIAL_RUNS; trial += 1) {
    const { repo, times, ended } = launch();
    const { status, stderr } = await ended;
    if (status !== 0 || repo.verdict() !== "landed") throw new Error(`The plan does not land undisturbed. ${stderr}`);
    spans.run.push(times.end - times.start);
    spans.landing.push(times.landed - times.landing);
    discard(repo);
  }
  const median = (list) => list.toSorted((a, b) => a - b)[TRIAL_RUNS >> 1];
  return { run: median(spans.run), landing: median(spans.landing) };
}

/** Gives `undefined` if the program had ended before the kill. */
async function killOnce(attempt, takesTree, spans) {
  const { repo, pid, times, ended, landing } = launch();
  const isAimed = random(attempt, "aim") < AIMED_SHARE;
  if (isAimed) await landing;
  await sleep(random(attempt, "delay") * (isAimed ? spans.landing : spans.run));
  if (times.end === undefined) {
    if (takesTree) killTree(pid);
    else send(pid, "SIGKILL");
  }
  if ((await ended).signal !== "SIGKILL") return discard(repo);

  const hit = { inLanding: repo.isLanding(), halfDone: repo.isHalfDone() };
  try {
    const { status, stderr } = repo.mfc(["recover"]);
    if (status !== 0 || stderr !== "") throw new Error(`recover ended with status ${status}. ${stderr}`);
    const verdict = repo.verdict();
    discard(repo);
    return { ...hit, [verdict]: true };
  } catch (error) {
    console.error(`Attempt ${attempt} is broken, and is kept in ${repo.root}\n${error.message}`);
    return { ...hit, broken: true };
  }
}

const spans = await measure();
const results = [];
let attempts = 0;
while (results.length < kills) {
  const takesTree = results.length % 2 === 1;
  const result = await killOnce((attempts += 1), takesTree, spans);
  if (result) results.push({ ...result, takesTree });
  if (process.stderr.isTTY) process.stderr.write(results.length < kills ? `${results.length} of ${kills}\r` : "\x1b[K");
}

const COLUMNS = {
  inLanding: "in the landing",
  halfDone: "half done",
  landed: "landed",
  absent: "absent",
  broken: "broken",
};
const row = (list) => ({
  kills: list.length,
  ...Object.fromEntries(Object.entries(COLUMNS).map(([key, title]) => [title, list.filter((one) => one[key]).length])),
});
console.table({
  "mfc alone": row(results.filter((result) => !result.takesTree)),
  "with descendants": row(results.filter((result) => result.takesTree)),
  total: row(results),
});
console.log(
  `Seed ${values.seed}. A run took ${Math.round(spans.run)} ms and its landing ${Math.round(spans.landing)} ms. ` +
    `Not counted: ${attempts - kills} runs that ended before their kill.`,
);
process.exitCode = results.some((result) => result.broken) ? 1 : 0;
