import { createHash } from "node:crypto";

type Attributes = Record<string, string | undefined>;

/**
 * Puts text in a tag without escaping it, so that the model can copy from it exactly. The tag's name ends in the text's
 * hash. The text therefore cannot contain its closing tag, and the same text always gives the same block, which the
 * prompt cache needs.
 */
export function block(name: string, text: string, attributes: Attributes = {}): string {
  let code = text;
  do code = createHash("sha256").update(code).digest("hex").slice(0, 12);
  while (text.includes(code));
  const pairs = Object.entries(attributes).flatMap(([key, value]) =>
    value === undefined ? [] : ` ${key}=${quoted(value)}`,
  );
  const ending = text === "" || text.endsWith("\n") ? "" : "\n";
  // The API rejects half a surrogate pair, which truncation can leave.
  return `<${name}-${code}${pairs.join("")}>\n${text.toWellFormed()}${ending}</${name}-${code}>`;
}

/** Quotes a value so that it cannot end its line or its tag. */
export function quoted(value: string): string {
  return JSON.stringify(value).replaceAll("<", "\\u003c").replaceAll(">", "\\u003e");
}
