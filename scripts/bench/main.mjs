// Times mfc and its alternatives side by side, on generated repositories or on a clone of the one given.
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { checked, library, mcp, rollback, unchecked } from "./apply.mjs";
import { dependencies } from "./dependencies.mjs";
import { events } from "./server/events.mjs";
import { hook } from "./hook.mjs";
import { incremental } from "./incremental.mjs";
import { land } from "./land.mjs";
import { large } from "./large.mjs";
import { log } from "./log.mjs";
import { page } from "./server/page.mjs";
import { arrivals, queue } from "./queue.mjs";
import { describeMachine, judge, toMarkdown } from "./report.mjs";
import { generated, given } from "./repositories.mjs";
import { snapshots, status } from "./snapshots.mjs";
import { race } from "./timing.mjs";
import { turn } from "./turn.mjs";
import { typecheck, warm } from "./typecheck.mjs";
import { worker } from "./worker.mjs";
import { isolateEnvironment } from "../lib/sandbox.mjs";

/**
 * A scenario is `async ({ source, home, race, scaled }) => rows`; `judge` describes a row. `source.open()` gives a clean
 * repository, and `scaled(n)` is the size of a fixture. It runs on each repository, or with `once` on the largest.
 */
const SCENARIOS = {
  checked: { run: checked },
  unchecked: { run: unchecked },
  land: { run: land },
  queue: { run: queue, once: true },
  arrivals: { run: arrivals, once: true },
  worker: { run: worker },
  library: { run: library },
  mcp: { run: mcp },
  dependencies: { run: dependencies },
  incremental: { run: incremental, once: true },
  log: { run: log },
  large: { run: large, once: true },
  typecheck: { run: typecheck, once: true },
  warm: { run: warm, once: true },
  hook: { run: hook },
  turn: { run: turn },
  snapshots: { run: snapshots, once: true },
  status: { run: status, once: true },
  page: { run: page, once: true },
  rollback: { run: rollback },
  events: { run: events, once: true },
};

const USAGE = `Usage: npm run bench -- [REPOSITORY] [OPTIONS]
  --only NAME,…  ${Object.keys(SCENARIOS).join(", ")}
  --sizes N,…    Files in each generated repository (500,5000,50000)
  --runs N       Timed runs of each side (7)
  --cache DIR    Keep the generated repositories there, for one benchmark at a time
  --check CMD    For queue: a real check of REPOSITORY, whose node_modules is used
  --project FILE For warm: a tsconfig of REPOSITORY, whose node_modules is used
  --smoke        Tiny fixtures and no verdicts, to see that it works
  --json`;

function refuse(reason) {
  console.error(`${reason}\n${USAGE}`);
  process.exit(2);
}

function readArguments() {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }];
  const options = {
    only: text,
    sizes: text,
    runs: text,
    cache: text,
    check: text,
    project: text,
    smoke: flag,
    json: flag,
    help: flag,
  };
  try {
    return parseArgs({ allowPositionals: true, options });
  } catch (error) {
    return refuse(error.message);
  }
}

const { values, positionals } = readArguments();
if (values.help) {
  console.log(USAGE);
  process.exit(0);
}
const count = (text) => (/^[1-9]\d*$/.test(text) ? Number(text) : refuse(`Not a positive number: ${text}`));
const names = values.only?.split(",") ?? Object.keys(SCENARIOS);
const sizes = (values.sizes ?? "500,5000,50000").split(",").map(count);
const runs = count(values.runs ?? "7");
for (const name of names) if (!Object.hasOwn(SCENARIOS, name)) refuse(`There is no scenario ${name}.`);
if (positionals.length > (values.sizes ? 0 : 1)) refuse("Give either one repository or --sizes.");
if ((values.check ?? values.project) && !positionals[0]) refuse("--check and --project need a repository.");

// npm starts a script in the package's folder, and says where the user was.
const from = process.env.npm_lifecycle_event === "bench" ? process.env.INIT_CWD : ".";
// Cargo finds its compiler from the home folder, which is about to change.
const { RUSTUP_HOME = path.join(os.homedir(), ".rustup") } = process.env;
const home = isolateEnvironment();
process.env.RUSTUP_HOME = RUSTUP_HOME;
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(130));
const store = values.cache ? path.resolve(from, values.cache) : home;
const sources = positionals[0]
  ? [given(path.resolve(from, positionals[0]), home) ?? refuse(`${positionals[0]} is no repository with a commit.`)]
  : sizes.toSorted((a, b) => a - b).map((size) => generated(size, store));

const tools = {
  home,
  check: values.check,
  project: values.project,
  isSmoke: values.smoke,
  race: (...sides) => race(sides, { runs, settles: !values.smoke }),
  scaled: (size) => (values.smoke ? Math.ceil(size / 100) : size),
};
const rows = [];
for (const scenario of names) {
  const { run, once } = SCENARIOS[scenario];
  for (const source of once ? sources.slice(-1) : sources) {
    console.error(once ? scenario : `${scenario}, ${source.size} files`);
    for (const row of await run({ ...tools, source }))
      rows.push(judge({ scenario, files: source.size, ...row, ...(values.smoke && { target: undefined }) }));
  }
}
const report = { machine: describeMachine(), runs, rows };
console.log(values.json ? JSON.stringify(report, null, 2) : toMarkdown(report));
