// Commits and refs, for callers that put several plans together.
import { compareTrees, emptyTree } from "../../git/objects/diff.js";
import { descendants, type CommitMessage } from "../../git/refs/history.js";
import { isAncestor, mergeBase, resolveRef, writeRef } from "../../git/refs/refs.js";
import { readTarget, type Target } from "../../git/refs/target.js";
import { isRegular, MODE, type EntryChange } from "../../model/entry.js";
import type { Problem } from "../../model/errors/error-report.js";
import type { FileChange } from "../../model/plan.js";
import type { Context } from "./context.js";

export type { Target };

/** A change between two stored versions, as a file of a plan. */
export function storedChange({ path, before, after }: EntryChange): FileChange {
  const operation = after === null ? "delete" : before === null ? "create" : "modify";
  return { path, operation, stored: { before, after } };
}

/** `from` and `to` are commits or trees; `null` is the state before the first commit. */
export async function changesBetween(
  { repository }: Context,
  from: string | null,
  to: string | null,
): Promise<FileChange[]> {
  return (await compareTrees(repository, from, to ?? emptyTree(repository))).changes.map(storedChange);
}

/** A target that is fixed at `commit`, for work that never lands. */
export function targetAt(commit: string | null, name: string): Target {
  return { ref: commit ?? "refs/mfc/unborn", name };
}

export function tipOf({ repository }: Context, target: Target): Promise<string | null> {
  return /^[0-9a-f]{40,}$/.test(target.ref) ? Promise.resolve(target.ref) : resolveRef(repository, target.ref);
}

/** Points a ref of mfc's own at `commit`; `null` removes it. */
export async function setRef({ repository }: Context, { ref }: Target, commit: string | null): Promise<void> {
  await writeRef(repository, ref, commit);
}

/** As `setRef`, but gives false, and leaves the branch, if the user has it checked out. */
export async function moveBranch(context: Context, branch: Target, commit: string | null): Promise<boolean> {
  const { head, checkout } = await readTarget(context.repository, context.session.settings, branch);
  if (head !== commit && !checkout) await setRef(context, branch, commit);
  return !checkout;
}

/**
 * The commit that the work on `branch` starts from. It is `known`, unless the branch has since been rebased on `other`
 * or merged with it.
 */
export async function forkPoint(
  { repository: { git } }: Context,
  branch: Target,
  other: string,
  known: string | null,
): Promise<string | null> {
  if (other === known && (await isAncestor(git, known, branch.ref))) return known;
  const shared = await mergeBase(git, branch.ref, other);
  if (shared === null) return known;
  const holds = known !== null && (await isAncestor(git, known, branch.ref)) && !(await isAncestor(git, known, shared));
  return holds ? known : shared;
}

export function commitsBetween({ repository }: Context, from: string | null, to: string): Promise<CommitMessage[]> {
  return descendants(repository.git, from, to);
}

/** A plain file's stored bytes; `undefined` for anything else. */
export async function readCommitted(
  { session }: Context,
  commit: string | null,
  file: string,
): Promise<Buffer | undefined> {
  const entry = await session.objects.at(commit).entry(file);
  return (entry && isRegular(entry.mode) && (await session.objects.reader.readIfSmall(entry.id))) || undefined;
}

/**
 * Finds nested repositories that were added by accident. Git would record only their commit ids, and none of their
 * files.
 */
export function strayRepositories(changes: EntryChange[]): Problem[] {
  if (changes.some((change) => change.path === ".gitmodules")) return [];
  const added = changes.filter(
    ({ before, after }) => after?.mode === MODE.submodule && before?.mode !== MODE.submodule,
  );
  return added.map(({ path: file }) => ({
    code: "NOT_A_FILE",
    file,
    message: `${file} is a git repository of its own, so its files would not land.`,
    hint: `Remove ${file}/.git, ignore that folder, or add it as a submodule.`,
  }));
}
