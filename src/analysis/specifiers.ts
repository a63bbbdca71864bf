import type { ts as Ts } from "ts-morph";
import type { TypeScript } from "./compiler.js";

/** A module's name in a file, and its offsets, without the quotes. */
export interface Specifier {
  text: string;
  start: number;
  end: number;
  /** The text is a path and not a module's name, as in `/// <reference path>`. */
  isPath?: boolean;
  /** A relative glob, template or folder, which stands for several files. `text` is as it is written. */
  isPattern?: boolean;
}

const COMPONENT = /\.(?:vue|svelte|astro)$/;
const LOADERS =
  /^(?:import(?:\.meta\.resolve)?|(?:module\.)?require(?:\.resolve)?|createRequire(?:\.resolve)?|(?:jest|vi)\.(?:\w*[mM]ock(?:Module|FromModule)?|(?:require|import)Actual)|(?:\w+\.)?mock\.module|proxyquire(?:\.load)?|esmock(?:\.(?:strict|strictest|p))?|rewire|td\.replace(?:Esm)?)$/;
const PATTERN_LOADERS = /^(?:import\.meta\.glob\w*|require\.context|Astro\.glob)$/;

export function isScript(file: string): boolean {
  return /\.(?:[cm]?[jt]s|[jt]sx)$/.test(file);
}

export function canImport(file: string): boolean {
  return isScript(file) || COMPONENT.test(file);
}

/** The path of a JavaScript file's declaration file, or the other way round. */
export function counterpartOf(file: string): string | undefined {
  const counterpart = file.replace(/\.d\.([cm]?)ts$|\.([cm]?)js$/, (_, declared?: string, plain?: string) =>
    declared === undefined ? `.d.${plain}ts` : `.${declared}js`,
  );
  return counterpart === file ? undefined : counterpart;
}

/** A component's script blocks. Everything else becomes spaces, so that offsets stay the same. */
function scriptsIn(text: string): string {
  let scripts = "";
  for (const block of text.matchAll(/(<script\b[^>]*>)([^]*?)<\/script>|(^---\r?\n)([^]*?)\n---/g)) {
    scripts = scripts.padEnd(block.index + (block[1] ?? block[3] ?? "").length) + (block[2] ?? block[4] ?? "");
  }
  return scripts;
}

/** Every import, re-export, `require`, test mock, reference and `new URL` of a file, even one with syntax errors. */
export function specifiersIn(ts: TypeScript, file: string, text: string): Specifier[] {
  const [name, code] = COMPONENT.test(file) ? [`${file}.ts`, scriptsIn(text)] : [file, text];
  const source = ts.createSourceFile(name, code, {
    languageVersion: ts.ScriptTarget.Latest,
    jsDocParsingMode: ts.JSDocParsingMode.ParseForTypeInfo,
  });
  const found: Specifier[] = source.referencedFiles.map(({ fileName, pos, end }) => ({
    text: fileName,
    start: pos,
    end,
    isPath: true,
  }));
  for (const { fileName, pos, end } of source.typeReferenceDirectives) found.push({ text: fileName, start: pos, end });
  const mayHaveNestedImports =
    /\b(?:import|require|jest|vi|mock|proxyquire|esmock|rewire|td|Astro|createRequire)\s*[(.?]|@import|declare module/.test(
      code,
    );
  const nodes: Ts.Node[] = [...source.statements, source.endOfFileToken];
  for (const node of nodes) {
    const literal = literalOf(ts, node, source);
    if (literal && ts.isStringLiteralLike(literal))
      found.push({ text: literal.text, start: literal.getStart(source) + 1, end: literal.end - 1 });
    for (const pattern of [literal && ts.isTemplateExpression(literal) ? literal : [], patternsOf(ts, node)].flat()) {
      const [start, end] = [pattern.getStart(source) + 1, pattern.end - 1];
      if (/^!?\.\.?\//.test(code.slice(start, end)))
        found.push({ text: code.slice(start, end), start, end, isPattern: true });
    }
    if (!mayHaveNestedImports) continue;
    for (const comment of (node as { jsDoc?: Ts.Node[] }).jsDoc ?? []) nodes.push(comment);
    ts.forEachChild(node, (child) => void nodes.push(child));
  }
  return found;
}

/** The name of what is called, without the earlier calls of a chain: `jest.doMock` for `jest.resetModules().doMock`. */
function calleeOf(ts: TypeScript, call: Ts.CallExpression): string {
  const names: string[] = [];
  let node: Ts.Node = call.expression;
  while (ts.isPropertyAccessExpression(node) || ts.isCallExpression(node)) {
    if (ts.isPropertyAccessExpression(node)) names.unshift(node.name.text);
    const inner: Ts.Node = node.expression;
    // The result of `require(…)` or `import(…)` is a module, so a call on it loads nothing.
    if (ts.isCallExpression(node) && !ts.isPropertyAccessExpression(inner))
      return ts.isIdentifier(inner) && inner.text === "createRequire" ? [inner.text, ...names].join(".") : "";
    node = ts.isCallExpression(node) && ts.isPropertyAccessExpression(inner) ? inner.expression : inner;
  }
  const root = ts.isMetaProperty(node)
    ? "import.meta"
    : ts.isIdentifier(node)
      ? node.text
      : ts.tokenToString(node.kind);
  return [root, ...names].join(".");
}

function patternsOf(ts: TypeScript, node: Ts.Node): Ts.Node[] {
  const [first] = ts.isCallExpression(node) && PATTERN_LOADERS.test(calleeOf(ts, node)) ? node.arguments : [];
  if (!first) return [];
  return (ts.isArrayLiteralExpression(first) ? [...first.elements] : [first]).filter(ts.isStringLiteralLike);
}

function literalOf(ts: TypeScript, node: Ts.Node, source: Ts.SourceFile): Ts.Node | undefined {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || node.kind === ts.SyntaxKind.JSDocImportTag) {
    return (node as Ts.ImportDeclaration).moduleSpecifier;
  }
  if (ts.isImportEqualsDeclaration(node) && ts.isExternalModuleReference(node.moduleReference))
    return node.moduleReference.expression;
  if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) return node.argument.literal;
  if (ts.isModuleDeclaration(node)) return node.name;
  if (ts.isNewExpression(node) && node.arguments?.[1]?.getText(source) === "import.meta.url") {
    const [url] = node.arguments;
    return url && /^.\.\.?\/.*\.\w+.$/.test(url.getText(source)) ? url : undefined;
  }
  return ts.isCallExpression(node) && LOADERS.test(calleeOf(ts, node)) ? node.arguments[0] : undefined;
}
