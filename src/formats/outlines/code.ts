// Builds the outline of source code from its syntax tree and a table of the language's sets.

import type { Node } from "@vscode/tree-sitter-wasm";
import { OutlineBuilder, type Outline, type Traits } from "./outline.js";

export type { Node };

interface SetKind {
  hasCommas?: boolean;
  /** Returns `undefined` for a child that is not a member, such as a statement. */
  read: (child: Node, set: Node) => Traits | undefined;
}

export interface CodeLanguage {
  /** The language's sets, each under the type of the node whose children are its members. */
  sets: Record<string, SetKind>;
  /** The type of a node that belongs to the member after it, such as a decorator. */
  prefix?: string;
  /** The type of a node that has no token of its own, and so begins wherever its first child does. */
  bare?: string;
  /** Finds code that tree-sitter's grammar accepts, but that is not valid in the language. */
  isInvalid?: (node: Node) => boolean;
}

export function childrenOf(node: Node | null | undefined): Node[] {
  return node?.namedChildren.filter((child): child is Node => child !== null && !isComment(child)) ?? [];
}

export function field(node: Node | null | undefined, name: string): Node | undefined {
  return node?.childForFieldName(name) ?? undefined;
}

export function fields(node: Node, name: string): Node[] {
  return node.childrenForFieldName(name).filter((child): child is Node => child?.isNamed ?? false);
}

export function descendants(node: Node | undefined, ...types: string[]): Node[] {
  return node?.descendantsOfType(types).filter((found) => found !== null) ?? [];
}

/** The node's text without any quotes around it. */
export function unquoted(node: Node | undefined): string {
  return node?.text.replace(/^(["'`])(.*)\1$/s, "$2") ?? "";
}

/**
 * Returns `sequential` if the node runs code, which means that it has one of the `actions` outside any of the
 * `functions`.
 */
export function orderOf(node: Node, actions: ReadonlySet<string>, functions: ReadonlySet<string>): Traits["order"] {
  const acts = (part: Node): boolean =>
    actions.has(part.type) || (!functions.has(part.type) && childrenOf(part).some(acts));
  return childrenOf(node).some(acts) ? "sequential" : undefined;
}

function isComment(node: Node): boolean {
  return node.type.endsWith("comment");
}

/**
 * Labels a node with its type and name, so that an edit cannot end up in a similar node. An import or a group gets no
 * name, because its names change with its contents.
 */
function labelOf(node: Node, traits: Traits | undefined): string {
  const isNamed = traits?.names.length === 1 && !traits.isGroup && traits.sortKey === undefined;
  return `${node.type} ${isNamed ? traits.names[0] : traits ? "" : (field(node, "name")?.text ?? "")}`;
}

export function codeOutline(text: string, root: Node, language: CodeLanguage): Outline | undefined {
  if (root.hasError) return undefined;
  const builder = new OutlineBuilder(text);
  for (const comment of descendants(root, "comment", "line_comment", "block_comment"))
    builder.comment(comment.startIndex, comment.endIndex);
  // A node on one line came whole from one side of the merge, so there is no need to look inside it.
  const pending: [Node, Traits?][] = [[root]];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [node, own] = next;
    if (language.isInvalid?.(node)) return undefined;
    if (node !== root && node.type !== language.bare)
      builder.enclose(node.startIndex, node.endIndex, labelOf(node, own));
    const kind = language.sets[node.type];
    let start: number | undefined;
    for (const child of childrenOf(node)) {
      start ??= child.startIndex;
      if (child.type === language.prefix) {
        pending.push([child]);
        continue;
      }
      const traits = kind?.read(child, node);
      if (child.type === language.bare || child.endPosition.row > child.startPosition.row)
        pending.push([child, traits]);
      if (traits) builder.member(node.id, start, child.endIndex, traits, kind?.hasCommas);
      start = undefined;
    }
  }
  return builder.finish();
}
