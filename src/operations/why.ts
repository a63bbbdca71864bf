import path from "node:path";
import { required } from "../base/collections.js";
import { splitLines } from "../base/text.js";
import type { Context } from "../engine/repo/context.js";
import { argumentPath, pathProblem } from "../engine/repo/paths.js";
import { pathspecs, type Git } from "../git/exec/git.js";
import { COUNT_TRAILER, planCommits } from "../git/refs/history.js";
import { madeItsCommit, readReflog } from "../git/refs/reflog.js";
import { currentBranch } from "../git/refs/refs.js";
import { branchTarget } from "../git/refs/target.js";
import type { Checkout } from "../git/repository.js";
import { MfcError, refusal } from "../model/errors/errors.js";
import type { WhyResult } from "../model/snapshots.js";
import type { WhyOptions } from "../model/work-options.js";
import { knownWorktreeId } from "../store/worktree-ids.js";
import { lstat, readText } from "../system/plain-files.js";
import { Origins } from "../worktrees/origins.js";
import { requireCheckout } from "./checkout.js";

/**
 * The commit, landing, worktree, agent and prompts behind a line in this checkout, or behind a file's latest change.
 */
export async function explainFile(context: Context, given: string, { line }: WhyOptions): Promise<WhyResult> {
  const { repository } = context;
  const checkout = requireCheckout(context);
  const file = argumentPath(context, given);
  const problem = pathProblem(context, file);
  if (problem) throw refusal([problem]);
  const id = await (line === undefined ? latestChange(checkout, file) : changeOfLine(checkout, file, line));
  const origins = new Origins(repository);
  const planId = id === null ? undefined : await planOf(checkout.git, id);
  const isHere = id === null || (planId === undefined && (await wasCommittedHere(context, checkout, id)));
  const [own, ref] = [knownWorktreeId(checkout.gitDir) ?? "", await currentBranch(repository, checkout.gitDir)];
  const here = { name: ref === null ? path.basename(checkout.root) : branchTarget(ref).name, path: checkout.root };
  const origin = isHere ? origins.ofUnlanded(own, here) : origins.plans.get(planId ?? "");
  const author = origin?.authors.at(-1);
  return {
    file,
    line,
    commit: id === null ? null : await describeCommit(checkout.git, id),
    planId,
    worktree: origin && { name: origin.name, path: origin.path },
    agent: author?.agent,
    session: author?.session,
    prompts: (origin ? origins.promptsOf(origin) : []).map(({ time, session, prompt }) => ({
      time,
      session,
      text: prompt,
    })),
  };
}

/** The commit that last changed the file, or `null` if the file has uncommitted changes. */
async function latestChange({ git }: Checkout, file: string): Promise<string | null> {
  const limit = required(pathspecs([file]));
  if ((await git.text(["status", "--porcelain", "--untracked-files=all", ...limit])) !== "") return null;
  const { stdout } = await git.attempt(["rev-list", "-n1", "HEAD", ...limit]);
  if (stdout.length > 0) return stdout.toString().trim();
  throw new MfcError("INVALID_PATH", `Git knows nothing of ${file}.`, {
    hint: "Name a file that is tracked, or new and not ignored.",
  });
}

/** The commit that last changed the line, or `null` if that change is not committed. */
async function changeOfLine(checkout: Checkout, file: string, line: number): Promise<string | null> {
  const { root, git } = checkout;
  const stat = lstat(path.join(root, file));
  if (!stat?.isFile())
    throw new MfcError("INVALID_PATH", `There is no file ${file}.`, {
      hint: "For a deleted file, leave out the line number.",
    });
  const count = splitLines(readText(path.join(root, file)) ?? "").length;
  if (line > count) throw new MfcError("USAGE", `${file} has no line ${line}.`, { hint: `Its last line is ${count}.` });
  if ((await git.attempt(["cat-file", "-e", `HEAD:${file}`])).status !== 0)
    return latestChange(checkout, file).then(() => null);
  const [id = ""] = (await git.text(["blame", "--porcelain", `-L${line},${line}`, "--", file])).split(" ", 1);
  return /^0+$/.test(id) ? null : id;
}

/** Of the commits that `land --keep-commits` brings, only the last names the plan. */
async function planOf(git: Git, commit: string): Promise<string | undefined> {
  for await (const found of planCommits(git, `${commit}^!`)) return found.planId;
  const later = await git.text([
    "rev-list",
    "--ancestry-path",
    "--fixed-strings",
    `--grep=${COUNT_TRAILER}: `,
    `${commit}..HEAD`,
    "--",
  ]);
  const next = later.split("\n").at(-1);
  if (!next) return undefined;
  const distance = Number(await git.text(["rev-list", "--count", `${commit}..${next}`, "--"]));
  for await (const found of planCommits(git, `${next}^!`)) if (distance < found.count) return found.planId;
  return undefined;
}

/** Whether the commit was made in this checkout, and the checkout is a linked worktree. */
async function wasCommittedHere({ repository }: Context, checkout: Checkout, commit: string): Promise<boolean> {
  if (checkout.gitDir === repository.commonDir) return false;
  return (await readReflog(repository, checkout)).some((entry) => entry.commit === commit && madeItsCommit(entry));
}

async function describeCommit(git: Git, id: string): Promise<WhyResult["commit"]> {
  const format = ["--no-show-signature", "--no-notes", "--encoding=UTF-8", "--format=%an%n%at%n%s"];
  const [author = "", time, subject = ""] = (await git.text(["log", "-n1", ...format, id, "--"])).split("\n");
  return { id, subject, author, time: new Date(Number(time) * 1000).toISOString() };
}
