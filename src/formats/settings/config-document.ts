import { decodeText } from "../../base/text.js";
import { parseJson, type ParsedDocument } from "../documents/json.js";

export const CONFIG_FILE = ".mfcrc";

/** `.mfcrc` as JSON, not yet validated. Separate from config.ts because the guard must not load zod. */
export function parseConfigDocument(bytes: Buffer): ParsedDocument {
  return parseJson(decodeText(bytes).text, { code: "INVALID_CONFIG", name: CONFIG_FILE });
}
