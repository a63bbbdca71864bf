import path from "node:path";
import { unique } from "../base/collections.js";
import { isWithin, outermost } from "../base/paths.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { DiskView } from "../git/checkout/disk.js";
import { ignoredAmong } from "../git/checkout/path-status.js";
import { commandEnvironment } from "../git/exec/environment.js";
import { Hooks } from "../git/hooks.js";
import { allCheckouts } from "../git/refs/target.js";
import { checkoutAt, type Checkout } from "../git/repository.js";
import { copyRules, redirectsInto, sourcesOf } from "../workspace/supply/copy-rules.js";
import { findDependencies } from "../workspace/supply/dependencies.js";
import { redirectEnvironment } from "../workspace/supply/environment.js";
import { checkoutRoots } from "../workspace/supply/equipment.js";
import { linkEncryptionKeys } from "../git/checkout/git-crypt.js";
import { isInstalledBefore, whyUnsuited } from "../workspace/supply/installed.js";
import { findNeighbours, linkSiblings } from "../workspace/supply/neighbours.js";
import { cloneSubmodules } from "../git/checkout/own-submodules.js";
import { pythonSettings } from "../workspace/languages/python.js";
import { surveyFiles, type Survey } from "../workspace/supply/survey.js";
import { MfcError, refusal } from "../model/errors/errors.js";
import { describeEnd, runCommand, shellCommand, succeeded } from "../system/command.js";
import { listFolder, lstat } from "../system/files.js";
import { mirror } from "../system/mirror.js";
import { runProcess } from "../system/process.js";
import type { Redirects } from "../system/redirects.js";
import { rescueSubmodules } from "./submodules.js";
import { coveredBy, recordSupplied } from "./supplied.js";
import { findWantedFiles, lendersTo } from "./wanted-files.js";

export interface NewWorktree {
  root: string;
  branch: string;
  /** The branch's commit. */
  tip: string;
  isInUsualPlace: boolean;
}

/** Untracked paths of a checkout that are to be copied. */
type Loan = [lender: Checkout, paths: string[]];

/**
 * Checks a branch out in a new worktree that is ready to work in, and records what it put there. If that fails, no
 * worktree is left. What could not be supplied is told in `warning` events.
 */
export async function makeWorktree(
  context: ConfiguredContext,
  { root, branch, tip, isInUsualPlace }: NewWorktree,
): Promise<void> {
  const git = context.repository.git.with({ hooks: true });
  await git.text(["worktree", "add", "--quiet", "--no-checkout", "--", root, branch]);
  try {
    const worktree = checkoutAt(git, root, await git.at({ cwd: root }).text(["rev-parse", "--absolute-git-dir"]));
    await checkOut(context, worktree, tip);
    const survey = await surveyFiles(worktree.git, root);
    if (isInUsualPlace) linkSiblings(root, findNeighbours(root, survey, checkoutRoots(context.session).slice(0, 1)));
    for (const message of await supply(context, worktree, survey)) context.emit({ type: "warning", message });
  } catch (error) {
    // Nobody has been told of the worktree yet, so it holds no work.
    await git.with({ detached: true }).attempt(["worktree", "remove", "--force", "--", root]);
    throw error;
  }
}

