import assert from "node:assert/strict";
import { makeRepo, test } from "./repo.js";

export const lines = (...all) => all.map((line) => `${line}\n`).join("");
export const fence = (text, info = "") => `\`\`\`${info}\n${text}\`\`\`\n`;
export const block = (search, replace) => `<<<<<<< SEARCH\n${search}=======\n${replace}>>>>>>> REPLACE\n`;
export const beginPatch = (...body) => lines("*** Begin Patch", ...body, "*** End Patch");
export const diffOf = (file, ...body) => lines(`--- a/${file}`, `+++ b/${file}`, ...body);

/**
 * A case is `[files, input, wanted, pattern?]`. `wanted` is the files afterwards (`null` for none), or the code of a
 * refusal. `pattern` must be in the refusal, or in the warnings. `outcome` is `{ error }` or `{ files, warnings }`.
 */
export function assertOutcome([files, , wanted, pattern], outcome) {
  const { error } = outcome;
  assert.equal(error?.code, typeof wanted === "string" ? wanted : undefined, error?.message);
  if (error) {
    const said = [error, ...(error.problems ?? [])].map(
      ({ message, detail, hint }) => `${message}\n${detail}\n${hint}`,
    );
    return assert.match(said.join("\n"), pattern ?? /./);
  }
  assert.deepEqual(asBytes(outcome.files), asBytes({ ...files, ...wanted }));
  if (pattern) assert.match(outcome.warnings.join("\n"), pattern);
}

function asBytes(files) {
  const present = Object.entries(files).filter(([, content]) => content !== null);
  return new Map(present.map(([file, content]) => [file, Buffer.from(content).toString("latin1")]));
}

export async function checkInRepository(given) {
  const [files, input, wanted] = given;
  const repo = makeRepo(files);
  if (typeof wanted === "string") return assertOutcome(given, await repo.refuses(wanted, input));
  const { warnings } = await repo.lands(input);
  assert.equal(repo.status(), "");
  const tracked = repo.git("ls-files", "-z").split("\0").filter(Boolean);
  assertOutcome(given, { files: Object.fromEntries(tracked.map((file) => [file, repo.read(file, null)])), warnings });
}

/** Declares a test for each case, which runs in a repository. */
export function testCases(cases) {
  for (const [title, given] of Object.entries(cases)) test(title, () => checkInRepository(given));
}
