// JavaScript and TypeScript, with JSX.

import { setOf } from "../../base/collections.js";
import { childrenOf, descendants, field, orderOf, unquoted, type CodeLanguage, type Node } from "./code.js";
import type { Traits } from "./outline.js";

const DECLARATIONS = setOf(`function_declaration generator_function_declaration function_signature class_declaration
  abstract_class_declaration interface_declaration type_alias_declaration enum_declaration module internal_module`);
const ACTIONS = setOf(`call_expression new_expression await_expression assignment_expression update_expression
  augmented_assignment_expression`);
const WAITS = setOf("await_expression");
const FUNCTIONS = setOf("arrow_function function_expression generator_function method_definition decorator");
/** Such as `it`, `test.skip` and `describe.each(table)`, but not `test.beforeEach`. */
const TEST =
  /^(describe|suite|context|it|test)(\.(describe|skip|only|todo|slow|serial|concurrent|fails|failing))*($|\.(each|for|skipIf|runIf)\b)/;
const SUITE = /^(describe|suite|context|test\.describe)\b/;

function specifierName(specifier: Node): string {
  return unquoted(field(specifier, "alias") ?? field(specifier, "name"));
}

function importOf(node: Node): Traits | undefined {
  const [clause] = childrenOf(node);
  // An import that binds no name, such as a polyfill or a style sheet, is there for its side effect, so its position
  // matters.
  if (clause?.type !== "import_clause") return undefined;
  const names = childrenOf(clause).flatMap((part) =>
    part.type === "named_imports" ? childrenOf(part).map(specifierName) : (childrenOf(part)[0] ?? part).text,
  );
  return { names, sortKey: unquoted(field(node, "source")).toLowerCase() };
}

function exportOf(node: Node): Traits | undefined {
  if (node.children.some((child) => child?.type === "default")) return { names: ["export default"], order: "fixed" };
  const declaration = field(node, "declaration");
  const declared = declaration && statementOf(declaration);
  // An exported constant is a definition, such as a schema, so its position matters only if it uses `await`.
  if (declared) return declared.order ? { ...declared, order: orderOf(node, WAITS, FUNCTIONS) } : declared;
  const source = field(node, "source");
  const specifiers = descendants(node, "export_specifier").map(specifierName);
  const [all] = descendants(node, "namespace_export");
  if (specifiers.length === 0 && !source) return undefined;
  const names = specifiers.length > 0 ? specifiers : [childrenOf(all)[0]?.text ?? `* ${unquoted(source)}`];
  return {
    names: names.map((name) => `export ${name}`),
    sortKey: source && unquoted(source).toLowerCase(),
    isGroup: true,
  };
}

function variablesOf(node: Node): Traits {
  const declarators = childrenOf(node);
  const names = declarators.flatMap((declarator) =>
    descendants(field(declarator, "name"), "identifier", "shorthand_property_identifier_pattern").map(unquoted),
  );
  const isImport = declarators.every((one) => /^require\([^()]*\)(\.\w+)*$/.test(field(one, "value")?.text ?? ""));
  const isGroup = declarators.some((one) => field(one, "name")?.type !== "identifier");
  return { names, isGroup, order: isImport ? undefined : orderOf(node, ACTIONS, FUNCTIONS) };
}

function testOf(statement: Node): Traits | undefined {
  const [call] = statement.type === "expression_statement" ? childrenOf(statement) : [];
  const [title] = childrenOf(field(call, "arguments"));
  if (call?.type !== "call_expression" || !title || !TEST.test(field(call, "function")?.text ?? "")) return undefined;
  return { names: [`test ${unquoted(title)}`] };
}

function statementOf(node: Node): Traits | undefined {
  if (DECLARATIONS.has(node.type)) return { names: [unquoted(field(node, "name"))] };
  if (node.type === "import_statement") return importOf(node);
  if (node.type === "export_statement") return exportOf(node);
  if (node.type === "lexical_declaration" || node.type === "variable_declaration") return variablesOf(node);
  const [inner] = childrenOf(node);
  if (inner && (node.type === "ambient_declaration" || inner.type === "internal_module")) return statementOf(inner);
  return testOf(node);
}

/** A block is a set only if it belongs to a namespace or a test suite. */
function inBlock(node: Node, block: Node): Traits | undefined {
  const owner = block.parent;
  if (owner && ["module", "internal_module", "ambient_declaration"].includes(owner.type)) return statementOf(node);
  const call = owner?.parent?.type === "arguments" ? owner.parent.parent : undefined;
  return SUITE.test(field(call, "function")?.text ?? "") ? statementOf(node) : undefined;
}

function propertyOf(node: Node): Traits | undefined {
  const key = node.type.startsWith("shorthand")
    ? node
    : (field(node, "key") ?? field(node, "name") ?? field(node, "property"));
  if (!key || key.type === "computed_property_name" || node.type === "index_signature") return undefined;
  const accessor = node.children.find((child) => child?.type === "get" || child?.type === "set");
  // Keys that are paths or patterns, such as aliases and routes, are tried in order.
  const order = /[/*]/.test(unquoted(key)) ? "sequential" : undefined;
  return { names: accessor ? [`${accessor.type} ${unquoted(key)}`] : [unquoted(key)], order };
}

function classMemberOf(node: Node): Traits | undefined {
  const traits = propertyOf(node);
  return traits && { ...traits, order: node.type.includes("field") ? orderOf(node, ACTIONS, FUNCTIONS) : undefined };
}

function specifierOf(node: Node): Traits {
  return { names: [specifierName(node)], sortKey: unquoted(field(node, "name")).toLowerCase() };
}

/** If any constant has no value, its number depends on its position, so the enum is not a set. */
function enumMemberOf(node: Node, body: Node): Traits | undefined {
  if (childrenOf(body).some((other) => other.type !== "enum_assignment")) return undefined;
  return { names: [unquoted(field(node, "name")), `= ${unquoted(field(node, "value"))}`] };
}

function attributeOf(node: Node): Traits | undefined {
  return node.type === "jsx_attribute" ? { names: [unquoted(childrenOf(node)[0])] } : undefined;
}

export const JAVASCRIPT: CodeLanguage = {
  prefix: "decorator",
  sets: {
    program: { read: statementOf },
    statement_block: { read: inBlock },
    class_body: { read: classMemberOf },
    interface_body: { read: propertyOf },
    object_type: { read: propertyOf },
    object: { read: propertyOf, hasCommas: true },
    object_pattern: { read: (node) => propertyOf(field(node, "left") ?? node), hasCommas: true },
    enum_body: { read: enumMemberOf, hasCommas: true },
    named_imports: { read: specifierOf, hasCommas: true },
    export_clause: { read: specifierOf, hasCommas: true },
    jsx_opening_element: { read: attributeOf },
    jsx_self_closing_element: { read: attributeOf },
  },
};
