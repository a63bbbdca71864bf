// The messages for the agent and the user at the end of a turn.

import { stripVTControlCharacters } from "node:util";
import { listSome, unique } from "../../base/collections.js";
import { clip, clipStart, shellWords } from "../../base/text.js";
import { EXIT_CODES, isCheckFailure, type ErrorCode } from "../../model/errors/codes.js";
import type { ErrorReport, Problem } from "../../model/errors/error-report.js";
import { describeProblem } from "../../model/errors/errors.js";
import { LAND_RULE } from "../../model/land-rule.js";
import { requestName, type PullRequest } from "../../model/team/pull-requests.js";
import type { SyncedWorktree } from "../../model/worktrees.js";

/** Codex keeps about 10,000 characters of a reason. */
const LONGEST_DETAILS = 6000;
const MOST_PROBLEMS = 20;
const MOST_NAMES = 20;

/** The work that a message is about. */
export interface WorkLocation {
  root: string;
  target: string;
  /** In a checkout that is shared with the user, the agent's files, relative to `root`. */
  only: string[] | undefined;
}

export const RULE_REMINDER = `Nothing has landed yet. ${LAND_RULE} If the task is done, reply with that line now. If it is not, repeat your question or say what is left.`;

export function forUser(...sentences: (string | false | undefined)[]): string {
  return plain(["mfc:", ...sentences.map((one) => one && one.trim())].filter(Boolean).join(" "));
}

/** For example "New files: a, b." It is empty if there are no files. */
export function naming(label: string, files: string[]): string {
  return files.length === 0 ? "" : `${label}: ${listSome(files, MOST_NAMES)}.`;
}

/** The command with which a person lands the work. It works from any folder. */
export function landCommand({ root, only = [] }: WorkLocation, subject?: string): string {
  const words = ["git", "mfc", "land", "-C", root, ...only.flatMap((file) => ["--only", file])];
  const message = subject === undefined ? [] : subject.startsWith("-") ? [`--message=${subject}`] : ["-m", subject];
  return `\`${shellWords([...words, ...message])}\``;
}

export function proposedIn(request: PullRequest): string {
  const { number, url, base } = request;
  if (number !== undefined) return `the work passed, and is in ${requestName(request)} for ${base}: ${url}`;
  return `the work passed, and was pushed to ${requestName(request)}. Open a pull request for it${url ? ` at ${url}` : "."}`;
}

export function listProblems(error: ErrorReport): string {
  return problemsOf(error).map(describeProblem).join(" ");
}

export function isAgentsToFix(error: ErrorReport): boolean {
  if (error.failsOnTarget) return false;
  return isCheckFailure(error) || EXIT_CODES[error.code] === EXIT_CODES.MERGE_CONFLICT || error.code in ADVICE;
}

/** These replace an error's hint, which would tell the agent how to get past the safeguard. */
const ADVICE: Partial<Record<ErrorCode, string>> = {
  PROTECTED_PATH: "Take back your changes to those files. If they must change, tell the user.",
  SETUP_FAILED:
    "If you have changed the project's dependencies, correct them. Make sure that they install in your worktree. If they will not, tell the user.",
  SUSPICIOUS_CHANGE:
    "Take that out of your work, or have git ignore a file that is not for the repository. If it is meant to land, tell the user.",
};

/** What failed, where, and what the agent may do about it. */
export function reasonFor(
  error: ErrorReport,
  { root, target }: WorkLocation,
  land: boolean,
  synced?: SyncedWorktree,
): string {
  const problems = problemsOf(error);
  const room = Math.floor(LONGEST_DETAILS / problems.length);
  const lines = problems.map((problem) =>
    `${clip(describeProblem(problem), 300)}\n${clipStart(plain(problem.detail ?? ""), room)}`.trim(),
  );
  const advice =
    ADVICE[error.code] ??
    (isCheckFailure(error)
      ? `The checks ran on your changes merged with ${target}. Fix the cause in your code, and keep the tests and checks as strict as they are. If you think that one of them is wrong, tell the user.`
      : (error.hint ?? ""));
  const next = land
    ? 'When it is fixed, end your reply with the "Land:" line again. If you cannot fix it, say why, without that line.'
    : "Your changes are checked again when your turn ends.";
  const news = synced
    ? [
        `mfc has brought ${target} into your worktree. ${naming("These files changed", synced.files ?? [])}`,
        ...synced.warnings,
      ]
    : [];
  const forLockfiles = synced ? unique(problems.flatMap(({ hint }) => (hint && hint !== error.hint ? hint : []))) : [];
  return plain(
    [`Your changes in ${root} cannot land on ${target} yet.`, ...news, ...lines, advice, ...forLockfiles, next].join(
      "\n",
    ),
  );
}

function problemsOf(error: ErrorReport): Problem[] {
  return error.problems?.length ? error.problems.slice(0, MOST_PROBLEMS) : [error];
}

function plain(text: string): string {
  return stripVTControlCharacters(text).trim();
}
