// One case: start the operation on a fresh copy, let the user work, kill, recover and judge.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { openRepository } from "git-mfc";
import { killTree, send } from "../../lib/kill-tree.mjs";
import { filesOf } from "./scene.mjs";
import { ACTIVITIES, User } from "./user.mjs";
import { judge } from "./verdict.mjs";

const HANG_MS = 60_000;
const STATUS_OF_A_BUG = 70;

/** Starts the operation. `times` notes when each stage begins, and `begun` resolves then, or at the end without it. */
function launch(operation, { main, repo }, note) {
  const times = { run: performance.now() };
  const resolvers = {};
  const [landing, swap] = ["landing", "swap"].map((stage) => new Promise((resolve) => (resolvers[stage] = resolve)));
  const begin = (stage) => {
    if (stage in times) return;
    times[stage] = performance.now();
    note(`the ${stage} began`);
    resolvers[stage]();
  };
  const watchers = [
    fs.watch(main.path(".git/mfc"), (_, name) => {
      // By either of these, mfc has chosen its branch.
      if (name === "queue" || name === "landing") times.built ??= performance.now();
      if (name === "landing") begin("landing");
    }),
    // The user's files are all in a folder, so a change at the top is mfc's.
    fs.watch(repo.root, (_, name) => "landing" in times && name !== ".git" && name !== "src" && begin("swap")),
  ];
  const { pid, ended } = operation.start(repo);
  const watchdog = setTimeout(() => ((times.hung = performance.now()), killTree(pid)), HANG_MS);
  const finished = ended.then((ending) => {
    times.end = performance.now();
    for (const watcher of watchers) watcher.close();
    for (const resolve of Object.values(resolvers)) resolve();
    clearTimeout(watchdog);
    note(`mfc ended with ${ending.signal ?? `status ${ending.status}`}. ${ending.stdout}${ending.stderr}`);
    return ending;
  });
  return { pid, times, ended: finished, begun: { landing, swap } };
}

/** A moment is a share of the usual time from the start of a stage (`run`, `landing` or `swap`) to the program's end. */
async function reach({ within, share }, running, spans) {
  await running.begun[within];
  const wait = running.times[within] + share * spans[within] - performance.now();
  if (wait > 0) await Promise.race([sleep(wait), running.ended]);
}

async function work(user, activities, running, spans) {
  for (const { name, moment } of activities) {
    await reach(moment, running, spans);
    if (!(await ACTIVITIES[name](user))) return;
  }
}

async function kill({ moment, takesTree }, running, spans, note) {
  await reach(moment, running, spans);
  if (running.times.end !== undefined) return;
  if (takesTree) killTree(running.pid);
  else send(running.pid, "SIGKILL");
  note(takesTree ? "killed mfc with its descendants" : "killed mfc alone");
}

async function settle({ scene, main, repo, user, operation }, { status, signal }, times) {
  assert.equal(times.hung, undefined, "mfc hung.");
  assert.notEqual(status, STATUS_OF_A_BUG, "mfc reported a bug of its own.");
  const { warnings } = await (await openRepository(repo.root)).recover();
  const unexpected = warnings.filter((text) => !operation.afterwards || !text.startsWith("A copy of your uncommitted"));
  assert.deepEqual(unexpected, [], `Recovery warns: ${warnings.join(" ")}`);
  const ownBranches = user.firstSwitch < (times.built ?? Infinity) ? ["main", "other"] : ["main"];
  const verdict = await judge({ scene, main, repo, user, ownBranches, operation });
  if (!signal)
    assert.equal(verdict, status === 0 ? "landed" : "absent", `The plan is ${verdict} after status ${status}.`);
  return verdict;
}

/** A broken case stays on the disk, with a log. Without `choices.kill`, the program runs to its end. */
export async function runCase(scene, operation, choices, spans) {
  const { folder, main, repo } = scene.copy(choices.writer);
  const began = performance.now();
  const log = [JSON.stringify(choices)];
  const note = (text) => log.push(`${(performance.now() - began).toFixed().padStart(5)} ms  ${text.trimEnd()}`);
  const user = new User(repo, note);
  const running = launch(operation, { main, repo }, note);
  const [ending] = await Promise.all([
    running.ended,
    work(user, choices.activities, running, spans),
    choices.kill && kill(choices.kill, running, spans, note),
  ]);

  const { times } = running;
  const result = {
    killed: ending.signal === "SIGKILL",
    inLanding: fs.existsSync(main.path(".git/mfc/landing")),
    commands: user.commands.length,
    refused: user.commands.filter(({ worked }) => !worked).length,
    spans: { run: times.end - times.run, landing: times.end - times.landing, swap: times.end - times.swap },
  };
  try {
    result.hadSwapped = result.inLanding && !isDeepStrictEqual(filesOf(repo), scene.endings.absent.files);
    note("recover");
    result[await settle({ scene, main, repo, user, operation }, ending, times)] = true;
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch (error) {
    fs.writeFileSync(path.join(folder, "log.txt"), [...log, "", error.stack, ""].join("\n"));
    result.broken = { folder, message: error.message };
  }
  return result;
}
