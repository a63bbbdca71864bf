// Times a `land` of 20 files with this build and with another, in turns.
//   node scripts/verify/land-speed.mjs OTHER/dist/cli.cjs [REPOSITORY] [--runs 41]
import path from "node:path";
import { parseArgs } from "node:util";
import { changesIn } from "../bench/changes.mjs";
import { age, generated, given } from "../bench/repositories.mjs";
import { assertExit, shell } from "../bench/sides.mjs";
import { race, summarise } from "../bench/timing.mjs";
import { cliPath } from "../lib/project.mjs";
import { isolateEnvironment, Sandbox } from "../lib/sandbox.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: "string", default: "41" } },
});
const [other, repository] = positionals.map((name) => path.resolve(name));
if (!other) {
  console.error("Usage: node scripts/verify/land-speed.mjs OTHER/dist/cli.cjs [REPOSITORY] [--runs N]");
  process.exit(2);
}
const runs = Number(values.runs);
const home = isolateEnvironment();

/** The shell's `times` ends with the user and system time of all that it has started. */
function processorMs(output) {
  const times = [...output.matchAll(/(\d+)m([\d.]+)s/g)].slice(-2);
  return times.reduce((sum, [, minutes, seconds]) => sum + (minutes * 60 + Number(seconds)) * 1000, 0);
}

/** Each build has a repository and caches of its own. */
function sideOf(program, name) {
  const store = path.join(home, name);
  const repo = (repository ? given(repository, store) : generated(500, store)).open();
  const changes = changesIn(repo);
  const work = new Sandbox(path.join(home, `work-${name}`));
  const env = { MFC: program, WORK: work.root, XDG_CACHE_HOME: path.join(home, `cache-${name}`) };
  assertExit(shell(repo, 'node "$MFC" start work --path "$WORK"', env));
  age(work);
  const processor = [];
  const prepare = () => {
    const change = changes.next();
    work.git("apply", change.patch);
    return {
      run: () => shell(work, 'node "$MFC" land --check true; times', env),
      verify(outcome) {
        assertExit(outcome);
        change.assertLanded();
        processor.push(processorMs(outcome.stdout));
      },
    };
  };
  return { prepare, processor };
}

const sides = [sideOf(cliPath, "this"), sideOf(other, "other")];
const elapsed = await race(
  sides.map(({ prepare }) => prepare),
  { runs, settles: true },
);
const processor = sides.map((side) => summarise(side.processor.slice(-runs)));
for (const [title, [own, theirs]] of Object.entries({ Elapsed: elapsed, Processor: processor }))
  console.log(
    `${title}: ${Math.round(own.median)} ms against ${Math.round(theirs.median)}, ${(own.median / theirs.median).toFixed(2)} times`,
  );
