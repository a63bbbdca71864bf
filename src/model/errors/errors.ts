import { EXIT_CODES, type ErrorCode } from "./codes.js";
import type { ErrorReport, Problem } from "./error-report.js";

// The guard loads this file, so the schemas, which need zod, are elsewhere.

export { EXIT_CODES, type ErrorCode, type ErrorReport, type Problem };

export class MfcError extends Error {
  override readonly name: string = "MfcError";
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  readonly problems: Problem[];
  readonly failsOnTarget: boolean | undefined;
  readonly hasGeneralHint: boolean | undefined;
  readonly wasCancelled: boolean | undefined;

  constructor(
    code: ErrorCode,
    message: string,
    more: Omit<ErrorReport, "code" | "message"> & { cause?: unknown } = {},
  ) {
    super(message, { cause: more.cause });
    this.code = code;
    this.hint = more.hint;
    this.problems = more.problems ?? [];
    this.failsOnTarget = more.failsOnTarget;
    this.hasGeneralHint = more.hasGeneralHint;
    this.wasCancelled = more.wasCancelled;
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
      ...(this.failsOnTarget && { failsOnTarget: true }),
      ...(this.hasGeneralHint && { hasGeneralHint: true }),
      ...(this.wasCancelled && { wasCancelled: true }),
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
  if (!first) return new MfcError("INTERNAL", "An error was raised with no problem to report.");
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
  if (signal?.aborted && signal.reason instanceof MfcError) return signal.reason;
  if (signal?.aborted) return new MfcError("INTERRUPTED", "Interrupted.", { cause: error });
  if (error instanceof MfcError) return error;
  const code = systemCode(error);
  if (code !== undefined) {
    const hint = IO_HINTS[code] ?? "Fix the cause, then try again.";
    return new MfcError("IO_ERROR", messageOf(error), { hint, cause: error });
  }
  const hint = "This is a bug in mfc. Please report it with the output of `git mfc doctor`.";
  return new MfcError("INTERNAL", messageOf(error), { hint, cause: error });
}
