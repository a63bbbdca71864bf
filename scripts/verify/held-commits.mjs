// How many of a repository's real commits `land` would hold back. Each is tried on its parent, in a dry run.
//   node scripts/verify/held-commits.mjs REPOSITORY [--commits 300]
// It takes the newest commits that add a file and are no merge.
import path from "node:path";
import { parseArgs } from "node:util";
import { openRepository } from "git-mfc";
import { isolateEnvironment } from "../lib/sandbox.mjs";
import { borrow } from "./history.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { commits: { type: "string", default: "300" } },
});
if (positionals.length !== 1) {
  console.error("Usage: node scripts/verify/held-commits.mjs REPOSITORY [--commits N]");
  process.exit(2);
}

const repo = borrow(path.resolve(positionals[0]), isolateEnvironment(), { bare: true });
const repository = await openRepository(repo.root);
const adding = ["--min-parents=1", "--max-parents=1", "--no-renames", "--diff-filter=A", `-n${values.commits}`];
const commits = repo.git("log", ...adding, "--raw", "--format=%H").match(/^\w+$/gm) ?? [];
const counts = { passed: 0, held: 0, failed: 0 };
for (const commit of commits) {
  repo.git("update-ref", "refs/heads/screened", `${commit}^`);
  const { error } = await repository.land(commit, { branch: "screened", dryRun: true, skipChecks: true });
  const outcome = !error ? "passed" : error.code === "SUSPICIOUS_CHANGE" ? "held" : "failed";
  counts[outcome] += 1;
  if (error) console.log(`${outcome}: ${commit.slice(0, 10)} ${error.message}`);
}
console.log(`${commits.length} commits: ${counts.held} held, and ${counts.failed} failed for another reason`);
