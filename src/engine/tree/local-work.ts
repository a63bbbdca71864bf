import path from "node:path";
import { required } from "../../base/collections.js";
import { DiskView } from "../../git/checkout/disk.js";
import { ignoredAmong, isDirty, isStaged, type PathStatus } from "../../git/checkout/path-status.js";
import { MODE, type EntryChange } from "../../model/entry.js";
import { refuseIfAny, type Problem } from "../../model/errors/errors.js";
import { listFolder } from "../../system/files.js";
import type { Context } from "../repo/context.js";
import { throughLinkProblem } from "../repo/paths.js";
import type { RepoState } from "../repo/state.js";

/** What a change needs of one path in the checkout. */
export interface Need {
  path: string;
  /** What will stand there afterwards, if the change puts anything there. */
  becomes?: "file" | "submodule";
  /** The change starts from this file, so `--dirty` can say what happens to uncommitted work in it. */
  isSource: boolean;
  accepts: "nothing" | "edits" | "untracked";
}

/** Throws if the user's own work stands where the change would go. `vacated` are the paths it empties. */
export async function assertNoLocalWork(
  context: Context,
  state: RepoState,
  needs: Need[],
  vacated: Set<string>,
): Promise<void> {
  const { checkout } = state;
  if (!checkout) return;
  const view = new DiskView(checkout.root, context.repository.objectFormat);
  const statusOf = (need: Need): PathStatus => required(state.statuses.get(need.path));
  const untracked = needs.filter((need) => statusOf(need).edited && !statusOf(need).head && !statusOf(need).index);
  const ignored = await ignoredAmong(
    checkout,
    untracked.map((need) => need.path),
  );
  const problems = await Promise.all(
    needs.map(
      async (need) =>
        uncommittedWork(need, statusOf(need), ignored.has(need.path)) ??
        throughLink(statusOf(need), vacated) ??
        (need.becomes && (await inTheWay(state, view, need, vacated))),
    ),
  );
  const found = problems.filter((problem) => problem !== undefined);
  refuseIfAny([...new Map(found.map((problem) => [problem.message, problem])).values()]);
}

/** Whether `file` is a submodule whose folder has anything in it. A landing never touches those files. */
export function holdsSubmoduleFiles({ checkout, statuses }: RepoState, file: string): boolean {
  const status = statuses.get(file);
  if (!checkout || status?.head?.mode !== MODE.submodule || status.disk.kind !== "folder") return false;
  return listFolder(path.join(checkout.root, file)).length > 0;
}

function blockedBy(file: string, what: string): Problem {
  const hint = "Move it away, then try again.";
  return { code: "FILE_IN_THE_WAY", file, message: `${what} is in the way.`, hint };
}

function uncommittedWork(need: Need, status: PathStatus, isIgnored: boolean): Problem | undefined {
  const { path: file, head, index, disk } = status;
  const uncommitted = (what: string, hint: string): Problem => ({
    code: "UNCOMMITTED_CHANGES",
    file,
    message: `${file} ${what}.`,
    hint,
  });
  if (index?.unmerged) return uncommitted("has unresolved conflicts", "Resolve and commit them, then try again.");
  if (!isDirty(status)) return undefined;
  if (!head) {
    if (isIgnored) return blockedBy(file, `The ignored file ${file}`);
    if (!need.isSource) return blockedBy(file, `The ${index ? "newly staged" : "untracked"} file ${file}`);
    if (need.accepts === "untracked") return undefined;
    return uncommitted("is not committed yet", "Commit it first, or use --dirty include to commit it with the change.");
  }
  if (need.accepts !== "nothing") return undefined;
  const what = disk.kind === "absent" && status.edited ? "was deleted, but that is not committed" : undefined;
  return uncommitted(
    what ?? `has ${isStaged(status) && !status.edited ? "staged" : "uncommitted"} changes`,
    need.isSource
      ? "Commit or stash them, or use --dirty include (commit them too) or --dirty merge (keep them uncommitted)."
      : "Commit or stash them, then try again.",
  );
}

function throughLink({ path: file, disk }: PathStatus, vacated: Set<string>): Problem | undefined {
  if (disk.kind !== "blocked" || !disk.isLink || vacated.has(disk.by)) return undefined;
  return throughLinkProblem(file, disk.by);
}

/**
 * Finds untracked or newly staged files in a path's way. A committed file in the way is the plan's mistake, which
 * `resolveFiles` reports.
 */
async function inTheWay(
  state: RepoState,
  view: DiskView,
  need: Need,
  vacated: Set<string>,
): Promise<Problem | undefined> {
  const { path: file, disk, head, stagedNeighbour, separateRepository } = required(state.statuses.get(need.path));
  if (stagedNeighbour !== undefined && !vacated.has(stagedNeighbour)) {
    return blockedBy(file, `The newly staged file ${stagedNeighbour}`);
  }
  if (disk.kind === "blocked") {
    if (vacated.has(disk.by) || (await state.head.entry(disk.by))) return undefined;
    return blockedBy(file, `The untracked or ignored file ${disk.by}, where ${file} needs a folder,`);
  }
  if (separateRepository !== undefined) return blockedBy(file, `The separate repository ${separateRepository}`);
  if (disk.kind !== "folder" || need.becomes === "submodule") return undefined;
  if (head?.mode === MODE.submodule) {
    return holdsSubmoduleFiles(state, file) ? blockedBy(file, `The submodule ${file}`) : undefined;
  }
  const staying = view.contents(file).files.filter((inner) => !vacated.has(inner));
  const tracked = await Promise.all(staying.map((inner) => state.head.entry(inner)));
  if (staying.length === 0 || tracked.some(Boolean)) return undefined;
  return blockedBy(file, `The folder ${file}, which holds the untracked or ignored ${staying[0]},`);
}

/** The need of a change that is not in the plan, such as one from a hook. */
export function needOf({ path, after }: Pick<EntryChange, "path" | "after">): Need {
  const becomes = after === null ? undefined : after.mode === MODE.submodule ? "submodule" : "file";
  return { path, becomes, isSource: false, accepts: "nothing" };
}
