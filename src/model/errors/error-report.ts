import * as z from "zod";
import type { ErrorCode } from "./codes.js";

const errorCodeSchema = z.custom<ErrorCode>((value) => typeof value === "string");

const problemSchema = z.object({
  code: errorCodeSchema,
  message: z.string(),
  /** A place in the input, such as `files[2].edits[0]`. */
  at: z.string().optional(),
  file: z.string().optional(),
  line: z.number().optional(),
  /** Several lines that help with the repair: a passage of the file, or a program's output. */
  detail: z.string().optional(),
  hint: z.string().optional(),
});
export type Problem = z.infer<typeof problemSchema>;

export const errorReportSchema = z.object({
  code: errorCodeSchema,
  message: z.string(),
  hint: z.string().optional(),
  problems: z.array(problemSchema).optional(),
  /** The check that failed also fails on the target, without the change. */
  failsOnTarget: z.boolean().optional(),
  /** A command failed and mfc found no cause outside the change, so `hint` is only general advice. */
  hasGeneralHint: z.boolean().optional(),
  /** Someone stopped the landing with `cancel`. */
  wasCancelled: z.boolean().optional(),
});
export type ErrorReport = z.infer<typeof errorReportSchema>;
