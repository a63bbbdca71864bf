import { MfcError } from "../../model/errors/errors.js";
import type { Git } from "../exec/git.js";
import { resolveCommit } from "./refs.js";

export const PLAN_TRAILER = "Change-Plan";
export const UNDO_TRAILER = "Undoes-Plan";

export interface PlanCommit {
  commit: string;
  subject: string;
  planId: string;
  undoes: string | undefined;
  /** The commit names other plans too, as a squash does. */
  isShared: boolean;
}

const PAGE = 50;
const TRAILERS = new RegExp(`^(?:${UNDO_TRAILER}: (\\S+)\n)?${PLAN_TRAILER}: (\\S+)$`, "gm");

/** The commits up to `head` that plans made, newest first. Trailers find them, so a rebase hides none. */
export async function* planCommits(git: Git, head: string | null, planId = ""): AsyncGenerator<PlanCommit> {
  if (head === null) return;
  for (let skip = 0, count = PAGE; ; skip += count, count *= 4) {
    const selection = ["--fixed-strings", `--grep=${PLAN_TRAILER}: ${planId}`, `--skip=${skip}`, `-n${count}`];
    const format = ["-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "--format=%H%n%s%n%b"];
    const records = await git.fields(["log", "--no-merges", ...selection, ...format, head, "--"]);
    for (const record of records) {
      const [commit = "", subject = ""] = record.split("\n", 2);
      const plans = [...record.matchAll(TRAILERS)].toReversed();
      for (const [, undoes, id = ""] of plans)
        yield { commit, subject, planId: id, undoes, isShared: plans.length > 1 };
    }
    if (records.length < count) return;
  }
}

/** A commit's first parent. `git log` would show none at the edge of a shallow clone, as if it had added every file. */
export async function parentOf(git: Git, commit: string): Promise<string | null> {
  const parent = /^tree \w+\nparent (\w+)/.exec(await git.text(["cat-file", "commit", commit]))?.[1];
  if (parent === undefined || (await resolveCommit(git, parent)) !== null) return parent ?? null;
  const hint = "Fetch more history with `git fetch --deepen=1`, then try again.";
  throw new MfcError("UNKNOWN_COMMIT", `This shallow clone lacks the commit before ${commit}.`, { hint });
}

export interface CommitMessage {
  commit: string;
  message: string;
}

/** The commits that descend from `from`, up to `to`, oldest first. */
export async function descendants(git: Git, from: string | null, to: string): Promise<CommitMessage[]> {
  const format = ["-z", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "--format=%H%n%B"];
  const records = await git.fields([
    "log",
    "--first-parent",
    "--reverse",
    ...format,
    ...(from ? ["--ancestry-path", `${from}..${to}`] : [to]),
    "--",
  ]);
  return records.map((record) => ({
    commit: record.slice(0, record.indexOf("\n")),
    message: record.slice(record.indexOf("\n") + 1),
  }));
}
