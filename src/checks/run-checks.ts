import { unique } from "../base/collections.js";
import { globMatcher } from "../base/globs.js";
import { throwawayCommit } from "../git/objects/commit.js";
import { Snapshot } from "../git/objects/snapshot.js";
import type { Worktree } from "../workspace/workspace.js";
import { isRegular } from "../model/entry.js";
import type { Check } from "../model/plan.js";
import type { CheckResult } from "../model/results.js";
import type { Base } from "../engine/repo/base.js";
import type { ConfiguredContext } from "../engine/repo/context.js";
import { treeOf } from "../engine/tree/write-tree.js";
import { CheckLog } from "./check-log.js";
import { touchedBy, type CheckTarget, type FullCheck, type SelectedChecks } from "./check-target.js";
import { notePassed } from "./verdicts.js";
import type { CheckHost } from "./runner.js";
import { runCheckCommand, type Change } from "./check-command.js";
import { noticeRewrites } from "./run-command.js";
import { needsTypeCheck, typeCheck } from "./types/type-check.js";

export interface WantedChecks {
  /** The type check and the checks of .mfcrc. */
  project: boolean;
  own: Check[];
}

export function describeChecks(checks: Check[]): FullCheck[] {
  const full = checks.map((one) => (typeof one === "string" ? { run: one } : one));
  return full.map((one) => ({ name: one.run, ...one }));
}

export function checksAmong({ config }: ConfiguredContext, { project, own }: WantedChecks): FullCheck[] {
  return describeChecks([...(project ? (config.checks ?? []) : []), ...own]);
}

export function hasChecks({ fixers, types, commands }: SelectedChecks): boolean {
  return fixers.length > 0 || types || commands.length > 0;
}

/** The checks of one stage that this change calls for. With a `report`, the others are logged as skipped. */
export async function selectChecks(
  { context, report }: { context: ConfiguredContext; report?: CheckLog },
  subject: CheckTarget,
  wanted: WantedChecks,
  stage: "fixing" | "judging" | "both",
): Promise<SelectedChecks> {
  const all = checksAmong(context, wanted);
  const touched = touchedBy(subject);
  const chosen = new Map<string, FullCheck>();
  for (const one of all.filter(({ fix }) => stage !== (fix ? "judging" : "fixing"))) {
    const matching = one.paths ? touched.filter(globMatcher(one.paths)) : touched;
    const files = one.passFiles ? await filesAmong(context, subject.tree, matching) : undefined;
    const key = JSON.stringify([one.run, one.expected, files, one.fix ?? false]);
    if ((one.paths && matching.length === 0) || files?.length === 0) report?.addCheck(skipped(one.name, one.run, ""));
    else if (!chosen.has(key)) chosen.set(key, { ...one, files });
  }
  return {
    fixers: [...chosen.values()].filter(({ fix }) => fix),
    types: stage !== "fixing" && wanted.project && (await needsTypeCheck(context, subject)),
    commands: [...chosen.values()].filter(({ fix }) => !fix),
  };
}

/** Those of `paths` that are files in `tree`, sorted. Links and submodules are none. */
async function filesAmong({ session }: ConfiguredContext, tree: string, paths: string[]): Promise<string[]> {
  const after = Snapshot.ofTree(session.objects.reader, tree);
  const entries = await Promise.all(paths.map((file) => after.entry(file)));
  return inGitOrder(paths.filter((_, at) => entries[at] && isRegular(entries[at].mode)));
}

function inGitOrder(paths: string[]): string[] {
  return unique(paths).toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
}

function changeOf(subject: CheckTarget): Change {
  return { base: subject.before.commit, paths: inGitOrder(touchedBy(subject)) };
}

/** Runs each fixer on what the last one left. Gives the tree with what they changed in the changed files. */
export async function runFixers(
  host: CheckHost,
  subject: CheckTarget,
  selected: SelectedChecks,
  parent: string | null,
): Promise<string> {
  const { context } = host;
  const change = changeOf(subject);
  let { tree } = subject;
  if (selected.fixers.length === 0) return tree;
  for (const fixer of selected.fixers) {
    const head = await throwawayCommit(context.repository.git, tree, parent);
    await host.worktree.pin(head);
    const worktree = await host.worktree.show(subject.at, { head, tree });
    await runCheckCommand(host, worktree, fixer, change);
    const files = await filesAmong(context, tree, change.paths);
    await noticeRewrites(host, worktree, "A check", { except: files });
    tree = await worktree.treeWith(files);
    worktree.equipment.loans.holdFor(tree);
  }
  notePassed(context, { ...subject, tree }, selected);
  return tree;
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
  await runCommands(host, worktree, selected.commands, changeOf(subject));
  notePassed(host.context, subject, selected);
}

/** Runs `checks` on the base as it is, where there is no change to judge. Those that need changed files are skipped. */
export async function checkBase(host: CheckHost, base: Base, checks: Check[]): Promise<void> {
  const tree = await treeOf(host.context, host.context.session.objects.at(base.commit));
  const all = describeChecks(checks);
  for (const { name, run } of all.filter(({ passFiles }) => passFiles)) host.report.addCheck(skipped(name, run, ""));
  const worktree = await host.worktree.show(base, { head: base.commit, tree });
  await runCommands(
    host,
    worktree,
    all.filter(({ passFiles }) => !passFiles),
    { base: base.commit, paths: [] },
  );
}

async function runCommands(host: CheckHost, worktree: Worktree, checks: FullCheck[], change: Change): Promise<void> {
  for (const [at, check] of checks.entries()) {
    await runCheckCommand(host, worktree, check, change);
    await noticeRewrites(host, worktree, "A check");
    if (at < checks.length - 1) await worktree.restoreTracked();
  }
}

export function reportAsPassedEarlier({ report }: CheckHost, { fixers, types, commands }: SelectedChecks): void {
  for (const { name, run } of [...fixers, ...(types ? describeChecks(["typecheck"]) : []), ...commands]) {
    report.addCheck(skipped(name, run, "it has just passed on this tree"));
  }
}

function skipped(name: string, command: string, output: string): CheckResult {
  return { name, command, status: "skipped", exitCode: null, durationMs: 0, output };
}
