import type { DoctorReport, InitResult, RecoveryReport } from "../../index.js";
import { AGENT_NAMES } from "../../model/agent-clients.js";
import { renderError, renderWarnings } from "./error.js";
import { renderCheck } from "./result.js";
import { inline, paragraphs, shortCommit, type Style } from "./text.js";

export function renderInit(result: InitResult, style: Style): string {
  const { connectAgent } = result;
  const lead = `To have your coding agent's finished work checked and landed, run this (the agents: ${AGENT_NAMES.join(", ")}):`;
  return paragraphs([renderConfig(result, style)], connectAgent === undefined ? [] : [lead, `  ${connectAgent}`]);
}

function renderConfig({ path, created, config, warnings }: InitResult, style: Style): string {
  if (!created) return `${inline(path)} already exists, and was left as it is.`;
  const commands = (config.checks ?? []).map((check) => `  ${inline(typeof check === "string" ? check : check.run)}`);
  if (commands.length === 0) return `Wrote ${inline(path)}. No checks were found: add your commands to "checks".`;
  return paragraphs(
    [`Wrote ${inline(path)}. Every change must now pass:`, ...commands],
    renderWarnings(warnings, style),
  );
}

export function renderDoctor(report: DoctorReport, style: Style): string {
  const { checks = [], warnings = [], error } = report.checkRun ?? {};
  const reason = report.objectWriterReason === undefined ? "" : ` (${report.objectWriterReason})`;
  const facts = {
    Versions: `mfc ${report.version}, Node ${report.node}, git ${report.git}`,
    Repository: report.root + (report.bare ? " (bare)" : ""),
    "Object writer": report.objectWriter + reason,
    Identity: report.identity ?? "none",
    Checks: report.checks.join(", ") || "none (`git mfc init` finds some)",
    "Git hooks": report.hooks.join(", ") || "none",
    ...(report.runner !== undefined && { Runner: report.runner }),
    Agents: report.agents.map(({ agent, land }) => `${agent} (${land ? "lands" : "checks"})`).join(", ") || "none",
    Workspaces: report.worktreeDirectory ?? "none",
    Ledger: report.ledger,
    Compiler: report.compiler
      ? `warm, in process ${report.compiler.pid}, ${Math.round(report.compiler.memoryBytes / 2 ** 20)} MB`
      : "not running",
    Queue: report.queue.map(({ planId, state }) => `${planId} (${state})`).join(", ") || "empty",
    ...(report.flaky.length > 0 && { "Flaky checks": report.flaky.join(", ") }),
  };
  const outdated = report.agents.flatMap(({ agent, update }) =>
    update === undefined
      ? []
      : `The hooks for ${agent} are out of date. They still work, but it is better to install them again: run \`${update}\`.`,
  );
  const problems = report.problems.map((problem) => `${style.paint("red", "problem:")} ${inline(problem)}`);
  return paragraphs(
    Object.entries(facts).map(([name, value]) => `${name.padEnd(14)} ${inline(value)}`),
    report.objectWriterHint === undefined ? [] : [inline(report.objectWriterHint)],
    checks.map((check) => renderCheck(check, style)),
    renderWarnings([...warnings, ...outdated], style),
    error ? renderError(error, style) : [],
    problems.length > 0 ? problems : ["No problems found."],
  );
}

export function renderRecovery({ recovered, warnings }: RecoveryReport, style: Style): string {
  const lines = recovered.map(({ planId, commit }) =>
    commit
      ? `Landing ${planId} had finished, as ${shortCommit(commit)}.`
      : `Landing ${planId} had not finished, and is rolled back.`,
  );
  return paragraphs(lines.length > 0 ? lines : ["Nothing to recover."], renderWarnings(warnings, style));
}
