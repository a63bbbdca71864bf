// What a generator is told about its failed attempts.
import { unique } from "../base/collections.js";
import type { ConfiguredContext } from "../engine/index.js";
import { isCheckFailure } from "../model/errors/codes.js";
import { describeProblem, type ErrorReport, type Problem } from "../model/errors/errors.js";
import type { Failure } from "../model/generation.js";
import { hiddenAmong } from "./hidden-files.js";

const LONGEST_OUTPUT = 16_000;

/** A failed attempt, with the change that was discarded. */
export interface FailedAttempt {
  attempt: number;
  error: ErrorReport;
  change?: string;
}

/**
 * The failed attempts that the generator should hear about: the last about its code, the last failed check, and the
 * last of all. An error of the service says nothing about the code, and an edit that did not apply must not hide the
 * check that it was meant to fix.
 */
export function worthTelling(failedAttempts: FailedAttempt[]): FailedAttempt[] {
  const checkFailure = failedAttempts.findLast(({ error }) => isCheckFailure(error));
  const aboutCode = failedAttempts.findLast((failed) => failed === checkFailure || failed.change !== undefined);
  return unique([aboutCode, checkFailure, failedAttempts.at(-1)].flatMap((failed) => failed ?? []));
}

/** Removes the details of problems in hidden files, because a detail may quote its file. */
export async function withoutSecrets(
  context: ConfiguredContext,
  commit: string | null,
  failedAttempts: FailedAttempt[],
): Promise<FailedAttempt[]> {
  const named = failedAttempts.flatMap(({ error }) => error.problems ?? []).flatMap(({ file }) => file ?? []);
  const hidden = await hiddenAmong(context, commit, unique(named));
  return failedAttempts.map(({ error, ...failed }) => {
    const problems = error.problems?.map((one) => (hidden.has(one.file ?? "") ? { ...one, detail: undefined } : one));
    return { ...failed, error: { ...error, problems } };
  });
}

export function failureOf([main, ...others]: FailedAttempt[]): Failure | undefined {
  if (!main) return undefined;
  const more = others.map(({ attempt, error }) => `Attempt ${attempt} failed too:\n${detailsOf(error)}`);
  const output = [detailsOf(main.error), ...more].join("\n\n");
  return { attempt: main.attempt, error: main.error.message, output, change: main.change };
}

/** Every problem with its detail, for the generator to fix. */
function detailsOf({ problems = [], message }: ErrorReport): string {
  const lines = problems.flatMap((problem) => [describeProblem(problem), ...(problem.detail ? [problem.detail] : [])]);
  return (lines.length > 0 ? lines.join("\n") : message).slice(0, LONGEST_OUTPUT);
}

/**
 * The files that the problems are about, and those that their output names. A file in `known` is found even if it has
 * no folder.
 */
export function filesNamedIn(problems: Problem[], known: string[]): string[] {
  const output = problems.map((problem) => problem.detail ?? "").join("\n");
  const mentioned = output.match(/[\w@.-]+(?:\/[\w@.[\]-]+)+\.\w+/g)?.slice(0, 50) ?? [];
  return unique([
    ...problems.flatMap((problem) => problem.file ?? []),
    ...known.filter((file) => output.includes(file)),
    ...mentioned,
  ]).slice(0, 20);
}
