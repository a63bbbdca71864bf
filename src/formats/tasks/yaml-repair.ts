import { parseDocument } from "yaml";
import { indentOf } from "./markdown.js";

const ENTRY = /^( *(?:- +)?)(?:([\w-]+): +)?(\S.*)$/;
const BLOCK_HEADER = /^[|>][-+\d]{0,2}(?: +#.*)?$/;
/** These keys are never repaired, since a wrong guess would change what is built, or when. */
const STRUCTURAL = /^(?:id|action|status|depends.?on|dependencies)$/i;

function mayContinue(value: string): boolean {
  const close = { '"': '"', "'": "'", "[": "]", "{": "}" }[value.charAt(0)];
  return close !== undefined && (!value.includes(close, 1) || value.endsWith(","));
}

function literalOf(value: string): string {
  const quote = value.charAt(0);
  const inner = value.slice(1, -1);
  // In `"a" or "b"` the outer quotes are part of the text: the first inner one closes a passage.
  const isWrapped = /["']/.test(quote) && value.endsWith(quote) && !/^[^"']*[^\s"'=(\\]["'] /.test(inner);
  return isWrapped ? inner.replaceAll(quote === '"' ? '\\"' : "''", quote) : value;
}

/** Quotes each one-line value that is not valid YAML. Line numbers and block values do not change. */
export function repairYaml(source: string): { text: string; repaired: number[] } {
  const repaired: number[] = [];
  let blockIndent = Infinity;
  const lines = source.split("\n").map((line, index) => {
    if (line.trim() === "" || indentOf(line) > blockIndent) return line;
    blockIndent = Infinity;
    const [, lead = "", key, value = ""] = ENTRY.exec(line.trimEnd()) ?? [];
    if (BLOCK_HEADER.test(value) || mayContinue(value)) {
      blockIndent = key === undefined ? indentOf(line) : lead.length;
      return line;
    }
    if ((key === undefined && !lead.includes("-")) || STRUCTURAL.test(key ?? "")) return line;
    if (parseDocument(line, { prettyErrors: false }).errors.length === 0) return line;
    repaired.push(index);
    return `${lead}${key === undefined ? "" : `${key}: `}${JSON.stringify(literalOf(value))}`;
  });
  return { text: lines.join("\n"), repaired };
}
