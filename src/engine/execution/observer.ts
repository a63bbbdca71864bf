import { getOrCreate } from "../../base/collections.js";
import { messageOf, refusal } from "../../model/errors/errors.js";
import type { ApplyOptions } from "../../model/options.js";
import type { FileChange } from "../../model/plan.js";
import { missingContent } from "../input/order.js";
import type { BoundPlan } from "../tree/bound-plan.js";
import type { TreeObserver } from "../tree/build-tree.js";
import { overwritesWholeFile, withRecordedHashes } from "../tree/stale.js";
import type { Execution } from "./execution.js";

/** Logs each attempt to build the plan's tree, and calls the generator for files that have no content. */
export function observerFor(execution: Execution): (bound: BoundPlan) => TreeObserver {
  const { context, planId, options, report } = execution;
  // The texts are kept, so that a second attempt does not call the generator again.
  const generated = new Map<string, Promise<string>>();
  let isLogged = false;
  return (bound) => ({
    async started(preflight) {
      for (const warning of preflight.warnings) report.warn(warning);
      report.beginAttempt(preflight.base.commit);
      if (isLogged) return;
      isLogged = true;
      // If this run does not land, the plan can be applied again by its id, and must then notice what has changed.
      report.plan = await withRecordedHashes(
        bound,
        preflight,
        options.dryRun ? (): boolean => true : overwritesWholeFile,
      );
      await report.save();
      context.emit({ type: "plan:executing", planId, plan: bound.plan, ...(options.dryRun && { dryRun: true }) });
    },
    fill: (change) => getOrCreate(generated, change.path, () => generateText(options, change)),
    resolved: (step, changesNothing) => report.resolve(step, changesNothing),
    failed: (step) => report.failAt(step),
    warn: (message) => report.warn(message),
  });
}

async function generateText({ generate }: ApplyOptions, change: FileChange): Promise<string> {
  if (!generate) throw refusal([missingContent(change)]);
  try {
    const text: unknown = await generate(change);
    if (typeof text === "string") return text;
    throw new Error("it returned no text");
  } catch (error) {
    const message = `The generator failed for ${change.path}: ${messageOf(error)}`;
    const hint = "Fix the generator, or give the file's content in the plan.";
    throw refusal([{ code: "GENERATOR_FAILED", file: change.path, message, hint }], error);
  }
}
