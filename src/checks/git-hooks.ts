import fs from "node:fs";
import path from "node:path";
import { required } from "../base/collections.js";
import { commandEnvironment } from "../git/exec/environment.js";
import { COMMIT_HOOKS, Hooks, type HookName } from "../git/hooks.js";
import { authorForHooks, createCommit } from "../git/objects/commit.js";
import { setOrigHead } from "../git/refs/refs.js";
import { isDetached, type Target, type TargetState } from "../git/refs/target.js";
import { pushUrl } from "../git/remote.js";
import { MfcError } from "../model/errors/errors.js";
import type { ChangePlan } from "../model/plan.js";
import { runProcess } from "../system/process.js";
import { copyHooks } from "../workspace/hook-copies.js";
import { withPrivateRepository } from "../workspace/private-repository.js";
import type { Workspace } from "../workspace/workspace.js";
import type { CheckContext, CommandOwner } from "./owner.js";
import { planEnvironment, runInWorkspace, type WorkspaceCommand } from "./run-command.js";
import type { Runner } from "./runner.js";

export interface CommitInput {
  tree: string;
  message: string;
  parent: string | null;
  author?: ChangePlan["author"];
}

/** Where a commit is made. */
export interface CommitContext {
  /** The target, with the checkout whose hooks run. */
  at: TargetState;
  /** The target, with the checkout that has the dependencies. */
  supplied: TargetState;
  /** The branch that the hooks are to see. */
  branch: Target;
}

function hooksOf({ repository, session }: CheckContext, { checkout }: TargetState): Promise<Hooks> {
  return Hooks.find((checkout ?? repository).git, repository.commonDir, session.settings);
}

/** The hooks of `git commit` that exist and have something to do. */
export async function commitHooksOf(context: CheckContext, at: TargetState): Promise<(typeof COMMIT_HOOKS)[number][]> {
  const hooks = await hooksOf(context, at);
  return COMMIT_HOOKS.filter((name) => hooks.hasWork(name));
}

type RunHook = (name: HookName, args: string[], more?: Pick<WorkspaceCommand, "env" | "input">) => Promise<void>;

/** Makes the workspace look like a checkout of the branch at `commit`, while `use` runs the hooks `names`. */
async function withHooks<T>(
  runner: Runner,
  workspace: Workspace,
  { place: { at, branch }, commit, names }: { place: CommitContext; commit: string | null; names: HookName[] },
  use: (run: RunHook, gitDir: string) => Promise<T>,
): Promise<T> {
  const { session, repository } = runner.context;
  const checkout = at.checkout ?? repository.checkout;
  const { git } = checkout ?? repository;
  const [own, usual] = await Promise.all([hooksOf(runner.context, at), Hooks.environment(git, workspace.supply.env)]);
  const head = { ref: isDetached(branch) ? undefined : branch.ref, commit, git };
  return withPrivateRepository(session, workspace, head, async (gitDir) => {
    const copies = await copyHooks(session, workspace, { gitDir, checkout }, own, names);
    const run: RunHook = (name, args, more) =>
      runInWorkspace(runner, workspace, {
        kind: "hook",
        name,
        command: required(own.command(name)).join(" "),
        argv: [...(copies.command(name) ?? [path.join(copies.folder, name)]), ...args],
        input: more?.input,
        // This makes mfc's own block in the hook do nothing.
        env: { ...usual, MFC_IN_HOOK: `${name} ${workspace.root}`, ...more?.env },
      });
    return use(run, gitDir);
  });
}

/** Runs the hooks of `git commit` in the workspace, with the plan staged. They may change the tree and the message. */
export async function runCommitHooks(runner: Runner, place: CommitContext, given: CommitInput): Promise<CommitInput> {
  const names = await commitHooksOf(runner.context, place.at);
  if (names.length === 0) return given;

  const { git } = place.at.checkout ?? runner.context.repository;
  const { tree, parent, message: proposed } = given;
  await runner.pin(await createCommit(git, { tree, message: proposed, parent, sign: false }));
  const author = await authorForHooks(git, given.author);
  return runner.run(async () => {
    const { workspace } = await runner.open(place.supplied, { head: parent, tree });
    const message = await withHooks(runner, workspace, { place, commit: parent, names }, async (run, gitDir) => {
      const file = path.join(gitDir, "COMMIT_EDITMSG");
      fs.writeFileSync(file, proposed);
      const args = { "pre-commit": [], "prepare-commit-msg": [file, "message"], "commit-msg": [file] };
      const env = { ...author, GIT_EDITOR: ":", GIT_INDEX_FILE: path.join(gitDir, "index") };
      for (const name of names) await run(name, args[name], { env });
      return fs.readFileSync(file, "utf8");
    });
    if (message.trim() === "") {
      throw new MfcError("HOOK_FAILED", "A hook emptied the commit message.", { hint: "Fix it, or use --no-verify." });
    }
    const staged = await workspace.git.text(["write-tree"]);
    workspace.supply.copies.holdFor(staged);
    return { ...given, tree: staged, message };
  });
}

/**
 * Runs the pre-push hook on the commit's own files, before any of git's locks is taken. Git LFS uploads its files in
 * this hook.
 */
export async function runPrePush(
  runner: Runner,
  place: CommitContext,
  { commit, tree }: { commit: string; tree: string },
  { remote, remoteTip }: { remote: string; remoteTip: string | null },
): Promise<void> {
  const { target } = place.at;
  if (!(await hooksOf(runner.context, place.at)).hasWork("pre-push")) return;
  await runner.pin(commit);
  const url = await pushUrl(runner.context.repository.git, remote);
  const input = `HEAD ${commit} ${target.ref} ${remoteTip ?? "0".repeat(commit.length)}\n`;
  await runner.run(async () => {
    const { workspace } = await runner.open(place.supplied, { head: commit, tree });
    await withHooks(runner, workspace, { place: { ...place, branch: target }, commit, names: ["pre-push"] }, (run) =>
      run("pre-push", [remote, url], { input }),
    );
  });
}

/**
 * Runs the hook as git does after a fast-forward from `before`: in the checkout, and with ORIG_HEAD set. Its failure is
 * only a warning.
 */
export async function runPostMerge(owner: CommandOwner, before: TargetState): Promise<void> {
  const { context, planId, report } = owner;
  const { checkout, head } = before;
  const command = checkout && (await hooksOf(context, before)).command("post-merge");
  if (!command) return;
  if (head !== null) await setOrigHead(context.repository, checkout, head);
  context.emit({ type: "plan:progress", planId, message: "Running the post-merge hook" });
  const env = {
    ...commandEnvironment(context.env),
    ...planEnvironment(owner),
    ...(await Hooks.environment(checkout.git)),
  };
  const place = { cwd: checkout.root, env, signal: context.signal };
  const { status, stderr } = await runProcess("/bin/sh", ["-c", 'exec "$@" >&2', "mfc", ...command, "0"], place);
  const said = stderr.trim() === "" ? "." : `: ${stderr.trim()}`;
  if (status !== 0) report.warn(`The change landed, but the post-merge hook failed${said}`);
  else if (said !== ".") report.warn(`The post-merge hook says${said}`);
}
