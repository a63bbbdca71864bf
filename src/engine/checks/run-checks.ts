import { globMatcher } from "../../base/globs.js";
import type { Worktree } from "../../git/worktree/worktree.js";
import type { Check } from "../../model/plan.js";
import { shellCommand } from "../../system/command.js";
import type { Run } from "../execution/execution.js";
import type { Candidate } from "../prepare.js";
import type { RepoState } from "../repo/state.js";
import { treeOf } from "../tree/write-tree.js";
import { touchedBy, type CheckTarget, type FullCheck, type SelectedChecks } from "./check-target.js";
import { notePassed } from "./pass-cache.js";
import { noticeRewrites, runInWorktree } from "./run-in-worktree.js";
import { needsTypeCheck, typeCheck } from "./type-check.js";

declare const checked: unique symbol;

/** A candidate that has passed. Only `check` makes one, and landing takes nothing else. */
export type Checked = Candidate & { readonly [checked]: true };

export function describeChecks(checks: Check[]): FullCheck[] {
  const full = checks.map((one) => (typeof one === "string" ? { run: one } : one));
  return full.map((one) => ({ name: one.run, ...one }));
}

/** Runs the type check, then the checks of .mfcrc, the plan and the options, in that order, and stops at the first that fails. */
export async function check(run: Run, candidate: Candidate): Promise<Checked> {
  const { written, commit, tree, stats } = candidate;
  const subject = { site: written.state.site, before: written.state.before, tree, stats };
  const due = await selectChecks(run, subject);
  if (isAnyDue(due)) await runDue(run, subject, due, commit);
  return candidate as Checked;
}

export function isAnyDue({ types, commands }: SelectedChecks): boolean {
  return types || commands.length > 0;
}

/** The checks that this change calls for. The others are reported as skipped. */
export async function selectChecks(run: Run, subject: CheckTarget): Promise<SelectedChecks> {
  const { context, plan, options, report } = run;
  if (options.skipChecks) return { types: false, commands: [] };
  const all = [context.config.checks, plan.checks, options.checks].flatMap((list) => list ?? []);
  const touched = touchedBy(subject);
  const commands: FullCheck[] = [];
  for (const one of describeChecks(all)) {
    if (one.paths && !touched.some(globMatcher(one.paths))) {
      report.addCheck({
        name: one.name,
        command: one.run,
        status: "skipped",
        exitCode: null,
        durationMs: 0,
        output: "",
      });
    } else if (!commands.some((earlier) => earlier.run === one.run && earlier.expected === one.expected)) {
      commands.push(one);
    }
  }
  return { types: await needsTypeCheck(context, subject), commands };
}

/** Throws unless all of `due` passes on `commit`, which has the subject's tree. */
export async function runDue(run: Run, subject: CheckTarget, due: SelectedChecks, commit: string): Promise<void> {
  const copiesDependencies = due.commands.length > 0;
  const staged = subject.isStaged ? touchedBy(subject) : undefined;
  await run.pin(commit);
  const worktree = await run.workplace.show(
    subject.site,
    { head: commit, tree: subject.tree, copiesDependencies },
    staged,
  );
  if (due.types) await typeCheck(run, subject, worktree);
  await runChecks(run, worktree, due.commands);
  notePassed(run.context, subject, due);
}

/** For a plan that changes nothing, but whose own checks are the point of it. */
export async function checkUnchanged(run: Run, { site, base }: RepoState): Promise<void> {
  const due = describeChecks(run.options.checks ?? []);
  if (due.length === 0) return;
  const worktree = await run.workplace.show(site, { head: base.commit, tree: await treeOf(run.context, base) });
  await runChecks(run, worktree, due);
}

async function runChecks(run: Run, worktree: Worktree, checks: FullCheck[]): Promise<void> {
  for (const [at, { name, run: command, timeoutSeconds, expected }] of checks.entries()) {
    await runInWorktree(run, worktree, {
      kind: "check",
      name,
      command,
      argv: shellCommand(command),
      timeoutSeconds,
      expected,
    });
    await noticeRewrites(run, worktree, "A check", at < checks.length - 1);
  }
}
