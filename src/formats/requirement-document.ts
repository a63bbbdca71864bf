import { isRequirement } from "../model/requirement.js";
import { readInputText } from "./reply/input-text.js";
import type { ParsedDocument } from "./documents/json.js";
import { parsePlanText } from "./documents/plan-document.js";

const LARGEST = 1024 * 1024;
const YAML_LINE = /^(\s|#|- |---\s*$|["']?[\w$]+["']?:(\s|$)|$)/;
const YAML_REQUIREMENT = /^["']?(description|passCriteria|affectedAreas)["']?:/m;
const YAML_PLAN = /^["']?(files|phases|refactors)["']?:/m;

/**
 * Parses an input that is a requirement in JSON or YAML, without validating it. Returns `undefined` for any other
 * input.
 */
export async function readRequirement(source: unknown): Promise<ParsedDocument | undefined> {
  if (typeof source !== "string" && !(source instanceof Uint8Array)) {
    return isRequirement(source) ? { value: source } : undefined;
  }
  if (source.length > LARGEST) return undefined;
  const input = readInputText(source);
  const text = input.decode(input.text);
  let document: ParsedDocument | undefined;
  if (YAML_REQUIREMENT.test(text) && !YAML_PLAN.test(text) && text.split("\n").every((line) => YAML_LINE.test(line))) {
    document = await parsePlanText({ syntax: "yaml", text, at: 0 });
  } else if (/^\s*[{/]/.test(text)) {
    // If the JSON does not parse, it is next read as a plan, and that reports the error.
    document = await parsePlanText({ syntax: "json", text, at: 0 }).catch(() => undefined);
  }
  return isRequirement(document?.value) ? document : undefined;
}
