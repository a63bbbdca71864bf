import { parseJson, type ParsedDocument } from "../documents/json.js";
import { readUnicode } from "../unicode.js";

export const CONFIG_FILE = ".mfcrc";

/** Parses .mfcrc without validating it. This is separate from config.ts because the guard must not load zod. */
export function parseConfigDocument(bytes: Buffer): ParsedDocument {
  const document = { code: "INVALID_CONFIG", name: CONFIG_FILE } as const;
  return parseJson(readUnicode(bytes, document).text, document);
}
