import { refuseOldGit } from "../../git/exec/version.js";
import { chooseTarget, isDetached, type Target } from "../../git/refs/target.js";
import { refuseUnknownRemote } from "../../git/remote.js";
import { MfcError } from "../../model/errors/errors.js";
import type { ApplyOptions } from "../../model/options.js";
import { recoverBeforeWriting } from "../recovery/recover.js";
import { findCommandFiles } from "../repo/command-config-files.js";
import { configure, type ConfiguredContext, type Context } from "../repo/context.js";
import { refuseInsideLanding } from "../repo/lock.js";
import type { PlanRequest } from "./request.js";

/** What every writing command does first: settle an interrupted landing, read .mfcrc and choose the target. */
export async function makeRequest(bare: Context, options: ApplyOptions): Promise<PlanRequest> {
  return withTarget(await recoverAndConfigure(bare, options), options);
}

export async function withTarget(context: ConfiguredContext, options: ApplyOptions): Promise<PlanRequest> {
  const target = await chooseTarget(context.repository, options.branch ?? context.config.branch);
  if (options.push !== undefined) {
    refuseUnknownRemote(context.session.settings, options.push);
    const hint = "Name one with --branch, or switch to one.";
    if (isDetached(target)) throw new MfcError("USAGE", "--push needs a branch, but HEAD is detached.", { hint });
  }
  return { context, target, options };
}

/** The same for a target that is already known. */
export async function makeRequestFor(bare: Context, target: Target, options: ApplyOptions): Promise<PlanRequest> {
  return { context: await recoverAndConfigure(bare, options), target, options };
}

async function recoverAndConfigure(bare: Context, options: ApplyOptions): Promise<ConfiguredContext> {
  refuseOldGit(await bare.session.version());
  refuseInsideLanding(bare);
  await recoverBeforeWriting(bare);
  const context = await configure(bare);
  return options.refuseCommands ? { ...context, namesCommands: await findCommandFiles(context) } : context;
}
