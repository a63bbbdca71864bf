import * as z from "zod";
import { MfcError } from "./errors/errors.js";
import { staleFile, type StaleFile } from "./stale-file.js";

export { staleFile, type StaleFile };

export const staleFileSchema = z.object({
  error_type: z.literal("STALE_FILE"),
  file_path: z.string(),
  expected_hash: z.string(),
  actual_hash: z.string(),
  resolution: z.literal("RE_READ_REQUIRED"),
}) satisfies z.ZodType<StaleFile>;

/** A file changed after the plan's author read it. Both its message and its JSON form are the five-key report. */
export class StaleWriteError extends MfcError implements StaleFile {
  override readonly name: string = "StaleWriteError";
  readonly error_type = "STALE_FILE";
  readonly file_path: string;
  readonly expected_hash: string;
  readonly actual_hash: string;
  readonly resolution = "RE_READ_REQUIRED";
  /** Every stale file, the reported one first. */
  readonly files: [StaleFile, ...StaleFile[]];

  constructor(first: StaleFile, others: StaleFile[] = []) {
    super("STALE_FILE", JSON.stringify(first));
    this.file_path = first.file_path;
    this.expected_hash = first.expected_hash;
    this.actual_hash = first.actual_hash;
    this.files = [first, ...others];
  }

  toJSON(): StaleFile {
    return this.files[0];
  }
}
