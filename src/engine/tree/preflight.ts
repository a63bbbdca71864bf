import { fetchTip, hasUnpushed } from "../../git/remote.js";
import type { Site } from "../../git/refs/target.js";
import { unique } from "../../base/collections.js";
import { MODE } from "../../model/entry.js";
import { MfcError, refuseIfAny, type Problem } from "../../model/errors/errors.js";
import { replacesContent, sourcePathOf, type FileChange } from "../../model/plan.js";
import { lookAt, type Ground } from "../repo/state.js";
import type { Job, Step } from "./bound-plan.js";
import { holdsSubmoduleFiles, refuseObstacles, type Need } from "./local-work.js";
import { Placement } from "./path-conflicts.js";
import { refuseStale } from "./stale.js";

export interface Inspection extends Ground {
  /** The job's steps, with the problems that this commit adds to theirs. */
  steps: Step[];
  placement: Placement;
  warnings: string[];
}

/** Looks at every planned path. */
export async function observe(job: Job, site: Site): Promise<Inspection> {
  const { objects } = job.context.session;
  const remoteTip = job.remote === undefined ? null : await fetchBase(job, site, job.remote);
  if (job.onto && job.onto.from !== site.head) {
    throw new MfcError("BRANCH_MOVED", `${site.target.name} has moved since the commits were made.`, {
      hint: "Try again.",
    });
  }
  const onto = job.onto?.commit;
  const placement = new Placement(objects.at(onto ?? remoteTip ?? site.head), soundChanges(job.steps));
  const warnings: string[] = [];
  const steps = await Promise.all(
    job.steps.map(async (step) => {
      if (step.problems.length > 0) return step;
      const problem = (await placement.routeProblem(step.change)) ?? (await collision(job, placement, step, warnings));
      return problem ? { ...step, problems: [problem] } : step;
    }),
  );
  const paths = unique(soundChanges(steps).flatMap((change) => [change.path, change.from ?? change.path]));
  const ground = await lookAt(job.context, site, paths, { remoteTip, onto });
  for (const { operation, path: file } of soundChanges(steps)) {
    if (operation === "delete" && holdsSubmoduleFiles(ground, file)) {
      warnings.push(`The files of the submodule ${file} stay on your disk, untracked.`);
    }
  }
  return { ...ground, steps, placement, warnings: unique(warnings) };
}

/** Refuses a plan that is stale, or that the user's own work blocks. Staleness is judged first. */
export async function judge(job: Job, inspection: Inspection): Promise<void> {
  const changes = soundChanges(inspection.steps);
  await refuseStale(job, inspection, changes);
  refuseIfAny(changes.flatMap((change) => strandedSubmodule(inspection, change) ?? []));
  const needs = await Promise.all(changes.map((change) => needsOf(job, inspection, change)));
  await refuseObstacles(job.context, inspection, needs.flat(), inspection.placement.vacated);
}

function soundChanges(steps: Step[]): FileChange[] {
  return steps.filter((step) => step.problems.length === 0).map((step) => step.change);
}

function strandedSubmodule(ground: Ground, { operation, from, path }: FileChange): Problem | undefined {
  if (operation !== "rename" || from === undefined || from === path) return undefined;
  if (!holdsSubmoduleFiles(ground, from)) return undefined;
  const message = `${from} is a submodule that is checked out, and its files would be left behind.`;
  return { code: "FILE_IN_THE_WAY", file: from, message, hint: "Move it with `git mv`." };
}

async function becomingOf({ base }: Ground, change: FileChange): Promise<Need["becomes"]> {
  if (change.operation === "delete") return undefined;
  if (change.stored) return change.stored.after?.mode === MODE.submodule ? "submodule" : "file";
  const source = sourcePathOf(change);
  const statesKind = change.symlink !== undefined || (replacesContent(change) && change.executable !== undefined);
  if (source === undefined || statesKind) return "file";
  return (await base.entry(source))?.mode === MODE.submodule ? "submodule" : "file";
}

async function needsOf(job: Job, inspection: Inspection, change: FileChange): Promise<Need[]> {
  const source = sourcePathOf(change);
  const accepts = ({ refuse: "nothing", merge: "edits", include: "untracked" } as const)[job.dirty];
  const becomes = await becomingOf(inspection, change);
  if (source === change.path) return [{ path: source, becomes, isSource: true, accepts }];
  // Uncommitted work at a path that another change vacates goes with that change.
  const isReused = inspection.placement.vacated.has(change.path);
  const need: Need = { path: change.path, becomes, isSource: isReused, accepts: isReused ? accepts : "nothing" };
  return source === undefined ? [need] : [{ path: source, isSource: true, accepts }, need];
}

async function collision(job: Job, placement: Placement, step: Step, warnings: string[]): Promise<Problem | undefined> {
  const { operation, path: file } = step.change;
  const found = operation === "create" || operation === "rename" ? await placement.twinOf(file) : undefined;
  if (!found) return undefined;
  const pair = [found.name, found.twin].toSorted().join(" and ");
  if (job.context.session.settings.isOn("core.ignorecase")) {
    const message = `${pair} collide: this disk does not tell such names apart.`;
    return { code: "PATH_COLLISION", file, message, hint: "Use one spelling, or another name." };
  }
  warnings.push(`${pair} will collide on a disk that ignores case, as most Macs do.`);
  return undefined;
}

async function fetchBase(job: Job, site: Site, remote: string): Promise<string | null> {
  const git = job.context.repository.git.with({ signal: job.context.signal });
  const tip = await fetchTip(git, { remote, ref: site.target.ref });
  if (!(await hasUnpushed(git, remote, site.head, tip))) return tip;
  const message = `${site.target.name} has commits that ${remote} lacks, and --push would publish them too.`;
  throw new MfcError("UNPUSHED_COMMITS", message, { hint: "Push them yourself first, or land without --push." });
}
