// Merges the three versions of one text file, and keeps its encoding, line endings and final newline.

import { isUtf8 } from "node:buffer";
import { countOf, lineAt, withoutBom } from "../base/text.js";
import type { Sides } from "../git/objects/merge.js";
import type { GitSession } from "../git/session.js";
import { outlineReaderFor } from "./languages.js";
import { mergeLines, withMarkers } from "./markers.js";
import { resolveText } from "./text/resolve-text.js";
import type { Side } from "./text/versions.js";

/** No rule is tried on a larger file. */
const MOST_BYTES = 512 * 1024;
/** How generated files announce themselves, in a comment among their first lines. */
const GENERATED =
  /^(?:.*\r?\n){0,5}?[ \t]*(?:#|\/[/*]|\*|<!--).*(?:@generated|DO NOT EDIT|(?:auto-?|automatically )generated)/i;

/** The three versions of lines that conflict. */
export interface ConflictPlace extends Sides<string> {
  /** The number of the line with the first marker, in the file with markers. */
  line: number;
  /** The line at which their side starts in their own version of the file, if it occurs there exactly once. */
  theirLine: number | undefined;
}

export interface MergedFile {
  /** The merged content, with markers at the `places`. */
  bytes: Buffer;
  places: ConflictPlace[];
  bothAdded: boolean;
}

export interface FileMergeOptions {
  names: Record<Side, string>;
  appliesRules: boolean;
}

function eachSide<From, To>({ base, ours, theirs }: Sides<From>, change: (value: From) => To): Sides<To> {
  return { base: change(base), ours: change(ours), theirs: change(theirs) };
}

/** Gives `undefined` if there are no lines to show: the file is binary, or git's line merge finds no conflict in it. */
export async function mergeFile(
  session: GitSession,
  file: string,
  versions: Sides<Buffer>,
  { names, appliesRules }: FileMergeOptions,
): Promise<MergedFile | undefined> {
  const all = [versions.base, versions.ours, versions.theirs];
  const encoding = all.every((bytes) => isUtf8(bytes)) ? "utf8" : "latin1";
  const given = eachSide(versions, (bytes) => bytes.toString(encoding));
  const newline = countOf(given.ours, "\r\n") * 2 > countOf(given.ours, "\n") ? "\r\n" : "\n";
  const isUnended = eachSide(given, (text) => text !== "" && !text.endsWith("\n"));
  const hasBom = eachSide(given, (text) => text !== withoutBom(text));
  const texts = eachSide(given, (text) => withoutBom(text) + (text === "" || text.endsWith("\n") ? "" : newline));
  const merged = await mergeLines(session, texts);
  if (!merged) return undefined;

  const mayResolve = appliesRules && all.every((bytes) => bytes.length <= MOST_BYTES) && !GENERATED.test(texts.ours);
  const onlyEndsDiffer = [isUnended, hasBom].some(({ base, ours, theirs }) => base !== ours || base !== theirs);
  if (merged.length === 1 && !(mayResolve && onlyEndsDiffer)) return undefined;
  const { segments, bothAdded } = mayResolve
    ? resolveText(merged, texts, await outlineReaderFor(file))
    : { segments: merged, bothAdded: false };

  const places: ConflictPlace[] = [];
  let [text, line] = ["", 1];
  for (const segment of segments) {
    if (!Array.isArray(segment)) {
      const sides = eachSide(segment, (lines) => lines.join(""));
      const at = `\n${texts.theirs}`.indexOf(`\n${sides.theirs}`);
      const isOnce = sides.theirs !== "" && at === `\n${texts.theirs}`.lastIndexOf(`\n${sides.theirs}`);
      places.push({ ...sides, line, theirLine: isOnce ? lineAt(texts.theirs, at) : undefined });
    }
    const lines = withMarkers(segment, names, newline);
    [text, line] = [text + lines.join(""), line + lines.length];
  }
  const changed = ({ base, ours, theirs }: Sides<boolean>): boolean => (ours === base ? theirs : ours);
  if (changed(isUnended)) text = text.replace(/\r?\n$/, "");
  return { bytes: Buffer.from(changed(hasBom) ? `\uFEFF${text}` : text, encoding), places, bothAdded };
}
