import { configSchema, type Config } from "../../model/config.js";
import { MfcError } from "../../model/errors/errors.js";
import { validate } from "../../model/errors/validate.js";
import { CONFIG_FILE, parseConfigDocument } from "./config-document.js";

export { CONFIG_FILE };

export function parseConfig(bytes: Buffer): Config {
  const code = "INVALID_CONFIG";
  const { value, lineOf } = parseConfigDocument(bytes);
  // An interrupted save leaves an empty file. Reading that as "no settings" would turn every check off.
  if (value === undefined) {
    const hint = `Bring back its text, for instance with \`git restore ${CONFIG_FILE}\`. For no settings, write {} in it.`;
    throw new MfcError(code, `${CONFIG_FILE} is empty.`, { hint });
  }
  const hint = `Correct ${CONFIG_FILE}. The package's .mfcrc.example shows every key.`;
  try {
    return validate(configSchema, value, { code, hint, lineOf });
  } catch (error) {
    if (!(error instanceof MfcError)) throw error;
    throw new MfcError(code, `${CONFIG_FILE}: ${error.message}`, { hint, problems: error.problems });
  }
}
