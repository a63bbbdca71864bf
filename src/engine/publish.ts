import { Hooks } from "../git/hooks.js";
import { land as landCommit } from "../git/landing/land.js";
import { setOrigHead } from "../git/refs/refs.js";
import { readIdleTarget } from "../git/refs/target.js";
import { refreshTracking } from "../git/remote.js";
import { runProcess } from "../system/process.js";
import { runPrePush } from "./checks/pre-push.js";
import type { Checked } from "./checks/run-checks.js";
import { planEnvironment } from "./checks/run-in-worktree.js";
import type { Run } from "./execution/execution.js";
import { lockTimeoutOf } from "./repo/lock.js";

/** Lands a checked commit. Gives false, having done nothing, if it was built on a state that has passed. */
export async function land(run: Run, checked: Checked): Promise<boolean> {
  const { context, bound, plan, options, report } = run;
  const { session } = context;
  const { state } = checked.written;
  if (bound.remote !== undefined && !options.noVerify) await runPrePush(run, checked, bound.remote);
  const lock = await run.lock();
  const site = await readIdleTarget(session.repository, session.settings, bound.target);
  if (site.head !== state.site.head || site.checkout?.root !== state.site.checkout?.root) return false;

  context.emit({ type: "plan:progress", planId: plan.id, message: `Landing on ${site.target.name}` });
  const { commit, objects, updates, overwritten } = checked;
  const push = bound.remote === undefined ? undefined : { remote: bound.remote, expected: state.remoteTip };
  const outcome = await landCommit(
    session,
    {
      planId: plan.id,
      site,
      commit,
      reason: `mfc: ${checked.subject}`,
      objects,
      updates,
      overwritten,
      statuses: state.statuses,
      push,
    },
    { lock: lock.fd, timeout: lockTimeoutOf(context, plan.id), warn: (message) => report.warn(message) },
  );
  if (outcome.status === "outdated") return false;
  run.journal = outcome.journal;
  // A reftable has one lock for all refs, and the landing held it while the push tried to note its result.
  if (push && session.settings.usesReftable) {
    await refreshTracking(session.repository.git, { remote: push.remote, ref: site.target.ref });
  }
  if (outcome.remoteOnly) report.warn(leftBehind(bound.remote, site.target.name));
  else if (site.checkout) run.afterLanding = (): Promise<void> => runPostMerge(run, checked);
  return true;
}

export function leftBehind(remote: string | undefined, branch: string): string {
  return `${remote} has the commit, but your ${branch} could not follow it. Run \`git pull\` when you are ready.`;
}

/** As after a fast-forward: in the checkout, with ORIG_HEAD set, and with no say in the result. */
async function runPostMerge(run: Run, { hooks, written }: Checked): Promise<void> {
  const { checkout, head } = written.state.site;
  const command = hooks.command("post-merge");
  if (!command || !checkout) return;
  if (head !== null) await setOrigHead(run.context.repository, checkout, head);
  run.context.emit({ type: "plan:progress", planId: run.plan.id, message: "Running the post-merge hook" });
  const env = { ...planEnvironment(run), ...(await Hooks.environment(checkout.git)) };
  const place = { cwd: checkout.root, env, signal: run.context.signal };
  const { status, stderr } = await runProcess("/bin/sh", ["-c", 'exec "$@" >&2', "mfc", ...command, "0"], place);
  const said = stderr.trim() === "" ? "." : `: ${stderr.trim()}`;
  if (status !== 0) run.report.warn(`The plan landed, but the post-merge hook failed${said}`);
  else if (said !== ".") run.report.warn(`The post-merge hook says${said}`);
}
