import { parseTree, visit, type Node, type ParseError } from "jsonc-parser";
import { OutlineBuilder, type Outline } from "./outline.js";

/** The keys of an object are a set, except under the top-level keys in `ordered`. */
export function jsonOutline(text: string, ordered: string[] = []): Outline | undefined {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (!root || errors.length > 0) return undefined;
  const builder = new OutlineBuilder(text);
  let isLenient = false;
  visit(text, {
    onComment: (offset, length) => builder.comment(offset, offset + length),
    onError: () => (isLenient = true),
  });
  const walk = (node: Node, isOrdered: boolean): void => {
    for (const child of node.children ?? []) {
      const [key, value] = child.type === "property" ? (child.children ?? []) : [undefined, child];
      const [name, end] = [key ? String(key.value) : "[]", child.offset + child.length];
      builder.enclose(child.offset, end, name);
      const order = isOrdered ? "fixed" : undefined;
      if (key) builder.member(node.offset, child.offset, end, { names: [name], sortKey: name, order }, true);
      if (value) walk(value, isOrdered || (node === root && ordered.includes(name)));
    }
  };
  walk(root, false);
  return { ...builder.finish(), isLenient };
}
