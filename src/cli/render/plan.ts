import type { ChangePlan, ErrorReport } from "../../index.js";
import { titleOf } from "../../model/views/plan-title.js";
import { renderError, renderWarnings } from "./error.js";
import { atMost, inline, paragraphs, plural, type Style } from "./text.js";

export function movedName({ from, path }: { from?: string; path: string }): string {
  return inline(from === undefined ? path : `${from} → ${path}`);
}

export function renderPhases(plan: ChangePlan, { paint }: Style, most: number): string[] {
  const rows = plan.phases.flatMap(({ phase, files }) =>
    files.map((file, index) => ({ phase, file, isFirst: index === 0 })),
  );
  const width = `phase ${plan.phases.length - 1}`.length;
  const size = `${plural(plan.totalFiles, "file")} in ${plural(plan.phases.length, "phase")}`;
  return [
    `${paint("bold", `Plan ${plan.id}`)}: ${inline(titleOf(plan))} ${paint("dim", `(${size})`)}`,
    ...atMost(most, rows, ({ phase, file, isFirst }) => {
      const reason = file.reason ? paint("dim", `  ${inline(file.reason)}`) : "";
      const label = paint("dim", (isFirst ? `phase ${phase}` : "").padEnd(width));
      return `  ${label}  ${file.operation}  ${movedName(file)}${reason}`;
    }),
  ];
}

export function renderPlan(plan: ChangePlan, error: ErrorReport | undefined, style: Style): string {
  if (error) return paragraphs(renderError(error, style));
  const others = (plan.runnersUp ?? []).map(
    ({ path, reason }) => `  ${inline(path)}  ${style.paint("dim", inline(reason))}`,
  );
  const runnersUp = others.length > 0 ? ["Runners-up, which you can add with --touch:", ...others] : [];
  return paragraphs(
    renderPhases(plan, style, Infinity),
    runnersUp,
    renderWarnings(plan.validationResult.warnings, style),
    [`Nothing has changed yet. To land it: git mfc apply ${plan.id}`],
  );
}
