import type { Node, Project, SourceFile } from "ts-morph";
import { getOrCreate } from "../../base/collections.js";
import { refusal, type ErrorCode, type MfcError } from "../../model/errors/errors.js";
import { nearestWord } from "../../model/errors/validate.js";
import { loadTsMorph } from "../compiler.js";
import type { FileView } from "../file-view.js";
import { ImportGraph } from "../import-graph.js";
import { isScript, counterpartOf } from "../specifiers.js";
import { viewAfter, type Effect } from "./effect.js";
import { leftoverNames } from "./leftovers.js";
import { refuseLibraryMember, refuseScopeClash, refuseSiblingClash } from "./rename-clashes.js";
import { referencesOf } from "./references.js";
import { withChanges, type TextChange } from "./text-changes.js";
import { possibleUsers } from "./unknown-aliases.js";

const RESERVED_IN_MODULES =
  /^(?:await|yield|let|static|implements|interface|package|private|protected|public|eval|arguments|undefined)$/;

function renameError(code: ErrorCode, file: string, message: string, hint: string): MfcError {
  return refusal([{ code, file, message, hint }]);
}

/**
 * Makes one project of all the files, whether or not a tsconfig includes them, because tests and scripts are importers
 * too.
 */
function projectOf(graph: ImportGraph, files: Iterable<string>): Project {
  const { Project: TsProject, ts } = loadTsMorph();
  const project = new TsProject({
    useInMemoryFileSystem: true,
    compilerOptions: {
      allowJs: true,
      jsx: ts.JsxEmit.Preserve,
      module: ts.ModuleKind.Preserve,
      target: ts.ScriptTarget.Latest,
      lib: ["lib.esnext.d.ts"],
    },
    resolutionHost: () => ({
      resolveModuleNames: (names, importer) =>
        names.map((text) => {
          const resolvedFileName = graph.importsOf(importer).find((found) => found.text === text)?.target;
          return resolvedFileName !== undefined && isScript(resolvedFileName) ? { resolvedFileName } : undefined;
        }),
    }),
  });
  for (const file of files) if (isScript(file)) project.createSourceFile(file, graph.view.readFile(file));
  return project;
}

/** The identifiers that declare a file's top-level names. A member of one is listed as `Outer.member`. */
function declaredNames(source: SourceFile): Map<string, Node[]> {
  const { Node: TsNode, SyntaxKind } = loadTsMorph();
  const nameOf = (node: Node): Node[] => {
    const name = TsNode.hasName(node) ? node.getNameNode() : undefined;
    if (!name || TsNode.isIdentifier(name)) return name ? [name] : [];
    return name.getChildrenOfKind(SyntaxKind.BindingElement).flatMap(nameOf);
  };
  const names = new Map<string, Node[]>();
  const add = (node: Node, prefix = ""): void => void getOrCreate(names, prefix + node.getText(), () => []).push(node);
  for (const statement of source.getStatements()) {
    if (TsNode.isExportDeclaration(statement)) {
      for (const alias of statement.getNamedExports().flatMap((one) => one.getAliasNode() ?? [])) add(alias);
    }
    for (const declaration of TsNode.isVariableStatement(statement) ? statement.getDeclarations() : [statement]) {
      const body = TsNode.isTypeAliasDeclaration(declaration) ? declaration.getTypeNode() : declaration;
      for (const name of nameOf(declaration)) {
        add(name);
        const members = body?.forEachChildAsArray().filter((child) => !TsNode.isParameterDeclaration(child)) ?? [];
        const parameters = members.flatMap((member) =>
          TsNode.isConstructorDeclaration(member)
            ? member.getParameters().filter((one) => one.isParameterProperty())
            : [],
        );
        for (const member of [...members, ...parameters].flatMap(nameOf)) add(member, `${name.getText()}.`);
      }
    }
  }
  return names;
}

/** Renames a name that `file` declares, there and wherever it is used. Comments and strings stay as they are. */
export function renameSymbol(view: FileView, file: string, from: string, given: string): Effect {
  const { ts } = loadTsMorph();
  const home = view.absolute(file);
  const text = view.isOwn(home) ? view.readFile(home) : undefined;
  if (text === undefined)
    throw renameError("FILE_MISSING", file, `${file} does not exist.`, "Give the path from the repository's root.");
  if (!isScript(file))
    throw renameError("INVALID_PLAN", file, `${file} is not TypeScript or JavaScript.`, "Use edits for it.");
  const isMember = from.includes(".");
  const to = isMember ? (given.split(".").at(-1) ?? "") : given;
  if (!isUsableName(to, isMember))
    throw renameError("INVALID_PLAN", file, `"${given}" cannot be a name.`, "Choose another one.");

  const graph = new ImportGraph(view);
  const isGlobal =
    !ts.isExternalModule(ts.createSourceFile(home, text, ts.ScriptTarget.Latest)) && !/\bexports\b/.test(text);
  const counterpart = [counterpartOf(home) ?? []].flat().filter((one) => view.isOwn(one) && view.fileExists(one));
  const users = isGlobal ? new Set(view.ownFiles()) : graph.withImporters([home, ...counterpart]);
  // The new name may clash with one that a barrel file re-exports or a class inherits, so load those files too.
  const opened = [...users].filter(
    (user) => isMember || (isScript(user) && /\bexport\s*\*/.test(view.readFile(user) ?? "")),
  );
  const project = projectOf(graph, new Set([...users, ...graph.withImported(opened)]));
  const names = declaredNames(project.getSourceFileOrThrow(home));
  const declarations = names.get(from);
  if (!declarations) {
    const near = [...names.keys()].find((name) => name.endsWith(`.${from}`)) ?? nearestWord(from, [...names.keys()]);
    const hint = near ? `Did you mean ${near}?` : "Name the file that declares it. For a member, write Class.member.";
    throw renameError("NO_MATCH", file, `${file} declares no ${from} at its top level.`, hint);
  }
  const sibling = from.replace(/[^.]*$/, () => to);
  if (sibling !== from && names.has(sibling))
    throw renameError("NAME_TAKEN", file, `${file} already declares ${sibling}.`, "Choose another name.");

  const word = from.split(".").at(-1) ?? "";
  const inCounterpart = counterpart.flatMap((one) => declaredNames(project.getSourceFileOrThrow(one)).get(from) ?? []);
  const references = word === to ? [] : referencesOf(project, [...declarations, ...inCounterpart], !isMember);
  const renamed = references.map(({ node }) => node);
  if (isMember) refuseLibraryMember(view, renamed, word);
  else for (const node of renamed) refuseScopeClash(view, node, to);
  refuseSiblingClash(view, project, renamed, word, to);
  const changes = new Map<string, TextChange[]>();
  for (const { node, start, end, prefix, suffix } of references) {
    const name = node.getSourceFile().getFilePath();
    if (view.isOwn(name)) getOrCreate(changes, name, () => []).push({ start, end, text: prefix + to + suffix });
  }
  const texts = new Map([...changes].map(([name, list]) => [name, withChanges(view.readFile(name) ?? "", list)]));
  const effect: Effect = { moves: new Map(), texts, warnings: [] };
  if (word === to) return effect;
  return { ...effect, warnings: leftoverNames(viewAfter(view, effect), word, to, possibleUsers(graph, users, word)) };
}

function isUsableName(name: string, isMember: boolean): boolean {
  const { ts } = loadTsMorph();
  const scanner = ts.createScanner(ts.ScriptTarget.Latest, false, undefined, name);
  scanner.scan();
  const isWord = /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(name);
  return isWord && (isMember || !(scanner.isReservedWord() || RESERVED_IN_MODULES.test(name)));
}
