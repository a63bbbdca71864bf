import { globMatcher } from "../../base/globs.js";
import { ancestorsOf } from "../../base/paths.js";
import type { PlanRequest } from "../../engine/input/request.js";
import { loadCredentialScanner, unlessSecret } from "../../formats/credentials.js";
import { compareTrees } from "../../git/objects/diff.js";
import type { PastCommit } from "../../git/refs/history.js";
import { allCheckouts } from "../../git/refs/target.js";
import type { EntryChange } from "../../model/entry.js";
import { MfcError, refusal } from "../../model/errors/errors.js";
import type { Allowance } from "./allowance.js";
import { countFiles, readChanges, type Holders } from "./read.js";
import { committedCopy, findInstalled, findSuspicious, findWipe, lostFiles, type Suspicion } from "./rules.js";

const IN_A_KEPT_COMMIT = "Rewrite the commit that has it, or land without --keep-commits.";

/** Work that mfc has collected, as it would land. */
export interface Collected {
  /** The commit that it is built on. */
  base: string | null;
  tree: string;
  /** From `base` to `tree`. */
  changes: EntryChange[];
  /** With --keep-commits, the commits that land before the one with `tree`. */
  kept?: PastCommit[];
  /** The commit that the files were checked out at, and the paths that have been changed since. */
  uncommitted: { head: string | null; paths: string[] };
  /** The new paths that were copied into the worktree, and committed there with the work. */
  copies?: string[];
  /** Where the work was done, if that is a folder that git does not list. */
  folder?: string;
}

/** Refuses work that holds something which should not land. Call it before the work's files are logged. */
export async function screenWork(request: PlanRequest, work: Collected, allowance: Allowance): Promise<void> {
  const problems = await suspicionsOf(request, work, allowance.paths);
  if (problems.length === 0) return;
  const how = allowance.howToPass(problems.map(({ file }) => file));
  const who = request.options.refuseCommands ? "ask the user to " : "";
  const hint = `Fix or take out what is named, and try again. Only if it is meant to land as it is, ${who}${how}.`;
  throw new MfcError("SUSPICIOUS_CHANGE", refusal(problems).message, { hint, problems });
}

/** Refuses a commit message that has a credential in it. Call it before the message is logged. */
export async function screenMessages(messages: (string | undefined)[]): Promise<void> {
  const text = messages.filter(Boolean).join("\n\n");
  const [found] = text === "" ? [] : (await loadCredentialScanner())("", text);
  if (!found) return;
  throw new MfcError("SUSPICIOUS_CHANGE", `A commit message of the work has ${found.name}.`, {
    hint: "Take it out of the message, and try again. Reword a commit with `git commit --amend` or `git rebase -i`, or give another message with -m.",
  });
}

/** Gives one problem for each path, sorted by path. */
async function suspicionsOf(request: PlanRequest, work: Collected, allowed: string[]): Promise<Suspicion[]> {
  const { repository, session, config } = request.context;
  const named = new Set(allowed);
  const matchesGlob = globMatcher(config.allow ?? [], { ignoreCase: session.settings.isOn("core.ignorecase") });
  const isAllowed = (file: string): boolean =>
    ["", ...ancestorsOf(file), file].some((step) => named.has(step)) || matchesGlob(file);
  const inspect = async (all: EntryChange[], tree: string): Promise<Suspicion[]> => {
    // Deletions are inspected even if their path is allowed, since they show which new files have only moved.
    const { found, others } = findInstalled(all.filter(({ path, after }) => !after || !isAllowed(path)));
    return [...found, ...findSuspicious(await readChanges(session, others, tree, () => holdersOf(request, work)))];
  };

  const uncommitted = new Set(work.uncommitted.paths);
  const lost = lostFiles(work.changes).filter((file) => uncommitted.has(file) && !isAllowed(file)).length;
  const tracked = await countFiles(session.objects.at(work.uncommitted.head), lost * 2);
  const copies = (work.copies ?? []).filter((file) => !isAllowed(file)).map(committedCopy);
  const found = [...findWipe(lost, tracked), ...copies, ...(await inspect(work.changes, work.tree))];
  const byFile = new Map(found.map((problem) => [problem.file, problem]));
  for (const { commit, tree, message } of work.kept ?? []) {
    const { changes } = await compareTrees(repository, work.base, commit);
    const place = `In the commit "${await unlessSecret(message.split("\n")[0] ?? "")}", `;
    for (const problem of await inspect(changes, tree)) {
      if (byFile.has(problem.file)) continue;
      byFile.set(problem.file, { ...problem, message: place + problem.message, hint: IN_A_KEPT_COMMIT });
    }
  }
  return [...byFile.values()].toSorted((a, b) => (a.file < b.file ? -1 : 1));
}

/** The main checkout outlasts every worktree, but a commit in its submodule is no use if the work goes to a remote. */
function holdersOf(
  { context: { repository, session }, options, isForRequest }: PlanRequest,
  { folder }: Collected,
): Holders {
  const checkouts = allCheckouts(repository, session.settings);
  const main = checkouts.find(({ gitDir }) => gitDir === repository.commonDir);
  return {
    roots: [...checkouts.map(({ root }) => root), ...(folder === undefined ? [] : [folder])],
    lasting: options.push === undefined && !isForRequest ? main?.root : undefined,
  };
}
