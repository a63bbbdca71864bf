import { analyse } from "../../analysis/analyse.js";
import type { TypeCheckReport, TypeCheckRequest } from "../../analysis/typecheck/check-types.js";
import type { Finding } from "../../analysis/typecheck/findings.js";
import { unique } from "../../base/collections.js";
import { ancestorsOf, joinPath } from "../../base/paths.js";
import { decodeText } from "../../base/text.js";
import { CommitFiles } from "../../git/objects/commit-files.js";
import { isRegular, MODE } from "../../model/entry.js";
import { MfcError, refuseIfAny, type Problem } from "../../model/errors/errors.js";
import { LIMITS } from "../../model/limits.js";
import type { CheckResult } from "../../model/results.js";
import { afterRunningFor } from "../../system/timers.js";
import { touchedBy, type Change } from "../job.js";
import type { CheckContext } from "../owner.js";
import type { Opened, Runner } from "../runner.js";
import { isReadByCompiler, viewOfWorkspace } from "./compiler-files.js";
import { errorsFromTsc } from "./own-tsc.js";
import { findMappedTsc, usesPlugAndPlay, withoutUnreadPackages } from "./plug-and-play.js";

const NAME = "typecheck";
const CONFIG = "tsconfig.json";
const MOST_PROBLEMS = 200;

/** A cheap guess at whether a tsconfig has anything to do with these files, made without loading the compiler. */
export async function mayNeedTypeCheck(
  { config }: CheckContext,
  commit: CommitFiles,
  paths: string[],
): Promise<boolean> {
  const read = paths.filter(isReadByCompiler);
  if (config.typecheck === false || read.length === 0) return false;
  const above = ["", ...unique(read.flatMap(ancestorsOf))].map((folder) => joinPath(folder, CONFIG));
  const planned = new Set(paths);
  for (const file of above) if (planned.has(file) || (await commit.entry(file))) return true;
  // A tsconfig can reach outside its own folder.
  const isWorthLooking =
    config.typecheck === true || read.some((file) => /\.[cm]?tsx?$|(?:^|\/)tsconfig[^/]*$/.test(file));
  return isWorthLooking && (await commit.filesNamed(CONFIG)).length > 0;
}

/**
 * Whether a symbolic link has changed. It may lead to any file or folder, so its name does not show what the change
 * affects.
 */
async function changesLink({ session }: CheckContext, change: Change): Promise<boolean> {
  const sides = [session.objects.at(change.base), CommitFiles.ofTree(session.objects.reader, change.tree)];
  const entries = await Promise.all(touchedBy(change).flatMap((file) => sides.map((side) => side.entry(file))));
  return entries.some((entry) => entry?.mode === MODE.link);
}

export async function needsTypeCheck(context: CheckContext, change: Change): Promise<boolean> {
  if (context.config.typecheck === false) return false;
  const before = context.session.objects.at(change.base);
  if (await mayNeedTypeCheck(context, before, touchedBy(change))) return true;
  return (await changesLink(context, change)) && (await before.filesNamed(CONFIG)).length > 0;
}

async function requestFor(runner: Runner, change: Change, opened: Opened): Promise<TypeCheckRequest> {
  const { repository, session } = runner.context;
  const { at, stats, moves = [] } = change;
  const base = session.objects.at(change.base);
  const view = await viewOfWorkspace(opened.workspace, at.checkout ?? repository.checkout);
  const old = new Map<string, string | null>();
  const links = new Map<string, string>();
  for (const file of touchedBy(change)) {
    const entry = await base.entry(file);
    if (entry?.mode === MODE.link) links.set(file, (await session.objects.reader.read(entry.id)).toString());
    const bytes = entry && isReadByCompiler(file) ? await session.objects.reader.readIfSmall(entry.id) : undefined;
    if (!entry || isRegular(entry.mode)) old.set(file, entry && decodeText(bytes ?? Buffer.of()).text);
  }
  const moved = [...stats, ...moves];
  // After a set-up, the workspace has the plan's dependencies, and the checkout still has the old ones.
  const borrowed = view.borrowed.filter((file) => !opened.hasOwnDependencies || !/(?:^|\/)node_modules$/.test(file));
  return {
    before: { ...view, overrides: old, links },
    checksEverything: await changesLink(runner.context, change),
    after: { ...view, borrowed },
    renames: new Map(moved.flatMap(({ path, from }) => (from === undefined ? [] : [[path, from] as const]))),
  };
}

