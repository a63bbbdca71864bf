import { isMap, isNode, isSeq, parseAllDocuments } from "yaml";
import { OutlineBuilder, type Outline } from "./outline.js";

/** The keys of a mapping are a set. A sequence is not, because it is often a list of steps. */
export function yamlOutline(text: string): Outline | undefined {
  // The parser's search for repeated keys takes minutes on a large file, and the merge looks for them anyway.
  const documents = parseAllDocuments(text, { logLevel: "silent", uniqueKeys: false });
  if (documents.some((document) => document.errors.length > 0)) return undefined;
  const builder = new OutlineBuilder(text);
  builder.commentLines(/^\s*#/);
  const walk = (node: unknown): void => {
    if (isSeq(node)) {
      for (const item of node.items) {
        if (isNode(item) && item.range) builder.enclose(item.range[0], endOf(item), "[]");
        walk(item);
      }
    }
    if (!isMap(node) || !node.range) return;
    for (const { key, value } of node.items) {
      if (!isNode(key) || !key.range) continue;
      const [name, start, end] = [key.toString(), key.range[0], Math.max(endOf(key), endOf(value))];
      const last = builder.lineOf(end - 1);
      builder.enclose(start, end, name);
      builder.member(node.range[0], start, builder.startOf(last + 1), {
        names: [name],
        order: node.flow || name === "<<" ? "fixed" : undefined,
        sortKey: last === builder.lineOf(start) ? name : undefined,
      });
      walk(value);
    }
  };
  for (const document of documents) walk(document.contents);
  return builder.finish();
}

/** The offset at which the node's own text ends. The parser's range for a block also includes the comments after it. */
function endOf(node: unknown): number {
  if (isSeq(node) && !node.flow) return endOf(node.items.at(-1));
  if (isMap(node) && !node.flow) return Math.max(endOf(node.items.at(-1)?.key), endOf(node.items.at(-1)?.value));
  return isNode(node) ? (node.range?.[1] ?? 0) : 0;
}
