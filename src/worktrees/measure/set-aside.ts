// Explains why a worktree no longer has uncommitted work that has landed. If its owner edited the work away, that edit
// is new work. If a stash, a reset or a switch set it aside, the next landing must not revert what has landed.

import path from "node:path";
import pLimit from "p-limit";
import { required } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { PLAIN_INDEX } from "../../git/checkout/index-file.js";
import { nulTerminated } from "../../git/exec/git.js";
import { changedLines, sharedPart, type ChangedLines } from "../../git/objects/changed-lines.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { compareTrees, emptyTree } from "../../git/objects/diff.js";
import { namedTarget } from "../../git/refs/branches.js";
import { createdFrom, formerNames, readReflog, switchOf, type ReflogEntry } from "../../git/refs/reflog.js";
import { sameEntry, type Entry, type EntryChange } from "../../model/entry.js";
import { knownWorktreeId } from "../../store/worktree-ids.js";
import type { SourceNote } from "../notes.js";
import type { Source } from "../source.js";

/** What git has done to the source since the note's work was taken. */
interface GitActivity {
  /** Whether the work was taken from another worktree than the one that the source is in now. */
  isElsewhere: boolean;
  wasReset: boolean;
  stashed: Set<string>;
}

async function gitActivitySince({ repository }: Context, source: Source, note: SourceNote): Promise<GitActivity> {
  const { git } = repository;
  const { checkout, headLog, branch = "(no branch)" } = source;
  const since = headLog.slice(0, Math.max(headLog.length - (note.reflogLength ?? 0), 0));
  const mayDiscard = async (entry: ReflogEntry, at: number): Promise<boolean> => {
    if (!/^(reset|checkout|rebase|pull)/.test(entry.message)) return false;
    // `git switch -c` stays on its commit, and touches no file.
    const to = entry.commit === headLog[at + 1]?.commit ? switchOf(entry)?.to : undefined;
    if (to === undefined) return true;
    const log = formerNames(source.reflog).includes(to)
      ? source.reflog
      : await readReflog(repository, namedTarget(to).ref);
    return createdFrom(log.at(-1)) !== "HEAD" || required(log.at(-1)).time < Math.floor(note.takenAt / 1000);
  };
  const all = await readReflog(repository, "refs/stash");
  const known = all.findIndex(({ commit }) => commit === note.lastStash);
  const stashes = all
    .slice(0, known === -1 ? undefined : known)
    .filter(
      ({ time, message }) =>
        time >= Math.floor(note.takenAt / 1000) && message.replace(/^(WIP on|On) /, "").startsWith(`${branch}:`),
    );
  const stashed = await Promise.all(
    stashes.flatMap(({ commit }) => [
      git.fields(["diff-tree", "-r", "-z", "--no-renames", "--name-only", `${commit}^`, commit]),
      // The third parent has the untracked files, if there are any.
      git.fields(["ls-tree", "-r", "-z", "--name-only", "--full-tree", `${commit}^3`]).catch(() => []),
    ]),
  );
  return {
    isElsewhere: !checkout || (note.worktree !== undefined && note.worktree !== knownWorktreeId(checkout.gitDir)),
    // If the reflog does not cover the time since then, assume a reset.
    wasReset:
      !note.reflogLength ||
      headLog.length < note.reflogLength ||
      (await Promise.all(since.map(mayDiscard))).includes(true),
    stashed: new Set(stashed.flat()),
  };
}

/** The note's uncommitted changes that git has set aside. `readTree` gives what the source holds now. */
export async function changesSetAside(
  context: Context,
  source: Source,
  note: SourceNote,
  readTree: () => Promise<string>,
): Promise<EntryChange[]> {
  const { repository } = context;
  if (note.snapshot === note.head) return [];
  const { isElsewhere, wasReset, stashed } = await gitActivitySince(context, source, note);
  if (!isElsewhere && !wasReset && stashed.size === 0) return [];
  const [before, tree] = [note.head ?? emptyTree(repository), await readTree()];
  const { changes } = await compareTrees(repository, before, note.snapshot);
  const differing = new Map(
    (await compareTrees(repository, note.snapshot, tree)).changes.map((one) => [one.path, one.after]),
  );
  const isAside = async ({ path: file, before: entry }: EntryChange): Promise<boolean> => {
    if (!differing.has(file) || !(isElsewhere || wasReset || stashed.has(file))) return false;
    if (isElsewhere || sameEntry(entry, differing.get(file) ?? null)) return true;
    const linesTo = (to: string): Promise<ChangedLines> => changedLines(repository.git, before, to, [file]);
    const part = sharedPart(await linesTo(note.snapshot), await linesTo(tree));
    return stashed.has(file) ? part !== "all" : part === "none";
  };
  const verdicts = await pLimit(4).map(changes, isAside);
  return changes.filter((_, at) => verdicts[at]);
}

/**
 * Makes a commit of `tree` with other entries at some paths. It writes objects only through git, so that `status` can
 * redirect them to a temporary folder.
 */
export async function commitWith(
  { repository, session }: Context,
  tree: string,
  entries: [file: string, entry: Entry | null][],
  parent: string | null,
): Promise<string> {
  const git = repository.git.with({ index: path.join(session.scratch(), "index"), settings: PLAIN_INDEX });
  const nothing = { mode: "0", id: emptyTree(repository) };
  const lines = entries.map(([file, entry]) => `${(entry ?? nothing).mode} ${(entry ?? nothing).id}\t${file}`);
  await git.text(["read-tree", tree]);
  await git.text(["update-index", "-z", "--index-info"], { input: nulTerminated(lines) });
  return throwawayCommit(git, await git.text(["write-tree"]), parent);
}
