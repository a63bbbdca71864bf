// Records the files that mfc put in a linked worktree. The record is in the worktree's git folder, so it is removed
// with it.

import fs from "node:fs";
import path from "node:path";
import * as z from "zod";
import { listSome, unique } from "../base/collections.js";
import { globMatcher } from "../base/globs.js";
import { ancestorsOf } from "../base/paths.js";
import type { ConfiguredContext, Context } from "../engine/repo/context.js";
import { setOwnExcludes, withoutOwnExcludes } from "../git/checkout/own-excludes.js";
import { ignoredAmong } from "../git/checkout/path-status.js";
import { listNewFiles } from "../git/checkout/uncommitted-tree.js";
import { resolveCommit } from "../git/refs/refs.js";
import type { Checkout } from "../git/repository.js";
import { installedFolderOf, isTracked } from "../workspace/supply/dependencies.js";
import { linkEncryptionKeys } from "../git/checkout/git-crypt.js";
import type { EntryChange } from "../model/entry.js";
import { LONG_AGO } from "../system/copy-tree.js";
import { bestEffort, lstat, readText, replaceFile, sha256 } from "../system/files.js";
import { share } from "../system/shared-files.js";
import { copyMatcher, includeRules, originalsFor } from "./wanted-files.js";

const RECORD = "mfc-supplied.json";

const suppliedSchema = z.object({
  format: z.literal(1),
  /** Whether the list was guessed because mfc did not make the worktree. More copies may then turn up. */
  isGuessed: z.boolean(),
  /**
   * A folder stands for everything in it. A file that git does not ignore has the SHA-256 of its content when it was
   * supplied.
   */
  files: z.array(z.object({ path: z.string(), hash: z.string().optional() })),
});
export type Supplied = z.infer<typeof suppliedSchema>;

/** What the tools that make worktrees copy most often, whether or not a setting names it. */
const isUsualCopy = globMatcher(["node_modules", ".env", ".env.*", "!.env.*{example,sample,template}*"]);

export function readSupplied({ gitDir }: Checkout): Supplied {
  const text = readText(path.join(gitDir, RECORD)) ?? "";
  return bestEffort(() => suppliedSchema.parse(JSON.parse(text))) ?? { format: 1, isGuessed: true, files: [] };
}

/** Gives a test for the paths that are among `paths`, or in one of them. */
export function coveredBy(paths: string[]): (file: string) => boolean {
  const all = new Set(paths);
  return (file) => all.has(file) || ancestorsOf(file).some((folder) => all.has(folder));
}

/** Whether a supplied file is known to have been edited since. */
export function isEdited({ root }: Checkout, { path: file, hash }: Supplied["files"][number]): boolean {
  return hash !== undefined && hash !== hashOf(path.join(root, file));
}

/** Adds `paths` to a linked worktree's record, and makes git ignore every path in the record. */
export async function recordSupplied(
  { repository }: Context,
  checkout: Checkout,
  paths: string[],
  known: Supplied = readSupplied(checkout),
): Promise<void> {
  const added = new Set(paths);
  const earlier = known.files.filter((file) => !added.has(file.path));
  const all = [...earlier.map((file) => file.path), ...added];
  // `git check-ignore` fails altogether if one path leads through a link.
  const isReachable = (file: string): boolean =>
    ancestorsOf(file).every((folder) => !lstat(path.join(checkout.root, folder))?.isSymbolicLink());
  const present = all.filter((file) => isReachable(file) && lstat(path.join(checkout.root, file)));
  const ignored = await ignoredAmong(await withoutOwnExcludes(checkout), present);
  if (added.size > 0 || !known.isGuessed) {
    const entryOf = (file: string): Supplied["files"][number] =>
      ignored.has(file) ? { path: file } : { path: file, hash: hashOf(path.join(checkout.root, file)) };
    const file = path.join(checkout.gitDir, RECORD);
    const text = JSON.stringify({ ...known, files: [...earlier, ...[...added].map(entryOf)] });
    if (readText(file) !== text) replaceFile(file, text);
    share(file);
  }
  await setOwnExcludes(
    repository,
    checkout,
    present.filter((file) => !ignored.has(file)),
  );
}

/** Brings a worktree's record, and what git ignores there, up to date before its work is taken. Gives warnings. */
export async function updateSupplied(context: ConfiguredContext, checkout: Checkout | null): Promise<string[]> {
  const { commonDir } = context.repository;
  if (!checkout || checkout.gitDir === commonDir) return [];
  linkEncryptionKeys(commonDir, checkout.gitDir);
  const known = readSupplied(checkout);
  const isKnown = coveredBy(known.files.map((file) => file.path));
  const fresh = known.isGuessed && (await listNewFiles(checkout, await resolveCommit(checkout.git, "HEAD")));
  const unknown = (fresh ? [...fresh.untracked, ...fresh.staged] : []).filter((file) => !isKnown(file));
  const copies = await guessCopies(context, checkout, unknown);
  await recordSupplied(context, checkout, copies, known);
  return copies.length === 0 ? [] : [copiesWarning(copies)];
}

/**
 * Guesses which new `files` are copies, in a worktree that has no full record. A copy has a name that is usually
 * copied, and either the time that mfc gives its copies, or an untracked original in the checkout that copies come
 * from.
 */
export async function guessCopies(context: ConfiguredContext, checkout: Checkout, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const originals = originalsFor(context, checkout);
  const names = [copyMatcher(context.config), isUsualCopy, includeRules([...originals, checkout]).matches];
  const named = files.filter((file) => names.some((matches) => matches(file)));
  const copies: string[] = [];
  for (const file of new Set(named.map((one) => installedFolderOf(checkout.root, one) ?? one))) {
    let isCopy = lstat(path.join(checkout.root, file))?.mtimeMs === LONG_AGO.getTime();
    for (const { root, git } of originals)
      isCopy ||= !!lstat(path.join(root, file)) && !(await isTracked(git, root, path.join(root, file)));
    if (isCopy) copies.push(file);
  }
  return copies;
}

/**
 * The copies that `changes` add. In a worktree that mfc did not make, `git add -A` may have committed some before mfc
 * hid them.
 */
export async function committedCopies(
  context: ConfiguredContext,
  checkout: Checkout | null,
  changes: EntryChange[],
): Promise<string[]> {
  if (!checkout || checkout.gitDir === context.repository.commonDir) return [];
  const { isGuessed, files } = readSupplied(checkout);
  const added = changes.flatMap((change) => (isGuessed && !change.before ? change.path : []));
  const isAdded = new Set(added);
  const recorded = files.map((file) => file.path).filter((file) => isAdded.has(file));
  return unique([...recorded, ...(await guessCopies(context, checkout, added))]);
}

function copiesWarning(copies: string[]): string {
  return `Left out as copied from your checkout: ${listSome(copies)}. To land such a file, \`git add -f\` and commit it.`;
}

function hashOf(file: string): string | undefined {
  return lstat(file)?.isFile() ? bestEffort(() => sha256(fs.readFileSync(file))) : undefined;
}
