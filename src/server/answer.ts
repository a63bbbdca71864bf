import { StaleWriteError, type ErrorCode, type ErrorReport, type MfcError } from "../index.js";
import { EXIT_CODES } from "../model/errors/errors.js";

export interface Answer {
  status: number;
  body: unknown;
  headers?: Record<string, string>;
}

/** The error codes that only the server uses, with their HTTP statuses. */
const SERVER_STATUSES = { UNAUTHORIZED: 401, FOREIGN_REQUEST: 401, UNKNOWN_ROUTE: 404, SERVER_BUSY: 409 } as const;

const STATUSES: Partial<Record<ErrorCode, number>> = {
  UNKNOWN_PLAN: 404,
  UNKNOWN_SNAPSHOT: 404,
  UNKNOWN_BUILD: 404,
  UNKNOWN_TASK: 404,
  ALREADY_APPLIED: 409,
  ALREADY_RUNNING: 409,
  NOTHING_TO_UNDO: 409,
  BUILD_STATE: 409,
  LIMIT_EXCEEDED: 413,
  NOT_A_REPOSITORY: 500,
  GIT_UNAVAILABLE: 500,
  GIT_FAILED: 500,
  IO_ERROR: 500,
  DAMAGED_RECORD: 500,
  INTERNAL: 500,
  INTERRUPTED: 500,
};

/** Bad input is 400. A valid request that fails because of the files, a check or the repository's state is 409. */
export function statusOf({ code }: ErrorReport): number {
  return STATUSES[code] ?? (EXIT_CODES[code] === 2 ? 400 : 409);
}

export function failure(error: MfcError): Answer {
  if (error instanceof StaleWriteError) return { status: 409, body: error };
  return { status: statusOf(error.report()), body: { error: error.report() } };
}

export function serverError(code: keyof typeof SERVER_STATUSES, message: string, hint: string): Answer {
  const headers = SERVER_STATUSES[code] === 401 ? { "www-authenticate": "Bearer" } : undefined;
  return { status: SERVER_STATUSES[code], body: { error: { code, message, hint } }, headers };
}
