// For `node --import`. STOP_AT is the number of a step, or a pattern for its name; STOP_HOW is a key of WAYS.
// STOP_WRITER names the object writer that the repository is set to.
// Without STOP_AT the program runs to its end. Either way, the steps that it reached are written to ../steps.
import fs from "node:fs";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { watchSteps } from "./steps.js";

const WAYS = {
  process: () => process.kill(process.pid, "SIGKILL"),
  tree: () => killTree(process.pid),
  SIGINT: () => process.kill(-process.pid, "SIGINT"),
  SIGTERM: () => process.kill(process.pid, "SIGTERM"),
  pause() {
    while (!fs.existsSync("../resume")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  },
};

const { STOP_AT: at, STOP_HOW: how, STOP_WRITER: writer } = process.env;
// With other variables than its neighbours, the plan would share no batch.
for (const name of ["STOP_AT", "STOP_HOW", "STOP_WRITER"]) delete process.env[name];
const isTarget = (name, number) => (/^\d+$/.test(at) ? number === Number(at) : new RegExp(at).test(name));
const trace = fs.openSync("../steps", "w");
let count = 0;

const stopWatching = watchSteps(process.cwd(), onStep, writer);

function onStep(name) {
  // A sync changes nothing that outlives a process and not the machine.
  if (name === "fsync") return;
  fs.writeSync(trace, `${name}\n`);
  if (at === undefined || !isTarget(name, count++)) return;
  stopWatching();
  WAYS[how]();
}
