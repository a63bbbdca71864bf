// Tells whether one commit of a target has all that a commit of a source changed.

import { getOrCreate, required, unique } from "../../base/collections.js";
import { lineTerminated, pathspecs, type Git } from "../../git/exec/git.js";
import { changedLinesOf, type ChangedLines } from "../../git/objects/changed-lines.js";
import { throwawayCommit } from "../../git/objects/commit.js";
import { resolveTree } from "../../git/refs/refs.js";
import type { GitSession } from "../../git/session.js";
import { mergeCommits } from "../../merge/merge.js";
import type { TargetHistory } from "./target-history.js";

interface Search {
  from?: number;
  landed?: string[];
  /** It is called only for a likely match, since it walks the whole branch. */
  replaced?: () => string[];
}

export class SquashFinder {
  /** The target's commits that touch the source's files, oldest first. */
  readonly commits: string[];
  /** For each change to a line, the positions in `commits` that make it. */
  private readonly madeAt = new Map<string, number[]>();
  /**
   * The line that the target lacked for the last commit, which is tried first for the next. Otherwise a squash of
   * thousands of commits would have all its lines looked up once for each commit.
   */
  private lacking = "";

  private constructor(
    private readonly session: GitSession,
    private readonly git: Git,
    /** What each commit changed. */
    readonly source: Map<string, ChangedLines>,
    readonly target: Map<string, ChangedLines>,
  ) {
    this.commits = [...target.keys()];
    for (const [at, lines] of [...target.values()].entries())
      for (const [line, count] of lines) getOrCreate(this.madeAt, `${Math.sign(count)}${line}`, () => []).push(at);
  }

  /** Gives `undefined` if the target has not touched any file of the source's `commits`. */
  static async read(
    session: GitSession,
    git: Git,
    commits: string[],
    { revisions, compare }: TargetHistory,
  ): Promise<SquashFinder | undefined> {
    const listFiles = ["diff-tree", "-r", "-z", "--root", "--no-commit-id", "--no-renames", "--name-only", "--stdin"];
    const paths = unique(await git.fields(listFiles, { input: lineTerminated(commits) }));
    if (paths.length === 0) return undefined;
    const listCommits = ["rev-list", "--no-merges", "--full-history", "--topo-order", "--reverse"];
    const listed = await git.text([...listCommits, ...revisions, ...(pathspecs(paths) ?? [])]);
    if (listed === "") return undefined;
    const [source, target] = await Promise.all([
      changedLinesOf(git, commits),
      changedLinesOf(git, listed.split("\n").toSorted(compare), paths),
    ]);
    return new SquashFinder(session, git, source, target);
  }

  /**
   * The position in `commits` at which `commit` has arrived. The target must have made each of the changes in `lines`
   * between the position `from` and there, and merging `commit` into it must change nothing. That merge counts the
   * `landed` commits as ancestors of the target, and the `replaced` ones as ancestors of `commit`.
   */
  async find(
    commit: string,
    lines: ChangedLines,
    { from = 0, landed = [], replaced }: Search = {},
  ): Promise<number | undefined> {
    const { session, git } = this;
    const whenMade = (line: string, count: number): number | undefined =>
      this.madeAt.get(`${Math.sign(count)}${line}`)?.find((at) => at >= from);
    const stillThere = lines.get(this.lacking);
    if (lines.size === 0 || (stillThere !== undefined && whenMade(this.lacking, stillThere) === undefined))
      return undefined;
    let last = 0;
    for (const [line, count] of lines) {
      const made = whenMade(line, count);
      if (made === undefined) {
        this.lacking = line;
        return undefined;
      }
      last = Math.max(last, made);
    }
    const candidate = required(this.commits[last]);
    const grafted = await throwawayCommit(git, candidate, candidate, ...landed);
    const earlier = replaced?.() ?? [];
    const continued = earlier.length === 0 ? commit : await throwawayCommit(git, commit, commit, ...earlier);
    const { tree } = await mergeCommits({ session, git }, grafted, continued);
    return tree !== undefined && tree === (await resolveTree(git, candidate)) ? last : undefined;
  }
}
