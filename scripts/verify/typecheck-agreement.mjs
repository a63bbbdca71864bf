// Compares mfc's type check with a full compiler run before and after, on real commits and on broken variants of them.
//   node scripts/verify/typecheck-agreement.mjs CHECKOUT --tsc 'SHELL COMMAND' [--commits 50]
// The checkout lends its node_modules, and stays untouched. The command prints errors as tsc does.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { openRepository } from "git-mfc";
import { BREAKAGES, sourceCommits } from "./broken-commits.mjs";
import { asDiff, borrow } from "./history.mjs";
import { isolateEnvironment } from "../lib/sandbox.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { commits: { type: "string", default: "50" }, tsc: { type: "string" } },
});
if (positionals.length !== 1 || !values.tsc) {
  console.error("Usage: node scripts/verify/typecheck-agreement.mjs CHECKOUT --tsc COMMAND [--commits N]");
  process.exit(2);
}

const source = path.resolve(positionals[0]);
const repo = borrow(source, isolateEnvironment());
fs.symlinkSync(path.join(source, "node_modules"), repo.path("node_modules"));
repo.write({ ".git/info/exclude": "node_modules\n" });
const repository = await openRepository(repo.root);
const reset = (commit) => repo.git("reset", "-q", "--hard", commit);

const known = new Map();
function errorsAt(commit) {
  if (!known.has(commit)) {
    reset(commit);
    const { stdout } = spawnSync("sh", ["-c", values.tsc], { cwd: repo.root, encoding: "utf8", maxBuffer: 1 << 30 });
    known.set(
      commit,
      [...new Set(stdout.match(/^\S.*\(\d+,\d+\): error TS\d+/gm))].map((line) => line.replace(/\(\d+,\d+\)/, "")),
    );
  }
  return known.get(commit);
}

const table = {};
const times = [];
async function compare(kind, step) {
  const old = [...errorsAt(step.parent)];
  const fresh = errorsAt(step.commit).filter((error) => !old.includes(error) || !old.splice(old.indexOf(error), 1));
  reset(step.parent);
  const { error, checks } = await repository.apply(asDiff(repo, step), { dryRun: true });
  times.push(checks[0]?.durationMs ?? 0);
  const [wanted, found] = [fresh.length > 0 ? "TYPE_ERROR" : undefined, error?.code];
  const row = (table[kind] ??= { "both pass": 0, "both block": 0, disagree: 0 });
  row[wanted !== found ? "disagree" : wanted ? "both block" : "both pass"] += 1;
  if (wanted !== found)
    console.log(`${kind} ${step.commit}: tsc says ${fresh[0] ?? "nothing"}; mfc says ${error?.message ?? "nothing"}`);
  return wanted !== undefined;
}

const steps = sourceCommits(repo, Number(values.commits));
const breakages = Object.entries(BREAKAGES);
for (const [index, step] of steps.entries()) {
  await compare("real commits", step);
  const [file] = step.sources;
  // A breakage may happen to be harmless, and then the next is tried too.
  for (const [name, spoil] of [
    ...breakages.slice(index % breakages.length),
    ...breakages.slice(0, index % breakages.length),
  ]) {
    reset(step.commit);
    if (spoil(repo.read(file)) === repo.read(file)) continue;
    repo.commit({ [file]: spoil(repo.read(file)) });
    if (await compare(name, { parent: step.parent, commit: repo.head() })) break;
  }
}
console.table(table);
console.log(`mfc's type check took a median of ${times.toSorted((a, b) => a - b)[times.length >> 1]} ms.`);
process.exitCode = Object.values(table).some((row) => row.disagree > 0) ? 1 : 0;
