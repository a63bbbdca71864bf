import type { ts as Ts } from "ts-morph";
import { getOrCreate } from "../../base/collections.js";
import type { TypeScript } from "../compiler.js";
import type { ProjectProgram } from "./program.js";
import { namesTaken, nameTakenBy, WHOLE, type Use } from "./uses.js";

/** The declarations of one name in a file. */
interface Declared {
  text: string;
  /** Every identifier in the text, which includes the file's other names that it depends on. */
  words: Set<string>;
  uses: Use[];
}

/** Everything in a file that other files can see. */
export interface Signature {
  /** Statements that have no name are under `WHOLE`. */
  declared: Map<string, Declared>;
  /** The files of its `export *` statements. */
  reexportedFiles: string[];
}

/** `program.emit` with the argument that TypeScript's own incremental builder uses to get a file's signature. */
type ForcedEmit = (
  file: Ts.SourceFile,
  write: Ts.WriteFileCallback,
  ...flags: [undefined, true, undefined, true]
) => Ts.EmitResult;

/**
 * The names of a file's private members. A signature leaves out their types, but `object["name"]` can still reach them.
 */
export function privateNames(ts: TypeScript, file: Ts.SourceFile): string[] {
  const members = file.statements.flatMap((node) => (ts.isClassDeclaration(node) ? [...node.members] : []));
  const parameters = members.flatMap((member) => (ts.isConstructorDeclaration(member) ? [...member.parameters] : []));
  return [...members, ...parameters]
    .filter((member) => ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private)
    .flatMap(({ name }) => (name && "text" in name ? name.text : []));
}

/** Returns `undefined` if the signature cannot be worked out. */
export function signatureOf(
  { program, codebase, resolve }: ProjectProgram,
  file: Ts.SourceFile,
): Signature | undefined {
  const { ts } = codebase.compiler;
  if (file.isDeclarationFile || !/\.[cm]?tsx?$/.test(file.fileName)) return undefined;
  let text: string | undefined;
  const emit = program.emit.bind(program) as unknown as ForcedEmit;
  const { diagnostics } = emit(file, (_, written) => void (text = written), undefined, true, undefined, true);
  if (text === undefined || diagnostics.length > 0 || /elided|resolution-mode/.test(text)) return undefined;
  const signature = new SignatureReader(ts, (specifier) => resolve(specifier, file));
  for (const node of ts.createSourceFile("signature.d.ts", text, ts.ScriptTarget.Latest, true).statements)
    signature.read(node);
  return signature;
}

class SignatureReader implements Signature {
  readonly declared = new Map<string, Declared>();
  readonly reexportedFiles: string[] = [];

  constructor(
    private readonly ts: TypeScript,
    private readonly resolve: (specifier: string) => string,
  ) {}

  read(node: Ts.Statement): void {
    const { ts } = this;
    if (ts.isImportDeclaration(node)) this.readImport(node);
    else if (ts.isExportDeclaration(node)) this.readExport(node);
    else for (const name of this.namesOf(node)) this.declare(name, node);
  }

  private readImport({ importClause: clause, moduleSpecifier }: Ts.ImportDeclaration): void {
    const file = this.fileOf(moduleSpecifier);
    const kind = clause?.getFirstToken()?.kind === this.ts.SyntaxKind.TypeKeyword ? "type" : "value";
    const bindings = clause?.namedBindings;
    if (clause?.name) this.addUse(clause.name.text, `${kind} default`, { file, name: WHOLE });
    if (!bindings) return;
    if (this.ts.isNamespaceImport(bindings)) return this.addUse(bindings.name.text, kind, { file, name: WHOLE });
    for (const one of bindings.elements)
      this.addUse(one.name.text, `${kind} ${one.getText()}`, { file, name: nameTakenBy(one) });
  }

  private readExport({ exportClause: clause, moduleSpecifier, isTypeOnly }: Ts.ExportDeclaration): void {
    const file = moduleSpecifier && this.fileOf(moduleSpecifier);
    const kind = isTypeOnly ? "export type" : "export";
    if (clause && this.ts.isNamedExports(clause)) {
      for (const one of clause.elements) {
        if (file !== undefined)
          this.addUse(one.name.text, `${kind} ${one.getText()}`, { file, name: nameTakenBy(one) });
        // Other files can name a type only if it is exported, so the export counts as part of its local name too.
        else for (const { text } of [one.name, one.propertyName ?? one.name]) this.declare(text, one, kind);
      }
    } else if (file !== undefined) {
      if (clause) return this.addUse(clause.name.text, kind, { file, name: WHOLE });
      this.entry(WHOLE).text += `${kind} ${file}\n`;
      this.reexportedFiles.push(file);
    }
  }

  private namesOf(node: Ts.Statement): string[] {
    const { ts } = this;
    if (ts.isExportAssignment(node)) return [node.isExportEquals ? WHOLE : "default"];
    if (ts.isVariableStatement(node))
      return node.declarationList.declarations.map(({ name }) => (ts.isIdentifier(name) ? name.text : WHOLE));
    const { name } = node as { name?: Ts.Node };
    if (!name || !ts.isIdentifier(name) || node.flags & ts.NodeFlags.GlobalAugmentation) return [WHOLE];
    const isDefault = ts.getCombinedModifierFlags(node as Ts.DeclarationStatement) & ts.ModifierFlags.Default;
    return isDefault ? [name.text, "default"] : [name.text];
  }

  private declare(name: string, whole: Ts.Node, kind = ""): void {
    const { ts } = this;
    const entry = this.entry(name);
    entry.text += `${kind} ${whole.getText()}\n`;
    const nodes = [whole];
    for (const node of nodes) {
      if (ts.isIdentifier(node)) entry.words.add(node.text);
      const isModuleName =
        ts.isStringLiteral(node) &&
        (ts.isExternalModuleReference(node.parent) ||
          (ts.isImportTypeNode(node.parent.parent) && node.parent.parent.argument === node.parent));
      for (const taken of isModuleName ? namesTaken(ts, node) : [])
        this.addUse(name, "", { file: this.fileOf(node), name: taken });
      ts.forEachChild(node, (child) => void nodes.push(child));
    }
  }

  private addUse(name: string, how: string, use: Use): void {
    const entry = this.entry(name);
    entry.text += `${how} from ${use.file}\n`;
    entry.uses.push(use);
  }

  private entry(name: string): Declared {
    return getOrCreate(this.declared, name, () => ({ text: "", words: new Set(), uses: [] }));
  }

  private fileOf(literal: Ts.Node): string {
    return this.resolve((literal as Ts.StringLiteral).text);
  }
}
