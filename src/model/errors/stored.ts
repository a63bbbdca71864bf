import { MfcError } from "./errors.js";
import { membersOf } from "../../base/json-object.js";

/** The part of a zod schema that is needed here, for readers that cannot afford to load zod. */
export interface Schema<T> {
  safeParse(value: unknown): { success: boolean; data?: T; error?: unknown };
}

/** Reads one of mfc's own JSON files. One from a later release is not damaged, and must be left as it is. */
export function parseStored<T>(text: string, as: { file: string; format: number; schema: Schema<T> }): T {
  const damaged = (cause?: unknown): MfcError => new MfcError("DAMAGED_RECORD", `${as.file} is damaged.`, { cause });
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw damaged(error);
  }
  const { format } = membersOf(value);
  if (typeof format === "number" && format > as.format) {
    throw new MfcError("NEWER_FORMAT", `${as.file} was written by a newer mfc.`, { hint: "Upgrade mfc to read it." });
  }
  const result = as.schema.safeParse(value);
  if (format !== as.format || !result.success) throw damaged(result.error);
  return result.data as T;
}
