import { MODE, type Mode } from "../../model/entry.js";
import { mapHunks, sideOf, textsOf, type Diff, type Patch } from "../../model/patch.js";
import { decodeText, encodeText } from "../../base/text.js";
import { applyDelta } from "./binary-delta.js";
import { placeHunks } from "./diff-placement.js";
import { replaceLines } from "./edits.js";
import { isEncodable, refuseEncoding, withContent, withoutSecondBom } from "./encoding.js";
import { looksGarbled } from "./garbling.js";
import { placeForward } from "./forward-placement.js";
import { lineEndingsOf } from "./line-endings.js";
import { Lines, LITERAL, TIERS } from "./lines.js";
import { applyPlaced } from "./placed-hunks.js";
import { EditReport } from "./edit-report.js";

export type BlobId = (bytes: Buffer) => string;
type DiffPatch = Diff & { isBytes: boolean };

/** The mode that the last diff to name one gives the file. */
export function modeOfPatches(patches: Patch[]): Mode | undefined {
  return patches.flatMap((patch) => (patch.kind === "diff" ? (patch.mode ?? []) : [])).at(-1);
}

function isIdOf(id: string, bytes: Buffer, blobId: BlobId): boolean {
  return /^0+$/.test(id) ? bytes.length === 0 : blobId(bytes).startsWith(id);
}

/** Applies diffs whose blob ids prove that git made them from exactly this blob. Otherwise returns `undefined`. */
export function applyProven(stored: Buffer, patches: Patch[], blobId: BlobId): Buffer | undefined {
  let bytes: Buffer | undefined = stored;
  for (const patch of patches) {
    if (patch.kind !== "diff" || !patch.ids || patch.mode === MODE.submodule) return undefined;
    if (!isIdOf(patch.ids.before, bytes, blobId)) return undefined;
    bytes = applyLiterally(bytes, patch);
    if (!bytes || !isIdOf(patch.ids.after, bytes, blobId)) return undefined;
  }
  return bytes;
}

/** As `git apply` does it: byte for byte, line endings included. */
function applyLiterally(bytes: Buffer, diff: DiffPatch): Buffer | undefined {
  const { binary, hunks, isBytes, deletes } = diff;
  if (binary) return binary.isDelta ? applyDelta(bytes, binary.bytes) : binary.bytes;
  if (hunks.length === 0) return deletes ? Buffer.of() : bytes;
  const lines = new Lines(bytes.toString("latin1"), "literal");
  const inBytes = isBytes ? hunks : mapHunks(hunks, (text) => Buffer.from(text).toString("latin1"));
  const report = new EditReport();
  applyPlaced(lines, placeHunks(lines, { ...diff, hunks: inBytes }, [LITERAL], report), report);
  return report.problems.length === 0 ? Buffer.from(lines.text(), "latin1") : undefined;
}

/** Applies the steps in order. What does not fit is in `verdicts`. */
export function applyPatches(original: Buffer, patches: Patch[], blobId: BlobId, report: EditReport): Buffer {
  let bytes = original;
  for (let at = 0; at < patches.length;) {
    const patch = patches[at];
    const run = runOfText(bytes, patches, at);
    if (run.length > 0) bytes = applyToText(bytes, run, report);
    else if (patch?.kind === "diff") bytes = applyDiff(bytes, patch, blobId, report);
    else if (patch?.kind === "content") bytes = withContent(bytes, patch.text, report, patch.isBytes);
    at += Math.max(run.length, 1);
  }
  return bytes;
}

/** The steps from `at` on that can share one decoding of the file. Diffs can if their line endings do not matter. */
function runOfText(bytes: Buffer, patches: Patch[], at: number): Patch[] {
  const isPlainDiff = (patch: Patch | undefined): boolean =>
    patch?.kind === "diff" &&
    !(patch.ids ?? patch.binary ?? patch.deletes) &&
    textsOf(patch).every((text) => text.endsWith("\n") && !text.endsWith("\r\n"));
  const takesDiffs =
    isPlainDiff(patches[at]) && isPlainDiff(patches[at + 1]) && !lineEndingsOf(bytes.toString("latin1")).mixed;
  const joins = (patch: Patch | undefined): boolean =>
    patch?.kind === "block" || patch?.kind === "forward" || (takesDiffs && isPlainDiff(patch));
  let end = at;
  while (joins(patches[end])) end += 1;
  return patches.slice(at, end);
}

