// Compares the warm compiler's errors with those of a cold one, on real commits in their order and on broken variants.
//   node scripts/verify/warm-agreement.mjs CHECKOUT [COMMITS]
// Along the way a dependency changes its types, and the warm process is killed. The checkout stays untouched.
import { execFileSync } from "node:child_process";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isolateEnvironment, Sandbox } from "../lib/sandbox.mjs";
import { BREAKAGES, sourceCommits } from "./broken-commits.mjs";
import { asDiff, borrow } from "./history.mjs";

const KILLED_EVERY = 20;
const [given, count = "100"] = process.argv.slice(2);
if (!given) {
  console.error("Usage: node scripts/verify/warm-agreement.mjs CHECKOUT [COMMITS]");
  process.exit(2);
}
const source = new Sandbox(path.resolve(given));
const repo = borrow(source.root, isolateEnvironment());
const installed = source.git("ls-files", "--others", "--directory", "*node_modules*").split("\n");
for (const folder of installed.filter((name) => name.endsWith("node_modules/"))) {
  repo.write({ [`${folder}../.placeholder`]: "" });
  execFileSync("cp", ["-a", source.path(folder.slice(0, -1)), repo.path(`${folder}..`)]);
}
repo.write({ ".git/info/exclude": "node_modules\n.placeholder\n" });
const compiler = () => repo.mfc(["doctor", "--json"]).json.compiler;

const table = {};
let mostBytes = 0;
const processes = new Set();
let withoutProcess = 0;
function compare(kind, step) {
  repo.git("reset", "-q", "--hard", step.parent);
  // Where CI is set, mfc keeps no compiler warm.
  const [warm, cold] = [{}, { CI: "true" }].map((env) => {
    const { error } = repo.mfc(["apply", "-", "--dry-run", "--json"], { input: asDiff(repo, step), env }).json;
    return error ? [error.code, ...(error.problems ?? []).map(({ message }) => message)] : [];
  });
  const row = (table[kind] ??= { "both pass": 0, "same errors": 0, differ: 0 });
  row[!isDeepStrictEqual(warm, cold) ? "differ" : warm.length > 0 ? "same errors" : "both pass"] += 1;
  if (!isDeepStrictEqual(warm, cold))
    console.log(`${kind} ${step.commit}: warm ${warm.join(" ")}; cold ${cold.join(" ")}`);
}

function variant(kind, step, spoil) {
  const [file] = step.sources;
  repo.git("reset", "-q", "--hard", step.commit);
  if (spoil(repo.read(file)) === repo.read(file)) return false;
  repo.commit({ [file]: spoil(repo.read(file)) });
  compare(kind, { parent: step.parent, commit: repo.head() });
  return true;
}

const breakages = Object.values(BREAKAGES);
for (const [index, step] of sourceCommits(repo, Number(count)).entries()) {
  compare("real commits", step);
  [...breakages.slice(index % breakages.length), ...breakages].some((spoil) => variant("broken variants", step, spoil));
  if (index % 10 === 5) {
    // The same use of a package passes or fails, by what that package has become.
    const type = index % 20 === 5 ? "string" : "number";
    repo.write({
      "node_modules/changing/package.json": "{}",
      "node_modules/changing/index.d.ts": `export declare const value: ${type};\n`,
    });
    variant(
      "a changed dependency",
      step,
      (text) => `${text}\nimport { value as changing } from "changing";\nvoid (changing satisfies string);\n`,
    );
  }
  const running = compiler();
  mostBytes = Math.max(mostBytes, running?.memoryBytes ?? 0);
  if (running) processes.add(running.pid);
  else withoutProcess += 1;
  console.error(`${index + 1}: ${JSON.stringify(table)}`);
  if (running && index % KILLED_EVERY === KILLED_EVERY - 1) process.kill(running.pid, "SIGKILL");
}
console.table(table);
console.log(`Between checks, the warm compiler held at most ${Math.round(mostBytes / 2 ** 20)} MB.`);
console.log(`${processes.size} processes took turns. After ${withoutProcess} commits, none was running.`);
process.exitCode = Object.values(table).some((row) => row.differ > 0) ? 1 : 0;
