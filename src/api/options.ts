import type { OptionsSchema } from "../model/options.js";
import { validate } from "../model/errors/validate.js";

/** A misspelt option, such as `dryrun`, must not be ignored: the plan would land. */
export function checkOptions<Options>(schema: OptionsSchema<Options>, given: unknown): Options {
  return validate(schema, given ?? {}, { code: "USAGE", hint: "Correct that option." });
}
