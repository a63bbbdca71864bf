import type { Lookup, Names } from "../reply/section.js";

const QUOTED = /^"((?:[^"\\]|\\.){0,20000})"/;
const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
/** The time after a file's name, as GNU diff writes it, or as BSD diff and hg do. */
const TIME =
  /\s+(\d{4}-\d\d-\d\d \d\d:\d\d(?::\d\d)?|[A-Z][a-z]{2} [A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d \d{4})(?:\.\d+)? ?([-+]\d\d:?\d\d)?\s*$/;
const QUARTER_HOUR_MS = 15 * 60 * 1000;
const REMARK =
  / \((?:original|modified|updated|old|new|new file|before|after|revision \d+|working copy|nonexistent)\)$/i;

/** Decodes a name that git has quoted. Git puts an unusual name in quotes, and writes its bytes in octal. */
export function unquote(text: string): string {
  const quoted = QUOTED.exec(text)?.[1];
  if (quoted === undefined) return text;
  return quoted.replace(/(?:\\[0-3][0-7]{2})+|\\(.)/g, (bytes, letter: string | undefined) => {
    if (letter !== undefined) return ESCAPES[letter] ?? letter;
    const octets = bytes.split("\\").slice(1);
    return Buffer.from(octets.map((octet) => Number.parseInt(octet, 8))).toString();
  });
}

/** Whether a time is the start of 1970. If it has no zone, any zone will do. */
function isTimeZero(time: string, zone: string | undefined): boolean {
  const value = Date.parse(`${time} ${zone ?? "Z"}`);
  return zone === undefined
    ? Math.abs(value) <= 14 * 4 * QUARTER_HOUR_MS && value % QUARTER_HOUR_MS === 0
    : value === 0;
}

/**
 * The name on a `---` or `+++` line, or `null` for /dev/null. `diff -N` marks a missing file with the time zero, and
 * svn marks it with a remark.
 */
export function nameOnLine(line: string): { name: string | null; isMissing: boolean } {
  const text = line.slice("--- ".length);
  const [stamp = "", time, zone] = TIME.exec(text.slice(-60)) ?? [];
  const plain = text.slice(0, text.length - stamp.length).replace(REMARK, "");
  // Git puts a tab after a name that has a space. Without a tab, trailing space is not part of the name.
  const name = QUOTED.test(text) ? unquote(text) : text.includes("\t") ? (text.split("\t")[0] ?? "") : plain.trim();
  if (/^(?:[ab]\/+|\/)?dev\/null$|^NUL$/.test(name)) return { name: null, isMissing: true };
  const isMissing = time === undefined ? /\((?:nonexistent|revision 0)\)\s*$/.test(text) : isTimeZero(time, zone);
  return { name, isMissing };
}

function withoutPrefix(name: string): string {
  return name.replace(/^(?:\.\/)?[^/\\]+[/\\]/, "");
}

/** The two names on a `diff --git` line. They may contain spaces, and are the same path unless the file was moved. */
export function namesOnGitLine(line: string): [string, string] | undefined {
  const text = line.slice("diff --git ".length);
  const quoted = QUOTED.exec(text)?.[0];
  if (quoted !== undefined) return [unquote(quoted), unquote(text.slice(quoted.length + 1))];
  if (text.length > 10_000) return undefined;
  const splits = [...text.matchAll(/ /g)].map(({ index }): [string, string] => [
    text.slice(0, index),
    unquote(text.slice(index + 1)),
  ]);
  return (
    splits.find(([old, next]) => old === next || withoutPrefix(old) === withoutPrefix(next)) ??
    splits.find(([, next]) => next.startsWith("b/"))
  );
}

/** Removes prefixes such as `a/` and `b/`, and decides whether two names mean a rename or a file and its backup. */
export async function resolveNames(old: string, next: string, exists: Lookup["exists"]): Promise<Names> {
  const same = (path: string): Names => ({ from: path, to: path });
  const [from, to] = [withoutPrefix(old), withoutPrefix(next)];
  if (old === next) return same(/^[ab][/\\]/.test(old) && !(await exists(old)) && (await exists(to)) ? to : old);
  if (/^a[/\\]/.test(old) && /^b[/\\]/.test(next)) {
    return from === to || !(await exists(from)) ? same(to) : { from, to };
  }
  if (from === to && from !== old && to !== next) return same(to);
  const candidates = [...[next, old].toSorted((a, b) => a.length - b.length), to, from];
  for (const candidate of candidates) if (await exists(candidate)) return same(candidate);
  return same(/^b[/\\]/.test(next) ? to : next);
}

/** The path of a file that only one side has. */
export function pathOfOneSide(name: string): string {
  return /^[ab][/\\]/.test(name) ? withoutPrefix(name) : name;
}
