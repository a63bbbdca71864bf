import { setOf } from "../../base/collections.js";
import { MfcError, refusal, refuseIfAny, type Problem } from "../../model/errors/errors.js";
import { LIMITS, tooManyFiles } from "../../model/limits.js";
import { filesOfInput, planInputSchema, type FileChange, type PlanInput } from "../../model/plan.js";
import { validate } from "../../model/errors/validate.js";
import { parseJson, type ParsedDocument } from "./json.js";
import type { DocumentSpan } from "../reply/plan-span.js";
import { readPatches } from "../read-patches.js";
import type { Lookup } from "../reply/section.js";
import { withSlashes } from "../reply/spelling.js";

/** The keys whose values are numbers or booleans. In YAML, every other value is read as text. */
const TYPED_KEYS = setOf(`all executable hashRecorded priority timeoutSeconds phase canRunInParallel totalFiles
  estimatedDuration valid`);
const OPTIONAL_KEYS = setOf(`featureId message reason priority dependencies from executable symlink content
  contentBase64 edits patch`);

const OPERATION_SYNONYMS = new Map(
  Object.entries({
    add: "create",
    new: "create",
    update: "modify",
    edit: "modify",
    change: "modify",
    remove: "delete",
    move: "rename",
  }),
);

export async function parsePlanText({
  syntax,
  text,
  at,
}: Pick<DocumentSpan, "syntax" | "text" | "at">): Promise<ParsedDocument> {
  const firstLine = at + 1;
  if (syntax === "json") return parseJson(text, { code: "INVALID_PLAN", name: "the plan", firstLine });
  return (await import("./yaml.js")).parseYaml(text, { firstLine, typed: TYPED_KEYS });
}

function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A model that follows a schema writes `null` for keys it leaves out. A `null` hash or base is still an error. */
function withoutNulls(value: Record<string, unknown>): Record<string, unknown> {
  const isGiven = ([key, item]: [string, unknown]): boolean => item !== null || !OPTIONAL_KEYS.has(key);
  return Object.values(value).includes(null) ? Object.fromEntries(Object.entries(value).filter(isGiven)) : value;
}

function normalisedFile(given: unknown): unknown {
  if (!isRecord(given)) return given;
  const file = withoutNulls(given);
  if (typeof file["operation"] !== "string") return file;
  const word = file["operation"].trim().toLowerCase();
  return { ...file, operation: OPERATION_SYNONYMS.get(word) ?? word };
}

/** Accepts one file or a list of files as a plan, and common synonyms for the operations. */
function normalised(value: unknown): unknown {
  if (Array.isArray(value)) return normalised({ files: value });
  if (!isRecord(value)) return value;
  const { files, phases } = value;
  if (files === undefined && "path" in value && "operation" in value) return normalised([value]);
  const lists = [
    files,
    phases,
    ...(Array.isArray(phases) ? phases.map((phase) => isRecord(phase) && phase["files"]) : []),
  ];
  const count = (of: unknown[]): number =>
    of.reduce((sum: number, list) => sum + (Array.isArray(list) ? list.length : 0), 0);
  const most = Math.max(count([phases]), count(lists) - count([phases]));
  if (most > LIMITS.planFiles) throw refusal([tooManyFiles(most)]);
  return {
    ...withoutNulls(value),
    ...(Array.isArray(files) && { files: files.map(normalisedFile) }),
    ...(Array.isArray(phases) && {
      phases: phases.map((phase: unknown) => (isRecord(phase) ? normalised(phase) : phase)),
    }),
  };
}

export function validatePlan({ value, lineOf }: ParsedDocument): PlanInput {
  const hint = "Correct the plan. `git mfc schema` prints its format.";
  const plan = validate(planInputSchema, normalised(value), { code: "INVALID_PLAN", hint, lineOf });
  refuseIfAny(filesOfInput(plan).flatMap(patchProblems));
  return plan;
}

function patchProblems(file: FileChange): Problem[] {
  try {
    readPatches(file);
    return [];
  } catch (error) {
    if (!(error instanceof MfcError)) throw error;
    return error.problems;
  }
}

/**
 * Turns Windows separators in the paths of `files` into slashes. Paths in `phases` stay as they are, because mfc
 * printed them.
 */
export async function withSlashesInPaths(plan: PlanInput, lookup: Lookup): Promise<PlanInput> {
  const pathsOf = (file: FileChange): string[] => [file.path, file.from ?? "", ...(file.dependencies ?? [])];
  const converted = new Map<string, string>();
  for (const path of plan.files?.flatMap(pathsOf) ?? []) {
    if (path.includes("\\")) converted.set(path, await withSlashes(path, lookup));
  }
  if (converted.size === 0) return plan;
  const convert = (path: string): string => converted.get(path) ?? path;
  const files = plan.files?.map(({ path, from, dependencies, ...rest }) => ({
    path: convert(path),
    ...rest,
    ...(from !== undefined && { from: convert(from) }),
    ...(dependencies && { dependencies: dependencies.map(convert) }),
  }));
  return { ...plan, files };
}
