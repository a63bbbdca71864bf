import type { CommitFiles } from "../../git/objects/commit-files.js";
import { listSome } from "../../base/collections.js";
import { describeProblem, type Problem } from "../../model/errors/errors.js";
import { fileTooLarge, LIMITS, planTooLarge, tooManyFiles } from "../../model/limits.js";
import {
  filesOf,
  filesOfInput,
  lacksContent,
  type ChangePlan,
  type FileChange,
  type PlanInput,
} from "../../model/plan.js";
import type { ImportsByFile } from "../../model/results.js";
import { buildGraph, graphProblems, numberPhases, respectsGraph, toPhases } from "../../plan/order/graph.js";
import { pathFault } from "../../plan/path-rules.js";
import { newId } from "../../store/ids.js";
import type { ConfiguredContext } from "../repo/context.js";
import { inferImports } from "./import-order.js";
import { pathValidator, withRepositoryPaths } from "../repo/paths.js";

export interface OrderedPlan {
  plan: ChangePlan;
  /** Why the plan cannot run; the same as its `validationResult.errors`. */
  problems: Problem[];
  /** Warnings from reading and ordering it. */
  notes?: string[];
  imports?: ImportsByFile;
  /** The failed plan whose files these apply to. */
  onTopOf?: string;
  /** For a logged plan: the caller's hashes, which must match as well as those that the plan's files already have. */
  expectedHashes?: Map<string, string>;
}

export interface Ordering {
  /** Warnings from reading the input. */
  warnings?: string[];
  /**
   * Also order the files by their imports. That needs the compiler, so ask for it only if the order matters or the
   * compiler is loaded anyway.
   */
  byImports?: boolean;
}

const SECONDS = { start: 1, eachFile: 0.005, eachCheck: 10, eachGeneratedFile: 30 };

/** Validates a plan against the commit `head`, and puts its files into phases. */
export async function order(
  context: ConfiguredContext,
  input: PlanInput,
  head: CommitFiles,
  { warnings = [], byImports = false }: Ordering,
): Promise<OrderedPlan> {
  const oversized = limitProblems(filesOfInput(input));
  // An oversized plan's files are neither ordered nor logged, because that would take the time and memory that the
  // limit is meant to save.
  if (oversized.length > 0) return makePlan(context, { featureId: input.featureId, phases: [] }, oversized);
  const groups = (input.phases?.map((phase) => phase.files) ?? [input.files ?? []]).map((files) =>
    files.map((file) => withRepositoryPaths(context.root, file)),
  );
  const files = groups.flat();
  const graph = buildGraph(files);
  const outside = graph.external.map(({ dependency }) => dependency).filter((name) => pathFault(name) === undefined);
  const exists = await Promise.all(outside.map((name) => head.exists(name)));
  const present = new Set(outside.filter((_, index) => exists[index]));
  const problems = [...files.flatMap(pathValidator(context)), ...graphProblems(graph, (name) => present.has(name))];

  const asGiven = problems.length > 0 || (input.phases !== undefined && respectsGraph(groups, graph));
  const imports: ImportsByFile = new Map();
  if (byImports && !asGiven) {
    const declared = new Map([...graph.edges].map(([file, before]) => [file, before.size]));
    await inferImports(context, head, graph);
    for (const [file, before] of graph.edges) {
      if (before.size !== declared.get(file)) imports.set(file, [...before].slice(declared.get(file)));
    }
  }
  const phases = asGiven
    ? numberPhases(groups.filter((group) => group.length > 0))
    : toPhases(graph, context.config.layers);
  return { ...makePlan(context, { ...input, phases }, problems, [...warnings, ...graph.warnings]), imports };
}

/** Completes a plan whose phases are settled. */
export function makePlan(
  context: ConfiguredContext,
  input: PlanInput & Pick<ChangePlan, "phases">,
  problems: Problem[],
  warnings: string[] = [],
): OrderedPlan {
  const { message, author, base, checks, phases, runnersUp } = input;
  const files = filesOf(input);
  const seconds =
    SECONDS.start +
    SECONDS.eachFile * files.length +
    SECONDS.eachCheck * ((checks?.length ?? 0) + (context.config.checks?.length ?? 0)) +
    SECONDS.eachGeneratedFile * files.filter(lacksContent).length;
  const plan: ChangePlan = {
    id: newId(),
    featureId: input.featureId ?? defaultFeature(files),
    createdAt: new Date().toISOString(),
    message,
    author,
    base,
    checks,
    phases,
    totalFiles: files.length,
    estimatedDuration: Math.round(seconds),
    validationResult: { valid: problems.length === 0, errors: problems.map(describeProblem), warnings },
    ...(runnersUp && { runnersUp }),
  };
  return { plan, problems, notes: warnings };
}

function defaultFeature(files: FileChange[]): string {
  const [only] = files;
  if (!only || files.length > 1 || pathFault(only.path)) return `update ${files.length} files`;
  return `${{ create: "add", modify: "update", delete: "remove", rename: "move to" }[only.operation]} ${only.path}`;
}

export function limitProblems(files: FileChange[]): Problem[] {
  if (files.length > LIMITS.planFiles) return [tooManyFiles(files.length)];
  const sizeOf = (file: FileChange): number =>
    Buffer.byteLength(file.content ?? "") +
    Buffer.byteLength(file.contentBase64 ?? "", "base64") +
    (file.edits ?? []).reduce((sum, edit) => sum + Buffer.byteLength(edit.search) + Buffer.byteLength(edit.replace), 0);
  const sizes = files.map(sizeOf);
  const patchSizes = files
    .flatMap(({ patch = [] }) => [patch].flat())
    .map((part) => (typeof part === "string" ? part : part.base64).length);
  if ([...sizes, ...patchSizes].reduce((sum, size) => sum + size, 0) > LIMITS.planBytes) return [planTooLarge()];
  return files.filter((_, index) => (sizes[index] ?? 0) > LIMITS.fileBytes).map((file) => fileTooLarge(file.path));
}

export function missingContent(files: FileChange | FileChange[]): Problem {
  const paths = [files].flat().map((file) => file.path);
  const message = `${listSome(paths)} ${paths.length > 1 ? "have" : "has"} no content, and there is no generator to write it.`;
  const hint = 'Give "content" or "edits", or set ANTHROPIC_API_KEY or "generator" in .mfcrc.';
  return { code: "MISSING_CONTENT", file: paths[0], message, hint };
}
