import { locate } from "../git/refs/target.js";
import { messageOf, refusal } from "../model/errors/errors.js";
import type { FileChange } from "../model/plan.js";
import type { Draft } from "./tree/resolved-files.js";
import { judge, observe, type Inspection } from "./tree/preflight.js";
import { missingContent } from "./input/order.js";
import { resolve } from "./tree/resolve.js";
import type { Run } from "./execution.js";
import { isBlind, withRecordedHashes } from "./tree/stale.js";

/** Refuses a plan that is stale or blocked. The first time that it passes, execution has begun and the log says so. */
export async function inspect(run: Run): Promise<Inspection> {
  const { context, job, plan, report } = run;
  const inspection = await observe(job, await locate(context.repository, context.session.settings, job.target));
  await judge(job, inspection);
  for (const warning of inspection.warnings) report.warn(warning);
  const isFirst = job.origin === undefined;
  report.beginRound(inspection.base.commit);
  if (isFirst) {
    job.origin = inspection.site.head;
    // If this run does not land, the plan can be applied again by its id, and must then notice what has changed.
    const isUnguarded = run.options.dryRun ? (): boolean => true : isBlind;
    report.plan = await withRecordedHashes({ ...job, steps: inspection.steps }, inspection, isUnguarded);
    await run.save(report.record());
    context.emit({ type: "plan:executing", planId: plan.id, plan });
  }
  return inspection;
}

/** Resolves the plan's files, with the caller's generator for those that have no text. */
export function resolveFiles(run: Run, inspection: Inspection): Promise<Draft> {
  const { report, generated } = run;
  return resolve(run.job, inspection, {
    async fill(change) {
      const text = generated.get(change.path) ?? (await generate(run, change));
      generated.set(change.path, text);
      return text;
    },
    staged: (step) => report.stage(step),
    failed: (step) => report.failAt(step),
    warn: (message) => report.warn(message),
  });
}

async function generate({ options }: Run, change: FileChange): Promise<string> {
  if (!options.generate) throw refusal([missingContent(change)]);
  try {
    const text: unknown = await options.generate(change);
    if (typeof text === "string") return text;
    throw new Error("it returned no text");
  } catch (error) {
    const message = `The generator failed for ${change.path}: ${messageOf(error)}`;
    const hint = "Mend the generator, or give the file's content in the plan.";
    throw refusal([{ code: "GENERATOR_FAILED", file: change.path, message, hint }], error);
  }
}