/** The second half of `git worktree add`, which gives no chance to bring the keys that a filter needs. */
async function checkOut(context: ConfiguredContext, { root, gitDir, git }: Checkout, tip: string): Promise<void> {
  const { repository, session, signal } = context;
  linkEncryptionKeys(repository.commonDir, gitDir);
  await git.text(["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
  const hook = (await Hooks.find(repository.git, repository.commonDir, session.settings)).command("post-checkout");
  if (!hook) return;
  const env = { ...commandEnvironment(git.env), ...(await Hooks.environment(git)) };
  const args = ["-c", 'exec "$@" >&2', "mfc", ...hook, "0".repeat(tip.length), tip, "1"];
  const { status, stderr } = await runProcess("/bin/sh", args, { cwd: root, env, signal });
  if (status === 0) return;
  throw new MfcError("GIT_FAILED", `The post-checkout hook failed in the new worktree. ${stderr}`.trim(), {
    hint: "Fix what the hook reports, then try again.",
  });
}

/** Gives warnings. */
async function supply(context: ConfiguredContext, worktree: Checkout, survey: Survey): Promise<string[]> {
  const { repository, session, config } = context;
  const lenders = lendersTo(context, worktree);
  const others = allCheckouts(repository, session.settings).filter(({ gitDir }) => gitDir !== worktree.gitDir);
  await rescueSubmodules(context);
  const warnings = await cloneSubmodules(repository, worktree, unique([...lenders, ...others].map(({ root }) => root)));

  const command = config.worktree?.setup;
  // A set-up command is surer than what an agent has installed in its own worktree.
  const candidates = command === undefined ? [...lenders, ...others] : lenders.slice(0, 1);
  const { loan, unsuited } = await chooseDependencies(candidates, worktree, survey);
  const loans = loan ? [loan] : [];
  for (const lender of lenders) loans.push([lender, await findWantedFiles(context, lender, worktree)]);
  const { copied, redirects } = await copy(context, worktree, loans);

  if (command !== undefined) {
    if (!loan || unsuited || isInstalledBefore(loan[0].root, loan[1], survey.manifests))
      await setUp(context, worktree, command, survey, redirects);
  } else if (unsuited) {
    const advice = "Install them in the new worktree, or set worktree.setup in .mfcrc so that `start` does.";
    warnings.push(`mfc found no installed dependencies that match this commit: ${unsuited}. ${advice}`);
  }
  await recordSupplied(context, worktree, await listSupplied(worktree, copied), {
    format: 1,
    isGuessed: false,
    files: [],
  });
  return warnings;
}

/** The dependencies of the first checkout where they suit the worktree; else the first one's, and why those do not. */
async function chooseDependencies(
  candidates: Checkout[],
  { root }: Checkout,
  { manifests }: Survey,
): Promise<{ loan?: Loan; unsuited?: string }> {
  let first: { loan: Loan; unsuited: string } | undefined;
  for (const lender of candidates) {
    const unsuited = whyUnsuited(lender.root, root, manifests);
    if (first && unsuited) continue;
    const loan: Loan = [lender, await findDependencies(lender, [])];
    if (unsuited) first = { loan, unsuited };
    else if (!first || loan[1].length > 0) return { loan };
  }
  return first ?? {};
}

/** Of two loans with the same path, the first counts. Nothing that the worktree has already is replaced. */
async function copy(
  { repository: { commonDir, objectFormat }, session }: ConfiguredContext,
  { root }: Checkout,
  loans: Loan[],
): Promise<{ copied: string[]; redirects: Redirects }> {
  const view = new DiskView(root, objectFormat);
  const checkouts = checkoutRoots(session);
  const sources = new Map<string, string>();
  for (const [lender, paths] of loans) {
    const isTaken = coveredBy([...sources.keys()]);
    const isFree = (file: string): boolean =>
      !isTaken(file) && view.approach(file)?.kind !== "blocked" && !lstat(path.join(root, file));
    const holdsWorktree = (file: string): boolean =>
      checkouts.some((one) => isWithin(one, path.join(lender.root, file)));
    // A folder that holds a worktree, as .claude may, is copied without it.
    const split = (file: string): string[] => {
      const folder = path.join(lender.root, file);
      if (checkouts.includes(folder)) return [];
      return holdsWorktree(file) ? listFolder(folder).flatMap((name) => split(`${file}/${name}`)) : [file];
    };
    for (const [file, source] of await sourcesOf(lender, outermost(paths.flatMap(split).filter(isFree))))
      sources.set(file, source);
  }
  const redirects = redirectsInto(root, { checkouts, commonDir }, sources);
  mirror({ root, sources, rules: copyRules(redirects) });
  return { copied: [...sources.keys()], redirects };
}

async function setUp(
  { repository, session, signal }: ConfiguredContext,
  { root }: Checkout,
  command: string,
  survey: Survey,
  redirects: Redirects,
): Promise<void> {
  const { env } = await redirectEnvironment(repository.git, redirects);
  const places = { root, folder: session.scratch(), own: root };
  if (survey.hasPython) Object.assign(env, pythonSettings(env, places, redirects));
  const result = await runCommand(shellCommand(command), { cwd: root, env, signal });
  if (succeeded(result)) return;
  const message = `The worktree's set-up command ${describeEnd(result)}.`;
  throw refusal([{ code: "SETUP_FAILED", message, detail: result.output, hint: "Fix worktree.setup in .mfcrc." }]);
}

/**
 * Nobody has worked here yet, so whatever is untracked was supplied. Dependencies and ignored copies count as whole
 * folders. All else counts file by file, so that a new file beside a copy is work.
 */
async function listSupplied(worktree: Checkout, copied: string[]): Promise<string[]> {
  const [dependencies, ignored, visible] = await Promise.all([
    findDependencies(worktree, []),
    ignoredAmong(worktree, copied),
    worktree.git.fields(["ls-files", "-z", "--others", "--exclude-standard"]),
  ]);
  const files = visible.map((file) => file.replace(/\/$/, ""));
  return outermost([...dependencies, ...copied.filter((file) => ignored.has(file)), ...files]);
}
