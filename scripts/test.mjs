// Runs each uvu test file in a process of its own: node scripts/test.mjs [--all | --slow] [--dir FOLDER] [NAME...]
// With no NAME, the slow files are left out. --all adds them and the slow tests, and runs the sweeps in full.
// --slow runs only those three kinds.
// uvu exits 0 for tests that never ran, so a file passes only if every test that it declares is accounted for.
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { inProject } from "./lib/project.mjs";
import { makeTemporaryFolder } from "./lib/sandbox.mjs";

const FILE_TIME_LIMIT_MS = 30 * 60_000;
/** These start first, so that none of them is left to run alone at the end. */
const LONGEST = ["faults/", "surfaces/", "project/", "agent/", "checks/"];
/** Each takes many seconds for few tests, or tries more cases of what a quicker file covers. */
const SLOW_FILES = {
  analysis: ["describe", "impact", "refactor"],
  agent: ["build-follows-list", "build-identity", "build-resume", "claude", "generator", "sample-app"],
  apply: ["dirty", "limits", "property", "user-work"],
  checks: [
    "causes",
    "changed-files",
    "commit-hooks",
    "hook-environment",
    "hook-places",
    "kept-output",
    "python",
    "redirects",
    "setup",
    "typecheck-links",
    "typecheck-reach",
    "warm-compiler",
    "worker-repositories",
    "worktree",
    "worktree-integrity",
  ],
  faults: [
    "crash",
    "crash-aftermath",
    "crash-land",
    "interrupt",
    "killed-ref-writes",
    "moved-checkouts",
    "other-git-commands",
    "parallel",
    "write-errors",
  ],
  formats: ["property"],
  land: ["remove", "supplied", "uncommitted", "worktree-submodules"],
  hooks: ["holds", "turn-places", "turn-released", "turn-settings"],
  project: ["bench", "docs-examples", "install", "man-page", "runner", "start-up", "stored-formats"],
  queue: ["batch"],
  repositories: ["conversions", "object-stores", "permissions", "push", "reftable"],
  team: ["forges", "gitea", "model", "settings"],
  surfaces: [
    "cli",
    "completion",
    "events",
    "mcp-guards",
    "page",
    "page-runs",
    "page-worktrees",
    "server",
    "server-access",
    "server-review",
  ],
};
const isSlow = (name) => SLOW_FILES[path.dirname(name)]?.includes(path.basename(name, ".test.js")) ?? false;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { all: { type: "boolean" }, slow: { type: "boolean" }, dir: { type: "string" } },
});
const selection = values.all ? "all" : values.slow ? "slow" : "quick";
const folder = values.dir ?? inProject("test");
const turnOf = (name) => [...LONGEST, ""].findIndex((start) => name.startsWith(start));
const matching = fs
  .readdirSync(folder, { recursive: true })
  .filter(
    (name) =>
      name.endsWith(".test.js") && (positionals.length === 0 || positionals.some((part) => name.includes(part))),
  )
  .toSorted((a, b) => turnOf(a) - turnOf(b) || a.localeCompare(b));
const files = matching.filter((name) => selection !== "quick" || positionals.length > 0 || !isSlow(name));

const shared = makeTemporaryFolder();
process.on("exit", () => fs.rmSync(shared, { recursive: true, force: true }));
const env = { ...process.env, MFC_TEST_SHARED: shared };
if (selection !== "quick") env.SWEEP ??= "all";
// No test uses TLS, and Node would read the certificates at each start.
delete env.NODE_EXTRA_CA_CERTS;

async function runFile(name) {
  const started = Date.now();
  const child = spawn(process.execPath, [path.join(folder, name)], {
    env: { ...env, MFC_TEST_SELECTION: selection === "slow" && isSlow(name) ? "all" : selection },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
    timeout: FILE_TIME_LIMIT_MS,
    killSignal: "SIGKILL",
  });
  const tally = { declared: 0, passed: 0, failed: 0, skipped: 0, left: 0 };
  let output = "";
  const notes = [];
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  child.on("message", ({ count, note }) => {
    tally[count] += 1;
    if (note) notes.push(`     skipped: ${note}`);
  });
  const status = await new Promise((resolve) => child.on("close", resolve));

  const missing = tally.declared - tally.passed - tally.failed - tally.skipped - tally.left;
  const fault =
    (tally.declared === 0 && "it declares no test") ||
    (missing > 0 && `${missing} of its tests never ran`) ||
    (status !== 0 && tally.failed === 0 && `it ended with status ${status}`);
  if (fault) tally.failed += Math.max(missing, 1);
  if (!fault && tally.left === tally.declared) return tally;
  const seconds = ((Date.now() - started) / 1000).toFixed(1);
  console.log(
    [
      `${tally.failed > 0 ? "FAIL" : "ok  "} ${name}: ${fault || `${tally.passed} passed`} (${seconds} s)`,
      ...notes,
    ].join("\n"),
  );
  if (tally.failed > 0) console.log(output);
  return tally;
}

const tallies = await pLimit(os.availableParallelism() + 1).map(files, runFile);
const total = (key) => tallies.reduce((sum, tally) => sum + tally[key], 0);
if (files.length === 0) console.log("FAIL no test file matches");
const failed = total("failed") + Number(files.length === 0);
const leftOut = [
  ...matching.filter((name) => !files.includes(name)).map((name) => name.replace(".test.js", "")),
  ...(selection === "quick" && total("left") > 0 ? [`${total("left")} slow in other files`] : []),
];
if (leftOut.length > 0) console.log(`Left out: ${leftOut.join(", ")}. \`npm test -- --all\` runs every test.`);
if (total("skipped") > 0) console.log(`${total("skipped")} skipped`);
console.log(`${total("passed")} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
