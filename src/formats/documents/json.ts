import { findNodeAtLocation, getNodeValue, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Node, ParseError } from "jsonc-parser";
import { refusal, type ErrorCode, type MfcError } from "../../model/errors/errors.js";
import { LIMITS, tooManyFiles, tooManyParts } from "../../model/limits.js";
import { lineAt } from "../../base/text.js";
import type { KeyPath } from "../../model/errors/validate.js";
import { scanBrackets } from "./json-brackets.js";

/** A parsed value, and a function that finds the line of any place in it. */
export interface ParsedDocument {
  value: unknown;
  lineOf?: (place: KeyPath) => number | undefined;
}

/** Only a program writes a text longer than this, so it is tried with JSON.parse first, which is far faster. */
const HAND_WRITTEN_LENGTH = 4 * 1024 * 1024;

/**
 * Reads JSON as people save it, with comments and trailing commas. A repeated key is an error, because one of its
 * values would be lost.
 */
export function parseJson(text: string, as: { code: ErrorCode; name: string; firstLine?: number }): ParsedDocument {
  const lineOfOffset = (offset: number): number => lineAt(text, offset) + (as.firstLine ?? 1) - 1;
  const invalid = (offset: number, message: string, hint: string): MfcError =>
    refusal([{ code: as.code, at: as.name, line: lineOfOffset(offset), message, hint }]);
  const cutOff = (offset: number): MfcError =>
    invalid(offset, "the JSON stops before it is complete", "It may have been cut off. Send all of it.");
  if (text.length > HAND_WRITTEN_LENGTH) {
    const { end, entries, containers } = scanBrackets(text);
    if (entries > LIMITS.planFiles) throw refusal([tooManyFiles(entries)]);
    if (containers > LIMITS.planParts) throw refusal([tooManyParts()]);
    if (end === undefined) throw cutOff(text.length);
    try {
      return { value: JSON.parse(text) };
    } catch {
      // The slower parser below reports the error's position.
    }
  }

  const errors: ParseError[] = [];
  let tree: Node | undefined;
  let value: unknown;
  try {
    tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    value = tree && errors.length === 0 ? getNodeValue(tree) : undefined;
  } catch {
    throw invalid(0, "the JSON is nested too deeply", "Check that this is the right file.");
  }
  const [error] = errors;
  if (error && error.offset + error.length >= text.trimEnd().length && !/Symbol|EndOfFile/.test(causeOf(error))) {
    throw cutOff(error.offset);
  }
  if (error) {
    const cause = causeOf(error)
      .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
      .toLowerCase();
    const found = JSON.stringify(text.slice(error.offset, error.offset + 30).split("\n")[0]);
    throw invalid(error.offset, `not valid JSON: ${cause} at ${found}`, "Fix the JSON at that line.");
  }
  const twice = tree && repeatedKey(tree);
  if (twice) throw invalid(twice.offset, `the key ${JSON.stringify(twice.value)} appears twice`, "Keep one of them.");
  return { value, lineOf: (place) => tree && lineOfOffset(nearestNode(tree, place).offset) };
}

function causeOf(error: ParseError): string {
  return printParseErrorCode(error.error);
}

function nearestNode(tree: Node, place: KeyPath): Node {
  const steps = place.map((step) => (typeof step === "number" ? step : String(step)));
  return findNodeAtLocation(tree, steps) ?? nearestNode(tree, place.slice(0, -1));
}

function repeatedKey(tree: Node): Node | undefined {
  const nodes = [tree];
  for (const node of nodes) {
    const keys = new Set<unknown>();
    for (const child of node.children ?? []) {
      nodes.push(child);
      const key = child.type === "property" ? child.children?.[0] : undefined;
      if (key && keys.has(key.value)) return key;
      if (key) keys.add(key.value);
    }
  }
  return undefined;
}
