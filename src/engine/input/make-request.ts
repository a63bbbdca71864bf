import { refuseOldGit } from "../../git/exec/version.js";
import { chooseTarget, isDetached, type Target } from "../../git/refs/target.js";
import { refuseUnknownRemote } from "../../git/remote.js";
import type { Config } from "../../model/config.js";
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
  return checkedRequest(context, target, options);
}

function checkedRequest(context: ConfiguredContext, target: Target, options: ApplyOptions): PlanRequest {
  if (options.push !== undefined) {
    refuseUnknownRemote(context.session.settings, options.push);
    const hint = "Name one with --branch, or switch to one.";
    if (isDetached(target)) throw new MfcError("USAGE", "--push needs a branch, but HEAD is detached.", { hint });
  }
  return { context, target, options };
}

/** The same for a target that is already known. `config` stands in for the checkout's .mfcrc. */
export async function makeRequestFor(
  bare: Context,
  target: Target,
  options: ApplyOptions,
  config?: Config,
): Promise<PlanRequest> {
  return checkedRequest(await recoverAndConfigure(bare, options, config), target, options);
}

async function recoverAndConfigure(bare: Context, options: ApplyOptions, config?: Config): Promise<ConfiguredContext> {
  refuseOldGit(await bare.session.version());
  refuseInsideLanding(bare);
  await recoverBeforeWriting(bare);
  const context = config ? { ...bare, config } : await configure(bare);
  return options.refuseCommands ? { ...context, namesCommands: await findCommandFiles(context) } : context;
}
