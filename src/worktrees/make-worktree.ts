import fs from "node:fs";
import path from "node:path";
import { changedManifests } from "../engine/checks/setup.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { DiskView } from "../git/checkout/disk.js";
import { ignoredAmong } from "../git/checkout/path-status.js";
import { MANAGER_FILES } from "../git/hooks.js";
import { resolveCommit } from "../git/refs/refs.js";
import { copyRules, redirectsInto, sourcesOf } from "../git/worktree/copy-rules.js";
import { findDependencies, isVirtualEnvironment } from "../git/worktree/dependencies.js";
import { redirectEnvironment } from "../git/worktree/environment.js";
import { checkoutRoots } from "../git/worktree/equipment.js";
import { findNeighbours, linkSiblings } from "../git/worktree/neighbours.js";
import { pythonSettings } from "../git/worktree/python.js";
import { cloneSubmodules } from "../git/worktree/submodules.js";
import { surveyFiles, type Survey } from "../git/worktree/survey.js";
import { refusal } from "../model/errors/errors.js";
import { describeEnd, runCommand, shellCommand, succeeded } from "../system/command.js";
import { lstat } from "../system/files.js";
import { mirror } from "../system/mirror.js";
import type { Redirects } from "../system/redirects.js";
import { copiedFiles } from "./uncommitted.js";

export interface NewWorktree {
  root: string;
  branch: string;
  /** The branch's commit. */
  tip: string;
  isInUsualPlace: boolean;
}

/** Checks a branch out in a new worktree that is ready to work in. If that fails, no worktree is left. */
export async function makeWorktree(
  context: ConfiguredContext,
  { root, branch, tip, isInUsualPlace }: NewWorktree,
): Promise<void> {
  const git = context.repository.git.with({ hooks: true });
  try {
    await git.text(["worktree", "add", "--quiet", "--", root, branch]);
    const survey = await surveyFiles(git.at({ cwd: root }), root);
    if (isInUsualPlace) linkSiblings(root, findNeighbours(root, survey, checkoutRoots(context.session).slice(0, 1)));
    await equip(context, root, tip, survey);
  } catch (error) {
    // Nobody has been told of the worktree yet, so it holds no work.
    await git.with({ detached: true }).attempt(["worktree", "remove", "--force", "--", root]);
    throw error;
  }
}

async function equip(context: ConfiguredContext, root: string, tip: string, survey: Survey): Promise<void> {
  const { repository, config, signal } = context;
  const { checkout } = repository;
  if (checkout) await cloneSubmodules(repository.git.at({ cwd: root }), root, checkout.root);
  const redirects = await copyDependencies(context, root);
  const command = config.worktree?.setup;
  if (command === undefined) return;
  if (checkout && (await changedManifests(context, await resolveCommit(checkout.git, "HEAD"), tip)).length === 0)
    return;
  const { env } = await redirectEnvironment(repository.git, redirects);
  const places = { root, folder: context.session.scratch(), own: root };
  if (survey.hasPython) Object.assign(env, pythonSettings(env, places, redirects));
  const result = await runCommand(shellCommand(command), { cwd: root, env, signal });
  if (succeeded(result)) return;
  const message = `The worktree's set-up command ${describeEnd(result)}.`;
  throw refusal([{ code: "SETUP_FAILED", message, detail: result.output, hint: "Fix worktree.setup in .mfcrc." }]);
}

async function copyDependencies({ repository, session, config }: ConfiguredContext, root: string): Promise<Redirects> {
  const { checkout, commonDir, objectFormat } = repository;
  // A hook manager's untracked settings would otherwise land as the agent's work.
  const settings = checkout ? [...(await ignoredAmong(checkout, MANAGER_FILES))].filter(Boolean) : [];
  const wanted = checkout ? await findDependencies(checkout, copiedFiles(config), settings) : [];
  const view = new DiskView(root, objectFormat);
  const free = wanted.filter((file) => view.approach(file)?.kind !== "blocked" && !lstat(path.join(root, file)));
  const sources = checkout ? await sourcesOf(checkout, free) : new Map<string, string>();
  const redirects = redirectsInto(root, { checkouts: checkoutRoots(session), commonDir }, sources);
  mirror({ root, sources, rules: copyRules(redirects) });
  for (const folder of free.map((file) => path.join(root, file)).filter(isVirtualEnvironment)) {
    if (!lstat(path.join(folder, ".gitignore"))) fs.writeFileSync(path.join(folder, ".gitignore"), "*\n");
  }
  return redirects;
}
