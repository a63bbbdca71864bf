// Files that hold one member on each line.

import { OutlineBuilder, type Outline, type Traits } from "./outline.js";

function lineOutline(text: string, comment: RegExp, read: (line: string, at: number) => Traits | undefined): Outline {
  const builder = new OutlineBuilder(text);
  builder.commentLines(comment);
  for (const [at, line] of builder.lines.entries()) {
    const traits = line.trim() === "" || comment.test(line) ? undefined : read(line.trim(), at);
    if (traits) builder.member(0, builder.startOf(at), builder.startOf(at + 1), traits);
  }
  return builder.finish();
}

/** A pattern with `!` cancels the patterns before it, so its position matters. */
export function ignoreOutline(text: string): Outline {
  return lineOutline(text, /^#/, (line) => (line.startsWith("!") ? undefined : { names: [line], sortKey: "" }));
}

/** The package's name in a Python requirement, normalised as pip does to compare names. */
export function packageNameOf(requirement: string): string {
  return (/^[\w.-]*/.exec(requirement.trim())?.[0] ?? "").toLowerCase().replace(/[_.-]+/g, "-");
}

/** Options and URLs are not members. A requirement that spans several lines cannot be moved. */
export function requirementsOutline(text: string): Outline {
  const lines = text.split("\n");
  const continues = (at: number): boolean => lines[at]?.trimEnd().endsWith("\\") ?? false;
  return lineOutline(text, /^\s*#/, (line, at) => {
    if (!/^\w[\w.-]*\s*($|[[<>=!~;@#(])/.test(line)) return undefined;
    const name = packageNameOf(line);
    return { names: [name], sortKey: name, order: continues(at) || continues(at - 1) ? "fixed" : undefined };
  });
}

/** The requirements of go.mod, in a block or each with its own `require`. */
export function goModuleOutline(text: string): Outline {
  let block: string | undefined;
  return lineOutline(text, /^\s*\/\//, (line) => {
    block = line === ")" ? undefined : (/^(\w+)\s*\(/.exec(line)?.[1] ?? block);
    const name = (block === "require" ? /^(\S+) v/ : /^require (\S+) v/).exec(line)?.[1];
    return name === undefined ? undefined : { names: [name], sortKey: name };
  });
}
