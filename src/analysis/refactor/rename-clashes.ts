// Refuses a rename that could change the code's meaning without any error.
import type { Node, Project, ts as Ts } from "ts-morph";
import { refusal, type MfcError } from "../../model/errors/errors.js";
import { loadTsMorph } from "../compiler.js";
import type { FileView } from "../file-view.js";

function nameTaken(view: FileView, node: Node, what: string): MfcError {
  const file = view.relative(node.getSourceFile().getFilePath()) ?? "";
  const hint = "Choose another name, or rename that one first.";
  return refusal([{ code: "NAME_TAKEN", file, message: `${file} ${what}.`, hint }]);
}

/** Whether the name is looked up in its scope, which a property's name is not. */
function isBare(name: Node): boolean {
  const { ts } = loadTsMorph();
  const parent = name.getParent()?.compilerNode;
  if (!parent || ts.isShorthandPropertyAssignment(parent) || ts.isVariableDeclaration(parent)) return true;
  const { name: key, propertyName, right } = parent as { name?: unknown; propertyName?: unknown; right?: unknown };
  const isKey =
    key === name.compilerNode &&
    (ts.isPropertyAccessExpression(parent) ||
      ts.isObjectLiteralElement(parent) ||
      ts.isClassElement(parent) ||
      ts.isTypeElement(parent) ||
      ts.isExportSpecifier(parent));
  return !isKey && propertyName !== name.compilerNode && !(ts.isQualifiedName(parent) && right === name.compilerNode);
}

export function refuseScopeClash(view: FileView, node: Node, to: string): void {
  const { ts, SyntaxKind } = loadTsMorph();
  const [source, line] = [node.getSourceFile(), node.getStartLineNumber()];
  const isTag = (node.getParent()?.compilerNode as { tagName?: unknown } | undefined)?.tagName === node.compilerNode;
  if (isTag && /^[a-z]/.test(to)) throw nameTaken(view, node, `would read <${to}> at line ${line} as an HTML element`);
  if (!isBare(node) || !source.getFullText().includes(to)) return;
  const checker = node.getProject().getTypeChecker().compilerObject;
  const meaning = ts.SymbolFlags.Value | ts.SymbolFlags.Type | ts.SymbolFlags.Namespace | ts.SymbolFlags.Alias;
  const isLocal = checker.resolveName(to, node.compilerNode, meaning, true) !== undefined;
  const isGlobalInUse = (): boolean =>
    checker.resolveName(to, undefined, meaning, false) !== undefined &&
    source.getDescendantsOfKind(SyntaxKind.Identifier).some((name) => name.getText() === to && isBare(name));
  if (isLocal || isGlobalInUse()) throw nameTaken(view, node, `already has a ${to} in scope at line ${line}`);
}

/** Refuses the rename if a module's exports, or a class's members, have both the renamed name and `to`. */
export function refuseSiblingClash(view: FileView, project: Project, renamed: Node[], from: string, to: string): void {
  const checker = project.getTypeChecker().compilerObject;
  const declarations = new Set<unknown>(renamed.map((node) => node.getParent()?.compilerNode));
  const hasBoth = (symbols: Ts.Symbol[]): boolean =>
    symbols.some(({ name }) => name === to) &&
    symbols.some((symbol) => symbol.name === from && symbol.declarations?.some((one) => declarations.has(one)));
  for (const source of project.getSourceFiles()) {
    const module = checker.getSymbolAtLocation(source.compilerNode);
    if (module && hasBoth(checker.getExportsOfModule(module))) throw nameTaken(view, source, `already exports a ${to}`);
    for (const type of [...source.getClasses(), ...source.getInterfaces()]) {
      if (hasBoth(checker.getPropertiesOfType(type.getType().compilerType)))
        throw nameTaken(view, type, `already has a member ${to} in the type at line ${type.getStartLineNumber()}`);
    }
  }
}

/** A library may call a member by its name, as React calls `render`. After a rename, the call would silently stop. */
export function refuseLibraryMember(view: FileView, renamed: Node[], from: string): void {
  const { Node: TsNode, SyntaxKind } = loadTsMorph();
  const isOwn = (node: Node): boolean => view.isOwn(node.getSourceFile().getFilePath());
  for (const member of renamed.flatMap((name) => name.getParent() ?? [])) {
    const owner = member.getParent();
    if (!isOwn(member) || !TsNode.isClassLikeDeclarationBase(owner)) continue;
    if (TsNode.isModifierable(member) && member.hasModifier(SyntaxKind.PrivateKeyword)) continue;
    const types = new Set<Node>([owner]);
    for (const type of types) {
      const bases = type.getChildrenOfKind(SyntaxKind.HeritageClause).flatMap((clause) => clause.getTypeNodes());
      for (const base of bases) {
        const declarations = base.getType().getProperty(from)?.getDeclarations() ?? [];
        for (const next of base.getType().getSymbol()?.getDeclarations() ?? []) if (isOwn(next)) types.add(next);
        if (!base.getType().isAny() && declarations.every(isOwn)) continue;
        const file = view.relative(member.getSourceFile().getFilePath()) ?? "";
        const message = `${from} in ${file} may belong to ${base.getText()}, which is not declared in this repository.`;
        const hint = "If the library does not use that name, make the member private first, or rename it with edits.";
        throw refusal([{ code: "INVALID_PLAN", file, message, hint }]);
      }
    }
  }
}
