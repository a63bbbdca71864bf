// Builds the sample application with a generator that takes its time, and reports how much of the time was mfc's own.
//   node scripts/bench/build-overhead.mjs [--tasks 15] [--seconds 10]
import { parseArgs } from "node:util";
import { sampleApp } from "../lib/sample-app.mjs";
import { isolateEnvironment } from "../lib/sandbox.mjs";

const { values } = parseArgs({
  options: { tasks: { type: "string", default: "15" }, seconds: { type: "string", default: "10" } },
});
const { repo, env } = sampleApp(isolateEnvironment(), Number(values.tasks), Number(values.seconds));
const started = performance.now();
const { status, json: build } = repo.mfc(["build", "tasks.md", "--json"], { env });
const total = (performance.now() - started) / 1000;

const checks = repo.mfc(["log", "--json"]).json.flatMap((plan) => plan.checks ?? []);
const secondsOf = (some) => some.reduce((sum, check) => sum + check.durationMs / 1000, 0);
const types = secondsOf(checks.filter((check) => check.name === "typecheck"));
const [generating, validating] = [build.attempts.length * Number(values.seconds), secondsOf(checks) - types];
const own = total - generating - validating;
console.log(`${build.status}: ${build.progress.completed} tasks in ${total.toFixed(1)} s`);
console.log(`generator ${generating} s, validations and checks ${validating.toFixed(1)} s`);
console.log(
  `mfc ${own.toFixed(1)} s (${((100 * own) / total).toFixed(1)}%), of which its type check ${types.toFixed(1)} s`,
);
process.exitCode = status;
