// Which tests a change takes away, as far as the text of its files shows.

import { extensionOf, isSkippedPath, isTestPath } from "../../analysis/impact/file-kinds.js";
import { splitPath } from "../../base/paths.js";

/** One file before and after a change. `null` stands for no file. */
export interface TextChange {
  path: string;
  before: string | null;
  after: string | null;
}

export interface LostTest {
  path: string;
  how: "deleted" | "skipped";
}

/** The line that begins a test. Its text, up to the test's name, tells one test from another. */
const TEST_CASE = anyOf(
  /^[ \t]*(?:await )?(?:Deno\.|t\.|x|f)?(?:it|test|specify|scenario)(?:\.\w+){0,3}[ (`]\s*(?:(?<quote>["'`]).*?\k<quote>|\[|\$\{|[\w.]+ *[,|)(])/,
  /^[ \t]*(?:(?:async|public|static) )*(?:def|func|function) [tT]est\w*/,
  /^[ \t]*(?:#\[(?:\w+::)*(?:rs)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)[^]{0,300}?\w+(?=\(\S* ?.*\{?$)/,
  /^[ \t]*(?:@test .*|TEST(?:_[A-Z]+)?\(.*?\)|test_\w+ ?\(\)|\w*test!\(\w+)/,
);

/**
 * Markers that keep a test from running or from failing. `only` is one, because it keeps the other tests from running.
 */
const SKIP = anyOf(
  /\b(?:it|test|describe|context|suite|this|t|ctx)(?:\.\w+){0,3}\.(?:skip|skipIf|only|todo|fails|failing|fixme)\b/,
  /^[ \t]*(?:x(?:it|test|describe|context|specify)|f(?:it|describe))\b[ (.]|\b(?:skip|todo|only|ignore): *(?:true|["'])/,
  /\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail)\(|@(?:unittest\.)?(?:skip\w*|expectedFailure)\b|[sS]kipTest\b/,
  /\bcollect_ignore|\b__test__ = False|\.Skip(?:f|Now)?\(|^\/\/go:build ignore|#\[(?:ignore|should_panic)\b/,
  /@(?:Disabled|Ignore)\b|\[Ignore\b|\bSkip *= *"|\bmarkTestSkipped\b|\bDISABLED_|\bGTEST_SKIP\b|\bXCTSkip/,
  /^[ \t]*(?:skip|pending)(?:$| ["'])|^(?:exit(?: 0)?|process\.exit\(0?\);?|sys\.exit\(0?\))[ \t]*$/,
);

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "gm");
}

/** Rust keeps tests in the files that they test. */
export function mayHoldTests(path: string): boolean {
  return !isSkippedPath(path) && (isTestFile(path) || extensionOf(path) === "rs");
}

function isTestFile(path: string): boolean {
  return isTestPath(path) || /(^|\/)(tests?|spec|conftest)\.\w+$/.test(path);
}

/**
 * The files that have lost a test, or that skip more tests than before. A test that was moved to another file or
 * renamed is not lost. If no single test can be recognised in a test file, the whole file counts as one test.
 */
export function lostTests(changes: TextChange[]): LostTest[] {
  const files = changes.map(({ path, before, after }) => {
    const [old, now] = [read(before), read(after)];
    const isOneTest = old.cases.length === 0 && isTestFile(path);
    return isOneTest ? { path, old: asOneTest(old), now: asOneTest(now) } : { path, old, now };
  });
  return files.flatMap(({ path, old, now }): LostTest[] => {
    const others = files.filter((other) => other.path !== path && isRunAlike(path, other.path));
    const arrived = others.flatMap((other) => without(other.now.cases, other.old.cases));
    const left = without(old.cases, now.cases);
    const moved = left.length - without(left, arrived).length;
    if (now.cases.length + moved < old.cases.length) return [{ path, how: "deleted" }];
    return now.skips > old.skips ? [{ path, how: "skipped" }] : [];
  });
}

interface Reading {
  /** The text without its comments. */
  code: string;
  cases: string[];
  skips: number;
}

function read(text: string | null): Reading {
  const code = (text ?? "")
    .replaceAll("\r", "")
    .replace(/^[ \t]*(?:\/\*[^]*?(?:\*\/|(?![^]))|"""[^]*?"""|(?:\/\/(?!go:)|#(?!\[)).*)/gm, "")
    .trim();
  const cases = Array.from(code.matchAll(TEST_CASE), ([head]) => head.replace(/\s+/g, " ").trim());
  return { code, cases, skips: code.match(SKIP)?.length ?? 0 };
}

function asOneTest(reading: Reading): Reading {
  const isEmpty = /^(?:true|:|pass)?$/.test(reading.code);
  return reading.cases.length > 0 || isEmpty ? reading : { ...reading, cases: [reading.code] };
}

/**
 * Whether a test still runs after a move. Test runners go by file names, so the tests of `cart.test.js` would not run
 * in `cart.test.js.off` or `cart.js`.
 */
function isRunAlike(from: string, to: string): boolean {
  const isNamedAsTest = (path: string): boolean => isTestFile(splitPath(path)[1]);
  const kindOf = (path: string): string => extensionOf(path).replace(/^[cm]?[jt]sx?$/, "js");
  return kindOf(from) === kindOf(to) && (isNamedAsTest(to) || !isNamedAsTest(from));
}

/** Removes one occurrence from `items` for each of `others`. */
function without(items: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of others) counts.set(item, (counts.get(item) ?? 0) + 1);
  return items.filter((item) => {
    const count = counts.get(item) ?? 0;
    counts.set(item, count - 1);
    return count <= 0;
  });
}
