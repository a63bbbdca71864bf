import { getOrCreate, unique } from "../../base/collections.js";
import type { Finding } from "./findings.js";

/** Looks up a file's old path and its texts before and after the change, by its new path. */
export interface FileHistory {
  oldName: (file: string) => string;
  texts: (file: string) => [before: string, after: string];
}

const WORD = /[\p{ID_Start}$_][\p{ID_Continue}$]*/gu;
/**
 * The parts of an error's message that change when a file moves: a resolved module's path, or the folders of an
 * unresolved one.
 */
const MODULE_PATH = /'"[^"]*"'|import\("[^"]*"\)|(?<=')(?:\.\.?\/)(?:[^'/]*\/)*/g;

function wordCounts(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const [word] of text.matchAll(WORD)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

/**
 * The words that a rename may have removed from a file, or added to it. Each occurs at least twice, as a declaration
 * and a use.
 */
function renamedWords(texts: [string, string]): { removed: Set<string>; added: Set<string> } {
  const [before, after] = [wordCounts(texts[0]), wordCounts(texts[1])];
  return {
    removed: new Set([...before].flatMap(([word, count]) => (count - (after.get(word) ?? 0) > 1 ? word : []))),
    added: new Set([...after].flatMap(([word, count]) => (count > 1 && !before.has(word) ? word : []))),
  };
}

/**
 * The ways to match an old error, strictest first. The error may have moved, or its line or its message may have
 * changed.
 */
const MATCH_KEYS: ((finding: Finding) => unknown[])[] = [
  ({ message, source }) => [message, source],
  ({ source }) => [source],
  ({ message }) => [message],
  ({ message }) => [message.replace(MODULE_PATH, "")],
];

/** The errors in `after` that match no error in `before`. */
export function introduced(before: Finding[], after: Finding[], { oldName, texts }: FileHistory): Finding[] {
  let [old, fresh] = [before, after];
  const pairOff = (ofOld: (finding: Finding) => unknown[], ofFresh = ofOld): void => {
    const unused = new Map<string, Finding[]>();
    for (const one of old) getOrCreate(unused, JSON.stringify([one.file, one.code, ofOld(one)]), () => []).push(one);
    fresh = fresh.filter((one) => !unused.get(JSON.stringify([oldName(one.file), one.code, ofFresh(one)]))?.pop());
    old = [...unused.values()].flat();
  };
  for (const keyOf of MATCH_KEYS) pairOff(keyOf);
  if (old.length === 0) return fresh;

  // Renaming a symbol changes both an error's source line and its message.
  const words = new Map(
    unique(fresh.map(({ file }) => file)).map((file) => [oldName(file), renamedWords(texts(file))]),
  );
  const without = ({ message, source }: Finding, renamed: Set<string> | undefined): string[] =>
    [message, source.replace(/\/\/.*/, "")].map((text) =>
      text.replace(WORD, (word) => (renamed?.has(word) ? "" : word)),
    );
  pairOff(
    (one) => without(one, words.get(one.file)?.removed),
    (one) => without(one, words.get(oldName(one.file))?.added),
  );
  return fresh;
}
