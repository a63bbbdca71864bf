// Edits JSON and leaves every other byte alone. jsonc-parser's `modify` is not used, because it reformats the
// neighbouring lines.
import { findNodeAtLocation, parseTree, type JSONPath, type Node } from "jsonc-parser";
import { required } from "../../base/collections.js";

export function nodeAt(text: string, keys: JSONPath): Node | undefined {
  const tree = parseTree(text);
  return tree && findNodeAtLocation(tree, keys);
}

/** Adds `value` to the end of the list at `keys`, and creates whatever is missing on the way there. */
export function appendToList(text: string, keys: string[], value: unknown): string {
  const list = nodeAt(text, keys);
  return list ? append(text, list, value) : addMember(text, keys, [value]);
}

export function addMember(text: string, keys: string[], value: unknown): string {
  const [outer, key] = [keys.slice(0, -1), required(keys.at(-1))];
  const parent = nodeAt(text, outer);
  return parent ? append(text, parent, value, key) : addMember(text, outer, { [key]: value });
}

function append(text: string, parent: Node, value: unknown, key?: string): string {
  const last = parent.children?.at(-1);
  const isOneLine = last !== undefined && !text.slice(parent.offset, endOf(parent)).includes("\n");
  const step = isOneLine ? "" : (/^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ");
  const outerBreak = (text.includes("\r\n") ? "\r\n" : "\n") + indentAt(text, parent.offset);
  const lineBreak = isOneLine ? "" : outerBreak + step;
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const added = lineBreak + label + JSON.stringify(value, null, step).replaceAll("\n", lineBreak);
  if (last) return splice(text, endOf(last), endOf(last), `,${added}`);
  return splice(text, parent.offset + 1, endOf(parent) - 1, added + outerBreak);
}

/** Removes the list item or the object member at `keys`, with its comma. */
export function removeAt(text: string, keys: JSONPath): string {
  const value = required(nodeAt(text, keys));
  const node = value.parent?.type === "property" ? value.parent : value;
  const parent = required(node.parent);
  const siblings = required(parent.children);
  const index = siblings.indexOf(node);
  const [before, after] = [siblings[index - 1], siblings[index + 1]];
  if (before) return splice(text, endOf(before), endOf(node), "");
  return after ? splice(text, node.offset, after.offset, "") : splice(text, parent.offset + 1, endOf(parent) - 1, "");
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
}

function splice(text: string, start: number, end: number, added: string): string {
  return text.slice(0, start) + added + text.slice(end);
}
