import { readIdleTarget } from "../git/refs/target.js";
import { messageOf, refusal } from "../model/errors/errors.js";
import type { FileChange } from "../model/plan.js";
import type { Run } from "./execution/execution.js";
import { missingContent } from "./input/order.js";
import { judge, observe, type Preflight } from "./tree/preflight.js";
import { resolve } from "./tree/resolve.js";
import type { ResolvedFiles } from "./tree/resolved-files.js";
import { overwritesWholeFile, withRecordedHashes } from "./tree/stale.js";

/** Refuses a plan that is stale or blocked. The first time that it passes, execution has begun and the log says so. */
export async function inspect(run: Run): Promise<Preflight> {
  const { context, bound, plan, report } = run;
  const preflight = await observe(
    bound,
    await readIdleTarget(context.repository, context.session.settings, bound.target),
  );
  await judge(bound, preflight);
  for (const warning of preflight.warnings) report.warn(warning);
  const isFirst = bound.origin === undefined;
  report.beginRound(preflight.base.commit);
  if (isFirst) {
    bound.origin = preflight.site.head;
    // If this run does not land, the plan can be applied again by its id, and must then notice what has changed.
    const isUnguarded = run.options.dryRun ? (): boolean => true : overwritesWholeFile;
    report.plan = await withRecordedHashes({ ...bound, steps: preflight.steps }, preflight, isUnguarded);
    await run.save(report.record());
    context.emit({ type: "plan:executing", planId: plan.id, plan });
  }
  return preflight;
}

/** Resolves the plan's files, with the caller's generator for those that have no text. */
export function resolveFiles(run: Run, preflight: Preflight): Promise<ResolvedFiles> {
  const { report, generated } = run;
  return resolve(run.bound, preflight, {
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
