import { stripVTControlCharacters } from "node:util";

const SUCCESS = /^\s*(?:PASS(?:ED)?|ok|OK|[✓✔√])(?:\s|:|$)|\b(?:PASSED|passed|OK|ok)\W*$|^\S+ \.+\s+\[ *\d+%\]$/;
const FAILURE = /\b(?:fail(?:s|ed|ures?)?|errors?|not ok)\b|[✗✘✖×❯]/i;
/** As in `a.ts:3`, `a.ts(3,1)` and `"a.py", line 3`. */
const POSITION = /^(?::\d|\(\d|", line \d)/;

/**
 * The file among `paths` that a failed check's output blames. A check covers the whole change, so a mere mention counts
 * only if no other file is mentioned. A file that is reported as passing never counts.
 */
export function fileAtFault(output: string, paths: string[]): string | undefined {
  const lines = stripVTControlCharacters(output).split("\n");
  const mentions = lines.flatMap((line) =>
    paths.flatMap((path) => {
      const rest = textAfter(line, path);
      const endsInIt = (other: string): boolean => other.endsWith(`/${path}`) && line.includes(other);
      return rest === undefined || paths.some(endsInIt) ? [] : { path, rest, said: line.replace(path, "FILE") };
    }),
  );
  const passed = new Set(mentions.filter(({ said }) => SUCCESS.test(said)).map(({ path }) => path));
  const blamed =
    mentions.find(({ said }) => FAILURE.test(said) && !SUCCESS.test(said)) ??
    mentions.find(({ path, rest }) => POSITION.test(rest) && !passed.has(path));
  const [only, ...others] = new Set(mentions.map(({ path }) => path));
  const isSole = others.length === 0 && passed.size === 0 && !lines.some((line) => FAILURE.test(line));
  return blamed?.path ?? (isSole ? only : undefined);
}

/**
 * The files among `paths` that a failed check's output points at, as a guess. A tool may leave out the folders, and a
 * test stands for the file that it is named after. If a line that reports a failure names one, the other lines do not count.
 */
export function filesPointedAt(output: string, paths: string[]): string[] {
  const lines = stripVTControlCharacters(output)
    .split("\n")
    .filter((line) => !SUCCESS.test(line));
  const failures = lines.filter((line) => FAILURE.test(line));
  const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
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