function applyDiff(bytes: Buffer, diff: DiffPatch, blobId: BlobId, report: EditReport): Buffer {
  const { ids, hunks, binary, deletes } = diff;
  const isItsBase = ids !== undefined && isIdOf(ids.before, bytes, blobId);
  if (binary || hunks.length === 0) {
    const result = ids && !isItsBase ? undefined : applyLiterally(bytes, diff);
    const hint = "Make the diff again from the present file, with `git diff --binary`.";
    if (!result) report.refuse("the diff was made from another version of this file", { hint });
    return result ?? bytes;
  }

  // Without old lines, nothing shows whether the diff has the file's line endings.
  const isComparable = isItsBase || bytes.length === 0 || hunks.every((hunk) => sideOf(hunk, "old").length > 0);
  const isLiteral = isComparable && (ids !== undefined || isEncodable(decodeText(bytes), textsOf(diff), diff.isBytes));
  const failures = report.problems.length;
  const literal = isLiteral ? applyLiterally(bytes, diff) : undefined;
  // If the result is not the blob that the diff names, the diff was edited, so an exact match proves nothing.
  const isAltered = (result: Buffer): boolean => isItsBase && !isIdOf(ids.after, result, blobId);
  const result = literal && !isAltered(literal) ? literal : applyToText(bytes, [diff], report);
  if (report.problems.length > failures) return result;
  if (deletes && decodeText(result).text !== "") {
    report.refuse("the diff deletes the file, but the file has more lines than the diff shows");
  } else if (ids && !isIdOf(ids.after, result, blobId) && looksGarbled(diff, isItsBase && bytes.length > 0)) {
    const hint = "Make it again with `git diff --output=FILE`. If its text is as meant, remove the index line.";
    report.refuse("the diff's text seems garbled: the result is not the one that its index line names", { hint });
  } else if (!deletes && !ids && bytes.length > 0 && result.length === 0) {
    report.notes.push("the diff leaves the file empty. To delete it, name /dev/null on the +++ line.");
  } else if (isAltered(result)) {
    report.notes.push("the result is not the one that the diff's index line names. Was the diff edited or cut short?");
  }
  return deletes ? Buffer.of() : result;
}

/** Applies the steps to the decoded text. The encoding, byte order mark and line endings are kept. */
function applyToText(bytes: Buffer, patches: Patch[], report: EditReport): Buffer {
  const file = decodeText(bytes);
  if (!patches.every((patch) => isEncodable(file, textsOf(patch), patch.isBytes)))
    return (refuseEncoding(report), bytes);
  const fit = (text: string): string => withoutSecondBom(file, text);
  const lines = new Lines(file.text);
  const shifts: { from: number; by: number }[] = [];
  for (const [index, patch] of patches.entries()) {
    if (patch.kind === "block") {
      const { length } = lines;
      // A block may count lines as they were before the blocks above it, or as they are after them.
      const moved = (start: number): number => shifts.reduce((at, { from, by }) => (at >= from ? at + by : at), start);
      const expected = patch.start === undefined ? [] : [patch.start, moved(patch.start)];
      const edit = { search: fit(patch.search), replace: fit(patch.replace) };
      const [, end] = replaceLines(lines, `block ${index + 1}`, edit, report, expected) ?? [];
      if (end !== undefined) shifts.push({ from: end, by: lines.length - length });
    } else if (patch.kind === "forward") {
      applyPlaced(lines, placeForward(lines, mapHunks(patch.hunks, fit), report), report);
    } else if (patch.kind === "diff") {
      applyPlaced(lines, placeHunks(lines, { ...patch, hunks: mapHunks(patch.hunks, fit) }, TIERS, report), report);
    }
  }
  const isBytes = file.encoding === "utf-8" && patches.some((patch) => patch.isBytes);
  return encodeText({ ...file, text: lines.text(), ...(isBytes && { encoding: "bytes" }) });
}
