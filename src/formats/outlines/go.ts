import { setOf } from "../../base/collections.js";
import { childrenOf, descendants, field, fields, orderOf, unquoted, type CodeLanguage, type Node } from "./code.js";
import type { Traits } from "./outline.js";

const ACTIONS = setOf("call_expression");
const FUNCTIONS = setOf("func_literal");

function namesOf(node: Node): string[] {
  return fields(node, "name")
    .map(unquoted)
    .filter((name) => name !== "_");
}

function importOf(node: Node): Traits {
  const path = unquoted(field(node, "path"));
  const [alias] = namesOf(node);
  const name = alias ?? (field(node, "name") ? path : path.replace(/\/v\d+$/, "").replace(/.*\//, ""));
  return { names: [name], sortKey: path };
}

/** One import, constant, variable, type, field or method of an interface. */
function specOf(node: Node): Traits {
  if (node.type === "import_spec") return importOf(node);
  const names = namesOf(node);
  return { names: names.length > 0 ? names : [node.text], order: orderOf(node, ACTIONS, FUNCTIONS) };
}

function declarationOf(node: Node): Traits | undefined {
  const [receiver] = descendants(field(node, "receiver"), "type_identifier");
  const name = unquoted(field(node, "name"));
  if (receiver) return { names: [`${receiver.text}.${name}`] };
  if (node.type === "function_declaration") return name === "init" ? undefined : { names: [name] };
  if (!node.type.endsWith("_declaration")) return undefined;
  const specs = childrenOf(node)
    .flatMap((child) => (child.type.endsWith("_list") ? childrenOf(child) : child))
    .map(specOf);
  return { names: specs.flatMap((spec) => spec.names), order: specs.find((spec) => spec.order)?.order, isGroup: true };
}

/**
 * With `iota`, a constant's value depends on its position, so the group is not a set. Otherwise the value counts as a
 * name, so that two new constants with the same value conflict.
 */
function constantOf(node: Node, group: Node): Traits | undefined {
  if (descendants(group, "iota").length > 0 || childrenOf(group).some((one) => !field(one, "value"))) return undefined;
  return { names: [...namesOf(node), `= ${unquoted(field(node, "value"))}`] };
}

function isInTest(node: Node | null): boolean {
  if (node?.type === "function_declaration") return unquoted(field(node, "name")).startsWith("Test");
  return node !== null && isInTest(node.parent);
}

/** A field or key of a literal, or a row in a test's table of cases. */
function elementOf(node: Node, literal: Node): Traits | undefined {
  if (node.type === "keyed_element") return { names: [unquoted(field(node, "key"))] };
  const isTable = field(field(literal.parent, "type"), "element")?.type === "struct_type" && isInTest(literal);
  return isTable ? { names: [childrenOf(childrenOf(node)[0])[0]?.text ?? node.text] } : undefined;
}

export const GO: CodeLanguage = {
  bare: "statement_list",
  sets: {
    source_file: { read: declarationOf },
    import_spec_list: { read: specOf },
    const_declaration: { read: constantOf },
    var_spec_list: { read: (node, list) => (list.parent?.parent?.type === "source_file" ? specOf(node) : undefined) },
    type_declaration: { read: specOf },
    field_declaration_list: { read: specOf },
    interface_type: { read: specOf },
    literal_value: { read: elementOf, hasCommas: true },
  },
};
