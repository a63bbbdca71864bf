// Replays a repository's history through mfc, each commit on its parent, and compares the trees.
//   node scripts/verify/replay.mjs REPOSITORY [--commits 200] [--as plan|diff] [--bare]
// With --bare there is no checkout, which suits a clone that lacks its largest files.
import path from "node:path";
import { parseArgs } from "node:util";
import { openRepository } from "git-mfc";
import { asDiff, asPlan, borrow, gitBytes, lastCommits } from "./history.mjs";
import { isolateEnvironment } from "../lib/sandbox.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    commits: { type: "string", default: "200" },
    as: { type: "string", default: "plan" },
    bare: { type: "boolean" },
  },
});
const describe = { plan: asPlan, diff: asDiff }[values.as];
if (positionals.length !== 1 || !describe) {
  console.error("Usage: node scripts/verify/replay.mjs REPOSITORY [--commits N] [--as plan|diff] [--bare]");
  process.exit(2);
}

const source = path.resolve(positionals[0]);
const repo = borrow(source, isolateEnvironment(), values);
const repository = await openRepository(repo.root);
const counts = { identical: 0, different: 0, refused: 0, empty: 0, unreadable: 0 };
const times = [];
for (const step of lastCommits(repo, values.commits)) {
  const change = describe(repo, step);
  const reset = values.bare ? ["update-ref", "HEAD", step.parent] : ["reset", "-q", "--hard", step.parent];
  if (!change?.length || !gitBytes(repo, reset)) {
    counts[change?.length === 0 ? "empty" : "unreadable"] += 1;
    continue;
  }
  const started = performance.now();
  // Real history has comments that read like placeholders. A diff from git proves them meant; a plan cannot.
  const { error } = await repository.apply(change, { skipChecks: true, allowPlaceholders: values.as === "plan" });
  times.push(performance.now() - started);
  const isSame = repo.git("rev-parse", "HEAD^{tree}") === step.tree && (values.bare || repo.status() === "");
  const outcome = error ? "refused" : isSame ? "identical" : "different";
  counts[outcome] += 1;
  if (outcome !== "identical") console.log(`${outcome}: ${step.commit} ${error?.message ?? ""}`);
}
const median = times.toSorted((a, b) => a - b)[times.length >> 1] ?? 0;
console.log(
  `${Object.entries(counts)
    .map(([name, count]) => `${count} ${name}`)
    .join(", ")}; median ${Math.round(median)} ms a commit`,
);
process.exitCode = counts.different + counts.refused > 0 || counts.identical === 0 ? 1 : 0;
