// The destination that is a remote's branch, with the local one following it: `--push`, and `"via": "push"` in .mfcrc.

import { runPrePush } from "../../checks/git-hooks.js";
import { resolveRef } from "../../git/refs/refs.js";
import { refuseUnknownRemote, trackingRef } from "../../git/remote.js";
import type { Execution } from "../execution/execution.js";
import type { PlanRequest } from "../input/request.js";
import type { Checked } from "../prepare.js";
import { commitContextOf } from "../repo/base.js";

export const USUAL_REMOTE = "origin";

/**
 * The remote through which .mfcrc wants commits to reach the target. A branch that this remote has never had stays
 * local.
 */
async function sharedOn({ context, target }: PlanRequest): Promise<string | undefined> {
  const { via = "local", remote = USUAL_REMOTE } = context.config.land ?? {};
  if (via === "local" || !target.ref.startsWith("refs/heads/")) return undefined;
  refuseUnknownRemote(context.session.settings, remote);
  return (await resolveRef(context.repository, trackingRef(remote, target.name))) === null ? undefined : remote;
}

/** Adds the option `push` if .mfcrc makes that the default. A dry run does not get it, and so needs no network. */
export async function withUsualPush(request: PlanRequest): Promise<PlanRequest> {
  const { context, options } = request;
  if (context.config.land?.via !== "push" || options.push !== undefined || options.local || options.dryRun)
    return request;
  return { ...request, options: { ...options, push: await sharedOn(request) } };
}

/** Warns after a local landing if the team's commits normally reach that branch through the remote. */
export async function warnIfOnlyLocal(execution: Execution): Promise<void> {
  const { options, target, report } = execution;
  const remote = options.push === undefined ? await sharedOn(execution).catch(() => undefined) : undefined;
  if (remote !== undefined) report.warn(`The commit is only on your own ${target.name}. ${remote} does not have it.`);
}

/** Runs the pre-push hook, if the commit is to be pushed. */
export async function beforePush({ runner, options }: Execution, checked: Checked): Promise<void> {
  const { push: remote, noVerify } = options;
  const { base } = checked.planned;
  if (remote !== undefined && !noVerify)
    await runPrePush(runner, commitContextOf(base), checked, { remote, remoteTip: base.remoteTip });
}
