import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { openRepository } from "git-mfc";
import { PLAN, Scene } from "../../scripts/lib/crash-scene.mjs";
import { pathForReftable } from "../../scripts/lib/git-version.mjs";
import { HAS_NODEGIT, home, outerEnvironment, scratchFolder, test } from "./repo.js";
import { afterTest } from "./suite.js";

export { PLAN };

const PRELOAD = ["--import", new URL("stop-at-step.js", import.meta.url).href];

/** With SWEEP=all, tests that take a sample of the steps take every one, or in the other setups every fourth. */
const SWEEPS_ALL = outerEnvironment.SWEEP === "all";

const REFTABLE_PATH = pathForReftable(outerEnvironment.MFC_TEST_NEWER_GIT);

/**
 * The repositories that a sweep runs in. Most steps are the same in all, so the others take a sample that is `thinning`
 * times smaller, and the steps that are their `own`. The first has git as its writer, since nodegit is slow to load.
 */
const SETUPS = [
  { name: "git as the writer", writer: "git", thinning: 1 },
  { name: "nodegit as the writer", writer: "nodegit", thinning: 24, own: /^nodegit tree/ },
  { name: "reftable", writer: "git", thinning: 24, own: /^git (prepare|commit)$|table-lock/, isReftable: true },
];

let setup = SETUPS[0];

export const currentWriter = () => setup.writer;

/** Declares a test for each setup. While it runs, this file's functions work in that kind of repository. */
export function testEachSetup(title, body) {
  for (const one of SETUPS) {
    const [isMet, what] = one.isReftable
      ? [REFTABLE_PATH, "git 2.47"]
      : [one.writer === "git" || HAS_NODEGIT, "nodegit"];
    test.given(isMet, what)(`${title} (${one.name})`, () => {
      const { PATH } = process.env;
      afterTest(() => ([setup, process.env.PATH] = [SETUPS[0], PATH]));
      [setup, process.env.PATH] = [one, one.isReftable ? REFTABLE_PATH : PATH];
      return body();
    });
  }
}

/** One step in `every`, the vital ones, and the last. */
export const sample = (steps, every, isVital = () => false) =>
  steps.filter(
    (step, at) =>
      at % (SWEEPS_ALL ? Math.min(setup.thinning, 4) : every * setup.thinning) === 0 ||
      at === steps.length - 1 ||
      isVital(step) ||
      setup.own?.test(step.name),
  );

/** Moments of a landing, by the step that comes next. */
export const AT = {
  staging: "^link src/modified.txt",
  halfSwapped: "^rename .*/new/src/modified.txt",
  indexInstalled: "^tell git to commit",
  unrecorded: "^unlink .git/index.lock",
};

function startingScene() {
  if (!setup.scene) {
    setup.scene = Scene.prepare(setup.isReftable ? ["--ref-format=reftable"] : []);
    setup.scene.git("config", "mfc.objectWriter", setup.writer);
  }
  return setup.scene;
}

/** A copy that is removed when the test ends. `$BOX` is the folder that holds it. */
export function copyOf(scene = startingScene()) {
  process.env.BOX = scratchFolder();
  return scene.copyTo(path.join(process.env.BOX, "repo"));
}

export const stepsTaken = (repo) => repo.read("../steps")?.trimEnd().split("\n") ?? [];

/** Starts the program, to be stopped at a step in one of the ways that stop-at-step.js knows. */
export function startUntil(repo, { at, how = "tree", args = ["apply", "-"], input = PLAN }) {
  const env = { STOP_AT: at?.toString(), STOP_HOW: how, STOP_WRITER: setup.writer };
  return repo.start(args, { input, node: PRELOAD, env });
}

export async function crash(repo, options) {
  const { status, signal, stdout, stderr } = await startUntil(repo, options).ended;
  // A slow run takes a few steps more, so the last ones of its list may lie just past the end of a quick one.
  const beyond = status === 0 && typeof options.at === "number" ? options.at - stepsTaken(repo).length : -1;
  if (beyond >= 0 && beyond < 5) return repo;
  assert.equal(signal, "SIGKILL", `step ${options.at} was never reached: ${stdout}${stderr}`);
  return repo;
}

/** A copy of a repository whose landing was killed, with all its processes, at one of the moments in `AT`. */
export async function crashedAt(at) {
  const crashes = (setup.crashes ??= new Map());
  if (!crashes.has(at)) {
    const folder = fs.mkdtempSync(path.join(home, "crashed-"));
    crashes.set(at, await crash(startingScene().copyTo(path.join(folder, "repo")), { at }));
  }
  return copyOf(crashes.get(at));
}

/** The steps of an undisturbed run, each marked if the landing's folder exists as it begins. */
export async function listSteps(repo, args) {
  const { status, stdout, stderr } = await startUntil(repo, { args }).ended;
  assert.equal(status, 0, stdout + stderr);
  const names = stepsTaken(repo);
  const [first, last] = ["mkdir", "rm"].map((call) => names.indexOf(`${call} .git/mfc/landing`));
  return names.map((name, at) => ({ name, at, isLanding: at > first && at <= last }));
}

export const recover = async (repo) => (await openRepository(repo.root)).recover();

/** "landed" or "absent", after a recovery that has nothing to warn of, since nobody has touched the repository. */
export async function recoverQuietly(repo) {
  assert.deepEqual((await recover(repo)).warnings, []);
  return repo.verdict();
}

/** What git tells the user to do about the locks of a crashed process. */
export function removeGitLocks(repo) {
  for (const lock of ["index.lock", "HEAD.lock", "refs/heads/main.lock"]) {
    fs.rmSync(repo.path(`.git/${lock}`), { force: true });
  }
}

/** Runs `body` for each step, and names the step at which it fails. Gives the distinct results. */
export async function sweep(steps, body) {
  const results = new Set();
  for (const step of steps) {
    try {
      results.add(await body(step));
    } catch (error) {
      throw new Error(`At step ${step.at}, ${step.name}: ${error.stack}`, { cause: error });
    }
  }
  return [...results].toSorted((a, b) => a.localeCompare(b));
}
