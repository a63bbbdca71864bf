// The guard loads this file, so the schemas, which need zod, are elsewhere.
import type { ErrorReport, Problem } from "./error-report.js";

export type { ErrorReport, Problem };

/** Every cause that mfc reports, with its exit status. Both are public and never change. */
export const EXIT_CODES = {
  CHECK_FAILED: 1,
  CHECK_TIMED_OUT: 1,
  TYPE_ERROR: 1,
  ANALYSIS_FAILED: 1,
  HOOK_FAILED: 1,
  SIGNING_FAILED: 1,
  FILTER_FAILED: 1,
  SETUP_FAILED: 1,
  GENERATOR_FAILED: 1,
  GENERATOR_UNAVAILABLE: 1,
  COMMAND_FAILED: 1,
  USAGE: 2,
  INPUT_UNREADABLE: 2,
  INVALID_PLAN: 2,
  INVALID_TASKS: 2,
  INVALID_PATH: 2,
  PROTECTED_PATH: 2,
  COMMANDS_REFUSED: 2,
  PATH_COLLISION: 2,
  CIRCULAR_DEPENDENCY: 2,
  MISSING_DEPENDENCY: 2,
  MISSING_CONTENT: 2,
  INVALID_CONFIG: 2,
  LIMIT_EXCEEDED: 2,
  NOT_A_REPOSITORY: 2,
  GIT_UNAVAILABLE: 2,
  NO_IDENTITY: 2,
  UNKNOWN_BRANCH: 2,
  UNKNOWN_COMMIT: 2,
  UNKNOWN_REMOTE: 2,
  UNKNOWN_PLAN: 2,
  AMBIGUOUS_PLAN_ID: 2,
  UNKNOWN_BUILD: 2,
  AMBIGUOUS_BUILD_ID: 2,
  UNKNOWN_TASK: 2,
  BUILD_STATE: 2,
  ALREADY_APPLIED: 2,
  NOTHING_TO_UNDO: 2,
  STALE_FILE: 3,
  NO_MATCH: 4,
  AMBIGUOUS_MATCH: 4,
  PLACEHOLDER: 4,
  FILE_EXISTS: 4,
  FILE_MISSING: 4,
  NOT_A_FILE: 4,
  NAME_TAKEN: 4,
  ENCODING_MISMATCH: 4,
  MERGE_CONFLICT: 4,
  UNCOMMITTED_CHANGES: 5,
  DIRTY_CONFLICT: 5,
  FILE_IN_THE_WAY: 5,
  FILE_UNREADABLE: 5,
  LOCKED: 5,
  OPERATION_IN_PROGRESS: 5,
  CHECKOUT_UNAVAILABLE: 5,
  BRANCH_MOVED: 5,
  UNPUSHED_COMMITS: 5,
  PUSH_REJECTED: 5,
  REMOTE_UNREACHABLE: 5,
  IO_ERROR: 5,
  GIT_FAILED: 5,
  RECOVERY_NEEDED: 5,
  DAMAGED_RECORD: 5,
  NEWER_FORMAT: 5,
  CANNOT_LISTEN: 5,
  INTERNAL: 70,
  INTERRUPTED: 130,
} as const;

export type ErrorCode = keyof typeof EXIT_CODES;

export class MfcError extends Error {
  override readonly name: string = "MfcError";
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  readonly problems: Problem[];

  constructor(code: ErrorCode, message: string, more: { hint?: string; problems?: Problem[]; cause?: unknown } = {}) {
    super(message, { cause: more.cause });
    this.code = code;
    this.hint = more.hint;
    this.problems = more.problems ?? [];
  }

  get exitCode(): number {
    return EXIT_CODES[this.code];
  }

  report(): ErrorReport {
    return {
      code: this.code,
      message: this.message,
      ...(this.hint !== undefined && { hint: this.hint }),
      ...(this.problems.length > 0 && { problems: this.problems }),
    };
  }
}

export function describeProblem(problem: Problem): string {
  const { at, line, message } = problem;
  if (at === undefined) return message;
  return `${at}${line === undefined ? "" : ` (line ${line})`}: ${message}`;
}

/** One error for a list of problems. The first decides the code. */
export function refusal(problems: Problem[], cause?: unknown): MfcError {
  const [first] = problems;
  if (!first) return new MfcError("INTERNAL", "A refusal has no cause.");
  const others = problems.length - 1;
  const message = describeProblem(first) + (others > 0 ? ` (and ${others} more)` : "");
  return new MfcError(first.code, message, { hint: first.hint, problems, cause });
}

export function refuseIfAny(problems: Problem[]): void {
  if (problems.length > 0) throw refusal(problems);
}

/** The `ENOENT`-style code of a failed system call. */
export function systemCode(error: unknown): string | undefined {
  const code = error instanceof Error && !(error instanceof MfcError) && "code" in error ? error.code : undefined;
  return typeof code === "string" && /^E[A-Z0-9]+$/.test(code) ? code : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const IO_HINTS: Record<string, string> = {
  ENOSPC: "The disk is full. Free some space, then try again.",
  EDQUOT: "Your disk quota is used up. Free some space, then try again.",
  EROFS: "The file system is read-only. Make it writable, then try again.",
  EACCES: "Check the permissions of that path and its folder, then try again.",
  EPERM: "Check the permissions of that path and its folder, then try again.",
  EXDEV: "That folder is a separate mount, so its files cannot be replaced atomically. Change them with git.",
};

/** Gives any thrown value a code. Whatever fails after `signal` has fired counts as the interruption. */
export function toMfcError(error: unknown, signal?: AbortSignal): MfcError {
  if (signal?.aborted) return new MfcError("INTERRUPTED", "Interrupted.", { cause: error });
  if (error instanceof MfcError) return error;
  const code = systemCode(error);
  if (code !== undefined) {
    const hint = IO_HINTS[code] ?? "Mend the cause, then try again.";
    return new MfcError("IO_ERROR", messageOf(error), { hint, cause: error });
  }
  const hint = "This is a bug in mfc. Please report it with the output of `git mfc doctor`.";
  return new MfcError("INTERNAL", messageOf(error), { hint, cause: error });
}
