import type { ChangePlan } from "../../model/plan.js";
import type { ImportsByFile, PlanLog } from "../../model/results.js";

export function newRecord(
  plan: ChangePlan,
  imported: ImportsByFile | undefined,
  facts: Pick<PlanLog, "undoes" | "requestedBranch" | "fixes" | "skipped"> & { defaultMessage?: string },
): PlanLog {
  const files = plan.phases.flatMap((phase, index) =>
    phase.files.map(({ path, from, operation, dependencies = [], reason = "" }) => {
      const imports = imported?.get(path);
      return { path, from, operation, phase: index, dependencies, imports, reason, executed: false, rolledBack: false };
    }),
  );
  const { id: planId, featureId, createdAt } = plan;
  const { undoes, requestedBranch, fixes, skipped, defaultMessage } = facts;
  const planContent = defaultMessage === undefined ? plan : { ...plan, message: plan.message ?? defaultMessage };
  return {
    planId,
    featureId,
    createdAt,
    status: "planned",
    undoes,
    requestedBranch,
    fixes,
    skipped,
    files,
    planContent,
  };
}
