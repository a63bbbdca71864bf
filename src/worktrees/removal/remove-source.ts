import path from "node:path";
import { listSome, unique } from "../../base/collections.js";
import { shellWords } from "../../base/text.js";
import type { ConfiguredContext } from "../../engine/repo/context.js";
import { forgetOwnExcludes } from "../../git/checkout/own-excludes.js";
import { writingRef } from "../../git/refs/ref-writes.js";
import { readReflog } from "../../git/refs/reflog.js";
import { isAncestor, resolveCommit } from "../../git/refs/refs.js";
import { isDetached, readIdleTarget } from "../../git/refs/target.js";
import { seenFrom, type Checkout } from "../../git/repository.js";
import { MfcError } from "../../model/errors/errors.js";
import { lstat } from "../../system/plain-files.js";
import { saveRecord } from "../record.js";
import { lastingSnapshot } from "../snapshots/find.js";
import type { Source } from "../source.js";
import { rescueSubmodules } from "../submodules.js";
import { recordOf } from "../targets/lineage.js";
import { readOverview } from "../targets/overview.js";
import { readUncommitted } from "../uncommitted.js";
import { hiddenEdits, keepFiles } from "./keep-files.js";
import { assertNothingNested } from "./nested.js";

export interface Removal {
  /** The worktree's last snapshot, from which `restore` makes it again. */
  snapshot?: string;
  /** The folder with its files that no snapshot has. */
  kept?: string;
}

/** Removes the source's worktree and branch after a landing. If either must stay, it throws and removes neither. */
export async function removeSource(context: ConfiguredContext, source: Source, landed: string): Promise<Removal> {
  const { repository, session } = context;
  const { head, checkout } = await readIdleTarget(
    seenFrom(repository, source.checkout),
    session.settings,
    source.target,
  );
  if (checkout?.gitDir !== source.checkout?.gitDir)
    throw new MfcError(
      "BRANCH_MOVED",
      `${(source.checkout ?? checkout)?.root} has been switched to another branch meanwhile.`,
    );
  if (head !== null && !(await isAncestor(repository.git, head, landed)))
    throw new MfcError("UNPUSHED_COMMITS", "It has commits that have not landed.");
  if (checkout) {
    await assertRemovable(context, checkout);
    const left = unique(await unlandedFiles(context, checkout));
    if (left.length > 0)
      throw new MfcError("UNCOMMITTED_CHANGES", `It has work that has not landed: ${listSome(left)}.`);
  }
  return saveAndRemove(context, { ...source, checkout });
}

/** Throws for the reasons that not even --force overrules. */
export async function assertRemovable(context: ConfiguredContext, checkout: Checkout): Promise<void> {
  if (checkout.gitDir === context.repository.commonDir)
    throw new MfcError("USAGE", "It is checked out in the main worktree.");
  if (lstat(path.join(checkout.gitDir, "locked")))
    throw new MfcError("LOCKED", "It is locked.", {
      hint: `If nothing needs it, run \`${shellWords(["git", "worktree", "unlock", checkout.root])}\`.`,
    });
  await assertNothingNested(context, checkout);
}

/** Removes a worktree and its branch, whatever they hold, after saving all of it in a snapshot and the kept files. */
export async function saveAndRemove(context: ConfiguredContext, source: Source): Promise<Removal> {
  const { checkout, target } = source;
  const { repository } = context;
  const removal: Removal = {};
  if (checkout) {
    const snapshot = await lastingSnapshot(context, checkout, "remove");
    // Save the record, because the target cannot be inferred again once the reflogs are gone.
    const record = await recordOf(context, await readOverview(context), source);
    const removedReflog = isDetached(target) ? undefined : await readReflog(repository, target.ref);
    await saveRecord(repository, { ...record, removedReflog });
    removal.kept = await keepFiles(context, checkout, snapshot);
    // Keeping many files takes a while, so take another snapshot in case something was written meanwhile.
    removal.snapshot = (removal.kept === undefined ? snapshot : await lastingSnapshot(context, checkout, "remove")).id;
    // Without --force, git would refuse any submodule or copied file. With one --force it still spares a locked
    // worktree.
    await repository.git.with({ detached: true }).text(["worktree", "remove", "--force", "--", checkout.root]);
    // The worktree is gone even if these fail, and a later command tries them again.
    await Promise.allSettled([forgetOwnExcludes(repository), rescueSubmodules(context)]);
  }
  if (!isDetached(target)) {
    await writingRef(repository, target.ref, (git) =>
      git.with({ detached: true }).text(["branch", "--quiet", "-D", "--", target.name]),
    );
  }
  return removal;
}

/** The files with work that `land` has not taken, or cannot. */
async function unlandedFiles(context: ConfiguredContext, checkout: Checkout): Promise<string[]> {
  const head = await resolveCommit(checkout.git, "HEAD");
  const { changes, leftOut, unread } = await readUncommitted(context, checkout, head);
  const disposable = new Set(leftOut.disposable);
  const status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all", "--untracked-files=no"];
  const staged = (await checkout.git.fields(status)).map((line) => line.slice(3));
  return [
    ...(await hiddenEdits(context, checkout, head)),
    ...changes.map((change) => change.path),
    ...staged.filter((file) => !disposable.has(file)),
    ...leftOut.kept,
    ...unread,
  ];
}
