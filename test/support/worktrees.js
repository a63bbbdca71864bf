import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Repo, SIMPLE } from "./repo.js";

/** A worktree from `start`, with `files` written and not committed. */
export async function startIn(repo, name, files = {}) {
  const worktree = new Repo((await (await repo.open()).start(name)).path);
  worktree.write(files);
  return worktree;
}

/** A worktree that git alone has made, beside the repository. */
export function addWorktree(repo, name, files = {}) {
  repo.git("worktree", "add", "-q", "-b", name, repo.beside(name));
  const worktree = new Repo(repo.beside(name));
  worktree.write(files);
  return worktree;
}

export const land = async (from, options, source) => (await from.open()).land(source, options);

/** Lands work that must land, and leave nothing behind. */
export async function landsFrom(from, options, source) {
  const result = await land(from, options, source);
  assert.ok(result.commit, JSON.stringify(result.error ?? result));
  assert.deepEqual(from.leftovers(), []);
  return result;
}

/** Proves that a landing fails with `code`, and changes neither side. */
export async function refusesFrom(repo, worktree, code, options) {
  const before = repo.snapshot();
  const result = await worktree.staysPut(code, () => land(worktree, options));
  assert.deepEqual(repo.snapshot(), before);
  return result;
}

/** Runs one shell command as the check of a dry run, and gives its output. */
export async function inWorktree(repo, command, source = SIMPLE) {
  const result = await repo.apply(source, { dryRun: true, checks: [command] });
  assert.equal(result.status, "completed", JSON.stringify(result.error));
  return result.checks.at(-1).output.trim();
}

/** A worktree from `start --branch`, with `files` committed. */
export async function startOn(repo, name, branch, files) {
  const worktree = new Repo((await (await repo.open()).start(name, { branch })).path);
  if (files) worktree.commit(files, `Work of ${name}`);
  return worktree;
}

/** Lands with one check, and calls `act` as that begins. */
export async function landWhile(from, act, options) {
  const repository = await from.open();
  const stop = repository.on("check:started", () => (stop(), act()));
  return repository.land(undefined, { ...options, checks: ["true"] });
}

export const filesOn = (repo, branch) => repo.git("ls-tree", "-r", "--name-only", branch).split("\n");

/** Runs the command of an error's hint that begins with `start`. */
export function followHint(place, { error }, start) {
  const command = new RegExp(`\`(${start}[^\`]*)\``).exec(error.hint)?.[1];
  assert.ok(command, error.hint);
  execFileSync("sh", ["-c", command], { cwd: place.root, stdio: "pipe" });
}
