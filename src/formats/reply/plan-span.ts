import { countOf } from "../../base/text.js";
import { scanBrackets } from "../documents/json-brackets.js";
import { FENCE, type Scanner } from "./scanner.js";

/** A part of the input that is written in JSON or YAML. */
export interface DocumentSpan {
  syntax: "json" | "yaml";
  at: number;
  /** The line after its last. */
  end: number;
  text: string;
  isPlan: boolean;
}

const YAML_KEY = /^["']?[\w$-]+["']?:(?:\s|$)/;
const YAML_START = /^(?:- (?:path|operation): |["']?[a-z$][\w$-]*["']?:(?:\s|$))/;
const YAML_PLAN =
  /^(?:["']?(?:files|phases|refactors)["']?:(?:\s|#.*$|&\S+){0,2000}(?:-\s+(?:&\S+\s+)?(?:\*\w|\{?\s*["']?(?:\w+|<<)["']?:)|\[\s*[{\]]|(?![^]))|(?:- | {2})operation: )/m;
/** A line that is common in a plan and unlikely in prose. */
export const PLAN_LINE = /"operation"\s*:|^\s*(?:- )?operation: \w+\s*$/;

function jsonStart(line: string): number {
  const opening = /^\s*(?=\{|\[\s*(?:\{|$))/.exec(line)?.[0].length;
  return opening ?? line.search(/\{\s*(?:"(?:files|featureId|message)"|$)/);
}

function jsonSpan(scanner: Scanner, rest: string): DocumentSpan {
  const { at } = scanner;
  const text = rest.slice(0, scanBrackets(rest).end);
  const hasFiles = /"(?:files|phases|refactors)"\s*:\s*\[\s*(?:[{\]/]|$)/.test(text);
  const isPlan = hasFiles || (/"operation"\s*:/.test(text) && /"path"\s*:/.test(text));
  const after = rest.slice(text.length, text.length + 200).trimStart();
  // If a bracket closed too early, pass the rest to the parser too, so that it reports the error.
  const isBroken = isPlan && /^[,\]}]/.test(after);
  if (isBroken) return { syntax: "json", at, end: scanner.lines.length, text: rest, isPlan };
  return { syntax: "json", at, end: at + countOf(text, "\n") + 1, text, isPlan };
}

function lineBelow(scanner: Scanner, at: number): string {
  return scanner.line(at + 1) || scanner.line(at + 2);
}

/**
 * Whether prose follows the YAML here. File content that has lost its indentation looks similar, but has more indented
 * lines below it.
 */
function startsProse(scanner: Scanner, at: number): boolean {
  const line = scanner.line(at);
  if (!/^[^\s#-]/.test(line) || YAML_KEY.test(line) || scanner.line(at - 1).trim() !== "") return false;
  return FENCE.test(line) || line.endsWith(":") || !/^\s+[^\s*-]/.test(lineBelow(scanner, at));
}

function yamlSpan(scanner: Scanner): DocumentSpan {
  const { at } = scanner;
  let end = at;
  for (; end < scanner.lines.length && !scanner.closesWrapper(end); end += 1) {
    const isLast = /^(?:---|\.\.\.)\s*$/.test(scanner.line(end)) && !YAML_START.test(lineBelow(scanner, end));
    if (isLast || (!scanner.isWrapped && startsProse(scanner, end))) break;
  }
  const text = scanner.text(at, end);
  return { syntax: "yaml", at, end, text, isPlan: YAML_PLAN.test(text) };
}

/** The JSON or YAML that begins on the scanner's line, if any. */
export function documentAt(scanner: Scanner): DocumentSpan | undefined {
  const line = scanner.line();
  if (YAML_START.test(line)) return yamlSpan(scanner);
  const column = jsonStart(line);
  return column === -1 ? undefined : jsonSpan(scanner, scanner.rest().slice(column));
}
