import assert from "node:assert/strict";
import { makeRepo, NINE_LINES } from "../support/repo.js";
import { land } from "../support/worktrees.js";

export const FILES = { "a.txt": NINE_LINES, "b.txt": "beta\n" };
export const PR = { pr: true };
export const settings = (config) => ({ ...FILES, ".mfcrc": JSON.stringify(config) });

/** The file with one of its lines changed. */
export const withLine = (line, text, file = NINE_LINES) => file.replace(`${line}\n`, `${text}\n`);

/** A bare repository, the user's clone of it, and a colleague's. */
export function team(files = FILES) {
  const remote = makeRepo(files).clone("remote.git", "--bare");
  return { remote, mine: remote.clone("mine"), theirs: remote.clone("theirs") };
}

/** The colleague commits on a branch of the remote. */
export function pushTo(theirs, branch, files, message = "From a colleague") {
  theirs.git("fetch", "-q");
  theirs.git("checkout", "-q", "--detach", `origin/${branch}`);
  theirs.commit(files, message);
  theirs.git("push", "-q", "origin", `HEAD:refs/heads/${branch}`);
  return theirs.head();
}

/** As a forge would. Gives the new commit. */
export function squashMerge(theirs, branch, base = "main") {
  theirs.git("fetch", "-q");
  theirs.git("checkout", "-q", "--detach", `origin/${base}`);
  theirs.git("merge", "-q", "--squash", `origin/${branch}`);
  theirs.git("commit", "-q", "-m", `Squash of ${branch}`);
  theirs.git("push", "-q", "origin", `HEAD:refs/heads/${base}`);
  return theirs.head();
}

/** Lands work that must reach a pull request, and leave nothing behind. */
export async function proposes(from, options = PR) {
  const result = await land(from, options);
  assert.ok(result.pullRequest && !result.error, JSON.stringify(result.error ?? result));
  assert.deepEqual(from.leftovers(), []);
  return result;
}

/** Proves that a landing fails with `code`, and that neither the remote nor the worktree changes. Gives the error. */
export async function isRefused(remote, from, code, options = PR) {
  const look = () => [remote.git("for-each-ref"), from.head(), from.files()];
  const before = look();
  const { error } = await land(from, options).catch((thrown) => ({ error: thrown }));
  assert.equal(error?.code, code, error?.stack ?? JSON.stringify(error));
  assert.deepEqual(look(), before);
  return error;
}

export async function statusOf(repo, branch, options) {
  return (await (await repo.open()).status(options)).worktrees.find((one) => one.branch === branch);
}

export const stateOf = async (repo, branch) => (await statusOf(repo, branch)).state;
export const sync = async (from) => (await (await from.open()).sync()).worktrees[0];

export async function removeLanded(repo) {
  return (await (await repo.open()).remove([], { landed: true })).removed.map(({ name }) => name).toSorted();
}

/** The files that a request from `branch` would show. */
export const filesIn = (remote, branch, base = "main") =>
  remote.git("diff", "--name-only", `${base}...${branch}`).split("\n");
