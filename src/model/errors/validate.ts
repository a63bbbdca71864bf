import { closest, distance } from "fastest-levenshtein";
import * as z from "zod";
import { toDotPath } from "zod/v4/core";
import { refusal, type ErrorCode, type Problem } from "./errors.js";

type Issue = z.core.$ZodIssue;
export type KeyPath = PropertyKey[];

/** Words that people use for a key although they look nothing like it. */
const SYNONYMS: Record<string, string[]> = {
  path: ["file", "filename", "filepath", "to"],
  operation: ["action", "op", "type", "kind"],
  content: ["text", "code", "body", "data"],
  search: ["old", "oldstring", "oldstr", "oldtext", "find"],
  replace: ["new", "newstring", "newstr", "newtext", "with"],
  all: ["replaceall"],
  files: ["changes"],
  from: ["oldpath", "source"],
  dependencies: ["deps", "dependson"],
  expectedHash: ["hash", "sha256"],
  reason: ["description"],
  run: ["command", "cmd"],
  timeoutSeconds: ["timeout"],
};

/** The candidate that `word` most likely stands for, if any is close. */
export function nearestWord(word: string, candidates: string[]): string | undefined {
  if (candidates.length === 0 || word.length > 200) return undefined;
  const plain = word.toLowerCase().replace(/[-_]/g, "");
  const meant = candidates.find((key) => key.toLowerCase() === plain || SYNONYMS[key]?.includes?.(plain));
  const best = closest(word, candidates);
  return meant ?? (distance(word, best) <= Math.max(2, Math.floor(best.length / 3)) ? best : undefined);
}

interface Reporting {
  code: ErrorCode;
  hint: string;
  /** Finds a place in the text that the value was read from. */
  lineOf?: (place: KeyPath) => number | undefined;
}

/** Returns `value` as the schema types it, or throws every problem at once, each with its place. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, { code, hint, lineOf }: Reporting): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const problems = result.error.issues
    .flatMap((issue) => explain(issue, [], schema))
    .map(([place, message]): Problem => {
      const at = place.length > 0 ? toDotPath(place) : "the document";
      return { code, at, line: lineOf?.(place), message, hint };
    });
  throw refusal(problems);
}

function explain(issue: Issue, parent: KeyPath, root: z.ZodType): [KeyPath, string][] {
  const place = [...parent, ...issue.path];
  switch (issue.code) {
    case "unrecognized_keys": {
      const known = keysAt(root, place);
      return issue.keys.map((key) => [[...place, key], `unknown key${suggestion(key, known)}`]);
    }
    case "invalid_type":
      return [[place, issue.input === undefined ? "is required" : wrongType([issue.expected], issue.input)]];
    case "invalid_value": {
      const allowed = issue.values.map(String);
      if (issue.input === undefined) return [[place, `is required: one of ${allowed.join(", ")}`]];
      const given = JSON.stringify(issue.input).slice(0, 60);
      return [[place, `cannot be ${given}${suggestion(typeof issue.input === "string" ? issue.input : "", allowed)}`]];
    }
    case "invalid_union": {
      const otherType = (branch: Issue[]): string[] =>
        branch.flatMap((inner) => (inner.code === "invalid_type" && inner.path.length === 0 ? [inner.expected] : []));
      const meant = issue.errors.find((branch) => otherType(branch).length === 0);
      if (issue.errors.length === 0) return [[place, issue.message]];
      if (meant) return meant.flatMap((inner) => explain(inner, place, root));
      return [[place, wrongType(issue.errors.flatMap(otherType), issue.input)]];
    }
    default:
      return [[place, issue.message]];
  }
}

function suggestion(word: string, known: string[]): string {
  const near = nearestWord(word, known);
  return near === undefined ? `; expected one of ${known.join(", ")}` : `; did you mean "${near}"?`;
}

function wrongType(expected: string[], input: unknown): string {
  const article = (type: string): string => (/^[aeiou]/.test(type) ? `an ${type}` : `a ${type}`);
  const found = input === null ? "null" : article(Array.isArray(input) ? "array" : typeof input);
  return `must be ${expected.map(article).join(" or ")}, not ${found}`;
}

function keysAt(schema: unknown, place: KeyPath): string[] {
  const [step, ...rest] = place;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return keysAt(schema.unwrap(), place);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, place));
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (!(schema instanceof z.ZodObject)) return [];
  return step === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(step)], rest);
}
