import { MfcError } from "../../model/errors/errors.js";

/** The launcher gave no usable worker. No worker has seen the commit, so the change cannot be the cause. */
export class NoWorkerError extends MfcError {
  constructor(
    { code, message, hint, problems }: MfcError,
    /** The launcher ran, but no worker started within `runner.startSeconds`. */
    readonly timedOut = false,
  ) {
    super(code, message, { hint, problems });
  }
}
