import assert from "node:assert/strict";
import { makeRepo } from "../support/repo.js";

/** A file's three versions from one text, in which «ours¦theirs» is added and «base¦ours¦theirs» is changed. */
export function versions(text) {
  const side = (at) => text.replace(/«(.*?)»/gs, (_, parts) => ["", ...parts.split("¦")].at(at));
  return { base: side(-3), ours: side(-2), theirs: side(-1) };
}

/** A repository whose `main` has our side of each file, and whose branch `work` has theirs. */
export function diverged(files, unchanged = {}) {
  const side = (name) => Object.fromEntries(Object.entries(files).map(([file, sides]) => [file, sides[name]]));
  const repo = makeRepo({ ...unchanged, ...side("base") });
  repo.git("switch", "-qc", "work");
  repo.commit(side("theirs"), "Their change");
  repo.git("switch", "-q", "main");
  repo.commit(side("ours"), "Our change");
  return repo;
}

export async function land(repo, options) {
  return (await repo.open()).land("work", { skipChecks: true, ...options });
}

export async function landed(repo, options) {
  const result = await land(repo, options);
  assert.equal(result.status, "completed", JSON.stringify(result.error, null, 2));
  return result;
}

export const filesIn = (error) => [...new Set(error?.problems?.map(({ file }) => file))];
