import { unique } from "../../base/collections.js";
import { MODE } from "../../model/entry.js";
import { refuseIfAny, type Problem } from "../../model/errors/errors.js";
import { replacesContent, sourcePathOf, type FileChange } from "../../model/plan.js";
import type { Base } from "../repo/base.js";
import { readRepoState, type RepoState } from "../repo/state.js";
import type { BoundPlan, Step } from "./bound-plan.js";
import { assertNoLocalWork, holdsSubmoduleFiles, type Need } from "./local-work.js";
import { mergeSteps } from "./merge-steps.js";
import { PathConflicts } from "./path-conflicts.js";
import { assertNotStale } from "./stale.js";

export interface Preflight extends RepoState {
  /** The plan's steps, with the problems that this commit adds to theirs. */
  steps: Step[];
  conflicts: PathConflicts;
  warnings: string[];
}

/** Looks at every planned path. */
export async function inspectPaths(given: BoundPlan, base: Base): Promise<Preflight> {
  const bound = await mergeSteps(given, base);
  const conflicts = new PathConflicts(bound.context.session.objects.at(base.commit), soundChanges(bound.steps));
  const warnings: string[] = [];
  const steps = await Promise.all(
    bound.steps.map(async (step) => {
      if (step.problems.length > 0) return step;
      const problem =
        (await conflicts.routeProblem(step.change)) ?? (await collision(bound, conflicts, step, warnings));
      return problem ? { ...step, problems: [problem] } : step;
    }),
  );
  const paths = unique(soundChanges(steps).flatMap((change) => [change.path, change.from ?? change.path]));
  const state = await readRepoState(bound.context, base.ownWork ? { ...base, checkout: null } : base, paths);
  for (const { operation, path: file } of soundChanges(steps)) {
    if (operation === "delete" && holdsSubmoduleFiles(state, file)) {
      warnings.push(`The files of the submodule ${file} stay on your disk, untracked.`);
    }
  }
  return { ...state, steps, conflicts, warnings: unique(warnings) };
}

/** Refuses a plan that is stale, or that the user's own work blocks. Staleness is judged first. */
export async function assertCanStart(bound: BoundPlan, preflight: Preflight): Promise<void> {
  const changes = soundChanges(preflight.steps);
  await assertNotStale(bound, preflight, changes);
  refuseIfAny(changes.flatMap((change) => strandedSubmodule(preflight, change) ?? []));
  const needs = await Promise.all(changes.map((change) => needsOf(bound, preflight, change)));
  await assertNoLocalWork(bound.context, preflight, needs.flat(), preflight.conflicts.vacated);
}

function soundChanges(steps: Step[]): FileChange[] {
  return steps.filter((step) => step.problems.length === 0).map((step) => step.change);
}

function strandedSubmodule(state: RepoState, { operation, from, path }: FileChange): Problem | undefined {
  if (operation !== "rename" || from === undefined || from === path) return undefined;
  if (!holdsSubmoduleFiles(state, from)) return undefined;
  const message = `${from} is a submodule that is checked out, and its files would be left behind.`;
  return { code: "FILE_IN_THE_WAY", file: from, message, hint: "Move it with `git mv`." };
}

async function becomingOf({ base }: RepoState, change: FileChange): Promise<Need["becomes"]> {
  if (change.operation === "delete") return undefined;
  if (change.stored) return change.stored.after?.mode === MODE.submodule ? "submodule" : "file";
  const source = sourcePathOf(change);
  const statesKind = change.symlink !== undefined || (replacesContent(change) && change.executable !== undefined);
  if (source === undefined || statesKind) return "file";
  return (await base.entry(source))?.mode === MODE.submodule ? "submodule" : "file";
}

async function needsOf(bound: BoundPlan, preflight: Preflight, change: FileChange): Promise<Need[]> {
  const source = sourcePathOf(change);
  const accepts = ({ refuse: "nothing", merge: "edits", include: "untracked" } as const)[bound.dirty];
  const becomes = await becomingOf(preflight, change);
  if (source === change.path) return [{ path: source, becomes, isSource: true, accepts }];
  // Uncommitted work at a path that another change vacates goes with that change.
  const isReused = preflight.conflicts.vacated.has(change.path);
  const need: Need = { path: change.path, becomes, isSource: isReused, accepts: isReused ? accepts : "nothing" };
  return source === undefined ? [need] : [{ path: source, isSource: true, accepts }, need];
}

async function collision(
  bound: BoundPlan,
  conflicts: PathConflicts,
  step: Step,
  warnings: string[],
): Promise<Problem | undefined> {
  const { operation, path: file } = step.change;
  const found = operation === "create" || operation === "rename" ? await conflicts.caseClashOf(file) : undefined;
  if (!found) return undefined;
  const pair = [found.name, found.other].toSorted().join(" and ");
  if (bound.context.session.settings.isOn("core.ignorecase")) {
    const message = `${pair} collide: this disk does not tell such names apart.`;
    return { code: "PATH_COLLISION", file, message, hint: "Use one spelling, or another name." };
  }
  warnings.push(`${pair} will collide on a disk that ignores case, as most Macs do.`);
  return undefined;
}
