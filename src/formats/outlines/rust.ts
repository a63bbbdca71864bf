import { childrenOf, field, unquoted, type CodeLanguage, type Node } from "./code.js";
import type { Traits } from "./outline.js";

/** With these attributes, the order of fields or variants decides a layout, a comparison or an encoding. */
const ORDERED = /\brepr\b|Ord\b|Encode|Decode|Borsh|Primitive|untagged/;

function attributesOf(item: Node | null): string {
  const before = item?.previousNamedSibling;
  if (!before || !/^attribute_item$|comment$/.test(before.type)) return "";
  return attributesOf(before) + (before.type === "attribute_item" ? before.text : "");
}

/** The names that a `use` brings in. */
function usedNames(node: Node | undefined): string[] {
  if (!node) return [];
  if (node.type === "use_list") return childrenOf(node).flatMap(usedNames);
  if (node.type === "scoped_use_list")
    return usedNames(field(node, "list")).map((name) => (name === "self" ? `${field(node, "path")?.text}` : name));
  const name = (field(node, "alias") ?? field(node, "name") ?? node).text;
  return [name === "_" ? node.text : name];
}

function itemOf(node: Node): Traits | undefined {
  if (attributesOf(node).includes("macro_use")) return undefined;
  const [argument, name] = [field(node, "argument"), field(node, "name")?.text];
  if (node.type === "use_declaration") return { names: usedNames(argument), sortKey: argument?.text };
  if (node.type === "impl_item") return { names: [`${field(node, "trait")?.text} for ${field(node, "type")?.text}`] };
  if (node.type === "mod_item") return { names: [`mod ${name}`], sortKey: field(node, "body") ? undefined : name };
  return name === undefined ? undefined : { names: [name] };
}

function partOf(node: Node, list: Node): Traits {
  const owner = list.parent?.type === "enum_variant" ? (list.parent.parent?.parent ?? null) : list.parent;
  const isOrdered = ORDERED.test(attributesOf(owner)) || childrenOf(list).some((one) => field(one, "value"));
  return { names: [unquoted(field(node, "name"))], order: isOrdered ? "fixed" : undefined };
}

function initializerOf(node: Node): Traits | undefined {
  return node.type === "base_field_initializer" ? undefined : { names: [(field(node, "field") ?? node).text] };
}

export const RUST: CodeLanguage = {
  prefix: "attribute_item",
  sets: {
    source_file: { read: itemOf },
    declaration_list: { read: itemOf },
    use_list: { read: (node) => ({ names: usedNames(node), sortKey: node.text }), hasCommas: true },
    field_declaration_list: { read: partOf, hasCommas: true },
    enum_variant_list: { read: partOf, hasCommas: true },
    field_initializer_list: { read: initializerOf, hasCommas: true },
  },
};
