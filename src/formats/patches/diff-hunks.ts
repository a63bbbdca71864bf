import { hasChanges, sideOf, type Hunk, type HunkLine } from "../../model/patch.js";
import { NO_BREAK_SPACE, withoutEnding } from "../../base/text.js";
import type { Scanner } from "../reply/scanner.js";
import { startsBlock } from "./search-replace.js";

const NUMBERED = /^@@ *-(\d+)(?:,(\d+))? +\+(\d+)(?:,(\d+))? *(?:@@ ?(.*))?$/s;
const LIST_ITEM = /^- (?:\w|`|\*\*\w)/;

interface HunkStyle {
  /** The whole diff was saved with CRLF, so one CR on each line does not belong to the file. */
  isCrlf: boolean;
  /** Git wrote the diff, so its counts can be trusted even where a hunk's lines look like another header. */
  isFromGit: boolean;
  creates: boolean;
  /** There is a `+++` line above, so the first hunk may lack its `@@`. */
  isNamed: boolean;
}

/**
 * The first character of a hunk's line, which says what kind it is. In text copied from a chat, a context line may
 * begin with a no-break space.
 */
export function markOf([first = " "]: string): string {
  return first === NO_BREAK_SPACE ? " " : first;
}

export function startsHunk(scanner: Scanner, at = scanner.at): boolean {
  return /^@@(?:$|[\s-]|\.\.\.|…)/.test(scanner.line(at));
}

/** Whether a `---` line and a `+++` line begin here. */
export function startsNames(scanner: Scanner, at = scanner.at): boolean {
  return scanner.line(at).startsWith("--- ") && scanner.line(at + 1).startsWith("+++ ");
}

/** Whether a `---` and a `+++` line name files. They could instead replace the line "-- a" with "++ b". */
function namesPaths(scanner: Scanner, at: number): boolean {
  const [old = "", next = ""] = [at, at + 1].map((index) => scanner.line(index).slice("--- ".length));
  return [old, next].every((name) => /^\S*[./]\w/.test(name));
}

function isBoundary(scanner: Scanner, at: number, isCounting = false): boolean {
  const line = scanner.line(at);
  if (/^(?:diff -|Index: |Only in |Binary files? |\*\*\* Begin Patch|From [0-9a-f]{40})/.test(line)) return true;
  const isSignature = /^-- ?$/.test(line) && /^\d+\.\d+/.test(scanner.line(at + 1));
  const isHeader =
    startsNames(scanner, at) &&
    (namesPaths(scanner, at) ||
      (startsHunk(scanner, at + 2) && (!isCounting || line.slice(4) === scanner.line(at + 1).slice(4))) ||
      (scanner.endsAt(at + 2) && !isCounting));
  return isSignature || isHeader || startsHunk(scanner, at) || startsBlock(scanner, at) || scanner.closesWrapper(at);
}

/** Where the hunk ends if its header's counts are right. */
function countedEnd(scanner: Scanner, counts: [number, number], style: HunkStyle): number | undefined {
  let [old, added] = counts;
  let { at } = scanner;
  for (; old > 0 || added > 0 || scanner.line(at).startsWith("\\"); at += 1) {
    const kind = markOf(scanner.line(at));
    if (at >= scanner.lines.length || !" -+\\".includes(kind)) return undefined;
    if (!style.isFromGit && isBoundary(scanner, at, true)) return undefined;
    if (kind === " " || kind === "-") old -= 1;
    if (kind === " " || kind === "+") added -= 1;
    if (old < 0 || added < 0) return undefined;
  }
  return at;
}

/**
 * The end of the lines from `from` on that look like part of a hunk. A context line may have lost its leading space.
 */
function apparentEnd(scanner: Scanner, from: number): number {
  let end = from;
  let isAfterBare = false;
  for (let at = from; at < scanner.lines.length && !isBoundary(scanner, at); at += 1) {
    const line = scanner.line(at);
    if (line === "") continue;
    const isAfterBlank = scanner.line(at - 1) === "";
    if (scanner.isWrapped) {
      end = at + 1;
    } else if (!" -+\\".includes(markOf(line))) {
      if (isAfterBlank) break;
      isAfterBare = true;
    } else if ((isAfterBlank || isAfterBare) && isBulletList(scanner, at)) {
      scanner.warnings.push(`The list at line ${at + 1} was read as prose, not as lines to remove.`);
      break;
    } else if (!isAfterBare || markOf(line) !== " ") {
      end = at + 1;
      isAfterBare = false;
    }
  }
  return end;
}

function isBulletList(scanner: Scanner, from: number): boolean {
  let at = from;
  while (LIST_ITEM.test(scanner.line(at))) at += 1;
  return at > from && scanner.line(at) === "" && !/^(?:[-+]\S|@@| \S)/.test(scanner.line(at + 1).replace(/^---.*/, ""));
}

function endOfHunk(scanner: Scanner, counted: number | undefined): number {
  if (counted === undefined) return apparentEnd(scanner, scanner.at);
  const [next, afterNext] = [scanner.line(counted), scanner.line(counted + 1)];
  const isSignature = next === "-- " && /^[^-+ @\\]/.test(afterNext) && !scanner.isWrapped;
  if (isSignature) return counted;
  // If the header's counts are too low, the lines after them still belong to the hunk. But after an empty line, `---`
  // or indented text is prose.
  const end = apparentEnd(scanner, counted);
  const ofHunk = next === "" && !scanner.isWrapped ? /^(?!-{3,}\s*$)[-+]/ : /^(?:[-+]|\s+\S)/;
  return scanner.lines.slice(counted, end).some((line) => ofHunk.test(line)) ? end : counted;
}

function readLines(scanner: Scanner, end: number, style: HunkStyle): HunkLine[] {
  const lines: HunkLine[] = [];
  for (; scanner.at < end; scanner.at += 1) {
    const raw = scanner.lines[scanner.at] ?? "";
    const line = style.isCrlf || !raw.endsWith("\n") ? `${withoutEnding(raw)}\n` : raw;
    const kind = markOf(line);
    const last = lines.at(-1);
    if (line.startsWith("\\ ") && last) last.text = last.text.replace(/\n$/, "");
    else if (kind === "+" || (!style.creates && (kind === "-" || kind === " ")))
      lines.push({ kind, text: line.slice(1) });
    else if (!style.creates) lines.push({ kind: " ", text: line });
    else if (line.trim() === "") lines.push({ kind: "+", text: "\n" });
    else throw scanner.error("this line of a new file does not begin with +", "Begin each of its lines with +.");
  }
  return lines;
}

function readHunk(scanner: Scanner, style: HunkStyle): Hunk {
  const header = startsHunk(scanner) ? scanner.take() : "@@";
  const [, oldStart, oldCount = "1", , newCount = "1", title] = NUMBERED.exec(header) ?? [];
  const counts: [number, number] | undefined = oldStart === undefined ? undefined : [+oldCount, +newCount];
  const counted = counts && countedEnd(scanner, counts, style);
  const end = endOfHunk(scanner, counted);
  const anchor = (counts ? (title ?? "") : header.replace(/^@@(?:.*?@@)?/, "").trim() || titleBetween(header)).trim();
  const hunk: Hunk = { lines: readLines(scanner, end, style), anchors: anchor === "" ? [] : [anchor] };
  const [old, added] = [sideOf(hunk, "old").length, sideOf(hunk, "new").length];

  if (!scanner.isEmbedded && scanner.endsAt()) {
    const isShort = counts !== undefined && (old < counts[0] || added < counts[1]);
    const hint = isShort ? " If it is whole, correct that hunk's counts, or write a bare @@." : "";
    if (isShort || scanner.isWrapped || !hasChanges(hunk)) throw scanner.cutOff("its last hunk", hint);
  }
  // If a hunk has no old lines, its header gives the number of the line before it.
  const start = counts && Math.max(Number(oldStart) - (old === 0 && counts[0] === 0 ? 0 : 1), 0);
  return { ...hunk, start, isCounted: end === counted };
}

/** Models also write `@@ function name @@`. */
function titleBetween(header: string): string {
  const title = header.trimEnd().replace(/^@@|@@$/g, "");
  return /^\s*-\S* \+|^[\s.…]*$/.test(title) ? "" : title;
}

export function readHunks(scanner: Scanner, style: HunkStyle): Hunk[] {
  const lacksHeader = style.isNamed && /^[-+ ]/.test(scanner.line()) && apparentEnd(scanner, scanner.at) > scanner.at;
  const hunks = lacksHeader && scanner.line().trim() !== "" ? [readHunk(scanner, style)] : [];
  for (let next = scanner.at; next < scanner.lines.length; next += 1) {
    if (scanner.line(next).trim() === "") continue;
    if (!startsHunk(scanner, next)) break;
    scanner.at = next;
    hunks.push(readHunk(scanner, style));
    next = scanner.at - 1;
  }
  return hunks;
}
