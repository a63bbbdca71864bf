// Times planning from a requirement and `impact` on a repository, through the program, and the ordering of files.
//   node scripts/bench/time-analysis.mjs REPOSITORY
import fs from "node:fs";
import path from "node:path";
import { DependencyGraphBuilder } from "git-mfc";
import { borrow } from "../verify/history.mjs";
import { isolateEnvironment } from "../lib/sandbox.mjs";

const [given] = process.argv.slice(2);
if (given === undefined) {
  console.error("Usage: node scripts/bench/time-analysis.mjs REPOSITORY");
  process.exit(2);
}
const repo = borrow(path.resolve(given), isolateEnvironment(), { bare: true });
const TEXT = "Add invoices, coupons, refunds, vendors and shipments";

/** Prints the median of five runs. `action` gives a note on its result. */
function time(title, action, prepare = () => {}) {
  let note;
  const times = Array.from({ length: 5 }, () => {
    prepare();
    const started = performance.now();
    note = action();
    return performance.now() - started;
  });
  console.log(`${title}: ${times.toSorted((a, b) => a - b)[2].toFixed(1)} ms (${note})`);
}

const dropCache = () => fs.rmSync(repo.path("mfc/cache"), { recursive: true, force: true });
const describe = () => `${repo.mfc(["plan", "--describe", TEXT, "--json"]).json.totalFiles} files`;
const impact = () => `${repo.mfc(["impact", "retry a failed request", "--json"]).json.files.length} files`;
console.log(`${repo.git("ls-tree", "-r", "HEAD").split("\n").length} files in the repository`);
time("plan --describe, nothing cached", describe, dropCache);
time("impact, nothing cached", impact, dropCache);
time("impact, cached", impact);

const builder = new DependencyGraphBuilder(repo.root);
for (const count of [50, 5000, 50_000]) {
  const nameOf = (index) => `src/${index % 100}/${index}.txt`;
  const files = Array.from({ length: count }, (_, index) => ({
    path: nameOf(index),
    operation: "create",
    content: "",
    dependencies: index > 0 ? [nameOf(index - 1), nameOf(index >> 1)] : [],
  }));
  time(`ordering ${count} files`, () => `${builder.topologicalSort(builder.buildGraph(files)).length} phases`);
}
