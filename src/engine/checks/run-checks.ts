import { globMatcher } from "../../base/globs.js";
import type { Worktree } from "../../git/worktree/worktree.js";
import type { Check } from "../../model/plan.js";
import type { CheckResult } from "../../model/results.js";
import { shellCommand } from "../../system/command.js";
import type { Base } from "../repo/base.js";
import type { ConfiguredContext } from "../repo/context.js";
import { treeOf } from "../tree/write-tree.js";
import { CheckLog } from "./check-log.js";
import { touchedBy, type CheckTarget, type FullCheck, type SelectedChecks } from "./check-target.js";
import { notePassed } from "./pass-cache.js";
import type { CheckHost } from "./plan-worktree.js";
import { noticeRewrites, runInWorktree } from "./run-in-worktree.js";
import { needsTypeCheck, typeCheck } from "./type-check.js";

export interface WantedChecks {
  /** The type check and the checks of .mfcrc. */
  project: boolean;
  own: Check[];
}

export function describeChecks(checks: Check[]): FullCheck[] {
  const full = checks.map((one) => (typeof one === "string" ? { run: one } : one));
  return full.map((one) => ({ name: one.run, ...one }));
}

export function hasChecks({ types, commands }: SelectedChecks): boolean {
  return types || commands.length > 0;
}

/** The checks that this change calls for. With a `report`, the others are logged as skipped. */
export async function selectChecks(
  { context, report }: { context: ConfiguredContext; report?: CheckLog },
  subject: CheckTarget,
  wanted: WantedChecks,
): Promise<SelectedChecks> {
  const all = [...(wanted.project ? (context.config.checks ?? []) : []), ...wanted.own];
  const touched = touchedBy(subject);
  const commands: FullCheck[] = [];
  for (const one of describeChecks(all)) {
    if (one.paths && !touched.some(globMatcher(one.paths))) {
      report?.addCheck(skipped(one.name, one.run, ""));
    } else if (!commands.some((earlier) => earlier.run === one.run && earlier.expected === one.expected)) {
      commands.push(one);
    }
  }
  return { types: wanted.project && (await needsTypeCheck(context, subject)), commands };
}

/** Runs the type check, then each command, on `commit`, which has the tree to judge. Throws at the first that fails. */
export async function runChecks(
  host: CheckHost,
  subject: CheckTarget,
  selected: SelectedChecks,
  commit: string,
): Promise<void> {
  const copiesDependencies = selected.commands.length > 0;
  await host.worktree.pin(commit);
  const content = { head: commit, tree: subject.tree, copiesDependencies };
  const worktree = await host.worktree.show(subject.at, content);
  const isUntouched = !selected.types || (await typeCheck(host, subject, commit, worktree));
  if (!isUntouched && selected.commands.length > 0) await host.worktree.show(subject.at, content);
  await runCommands(host, worktree, selected.commands);
  notePassed(host.context, subject, selected);
}

/** Runs `checks` on the base as it is, for a step that changes nothing but must still pass them. */
export async function checkBase(host: CheckHost, base: Base, checks: Check[]): Promise<void> {
  const tree = await treeOf(host.context, host.context.session.objects.at(base.commit));
  await runCommands(host, await host.worktree.show(base, { head: base.commit, tree }), describeChecks(checks));
}

async function runCommands(host: CheckHost, worktree: Worktree, checks: FullCheck[]): Promise<void> {
  for (const [at, { name, run: command, timeoutSeconds, expected }] of checks.entries()) {
    await runInWorktree(host, worktree, {
      kind: "check",
      name,
      command,
      argv: shellCommand(command),
      timeoutSeconds,
      expected,
    });
    await noticeRewrites(host, worktree, "A check", at < checks.length - 1);
  }
}

export function reportAsPassedEarlier({ report }: CheckHost, { types, commands }: SelectedChecks): void {
  for (const { name, run } of [...(types ? describeChecks(["typecheck"]) : []), ...commands]) {
    report.addCheck(skipped(name, run, "it has just passed on this tree"));
  }
}

function skipped(name: string, command: string, output: string): CheckResult {
  return { name, command, status: "skipped", exitCode: null, durationMs: 0, output };
}
