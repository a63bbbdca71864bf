// Works out what a worktree's branch and files become when its target is brought in. It writes only git objects.

import { required } from "../../base/collections.js";
import { splitLines } from "../../base/text.js";
import type { ConfiguredContext } from "../../engine/repo/context.js";
import type { Git } from "../../git/exec/git.js";
import { createCommit, throwawayCommit } from "../../git/objects/commit.js";
import { isAncestor, resolveTree } from "../../git/refs/refs.js";
import type { Conflict, TreeMerge } from "../../merge/conflict.js";
import { mergePlace } from "../../merge/merge.js";
import { replayCommits } from "../../merge/replay-commits.js";
import { isRegular, type Entry } from "../../model/entry.js";
import { measure, type Measured } from "../measure/measure.js";
import { commitWith } from "../measure/set-aside.js";
import { squash } from "../squash.js";
import { takeWork, type Taken } from "../take.js";
import { syncMessage } from "./reflog.js";

type Conflicted = Exclude<TreeMerge, { tree: string }>;

/** A commit that is to be brought into a worktree: its target's, or that of its pull request. */
export interface Incoming {
  name: string;
  tip: string;
  isTarget: boolean;
  /** All the worktree's work, merged with `tip`. */
  merge: TreeMerge;
  /** Whether the worktree has commits to land. */
  hasWork: boolean;
  /** The last of the worktree's commits that is not its work. */
  after?: string | undefined;
  /** The commit that the branch moves to, and its reflog's message. */
  next: () => Promise<{ commit: string; reason: string }>;
}

export async function fromTargetTip(context: ConfiguredContext, taken: Taken, tip: string): Promise<Incoming> {
  const { git } = required(taken.source.checkout ?? undefined);
  const measured = await measure(context, git, taken, tip, { lockfiles: "regenerate" });
  const { merge, after, ahead } = measured;
  const next = (): ReturnType<Incoming["next"]> => nextHead(context, taken, tip, measured);
  return { name: taken.route.target.name, tip, isTarget: true, merge, hasWork: ahead > 0, after, next };
}

/** Whether markers can show all these conflicts. A conflict without markers would silently drop one side's change. */
export function canBeMarked(conflicts: Conflict[]): boolean {
  return conflicts.length > 0 && conflicts.every(({ places, deletedBy }) => places.length > 0 || deletedBy);
}

/** A commit of the merged files, with markers. Gives `undefined` if some conflict cannot have any. */
export async function markedFiles(
  context: ConfiguredContext,
  { ours, theirs }: Record<"ours" | "theirs", string>,
  merge: Conflicted,
): Promise<string | undefined> {
  const { repository, session } = context;
  if (!canBeMarked(merge.unresolved)) return undefined;
  const marked = await throwawayCommit(repository.git, await merge.markedTree());
  const whole: [string, Entry][] = [];
  for (const { file, deletedBy } of merge.unresolved.filter(({ places }) => places.length === 0)) {
    const entry = await session.objects.at(marked).entry(file);
    const bytes = entry && isRegular(entry.mode) ? await session.objects.reader.read(entry.id) : undefined;
    if (!entry || !bytes || bytes.includes(0)) return undefined;
    const lines = splitLines(bytes.toString("latin1"));
    const ending = lines[0]?.endsWith("\r\n") ? "\r\n" : "\n";
    const kept = Buffer.concat([bytes, Buffer.from(lines.at(-1)?.endsWith("\n") === false ? ending : "")]);
    const [before, after] =
      deletedBy === "ours"
        ? [`<<<<<<< ${ours} deleted this file${ending}=======`, `>>>>>>> ${theirs}`]
        : [`<<<<<<< ${ours}`, `=======${ending}>>>>>>> ${theirs} deleted this file`];
    const input = Buffer.concat([Buffer.from(before + ending), kept, Buffer.from(after + ending)]);
    whole.push([file, { ...entry, id: await repository.git.text(["hash-object", "-w", "--stdin"], { input }) }]);
  }
  return whole.length === 0 ? marked : commitWith(context, marked, whole, null);
}

/**
 * The commit that the branch moves to, and its reflog's message. That commit has the target's version of each file in
 * conflict, so that discarding the markers reverts nothing on the target. `all` measures the work including uncommitted
 * edits.
 */
async function nextHead(
  context: ConfiguredContext,
  taken: Taken,
  tip: string,
  all: Measured,
): Promise<{ commit: string; reason: string }> {
  const { session } = context;
  const { source, route, work } = taken;
  const { git } = required(source.checkout ?? undefined);
  const head = required(work.head ?? undefined);
  const { name } = route.target;
  if (await isAncestor(git, head, tip)) return { commit: tip, reason: syncMessage("fast-forward", name) };
  const rebased = syncMessage("rebase", name);
  if (all.ahead === 0 && !route.isLongLived) return { commit: tip, reason: syncMessage("move", name) };

  const { merge } =
    work.paths.length === 0
      ? all
      : await measure(context, git, await takeWork(context, source, route, []), tip, { lockfiles: "regenerate" });
  const tree = merge.tree ?? (await withTargetsSide(context, merge, tip));
  const sign = session.settings.isOn("commit.gpgsign");
  if (all.hasOnlyOwn || route.isLongLived) {
    const commit = await commitMerge(context, git, { tree, parents: [head, tip], from: name, into: source.name });
    return { commit, reason: syncMessage("merge", name) };
  }
  // Rebase, because a merge would keep the commits that have landed in another form, or that the target has dropped.
  const replay = await replayCommits(mergePlace(context, git, "regenerate"), all.commits, tip);
  const last = replay.conflicts ? undefined : (replay.commits.at(-1)?.commit ?? tip);
  if (last !== undefined && (await resolveTree(git, last)) === tree) return { commit: last, reason: rebased };
  const { message = `Work on ${source.name}`, author } = squash(all.commits, undefined);
  return { commit: await createCommit(git, { tree, parent: tip, message, author, sign }), reason: rebased };
}

export function commitMerge(
  { session }: ConfiguredContext,
  git: Git,
  { tree, parents, from, into }: { tree: string; parents: [string, string]; from: string; into: string },
): Promise<string> {
  const flags = [
    ...parents.flatMap((parent) => ["-p", parent]),
    ...(session.settings.isOn("commit.gpgsign") ? ["-S"] : []),
  ];
  return git.text(["commit-tree", tree, ...flags], { input: `Merge branch '${from}' into ${into}\n` });
}

/** The merged tree, with the version of `tip` for each file in conflict. */
export async function withTargetsSide(context: ConfiguredContext, merge: Conflicted, tip: string): Promise<string> {
  const target = context.session.objects.at(tip);
  const entries = await Promise.all(
    merge.conflicts.map(async (file): Promise<[string, Entry | null]> => [file, await target.entry(file)]),
  );
  const commit = await commitWith(context, await merge.markedTree(), entries, null);
  return context.repository.git.text(["rev-parse", `${commit}^{tree}`]);
}