function describeFinding({ file, line, column, code, message }: Finding): string {
  return `${file}:${line}:${column}: TS${code}: ${message}`;
}

function toProblem(finding: Finding): Problem {
  const [message = "", ...more] = describeFinding(finding).split("\n");
  const hint = 'Fix these errors; only those that the change introduces count. "typecheck" in .mfcrc turns this off.';
  return {
    code: "TYPE_ERROR",
    file: finding.file,
    line: finding.line,
    message,
    detail: [finding.source, ...more].join("\n"),
    hint,
  };
}

function outputOf({ errors, projects, filesChecked, compilerVersion }: TypeCheckReport): string {
  const summary = `TypeScript ${compilerVersion}, ${projects.join(", ")}. Files checked: ${filesChecked}. New errors: ${errors.length}.`;
  return `${[...errors.map(describeFinding), summary].join("\n")}\n`.slice(-LIMITS.checkOutputBytes);
}

/**
 * Refuses a commit that has type errors which its parent does not have. The workspace must hold the commit's files.
 * Returns whether it still holds exactly those afterwards.
 */
export async function typeCheck(runner: Runner, change: Change, commit: string, opened: Opened): Promise<boolean> {
  const { workspace } = opened;
  const { context, planId, report } = runner;
  const started = performance.now();
  const finish = (status: CheckResult["status"], output: string): void => {
    const exitCode = status === "passed" ? 0 : status === "failed" ? 1 : null;
    report.addCheck({
      name: NAME,
      command: NAME,
      status,
      exitCode,
      durationMs: Math.round(performance.now() - started),
      output,
    });
  };
  context.emit({ type: "check:started", planId, name: NAME, command: NAME });
  const limit = new AbortController();
  const timeout = limit.signal;
  const clearLimit = afterRunningFor(LIMITS.checkSeconds * 1000, () => limit.abort());
  const signal = AbortSignal.any([timeout, ...(context.signal ? [context.signal] : [])]);
  const limited = runner.stoppedBy(signal);
  const findErrors = async (): Promise<TypeCheckReport> => {
    const hasMap = usesPlugAndPlay(workspace);
    const tsc = hasMap ? await findMappedTsc(limited, change, commit) : undefined;
    const request = { ...(await requestFor(runner, change, opened)), tsc };
    const found = await analyse("checkTypes", request, limited.context);
    if (found.forTsc) found.errors.push(...(await errorsFromTsc(limited, change, commit, found.forTsc, request)));
    return hasMap ? withoutUnreadPackages(found, workspace.root) : found;
  };
  const found = await findErrors()
    .catch((error: unknown) => {
      finish(timeout.aborted ? "timed_out" : "failed", "");
      const hint = 'Set "typecheck" to false in .mfcrc, and run tsc as a check with a timeoutSeconds of its own.';
      throw timeout.aborted
        ? new MfcError("CHECK_TIMED_OUT", `The type check timed out after ${LIMITS.checkSeconds} s.`, { hint })
        : error;
    })
    .finally(clearLimit);
  workspace.assertIntact();
  for (const warning of found.warnings) report.warn(warning);
  if (found.projects.length === 0) finish("skipped", "");
  else finish(found.errors.length > 0 ? "failed" : "passed", outputOf(found));
  refuseIfAny(found.errors.slice(0, MOST_PROBLEMS).map(toProblem));
  return found.forTsc === undefined;
}
