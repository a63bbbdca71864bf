// Ways to hold mfc or git at a known moment, so that a test can act there without relying on time.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { startUntil, stepsTaken } from "./crash.js";
import { until } from "./repo.js";
import { afterTest } from "./suite.js";

/** Runs the program, and calls `act` while it waits before the step `at`. Gives the JSON result. */
export async function during(repo, { at, input, options = [] }, act) {
  const { ended } = startUntil(repo, { at, how: "pause", args: ["apply", "-", "--json", ...options], input });
  let early;
  void ended.then((outcome) => (early = outcome));
  try {
    await until(() => early ?? stepsTaken(repo).some((step) => new RegExp(at).test(step)));
    assert.equal(early, undefined, `step ${at} was never reached`);
    await act();
  } finally {
    repo.write({ "../resume": "" });
  }
  return (await ended).json;
}

/** Starts git with its input open. It is killed if it outlives the test. */
export function startGit(repo, ...args) {
  const child = spawn("git", args, { cwd: repo.root, stdio: ["pipe", "ignore", "ignore"] });
  afterTest(() => child.exitCode === null && child.signalCode === null && killTree(child.pid));
  return { input: child.stdin, ended: once(child, "close").then(([status]) => status) };
}

/** A `PATH` on which git first runs `body`, a piece of shell that has the real program in `$GIT`. */
export function pathWithGit(repo, body) {
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  repo.script("../bin/git", `GIT='${real}'\n${body}\nexec "$GIT" "$@"`);
  return `${repo.path("../bin")}:${process.env.PATH}`;
}
