import path from "node:path";
import { listSome } from "../base/collections.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { readIndex } from "../git/checkout/index-file.js";
import { isDirty, readPathStatuses } from "../git/checkout/path-status.js";
import { writingRef } from "../git/refs/ref-writes.js";
import { isAncestor, resolveCommit } from "../git/refs/refs.js";
import { isDetached, readIdleTarget } from "../git/refs/target.js";
import { seenFrom, type Checkout } from "../git/repository.js";
import { dependencyPatterns } from "../git/worktree/dependencies.js";
import { MfcError } from "../model/errors/errors.js";
import { lstat } from "../system/files.js";
import type { Source } from "./source.js";
import { copiedFiles } from "./uncommitted.js";

/** Removes the source's worktree and branch. Git refuses a worktree that has uncommitted work. */
export async function removeSource(context: ConfiguredContext, source: Source, landed: string): Promise<void> {
  const { repository, session } = context;
  const { head, checkout } = await readIdleTarget(
    seenFrom(repository, source.checkout),
    session.settings,
    source.target,
  );
  if (head !== null && !(await isAncestor(repository.git, head, landed)))
    throw new MfcError("UNPUSHED_COMMITS", "It has commits that have not landed.");
  if (checkout) await removeWorktree(context, checkout);
  if (isDetached(source.target)) return;
  await writingRef(repository, source.target.ref, (git) =>
    git.with({ detached: true }).text(["branch", "--quiet", "-D", "--", source.target.name]),
  );
}

async function removeWorktree(context: ConfiguredContext, checkout: Checkout): Promise<void> {
  const { repository } = context;
  if (checkout.gitDir === repository.commonDir) throw new MfcError("USAGE", "It is checked out in the main worktree.");
  // Git's own test misses files that the index is told not to look at.
  const hidden = [...(await readIndex(checkout.git))].filter(
    ([, entry]) => entry.assumeUnchanged || entry.skipWorktree,
  );
  const head = context.session.objects.at(await resolveCommit(checkout.git, "HEAD"));
  const onDisk = hidden.map(([file]) => file).filter((file) => lstat(path.join(checkout.root, file)));
  const edited = [...(await readPathStatuses(context.session, checkout, head, onDisk)).values()]
    .filter(isDirty)
    .map((status) => status.path);
  const listed = await checkout.git.fields(["status", "--porcelain", "-z", "--untracked-files=no", "--no-renames"]);
  const copies = dependencyPatterns(copiedFiles(context.config)).map((pattern) => `--exclude=${pattern}`);
  const untracked = await checkout.git.fields(["ls-files", "-z", "--others", "--exclude-standard", ...copies]);
  const left = [...edited, ...listed.map((line) => line.slice(3)), ...untracked];
  if (left.length > 0) throw new MfcError("UNCOMMITTED_CHANGES", `It has work that has not landed: ${listSome(left)}.`);
  const git = repository.git.with({ detached: true }).withSettings("status.showUntrackedFiles=no");
  await git.text(["worktree", "remove", "--", checkout.root]);
}
