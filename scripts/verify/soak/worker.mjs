// Runs the cases that it is sent, one at a time. It is a process of its own, so that no other case delays its timers.
import fs from "node:fs";
import path from "node:path";
import { pathForReftable } from "../../lib/git-version.mjs";
import { isolateEnvironment } from "../../lib/sandbox.mjs";
import { KINDS } from "./kinds.mjs";
import { OPERATIONS } from "./operations.mjs";
import { runCase } from "./run-case.mjs";
import { SoakScene } from "./scene.mjs";

/** Every so many cases of a scene, an undisturbed run is timed again, since the load on the machine changes. */
const TIMED_EVERY = 25;

const newerGit = process.env.MFC_TEST_NEWER_GIT;
const home = isolateEnvironment();
const cache = path.join(home, ".cache/mfc");
process.env.XDG_CACHE_HOME = path.dirname(cache);
const paths = { usual: process.env.PATH, newer: pathForReftable(newerGit) };
const settings = new Map();

/** The worktrees go, and the bytecode stays. */
function tidyCache() {
  for (const name of fs.existsSync(cache) ? fs.readdirSync(cache) : []) {
    if (name !== "compiled") fs.rmSync(path.join(cache, name), { recursive: true, force: true, maxRetries: 3 });
  }
}

async function run(choices) {
  const [kind, operation] = [KINDS[choices.kind], OPERATIONS[choices.operation]];
  process.env.PATH = kind.needsNewerGit ? paths.newer : paths.usual;
  const name = `${choices.kind} ${choices.operation}`;
  if (!settings.has(name))
    settings.set(name, { scene: new SoakScene(path.join(home, name), kind, operation), runs: 0 });
  const setting = settings.get(name);
  if (setting.runs++ % TIMED_EVERY === 0) {
    const undisturbed = await runCase(setting.scene, operation, { ...choices, kill: undefined, activities: [] });
    if (undisturbed.absent) throw new Error(`The plan does not land undisturbed: ${name}.`);
    setting.spans = undisturbed.spans;
    if (undisturbed.broken) return undisturbed;
  }
  return runCase(setting.scene, operation, choices, setting.spans).finally(tidyCache);
}

process.on("message", (choices) => void run(choices).then((result) => process.send(result)));
