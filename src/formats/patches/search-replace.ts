import { toLf } from "../../base/text.js";
import { pathAbove } from "../reply/path-line.js";
import type { Scanner } from "../reply/scanner.js";
import type { Section } from "../reply/section.js";

const OPENING = /^(<{5,9}|-{5,9}) ?SEARCH>?\s*$/;
const CLOSING = /^(?:>{5,9}|\+{5,9}) ?REPLACE\s*$/;
const DIVIDER = /^={5,9}\s*$/;

export function startsBlock(scanner: Scanner, at = scanner.at): boolean {
  return OPENING.test(scanner.line(at));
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
  const fitting = dividers.filter((divider) => scanner.line(divider).trimEnd().length === width);
  const [divider, second] = fitting.length > 0 ? fitting : dividers;
  if (divider === undefined) {
    throw scanner.error("this block has no ======= line", "Put one between the old lines and the new.", at);
  }
  if (second !== undefined) {
    const hint = "Make the three markers longer or shorter than the file's own line, or send a diff.";
    throw scanner.error(`line ${divider + 1} and line ${second + 1} could each be this block's divider`, hint, at);
  }
  const [search, replace] = [toLf(scanner.text(at + 1, divider)), toLf(scanner.text(divider + 1))];
  scanner.at += 1;

  const creates = search.trim() === "";
  const names: Section["names"] = async (exists, previous) => {
    const path = await findPath({ exists, previous, creates });
    return path === undefined ? undefined : { from: creates ? null : path, to: path };
  };
  const body = creates ? { kind: "content" as const, text: replace } : { kind: "block" as const, search, replace };
  return [{ at, text: toLf(scanner.text(at)), body, names }];
}
