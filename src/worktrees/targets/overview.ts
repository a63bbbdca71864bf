import { committedConfig, mainCheckout, readConfig, type Context } from "../../engine/repo/context.js";
import { Git } from "../../git/exec/git.js";
import { listBranches, type BranchList } from "../../git/refs/branches.js";
import { formerNames, readAllReflogs } from "../../git/refs/reflog.js";
import { currentBranch } from "../../git/refs/refs.js";
import { branchTarget } from "../../git/refs/target.js";
import { linkedGitFolders } from "../../git/repository.js";
import type { LandConfig } from "../../model/team/pull-requests.js";
import { proposalOf, readProposals, type Proposal } from "../pull-requests/proposals.js";
import { readRecords, type WorkRecord } from "../record.js";

/** The repository's branches and what is known of them, read once for a command. */
export interface Overview extends BranchList {
  /** `branch` in .mfcrc. */
  configured: string | undefined;
  /** `land` in .mfcrc. */
  land: LandConfig | undefined;
  records: WorkRecord[];
  proposals: Proposal[];
  /** The branches that linked worktrees are on. */
  inWorktrees: Set<string>;
}

const LASTING_NAME = /^(main|master|trunk|develop|development|staging|production|stable|releases?(\/.+|[-_]v?\d.*)?)$/;

export async function readOverview(context: Context): Promise<Overview> {
  const { repository, session } = context;
  const main = mainCheckout(context);
  const [branches, config, refs] = await Promise.all([
    listBranches(session),
    main
      ? readConfig(main.root)
      : currentBranch(repository, repository.commonDir).then((head) => committedConfig(context, head ?? "HEAD")),
    Promise.all(linkedGitFolders(repository).map((gitDir) => currentBranch(repository, gitDir).catch(() => null))),
  ]);
  return {
    ...branches,
    configured: config?.branch?.replace(/^refs\/heads\//, ""),
    land: config?.land,
    records: readRecords(repository),
    proposals: readProposals(repository),
    inWorktrees: new Set(refs.flatMap((ref) => (ref === null ? [] : branchTarget(ref).name))),
  };
}

/** Whether a branch is a final target for work. A landing never moves such a source, and never skips such a target. */
export function isLongLived(overview: Overview, name: string): boolean {
  if (isLasting(overview, name)) return true;
  const own = overview.records.find(({ branch }) => branch === name);
  return isTarget(overview, name) && !isLineOfWork(overview, name, own);
}

/** Whether a branch is long-lived by its name or by a setting, and not merely by how it has been used. */
export function isLasting(overview: Overview, name: string): boolean {
  const { defaultName, configured, records } = overview;
  if (name === defaultName || name === configured) return true;
  return (
    LASTING_NAME.test(name) && (isTarget(overview, name) || !records.find(({ branch }) => branch === name)?.isStarted)
  );
}

/** Whether a branch has been in a linked worktree, or has had a pull request. */
export function isLineOfWork(
  { inWorktrees, proposals }: Overview,
  name: string,
  record: WorkRecord | undefined,
): boolean {
  return inWorktrees.has(name) || record?.worktree !== undefined || proposalOf(proposals, record) !== undefined;
}

function isTarget({ records, local }: Overview, name: string): boolean {
  return records.some(({ target, branch }) => target === name && (branch === undefined || local.has(branch)));
}

/** The present name of a branch that was renamed. */
export async function renamedTo(git: Git, name: string): Promise<string | undefined> {
  return (await readAllReflogs(git)).find((entry) => formerNames([entry]).includes(name))?.branch;
}
