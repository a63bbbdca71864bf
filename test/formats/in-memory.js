// Applies an input to files in memory, through mfc's own readers and matcher and without git.
import { createHash } from "node:crypto";
import { assertOutcome, checkInRepository } from "../support/formats.js";
import { source } from "../support/source.js";
import { test } from "../support/suite.js";

const { MfcError, MODE, readPatches, readPlan, sourcePathOf, tidyPath, transform, vacatedPathOf } = source;

const blobId = (bytes) => createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");

/** Gives `{ input, warnings }`, or throws the refusal. */
export function readInput(files, given) {
  const exists = async (file) => Object.hasOwn(files, tidyPath(file));
  const isTracked = async (given) => Object.keys(files).some((file) => `${file}/`.startsWith(tidyPath(`${given}/`)));
  const isIgnored = async (file) => files[".gitignore"]?.split("\n").includes(file) ?? false;
  const textsOf = async (file, change) => {
    const old = Object.hasOwn(files, tidyPath(file)) ? Buffer.from(files[tidyPath(file)]) : undefined;
    const means = change && { patches: readPatches(change), blobId, allowPlaceholders: true };
    const after = change && transform(change, old ? { bytes: old, mode: MODE.file } : null, means).bytes;
    return [old, after].flatMap((bytes) => bytes?.toString() ?? []);
  };
  return readPlan(given, { tidy: tidyPath, exists, isTracked, isIgnored, textsOf, cwd: "" });
}

/**
 * Gives `{ files, warnings }`, with `null` for a file that is gone, or `{ error }` for the first change that is refused.
 * Whether a path is allowed, free or there at all is for the engine to judge, so such cases need a repository.
 */
export async function applyInMemory(before, given) {
  try {
    const { input, warnings } = await readInput(before, given);
    const [vacated, written] = [{}, {}];
    for (const change of input.files) {
      const [from, left] = [sourcePathOf(change), vacatedPathOf(change)];
      if (left !== undefined) vacated[tidyPath(left)] = null;
      if (change.operation === "delete" && !change.patch) continue;
      const old = from === undefined ? null : { bytes: Buffer.from(before[tidyPath(from)]), mode: MODE.file };
      const { bytes, notes } = transform(change, old, {
        patches: readPatches(change),
        blobId,
        allowPlaceholders: false,
      });
      if (change.operation !== "delete") written[tidyPath(change.path)] = bytes;
      warnings.push(...notes);
    }
    return { files: { ...before, ...vacated, ...written }, warnings };
  } catch (error) {
    if (error instanceof MfcError) return { error: error.report() };
    throw error;
  }
}

/** As `testCases`, but in memory. One slow test proves that a repository gives the same results. */
export function testCasesInMemory(cases) {
  for (const [title, given] of Object.entries(cases)) {
    test(title, async () => assertOutcome(given, await applyInMemory(given[0], given[1])));
  }
  test.slow("the cases that ran in memory end the same way in a repository", async () => {
    for (const [title, given] of Object.entries(cases)) {
      await checkInRepository(given).catch((error) => {
        throw new Error(`${title}: ${error.message}`, { cause: error });
      });
    }
  });
}
