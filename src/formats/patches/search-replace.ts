import { toLf } from "../../base/text.js";
import { pathAbove } from "../reply/path-line.js";
import type { Scanner } from "../reply/scanner.js";
import type { Section } from "../reply/section.js";
import { AFTER_MARKER } from "../reply/tags.js";

const OPENING = /^(<{5,9}|-{5,9}) ?SEARCH>?\s*$/;
const CLOSING = new RegExp(String.raw`^(?:>{5,9}|\+{5,9}) ?REPLACE${AFTER_MARKER}`);
const DIVIDER = /^={5,9}>?\s*$/;
/** Roo says where the old lines begin, and its models sometimes repeat that above the new ones. */
const POSITION = /^\s*:?start_line: ?(\d+)\s*\n(?::?end_line: ?\d+\s*\n)?(?:-{7}[ \t]*\n)?/;
/** In Roo's blocks, a line of the file that looks like a marker has a backslash before it. */
const ESCAPED_MARKER = /^\\(?=<{7}|={7}|>{7}|-{7}|:(?:start|end)_line:)/gm;
const TITLE = /^[\p{L}\p{N}][\p{L}\p{N} &'/.-]*[\p{L}\p{N}?]$/u;

export function startsBlock(scanner: Scanner, at = scanner.at): boolean {
  return OPENING.test(scanner.line(at));
}

/**
 * Chooses which of a block's `lines` of `=` may be its divider. The file's own text can have such lines, as underlines
 * of titles. The scanner is at the end of the block, and `width` is that of its opening marker.
 */
function likeliestDividers(scanner: Scanner, lines: number[], width = 0): number[] {
  const fitting = lines.filter((at) => scanner.line(at).trimEnd().length === width);
  if (fitting.length < 2) return fitting.length > 0 ? fitting : lines;
  const titleAbove = (at: number): number =>
    TITLE.test(scanner.line(at - 1)) ? scanner.line(at - 1).length : Infinity;
  const underlines = [
    (at: number): boolean => titleAbove(at) === width,
    (at: number): boolean => titleAbove(at) <= width && (scanner.line(at + 1) === "" || at + 1 === scanner.at),
  ];
  // Models sometimes put a second divider just above the closing marker, so a line there does not show which is meant.
  const isEndDoubled =
    fitting.at(-1) === scanner.at - 1 && (fitting.length === 2 || !TITLE.test(scanner.line(scanner.at - 2)));
  const choices = underlines.map((isUnderline) => fitting.filter((at) => !isUnderline(at)));
  return (!isEndDoubled && choices.find((choice) => choice.length === 1)) || fitting;
}

/** Reads one SEARCH/REPLACE block. */
export function readBlock(scanner: Scanner): Section[] {
  const { at } = scanner;
  const findPath = pathAbove(scanner);
  const width = OPENING.exec(scanner.take())?.[1]?.length;
  const dividers: number[] = [];
  for (; !CLOSING.test(scanner.line()); scanner.at += 1) {
    if (scanner.isDone) throw scanner.cutOff(`the SEARCH/REPLACE block of line ${at + 1}`);
    if (startsBlock(scanner)) {
      throw scanner.error(`the block of line ${at + 1} has no REPLACE line`, "End each block with >>>>>>> REPLACE.");
    }
    if (DIVIDER.test(scanner.line())) dividers.push(scanner.at);
  }
  const [divider, second] = likeliestDividers(scanner, dividers, width);
  if (divider === undefined) {
    throw scanner.error("this block has no ======= line", "Put one between the old lines and the new.", at);
  }
  if (second !== undefined) {
    const hint = "Make the three markers longer or shorter than the file's own line, or send a diff.";
    throw scanner.error(`line ${divider + 1} and line ${second + 1} could each be this block's divider`, hint, at);
  }
  const sides = [toLf(scanner.text(at + 1, divider)), toLf(scanner.text(divider + 1))];
  const line = POSITION.exec(sides[0] ?? "")?.[1];
  const [search = "", replace = ""] = sides.map((side) =>
    line === undefined ? side.replace(POSITION, "") : side.replace(POSITION, "").replace(ESCAPED_MARKER, ""),
  );
  scanner.at += 1;

  const start = line === undefined ? undefined : Number(line) - 1;
  const creates = search.trim() === "";
  const names: Section["names"] = async (exists, previous, textsOf) => {
    const path = await findPath({ exists, previous, creates, textsOf, old: search });
    return path === undefined ? undefined : { from: creates ? null : path, to: path };
  };
  const body = creates
    ? { kind: "content" as const, text: replace }
    : { kind: "block" as const, search, replace, start };
  return [{ at, text: toLf(scanner.text(at)), body, names }];
}
