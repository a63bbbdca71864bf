// Works out what each file of a checkout must become to restore a snapshot.

import fs from "node:fs";
import path from "node:path";
import { listSome, unique } from "../../base/collections.js";
import { ancestorsOf, joinPath } from "../../base/paths.js";
import type { Context } from "../../engine/repo/context.js";
import { ignoredAmong } from "../../git/checkout/path-status.js";
import { compareTrees, emptyTree } from "../../git/objects/diff.js";
import { Converter } from "../../git/objects/filters.js";
import { CONFLICT, mergeBytes } from "../../git/objects/merge.js";
import type { ObjectReader } from "../../git/objects/reader.js";
import { graphLacking, tipsAmong } from "../../git/refs/commit-graph.js";
import { mergeBase } from "../../git/refs/refs.js";
import type { Target } from "../../git/refs/target.js";
import { checkoutAt, type Checkout, type GitRepository } from "../../git/repository.js";
import { isRegular, MODE, sameEntry, toMode, type Entry, type EntryChange, type Mode } from "../../model/entry.js";
import type { Manifest } from "../../store/snapshot-store.js";
import { bestEffort, writeNew } from "../../system/plain-files.js";
import { formerCommits } from "../measure/inherited.js";
import { coveredBy } from "../supplied.js";
import { readOverview } from "../targets/overview.js";
import { routeIn } from "../targets/route.js";
import { tipFor } from "../targets/tip.js";
import { isChosen } from "../uncommitted.js";

/** A file as git stores it, or as bytes for the disk. */
export type WantedFile = { stored: Entry } | { bytes: Buffer; mode: Mode } | null;

export interface Restoring {
  context: Context;
  checkout: Checkout;
  /** The snapshot's commit, and how its files differed from that. */
  saved: { head: string | null; manifest: Manifest };
  now: { head: string | null; manifest: Manifest };
  reader: ObjectReader;
  /** The paths to restore. The default is all files. */
  chosen: string[] | undefined;
  warn: (message: string) => void;
}

/** Gives the wanted version of each path that may differ from the snapshot. */
export async function wantedState(restoring: Restoring): Promise<Map<string, WantedFile>> {
  const { context, saved, now, reader, chosen, warn } = restoring;
  const { repository, session } = context;
  const [before, after] = [entriesIn(saved.manifest), entriesIn(now.manifest)];
  const committed = await changesFrom(repository, saved.head, now.head);
  const isWanted = (file: string): boolean => !chosen || isChosen(chosen, file);
  const lacks = coveredBy(saved.manifest.skipped);
  const lacking = saved.manifest.skipped.filter(isWanted);
  if (lacking.length > 0) warn(`The snapshot skipped ${listSome(lacking)}, so mfc cannot restore that.`);

  const wanted = new Map<string, WantedFile>();
  const paths = unique([
    ...before.keys(),
    ...after.keys(),
    ...now.manifest.skipped,
    ...committed.map((one) => one.path),
  ]);
  for (const file of paths.filter((one) => isWanted(one) && !lacks(one))) {
    const raw = before.get(file);
    const entry = raw === undefined ? await session.objects.at(saved.head).entry(file) : raw;
    if (!entry && now.manifest.skipped.includes(file)) warn(`${file} is left in place, since no snapshot can hold it.`);
    else if (entry?.mode === MODE.submodule) continue;
    else
      wanted.set(file, entry && (raw ? { bytes: await reader.read(entry.id), mode: entry.mode } : { stored: entry }));
  }
  if (!chosen) await keepWhatHasLanded(restoring, wanted);
  for (const file of await ignoredOnceRestored(restoring, wanted)) wanted.delete(file);
  return wanted;
}

/**
 * The new files that the snapshot's own .gitignore files ignore. They may have existed at the time, so they must not be
 * deleted.
 */
