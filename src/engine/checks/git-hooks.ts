import fs from "node:fs";
import path from "node:path";
import { COMMIT_HOOKS, Hooks } from "../../git/hooks.js";
import { authorForHooks, createCommit } from "../../git/objects/commit.js";
import { setOrigHead } from "../../git/refs/refs.js";
import { isDetached, type TargetState } from "../../git/refs/target.js";
import { pushUrl } from "../../git/remote.js";
import { checkOutPrivately } from "../../git/worktree/private-refs.js";
import { MfcError } from "../../model/errors/errors.js";
import type { ChangePlan } from "../../model/plan.js";
import { runProcess } from "../../system/process.js";
import { tidyMessage } from "../input/commit-message.js";
import type { Base } from "../repo/base.js";
import type { Context } from "../repo/context.js";
import type { CheckHost } from "./plan-worktree.js";
import { planEnvironment, runInWorktree, type CommandOwner } from "./run-in-worktree.js";

export interface Proposal {
  tree: string;
  message: string;
  author?: ChangePlan["author"];
}

function hooksOf({ repository, session }: Context, { checkout }: TargetState): Promise<Hooks> {
  return Hooks.find((checkout ?? repository).git, repository.commonDir, session.settings);
}

/** Those hooks of `git commit` that the repository has. */
export async function commitHooksOf(
  context: Context,
  at: TargetState,
): Promise<{ name: (typeof COMMIT_HOOKS)[number]; command: string[] }[]> {
  const hooks = await hooksOf(context, at);
  return COMMIT_HOOKS.flatMap((name) => {
    const command = hooks.command(name);
    return command ? { name, command } : [];
  });
}

/** Runs the hooks of `git commit` in the worktree, with the plan staged. They may change the tree and the message. */
export async function runCommitHooks(host: CheckHost, base: Base, proposal: Proposal): Promise<Proposal> {
  const present = await commitHooksOf(host.context, base);
  if (present.length === 0) return proposal;

  const { git } = base.checkout ?? host.context.repository;
  const { tree, message: proposed } = proposal;
  await host.worktree.pin(await createCommit(git, { tree, message: proposed, parent: base.parent, sign: false }));
  const worktree = await host.worktree.show(base, { head: base.parent, tree });
  const branch = base.committedOn ?? base.target;
  if (!isDetached(branch)) await checkOutPrivately(host.context.session, worktree.gitDir, branch.ref, base.parent);
  const file = path.join(worktree.gitDir, "COMMIT_EDITMSG");
  fs.writeFileSync(file, proposed);
  const args = { "pre-commit": [], "prepare-commit-msg": [file, "message"], "commit-msg": [file] };
  const [usual, author] = await Promise.all([Hooks.environment(git), authorForHooks(git, proposal.author)]);
  const env = { ...usual, ...author, GIT_EDITOR: ":", GIT_INDEX_FILE: path.join(worktree.gitDir, "index") };
  for (const { name, command } of present) {
    await runInWorktree(host, worktree, {
      kind: "hook",
      name,
      command: command.join(" "),
      argv: [...command, ...args[name]],
      env,
    });
  }
  const message = fs.readFileSync(file, "utf8");
  if (tidyMessage(message) === "") {
    throw new MfcError("HOOK_FAILED", "A hook emptied the commit message.", { hint: "Fix it, or use --no-verify." });
  }
  return { ...proposal, tree: await worktree.stagedTree(), message };
}

/** Runs the pre-push hook on the commit's own files, and before any of git's locks is taken. LFS uploads in it. */
export async function runPrePush(
  host: CheckHost,
  { base, commit, tree }: { base: Base; commit: string; tree: string },
  remote: string,
): Promise<void> {
  const command = (await hooksOf(host.context, base)).command("pre-push");
  if (!command) return;
  const { git } = host.context.repository;
  await host.worktree.pin(commit);
  await runInWorktree(host, await host.worktree.show(base, { head: commit, tree }), {
    kind: "hook",
    name: "pre-push",
    command: command.join(" "),
    argv: [...command, remote, await pushUrl(git, remote)],
    env: await Hooks.environment(git),
    input: `HEAD ${commit} ${base.target.ref} ${base.remoteTip ?? "0".repeat(commit.length)}\n`,
  });
}

/** As after a fast-forward from `before`: in the checkout, with ORIG_HEAD set, and with no say in the result. */
export async function runPostMerge(owner: CommandOwner, before: TargetState): Promise<void> {
  const { context, planId, report } = owner;
  const { checkout, head } = before;
  const command = checkout && (await hooksOf(context, before)).command("post-merge");
  if (!command) return;
  if (head !== null) await setOrigHead(context.repository, checkout, head);
  context.emit({ type: "plan:progress", planId, message: "Running the post-merge hook" });
  const env = { ...planEnvironment(owner), ...(await Hooks.environment(checkout.git)) };
  const place = { cwd: checkout.root, env, signal: context.signal };
  const { status, stderr } = await runProcess("/bin/sh", ["-c", 'exec "$@" >&2', "mfc", ...command, "0"], place);
  const said = stderr.trim() === "" ? "." : `: ${stderr.trim()}`;
  if (status !== 0) report.warn(`The plan landed, but the post-merge hook failed${said}`);
  else if (said !== ".") report.warn(`The post-merge hook says${said}`);
}
