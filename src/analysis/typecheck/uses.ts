import type { ts as Ts } from "ts-morph";
import type { TypeScript } from "../compiler.js";

/** Used in place of a name, to mean the whole module. */
export const WHOLE = "*";

/** One export of another file that an import uses. */
export interface Use {
  file: string;
  name: string;
}

/** The default import of a CommonJS module may be the whole module. */
export function nameTakenBy({ propertyName, name }: Ts.ImportSpecifier | Ts.ExportSpecifier): string {
  const { text } = propertyName ?? name;
  return text === "default" ? WHOLE : text;
}

/** The exports that an import uses, given the string literal that names its module. */
export function namesTaken(ts: TypeScript, { parent }: Ts.Node): string[] {
  if (ts.isImportDeclaration(parent) && !parent.importClause?.name) {
    const bindings = parent.importClause?.namedBindings;
    if (bindings && ts.isNamedImports(bindings) && bindings.elements.length > 0)
      return bindings.elements.map(nameTakenBy);
  }
  const clause = ts.isExportDeclaration(parent) ? parent.exportClause : undefined;
  if (clause && ts.isNamedExports(clause) && clause.elements.length > 0) return clause.elements.map(nameTakenBy);
  if (ts.isLiteralTypeNode(parent) && ts.isImportTypeNode(parent.parent)) {
    let first = parent.parent.qualifier;
    while (first && ts.isQualifiedName(first)) first = first.left;
    if (first && first.text !== "default") return [first.text];
  }
  return [WHOLE];
}
