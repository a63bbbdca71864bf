// Text that is copied from a chat's web page has no-break spaces where the model wrote plain ones.
import { decodeText, NO_BREAK_SPACE } from "../../base/text.js";
import { mapHunks, sideOf, textsOf, type Patch } from "../../model/patch.js";
import type { Edit } from "../../model/plan.js";
import type { EditReport } from "./edit-report.js";

const INDENTED = /^[ \t]*\u00a0/m;
const IN_A_RUN = /^[ \t\u00a0]+|[ \u00a0]{2,}/gm;

const hasOne = (text: string): boolean => text.includes(NO_BREAK_SPACE);
const plain = (text: string): string => text.replaceAll(NO_BREAK_SPACE, " ");

/** Gives a way to mend the texts, if the file shows that their no-break spaces are not meant. */
function mending(
  file: string,
  texts: { old: string[]; all: string[]; inexact: string[] },
  report: EditReport,
): ((text: string) => string) | undefined {
  const isMisquoted = texts.old.some((text) =>
    text.split(/\r?\n/).some((line) => hasOne(line) && !file.includes(line)),
  );
  const isMisindented = !INDENTED.test(file) && texts.inexact.some((text) => INDENTED.test(text));
  if (!isMisquoted && !isMisindented) return undefined;
  report.notes.push("the change's no-break spaces were taken for plain ones, as a copied chat has them.");
  // One between two words may be meant, if the file has such spaces and the text still has plain ones.
  const keepsSingle = hasOne(file) && texts.all.some((text) => /\S \S/.test(text));
  return keepsSingle ? (text) => text.replace(IN_A_RUN, plain) : plain;
}

/** A plan's text is exact, so only a search that misquotes the file counts against it. */
export function editsWithPlainSpaces(file: string, edits: Edit[], report: EditReport): Edit[] {
  if (!edits.some(({ search }) => hasOne(search))) return edits;
  // An edit may search for what an earlier one wrote.
  const old = edits.slice(0, 1 + firstWritten(edits)).map(({ search }) => search);
  const all = edits.flatMap(({ search, replace }) => [search, replace]);
  const mend = mending(file, { old, all, inexact: [] }, report);
  return mend ? edits.map((edit) => ({ ...edit, search: mend(edit.search), replace: mend(edit.replace) })) : edits;
}

function firstWritten(edits: Edit[]): number {
  const at = edits.findIndex(({ replace }) => hasOne(replace));
  return at === -1 ? edits.length : at;
}

function oldTextsOf(patch: Patch): string[] {
  if (patch.kind === "block") return [patch.search];
  return patch.kind === "content" ? [] : patch.hunks.flatMap((hunk) => sideOf(hunk, "old"));
}

export function patchesWithPlainSpaces(before: Buffer, patches: Patch[], report: EditReport): Patch[] {
  const affected = patches.filter((patch) => !patch.isBytes && textsOf(patch).some(hasOne));
  if (affected.length === 0) return patches;
  // Later steps may quote what the first wrote. Git's own diffs are exact.
  const old = affected.slice(0, 1).flatMap(oldTextsOf);
  const inexact = affected.filter((patch) => patch.kind !== "diff" || !patch.ids).flatMap(textsOf);
  const mend = mending(decodeText(before).text, { old, all: affected.flatMap(textsOf), inexact }, report);
  if (!mend) return patches;
  return patches.map((patch) => {
    if (patch.kind === "block") return { ...patch, search: mend(patch.search), replace: mend(patch.replace) };
    return patch.kind === "content"
      ? { ...patch, text: mend(patch.text) }
      : { ...patch, hunks: mapHunks(patch.hunks, mend) };
  });
}
