import type { Node, Project } from "ts-morph";
import { loadTsMorph } from "../compiler.js";

/** One use of the name, with the text to put before and after the new name so that the meaning stays the same. */
interface Reference {
  node: Node;
  start: number;
  end: number;
  prefix: string;
  suffix: string;
}

/**
 * Every reference to rename. TypeScript stops at a re-export, and writes `new as old` there. With `followsExports`, the
 * rename continues through re-exports, CommonJS exports and destructured modules, so no old name stays in use.
 */
export function referencesOf(project: Project, declarations: Node[], followsExports: boolean): Reference[] {
  const { SyntaxKind } = loadTsMorph();
  const references = new Map<Node, Reference>();
  const due = new Set(declarations);
  const add = (reference: Reference): void => {
    const { node, suffix } = reference;
    if (references.has(node)) return;
    const isPassedOn = followsExports && suffix !== "";
    const key = followsExports ? commonJsKey(node) : undefined;
    references.set(node, isPassedOn || key === node ? { ...reference, prefix: "", suffix: "" } : reference);
    if (isPassedOn) due.add(node);
    for (const use of key ? [key, ...readersOf(project, key)] : []) {
      const isShorthand = use.getParentIfKind(SyntaxKind.BindingElement)?.getNameNode() === use;
      add({ node: use, start: use.getStart(), end: use.getEnd(), prefix: "", suffix: "" });
      if (isShorthand) due.add(use);
    }
  };
  for (const origin of due) {
    for (const location of project.getLanguageService().findRenameLocations(origin, { usePrefixAndSuffixText: true })) {
      const span = location.getTextSpan();
      const node = location.getSourceFile().getDescendantAtPos(span.getStart());
      const [prefix, suffix] = [location.getPrefixText() ?? "", location.getSuffixText() ?? ""];
      if (node) add({ node, start: span.getStart(), end: span.getEnd(), prefix, suffix });
    }
  }
  return [...references.values()];
}

/** The export's name, where `node` is the value in `module.exports = { name }` or `exports.name = name`. */
function commonJsKey(node: Node): Node | undefined {
  const { Node: TsNode, SyntaxKind } = loadTsMorph();
  const parent = node.getParent();
  if (TsNode.isShorthandPropertyAssignment(parent)) {
    const assignment = parent.getParent().getParentIfKind(SyntaxKind.BinaryExpression);
    return assignment?.getLeft().getText() === "module.exports" ? node : undefined;
  }
  if (!TsNode.isBinaryExpression(parent) || parent.getRight() !== node) return undefined;
  const left = parent.getLeft().asKind(SyntaxKind.PropertyAccessExpression);
  const isExport = left?.getName() === node.getText() && /^(?:module\.)?exports$/.test(left.getExpression().getText());
  return isExport ? left.getNameNode() : undefined;
}

/** The identifiers that read a CommonJS export. TypeScript does not link them to the value that was exported. */
function readersOf(project: Project, key: Node): Node[] {
  const { Node: TsNode, SyntaxKind } = loadTsMorph();
  const name = key.getText();
  const ownerOf = (use: Node): Node | undefined => {
    const parent = use.getParent();
    if (TsNode.isPropertyAccessExpression(parent) && parent.getNameNode() === use) return parent.getExpression();
    const isKey = TsNode.isBindingElement(parent) && (parent.getPropertyNameNode() ?? parent.getNameNode()) === use;
    return isKey ? parent.getParent() : undefined;
  };
  const reads = (use: Node): boolean =>
    ownerOf(use)?.getType().getProperty(name)?.getDeclarations().includes(key.getParentOrThrow()) ?? false;
  return project
    .getSourceFiles()
    .filter((source) => source.getFullText().includes(name))
    .flatMap((source) => source.getDescendantsOfKind(SyntaxKind.Identifier))
    .filter((use) => use.getText() === name && reads(use));
}
