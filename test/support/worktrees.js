import assert from "node:assert/strict";
import { Repo } from "./repo.js";

/** A worktree from `start`, with `files` written and not committed. */
export async function startIn(repo, name, files = {}) {
  const worktree = new Repo((await (await repo.open()).start(name)).path);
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
