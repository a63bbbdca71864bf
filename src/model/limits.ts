import { grouped } from "../base/collections.js";
import { MfcError, type Problem } from "./errors/errors.js";

const MIB = 1024 * 1024;

export const LIMITS = {
  planBytes: 256 * MIB,
  planFiles: 100_000,
  /** Objects and lists in a JSON plan. */
  planParts: 2_000_000,
  fileBytes: 100 * MIB,
  httpBodyBytes: 64 * MIB,
  checkOutputBytes: MIB,
  checkSeconds: 600,
} as const;

export function planTooLarge(): Problem {
  const message = `The plan is larger than the limit of ${LIMITS.planBytes / MIB} MiB.`;
  return { code: "LIMIT_EXCEEDED", message, hint: "Split it into several plans." };
}

export function tooManyFiles(count: number): Problem {
  const message = `The plan has ${grouped(count)} files; the limit is ${grouped(LIMITS.planFiles)}.`;
  return { code: "LIMIT_EXCEEDED", message, hint: "Split it into several plans." };
}

export function tooManyParts(): Problem {
  const message = `The plan has more than the limit of ${grouped(LIMITS.planParts)} files, edits and lists.`;
  return { code: "LIMIT_EXCEEDED", message, hint: "Split it into several plans." };
}

export function fileTooLarge(file: string): Problem {
  const message = `${file} is larger than the limit of ${LIMITS.fileBytes / MIB} MiB for one file.`;
  return { code: "LIMIT_EXCEEDED", file, message, hint: "Commit that file with git." };
}

export function bodyTooLarge(): MfcError {
  const message = `The body is larger than the limit of ${LIMITS.httpBodyBytes / MIB} MiB.`;
  return new MfcError("LIMIT_EXCEEDED", message, { hint: "Split the plan, or apply it with `git mfc apply`." });
}
