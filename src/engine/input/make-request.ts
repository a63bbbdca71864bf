import { refuseOldGit } from "../../git/exec/version.js";
import { chooseTarget, isDetached, readTarget, type Target } from "../../git/refs/target.js";
import { refuseUnknownRemote } from "../../git/remote.js";
import { MfcError } from "../../model/errors/errors.js";
import type { ApplyOptions } from "../../model/options.js";
import { recoverBeforeWriting } from "../recovery/recover.js";
import { findCommandFiles } from "../repo/command-config-files.js";
import { configure, type ConfiguredContext, type Context } from "../repo/context.js";
import { refuseInsideLanding } from "../repo/lock.js";
import { targetRules, type ReadRules } from "../repo/rules.js";
import type { PlanRequest } from "./request.js";

/** What every writing command does first: settle an interrupted landing, choose the target and read its .mfcrc. */
export async function makeRequest(bare: Context, options: ApplyOptions): Promise<PlanRequest> {
  await settle(bare);
  return withTarget(bare, options);
}

export async function withTarget(bare: Context, options: ApplyOptions): Promise<PlanRequest> {
  const target = await chooseTarget(bare.repository, options.branch ?? (await configure(bare)).config.branch);
  return requestUnder(targetRules(bare), bare, target, options);
}

/**
 * Like `makeRequest`, for a target that is already known. Without `rules`, this checkout's .mfcrc applies throughout.
 */
export async function makeRequestFor(
  bare: Context,
  target: Target,
  options: ApplyOptions,
  rules?: ReadRules,
): Promise<PlanRequest> {
  await settle(bare);
  return requestUnder(rules, bare, target, options);
}

async function settle(bare: Context): Promise<void> {
  refuseOldGit(await bare.session.version());
  refuseInsideLanding(bare);
  await recoverBeforeWriting(bare);
}

async function requestUnder(
  readRules: ReadRules | undefined,
  bare: Context,
  target: Target,
  options: ApplyOptions,
): Promise<PlanRequest> {
  const { repository, session } = bare;
  let context: ConfiguredContext = readRules
    ? { ...bare, config: await readRules(await readTarget(repository, session.settings, target)) }
    : await configure(bare);
  if (options.refuseCommands) context = { ...context, namesCommands: await findCommandFiles(context) };
  if (options.push !== undefined) {
    refuseUnknownRemote(session.settings, options.push);
    const hint = "Name one with --branch, or switch to one.";
    if (isDetached(target)) throw new MfcError("USAGE", "--push needs a branch, but HEAD is detached.", { hint });
  }
  return { context, target, options, readRules };
}
