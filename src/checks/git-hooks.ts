import fs from "node:fs";
import path from "node:path";
import { required } from "../base/collections.js";
import { commandEnvironment } from "../git/exec/environment.js";
import { COMMIT_HOOKS, Hooks, type HookName } from "../git/hooks.js";
import { authorForHooks, createCommit } from "../git/objects/commit.js";
import { setOrigHead } from "../git/refs/refs.js";
import { isDetached, type TargetState } from "../git/refs/target.js";
import { pushUrl } from "../git/remote.js";
import { copyHooks } from "../workspace/hook-copies.js";
import { withPrivateRepository } from "../workspace/private-repository.js";
import type { Worktree } from "../workspace/workspace.js";
import { MfcError } from "../model/errors/errors.js";
import type { ChangePlan } from "../model/plan.js";
import { runProcess } from "../system/process.js";
import { tidyMessage } from "../engine/input/commit-message.js";
import { lenderOf, type Base } from "../engine/repo/base.js";
import type { Context } from "../engine/repo/context.js";
import type { CheckHost } from "./runner.js";
import { planEnvironment, runInWorktree, type CommandOwner, type WorktreeCommand } from "./run-command.js";

export interface Proposal {
  tree: string;
  message: string;
  author?: ChangePlan["author"];
}

function hooksOf({ repository, session }: Context, { checkout }: TargetState): Promise<Hooks> {
  return Hooks.find((checkout ?? repository).git, repository.commonDir, session.settings);
}

/** Those hooks of `git commit` that would do anything. */
export async function commitHooksOf(context: Context, at: TargetState): Promise<(typeof COMMIT_HOOKS)[number][]> {
  const hooks = await hooksOf(context, at);
  return COMMIT_HOOKS.filter((name) => hooks.hasWork(name));
}

type RunHook = (name: HookName, args: string[], more?: Pick<WorktreeCommand, "env" | "input">) => Promise<void>;

/** Makes the worktree stand in for the checkout, on the branch and at `commit`, while `use` runs the hooks `names`. */
async function withHooks<T>(
  host: CheckHost,
  worktree: Worktree,
  { base, commit, names }: { base: Base; commit: string | null; names: HookName[] },
  use: (run: RunHook, gitDir: string) => Promise<T>,
): Promise<T> {
  const { session, repository } = host.context;
  const checkout = base.checkout ?? repository.checkout;
  const { git } = checkout ?? repository;
  const branch = (names.includes("pre-push") ? undefined : base.committedOn) ?? base.target;
  const [own, usual] = await Promise.all([hooksOf(host.context, base), Hooks.environment(git, worktree.equipment.env)]);
  const head = { ref: isDetached(branch) ? undefined : branch.ref, commit, git };
  return withPrivateRepository(session, worktree, head, async (gitDir) => {
    const copies = await copyHooks(session, worktree, { gitDir, checkout }, own, names);
    const run: RunHook = (name, args, more) =>
      runInWorktree(host, worktree, {
        kind: "hook",
        name,
        command: required(own.command(name)).join(" "),
        argv: [...(copies.command(name) ?? [path.join(copies.folder, name)]), ...args],
        input: more?.input,
        // With this, mfc's own block in the hook stands aside.
        env: { ...usual, MFC_IN_HOOK: `${name} ${worktree.root}`, ...more?.env },
      });
    return use(run, gitDir);
  });
}

/** Runs the hooks of `git commit` in the worktree, with the plan staged. They may change the tree and the message. */
export async function runCommitHooks(host: CheckHost, base: Base, proposal: Proposal): Promise<Proposal> {
  const names = await commitHooksOf(host.context, base);
  if (names.length === 0) return proposal;

  const { git } = base.checkout ?? host.context.repository;
  const { tree, message: proposed } = proposal;
  await host.worktree.pin(await createCommit(git, { tree, message: proposed, parent: base.parent, sign: false }));
  const worktree = await host.worktree.show(lenderOf(base), { head: base.parent, tree });
  const author = await authorForHooks(git, proposal.author);
  const message = await withHooks(host, worktree, { base, commit: base.parent, names }, async (run, gitDir) => {
    const file = path.join(gitDir, "COMMIT_EDITMSG");
    fs.writeFileSync(file, proposed);
    const args = { "pre-commit": [], "prepare-commit-msg": [file, "message"], "commit-msg": [file] };
    const env = { ...author, GIT_EDITOR: ":", GIT_INDEX_FILE: path.join(gitDir, "index") };
    for (const name of names) await run(name, args[name], { env });
    return fs.readFileSync(file, "utf8");
  });
  if (tidyMessage(message) === "") {
    throw new MfcError("HOOK_FAILED", "A hook emptied the commit message.", { hint: "Fix it, or use --no-verify." });
  }
  const staged = await worktree.stagedTree();
  worktree.equipment.loans.holdFor(staged);
  return { ...proposal, tree: staged, message };
}

/** Runs the pre-push hook on the commit's own files, and before any of git's locks is taken. LFS uploads in it. */
export async function runPrePush(
  host: CheckHost,
  { base, commit, tree }: { base: Base; commit: string; tree: string },
  remote: string,
): Promise<void> {
  if (!(await hooksOf(host.context, base)).hasWork("pre-push")) return;
  await host.worktree.pin(commit);
  const worktree = await host.worktree.show(lenderOf(base), { head: commit, tree });
  const url = await pushUrl(host.context.repository.git, remote);
  const input = `HEAD ${commit} ${base.target.ref} ${base.remoteTip ?? "0".repeat(commit.length)}\n`;
  await withHooks(host, worktree, { base, commit, names: ["pre-push"] }, (run) =>
    run("pre-push", [remote, url], { input }),
  );
}

/** As after a fast-forward from `before`: in the checkout, with ORIG_HEAD set, and with no say in the result. */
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
  if (status !== 0) report.warn(`The plan landed, but the post-merge hook failed${said}`);
  else if (said !== ".") report.warn(`The post-merge hook says${said}`);
}