async function ignoredOnceRestored(
  { context, checkout, saved, now }: Restoring,
  wanted: Map<string, WantedFile>,
): Promise<Set<string>> {
  const { session } = context;
  const toDelete = now.manifest.files.flatMap(({ path: file, added }) =>
    added && wanted.get(file) === null ? file : [],
  );
  const rules = ["", ...unique(toDelete.flatMap(ancestorsOf))].map((folder) => joinPath(folder, ".gitignore"));
  const [before, after] = [entriesIn(saved.manifest), entriesIn(now.manifest)];
  if (toDelete.length === 0 || (saved.head === now.head && !rules.some((file) => before.has(file) || after.has(file))))
    return new Set();
  const root = session.scratch();
  for (const file of rules) {
    const version = wanted.get(file);
    const bytes =
      version === undefined
        ? bestEffort(() => fs.readFileSync(path.join(checkout.root, file)))
        : version && ("bytes" in version ? version.bytes : await session.objects.reader.read(version.stored.id));
    if (bytes) writeNew(path.join(root, file), bytes);
  }
  return ignoredAmong(checkoutAt(checkout.git, root, checkout.gitDir), toDelete);
}

export function entriesIn({ files }: Manifest): Map<string, Entry | null> {
  return new Map(files.map(({ path: file, entry }) => [file, entry && { mode: toMode(entry.mode), id: entry.id }]));
}

async function changesFrom(repository: GitRepository, from: string | null, to: string | null): Promise<EntryChange[]> {
  return from === to ? [] : (await compareTrees(repository, from, to ?? emptyTree(repository))).changes;
}

/** The latest commit that `head` has from the target, even if an amend or a rebase has since replaced it there. */
async function lastArrived(
  repository: GitRepository,
  target: Target,
  tip: string,
  head: string,
): Promise<string | null> {
  const graph = await graphLacking(repository.git, [tip], head);
  const { rewritten } = await formerCommits(repository, target, graph, [...graph.keys()]);
  return repository.git.lookup(["merge-base", head, tip, ...tipsAmong(graph, new Set(rewritten))]);
}

/**
 * Keeps what has landed on the target and reached the checkout since the snapshot. Removing it would count as this
 * worktree's work, so the next `land` would revert what others have done.
 */
async function keepWhatHasLanded(
  { context, checkout, saved, now, warn }: Restoring,
  wanted: Map<string, WantedFile>,
): Promise<void> {
  const { repository, session } = context;
  if (saved.head === null || now.head === null || saved.head === now.head) return;
  const route = await routeIn(context, await readOverview(context), checkout).catch(() => undefined);
  const tip = route?.isOwn ? now.head : route && (await tipFor(context, route));
  const arrived = route && tip ? await lastArrived(repository, route.target, tip, now.head) : null;
  const shared = arrived && (await mergeBase(repository.git, saved.head, arrived));
  if (!route || !shared) return;

  const converter = new Converter(session, { checkout, snapshot: session.objects.at(now.head) });
  const bytesOf = async (file: string, version: WantedFile): Promise<Buffer | null | undefined> =>
    version &&
    ("bytes" in version ? version.bytes : (await converter.toDisk([{ path: file, entry: version.stored }]))[0]);
  const [kept, overruled]: [string[], string[]] = [[], []];
  for (const { path: file, before, after } of await changesFrom(repository, shared, arrived)) {
    const own = wanted.get(file);
    if (own === undefined || after?.mode === MODE.submodule) continue;
    const [base, landed] = [before && { stored: before }, after && { stored: after }];
    const stored = own && ("stored" in own ? own.stored : undefined);
    if (stored !== undefined && sameEntry(stored, after)) continue;
    if (stored !== undefined && sameEntry(stored, before)) {
      wanted.set(file, landed);
      kept.push(file);
      continue;
    }
    const [old, ours, theirs] = await Promise.all([base, own, landed].map((version) => bytesOf(file, version)));
    if (ours && theirs?.equals(ours)) continue;
    const mode = own && ("stored" in own ? own.stored.mode : own.mode);
    const bytes =
      old && ours && theirs && mode && isRegular(mode)
        ? await mergeBytes(session, { base: old, ours, theirs })
        : CONFLICT;
    if (bytes === CONFLICT || !mode) overruled.push(file);
    else {
      wanted.set(file, { bytes, mode });
      kept.push(file);
    }
  }
  const { name } = route.target;
  if (kept.length > 0)
    warn(
      `What has reached ${name} since the snapshot stays, in ${listSome(kept)}. To restore such a file exactly, give its path.`,
    );
  if (overruled.length > 0)
    warn(
      `The snapshot's ${listSome(overruled)} replaced what has reached ${name} since. See \`git mfc diff\` before you land.`,
    );
}
