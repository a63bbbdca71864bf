import { stripVTControlCharacters } from "node:util";
import { splitPath } from "../base/paths.js";

const SUCCESS = /^\s*(?:PASS(?:ED)?|ok|OK|[✓✔√])(?:\s|:|$)|\b(?:PASSED|passed|OK|ok)\W*$|^\S+ \.+\s+\[ *\d+%\]$/;
const FAILURE = /\b(?:fail(?:s|ed|ures?)?|errors?|not ok)\b|[✗✘✖×❯]/i;
/** As in `a.ts:3`, `a.ts(3,1)` and `"a.py", line 3`. */
const POSITION = /^(?::\d|\(\d|", line \d)/;

/**
 * The file among `paths` that a failed check's output blames. A file that is merely mentioned is blamed only if no
 * other is mentioned, because a check covers the whole change. A file that is reported as passing is never blamed.
 */
export function fileAtFault(output: string, paths: string[]): string | undefined {
  const lines = stripVTControlCharacters(output).split("\n");
  const mentions = lines.flatMap((line) =>
    paths.flatMap((path) => {
      const rest = textAfter(line, path);
      const endsInIt = (other: string): boolean => other.endsWith(`/${path}`) && line.includes(other);
      return rest === undefined || paths.some(endsInIt) ? [] : { path, rest, masked: line.replace(path, "FILE") };
    }),
  );
  const passed = new Set(mentions.filter(({ masked }) => SUCCESS.test(masked)).map(({ path }) => path));
  const blamed =
    mentions.find(({ masked }) => FAILURE.test(masked) && !SUCCESS.test(masked)) ??
    mentions.find(({ path, rest }) => POSITION.test(rest) && !passed.has(path));
  const [only, ...others] = new Set(mentions.map(({ path }) => path));
  const isSole = others.length === 0 && passed.size === 0 && !lines.some((line) => FAILURE.test(line));
  return blamed?.path ?? (isSole ? only : undefined);
}

/**
 * Guesses which of `paths` a failed check's output points at. The output may leave out a file's folders, or name the
 * file's test in its place. If a line that reports a failure names one of the files, the other lines are ignored.
 */
export function filesPointedAt(output: string, paths: string[]): string[] {
  const lines = stripVTControlCharacters(output)
    .split("\n")
    .filter((line) => !SUCCESS.test(line));
  const failures = lines.filter((line) => FAILURE.test(line));
  const baseName = (path: string): string => splitPath(path)[1];
  const testOf = (path: string): string[] => {
    const [, stem, ending] = /^(.+)(\.\w+)$/.exec(path) ?? [];
    return stem
      ? [`${stem}.test${ending}`, `${stem}.spec${ending}`, `${stem}_test${ending}`, `test_${baseName(path)}`]
      : [];
  };
  const spellings = [
    (path: string): string[] => [path, ...testOf(path)],
    (path: string): string[] => [path, ...testOf(path)].map(baseName),
  ];
  for (const spell of spellings) {
    for (const text of [failures.join("\n"), lines.join("\n")]) {
      const named = paths.filter((path) => spell(path).some((name) => textAfter(text, name) !== undefined));
      if (named.length > 0) return named;
    }
  }
  return [];
}

/** The text after `path` in `line`, if `path` is there as a whole name. */
function textAfter(line: string, path: string): string | undefined {
  for (let at = line.indexOf(path); at !== -1; at = line.indexOf(path, at + 1)) {
    const rest = line.slice(at + path.length);
    if (!/[\w.-]/.test(line.charAt(at - 1)) && !/^[./-]?\w/.test(rest)) return rest;
  }
  return undefined;
}
