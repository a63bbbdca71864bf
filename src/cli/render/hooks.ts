import type { HooksResult, StagedResult, StaleWork } from "../../index.js";
import { listSome } from "../../base/collections.js";
import { renderError, renderWarnings } from "./error.js";
import { renderCheck } from "./result.js";
import { atMost, inline, paragraphs, type Style } from "./text.js";

const MOST_STALE = 20;

const ACTIONS: Record<HooksResult["hooks"][number]["action"], string> = {
  installed: "installed",
  chained: "installed, after the hook that was there",
  updated: "updated",
  unchanged: "already installed",
  removed: "removed",
  restored: "back as it was without mfc",
};

export function renderHooks(
  { hooks, claudeSettings, agentSettings = [], warnings }: HooksResult,
  style: Style,
): string {
  const lines = hooks.map(({ path, action }) => `${inline(path)}: ${ACTIONS[action]}`);
  for (const { path, changed } of [claudeSettings ?? [], agentSettings].flat()) {
    lines.push(`${inline(path)}: ${changed ? "updated" : "unchanged"}`);
  }
  return paragraphs(lines.length > 0 ? lines : ["mfc has no git hooks here."], renderWarnings(warnings, style));
}

/** Empty when nothing ran. */
export function renderStaged({ checks, warnings, error }: StagedResult, style: Style): string {
  const ran = checks.filter((check) => check.status !== "skipped").map((check) => renderCheck(check, style));
  return paragraphs(
    ran.length > 0 ? ["mfc checked what is staged:", ...ran] : [],
    renderWarnings(warnings, style),
    error ? renderError(error, style) : [],
  );
}

/** Empty when nothing is stale. */
export function renderStaleWork({ plans, builds }: StaleWork): string {
  const line = (what: string, name: string, files: string[]): string =>
    inline(`  ${what} (${name}): ${listSome(files)}`);
  if (plans.length === 0 && builds.length === 0) return "";
  return [
    "This merge has made some of mfc's waiting work stale:",
    ...atMost(MOST_STALE, plans, ({ planId, featureId, files }) => line(`plan ${planId}`, featureId, files)),
    ...atMost(MOST_STALE, builds, ({ buildId, specPath, files }) => line(`build ${buildId}`, specPath, files)),
    ...(plans.length > 0 ? ["Read those files again, and make a new plan."] : []),
    ...(builds.length > 0 ? ["A resumed build works on the old files, and fails to land if they conflict."] : []),
  ].join("\n");
}
