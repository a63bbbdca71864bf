import { getOrCreate, unique } from "../../base/collections.js";
import type { Finding } from "./findings.js";

/** Looks up a file's old name and its two texts, by its new path. */
export interface History {
  oldName: (file: string) => string;
  texts: (file: string) => [before: string, after: string];
}

const WORD = /[\p{ID_Start}$_][\p{ID_Continue}$]*/gu;
/** How the compiler names a module that it has found, and the folders of one that it has not. */
const MODULE_PATH = /'"[^"]*"'|import\("[^"]*"\)|(?<=')(?:\.\.?\/)(?:[^'/]*\/)*/g;

function wordCounts(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const [word] of text.matchAll(WORD)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

/** The words that a rename may have removed from a file or added. Each occurs at least twice: declared, then used. */
function renamedWords(texts: [string, string]): { gone: Set<string>; come: Set<string> } {
  const [before, after] = [wordCounts(texts[0]), wordCounts(texts[1])];
  return {
    gone: new Set([...before].flatMap(([word, count]) => (count - (after.get(word) ?? 0) > 1 ? word : []))),
    come: new Set([...after].flatMap(([word, count]) => (count > 1 && !before.has(word) ? word : []))),
  };
}

/** Ways to match an old error, strictest first: it may have moved, or its line or its message may have changed. */
const MATCH_KEYS: ((finding: Finding) => unknown[])[] = [
  ({ message, source }) => [message, source],
  ({ source }) => [source],
  ({ message }) => [message],
  ({ message }) => [message.replace(MODULE_PATH, "")],
];

/** The errors of `after` that `before` does not account for. */
export function introduced(before: Finding[], after: Finding[], { oldName, texts }: History): Finding[] {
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
    (one) => without(one, words.get(one.file)?.gone),
    (one) => without(one, words.get(oldName(one.file))?.come),
  );
  return fresh;
}
