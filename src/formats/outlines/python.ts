import { setOf } from "../../base/collections.js";
import { childrenOf, descendants, field, fields, orderOf, unquoted, type CodeLanguage, type Node } from "./code.js";
import type { Traits } from "./outline.js";

const ACTIONS = setOf("call await named_expression");
const FUNCTIONS = setOf("lambda");

function boundName(imported: Node): string {
  return (field(imported, "alias") ?? imported).text;
}

/** Sorts as isort does, with each `import` before each `from`. */
function importOf(node: Node): Traits | undefined {
  const names = fields(node, "name");
  const module = field(node, "module_name");
  if (names.length === 0) return undefined;
  const sortKey = module ? `${module.text.startsWith(".") ? 2 : 1}${module.text}` : `0${names[0]?.text}`;
  return { names: names.map(boundName), sortKey: sortKey.toLowerCase() };
}

function statementOf(node: Node): Traits | undefined {
  if (node.type === "import_statement" || node.type === "import_from_statement") return importOf(node);
  const definition = field(node, "definition") ?? node;
  if (definition.type.endsWith("_definition")) return { names: [unquoted(field(definition, "name"))] };
  const [assignment] = node.type === "expression_statement" ? childrenOf(node) : [];
  const target = field(assignment, "left");
  if (assignment?.type !== "assignment" || target?.type !== "identifier") return undefined;
  return { names: [target.text], order: orderOf(assignment, ACTIONS, FUNCTIONS) };
}

/** A block is a set only if it belongs to a class, or holds the imports under `if TYPE_CHECKING`. */
function inBlock(node: Node, { parent: owner }: Node): Traits | undefined {
  if (owner?.type === "if_statement" && /^(\w+\.)?TYPE_CHECKING$/.test(unquoted(field(owner, "condition"))))
    return statementOf(node);
  const traits = owner?.type === "class_definition" ? statementOf(node) : undefined;
  if (!traits || !owner || node.type !== "expression_statement") return traits;
  // The fields of a data class or a named tuple are its constructor's arguments, in order.
  const bases = unquoted(field(owner, "superclasses"));
  if (owner.parent?.type === "decorated_definition" || /NamedTuple|Struct/.test(bases))
    return { ...traits, order: "fixed" };
  const value = unquoted(field(childrenOf(node)[0], "right"));
  return /Enum|Flag|Choices/.test(bases) ? { ...traits, names: [...traits.names, `= ${value}`] } : traits;
}

function importedName(node: Node, statement: Node): Traits | undefined {
  if (node.id === field(statement, "module_name")?.id) return undefined;
  return { names: [boundName(node)], sortKey: node.text };
}

function keyOf(node: Node): Traits | undefined {
  const key = field(node, "key") ?? (node.type === "keyword_argument" ? field(node, "name") : undefined);
  return key && { names: [unquoted(key)] };
}

function exportedName(node: Node, list: Node): Traits | undefined {
  return field(list.parent, "left")?.text === "__all__"
    ? { names: [unquoted(node)], sortKey: unquoted(node) }
    : undefined;
}

/** Tree-sitter's grammar accepts an empty block and uneven indentation, but Python does not. */
function isInvalid(node: Node): boolean {
  if (node.type !== "block" && node.type !== "module") return false;
  if (node.type === "module" && descendants(node, "block").some((block) => childrenOf(block).length === 0)) return true;
  const statements = childrenOf(node);
  const firstOnLine = statements.filter((one, at) => one.startPosition.row !== statements[at - 1]?.endPosition.row);
  const columns = new Set(firstOnLine.map((one) => one.startPosition.column));
  return columns.size > 1;
}

export const PYTHON: CodeLanguage = {
  bare: "block",
  isInvalid,
  sets: {
    module: { read: statementOf },
    block: { read: inBlock },
    import_from_statement: { read: importedName, hasCommas: true },
    dictionary: { read: keyOf, hasCommas: true },
    argument_list: { read: keyOf, hasCommas: true },
    list: { read: exportedName, hasCommas: true },
  },
};
