// Takes a snapshot: a checkout's commit, and the files that differ from it. It writes nothing outside mfc's own folder.

import path from "node:path";
import { unique } from "../../base/collections.js";
import type { CheckoutStatus } from "../../git/checkout/porcelain-status.js";
import type { FoundCheckout } from "../../git/find-checkout.js";
import { checkoutStatus } from "../../git/uncommitted-files.js";
import { MfcError } from "../../model/errors/errors.js";
import {
  addSnapshot,
  dayFolder,
  snapshotsOf,
  snapshotsOfDay,
  sweepSnapshots,
  type Occasion,
  type StoredSnapshot,
} from "../../store/snapshot-store.js";
import { worktreeId } from "../../store/worktree-ids.js";
import { bestEffort, readText, sha256 } from "../../system/plain-files.js";
import { makePrivateFolder } from "../../system/user-cache.js";
import { DayObjects } from "./day-objects.js";
import { storeFiles } from "./store-files.js";

/** How long a hook may spend on reading files. */
const HOOK_TIME_MS = 3000;
const COMPACT_EVERY = 50;
/** How many of the day's latest commits are passed to git as already copied. */
const MOST_KNOWN = 100;

interface SnapshotOptions {
  env: NodeJS.ProcessEnv;
  /** Saves a `git status`, if the caller has just run one. */
  status?: CheckoutStatus;
  /** In milliseconds. With a limit, files that are not read in time and commits that cannot be copied are left out. */
  timeLimit?: number;
}

/** Returns the new snapshot or, if nothing has changed, the latest. */
export function takeSnapshot(
  checkout: FoundCheckout,
  occasion: Occasion,
  { env, status: given, timeLimit }: SnapshotOptions,
): StoredSnapshot {
  const { root, gitDir, stateDir } = checkout;
  const status = given ?? checkoutStatus(root, env);
  if (!status) throw cannotTake(root, "list its files");
  const { head, branch } = status;
  const [worktree, time] = [worktreeId(gitDir), new Date().toISOString()];
  const folder = dayFolder(stateDir, worktree, time);
  makePrivateFolder(stateDir);
  const today = snapshotsOfDay(folder);
  const commonDir = path.dirname(stateDir);
  const objectFormat = objectFormatOf(commonDir, head);
  const objects = new DayObjects(folder, {
    root,
    env,
    objectFormat,
    repositoryObjects: path.join(commonDir, "objects"),
  });

  const deadline = Date.now() + (timeLimit ?? Infinity);
  const text = JSON.stringify(storeFiles(status.paths, { checkout, env, day: folder, objects, deadline }));
  const id = sha256(JSON.stringify([worktree, head, branch, text])).slice(0, 12);
  const last = today.at(-1);
  // A hook does not retry a copy that failed. So if one failed today, a snapshot with no time limit copies afresh.
  const isTrusted = timeLimit !== undefined || !today.some((one) => one.lacksCommits);
  const heads = isTrusted ? today.flatMap((one) => one.head ?? []) : [];
  const elsewhere = head === null || heads.includes(head) ? undefined : keptElsewhere(checkout, worktree, heads);
  if (last?.id === id && !elsewhere) return { ...last, worktree, folder };
  const lacksCommits = (head !== null && elsewhere && !objects.keepCommits(head, elsewhere)) || undefined;
  if (lacksCommits && timeLimit === undefined) throw cannotTake(root, "copy its commits");

  const manifest = objects.writeBlob(Buffer.from(text));
  const entry = { id, time, ...occasion, path: root, branch, head, manifest, lacksCommits };
  addSnapshot(folder, entry);
  if (today.length === 0) bestEffort(() => sweepSnapshots(stateDir));
  if ((today.length + 1) % COMPACT_EVERY === 0) objects.compact();
  return { ...entry, worktree, folder };
}

/**
 * Takes a snapshot within a time limit and ignores errors, because a hook must not delay or fail the agent's action.
 */
export function trySnapshot(checkout: FoundCheckout | undefined, occasion: Occasion, status?: CheckoutStatus): void {
  if (checkout)
    bestEffort(() => takeSnapshot(checkout, occasion, { env: process.env, status, timeLimit: HOOK_TIME_MS }));
}

/**
 * The revisions whose history a snapshot need not copy: remote branches, the main checkout's HEAD, and earlier copies.
 * In the main checkout, only commits made since its first snapshot are copied. For that first snapshot this returns
 * `undefined`, which means that nothing is copied.
 */
function keptElsewhere({ gitDir, stateDir }: FoundCheckout, worktree: string, heads: string[]): string[] | undefined {
  const known = unique(heads).slice(-MOST_KNOWN);
  if (gitDir !== path.dirname(stateDir)) return ["--remotes", "main-worktree/HEAD", ...known];
  const latest = known.at(-1) ?? snapshotsOf(stateDir, worktree).at(-1)?.head;
  return latest ? ["--remotes", latest, ...known] : undefined;
}

function objectFormatOf(commonDir: string, head: string | null): string {
  const isLong = head
    ? head.length > 40
    : /objectformat *= *sha256/i.test(readText(path.join(commonDir, "config")) ?? "");
  return isLong ? "sha256" : "sha1";
}

function cannotTake(root: string, what: string): MfcError {
  return new MfcError("GIT_FAILED", `Cannot take a snapshot of ${root}, because git could not ${what}.`, {
    hint: "Run `git status` there to see why, and check that the disk is not full.",
  });
}
