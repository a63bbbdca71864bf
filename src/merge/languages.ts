// Chooses the parser for a file. A parser is loaded only once a file of its language has a conflict.

import { createRequire } from "node:module";
import path from "node:path";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { getOrCreate } from "../base/collections.js";
import { codeOutline, type CodeLanguage } from "../formats/outlines/code.js";
import { GO } from "../formats/outlines/go.js";
import { JAVASCRIPT } from "../formats/outlines/javascript.js";
import { jsonOutline } from "../formats/outlines/json.js";
import { goModuleOutline, ignoreOutline, requirementsOutline } from "../formats/outlines/line-lists.js";
import { markdownOutline } from "../formats/outlines/markdown.js";
import type { ReadOutline } from "../formats/outlines/outline.js";
import { PYTHON } from "../formats/outlines/python.js";
import { RUST } from "../formats/outlines/rust.js";
import { tomlOutline } from "../formats/outlines/toml.js";
import { yamlOutline } from "../formats/outlines/yaml.js";

const LANGUAGES: [path: RegExp, reader: ReadOutline | [grammar: string, language: CodeLanguage]][] = [
  [/\.[cm]?ts$/, ["typescript", JAVASCRIPT]],
  [/\.tsx$/, ["tsx", JAVASCRIPT]],
  [/\.([cm]?js|jsx)$/, ["javascript", JAVASCRIPT]],
  [/\.pyi?$/, ["python", PYTHON]],
  [/\.go$/, ["go", GO]],
  [/\.rs$/, ["rust", RUST]],
  // The order of these keys matters, because Node takes the first condition that matches.
  [/\/package\.json$/, (text) => jsonOutline(text, ["exports", "imports", "typesVersions"])],
  [/\.jsonc?$/, jsonOutline],
  [/\.ya?ml$/, yamlOutline],
  [/\.toml$/, tomlOutline],
  [/\.(md|mdx|markdown)$/, markdownOutline],
  [/\/\.\w+ignore$/, ignoreOutline],
  [/(requirements|constraints)[\w.-]*\.(txt|in)$|\/requirements\/[^/]+\.(txt|in)$/, requirementsOutline],
  [/\/go\.mod$/, goModuleOutline],
];

const parsers = new Map<string, Promise<TreeSitter.Parser>>();
let started: Promise<void> | undefined;

/** Gives `undefined` for a file of no known language. */
export async function outlineReaderFor(file: string): Promise<ReadOutline | undefined> {
  const reader = LANGUAGES.find(([pattern]) => pattern.test(`/${file.toLowerCase()}`))?.[1];
  const read = Array.isArray(reader) ? await codeReader(...reader) : reader;
  if (!read) return undefined;
  return (text) => {
    try {
      return read(text);
    } catch (error) {
      // A file that is nested too deeply for the stack counts as one that does not parse.
      if (error instanceof RangeError) return undefined;
      throw error;
    }
  };
}

async function codeReader(grammar: string, language: CodeLanguage): Promise<ReadOutline> {
  const parser = await getOrCreate(parsers, grammar, () => loadParser(grammar));
  return (text) => {
    const tree = parser.parse(text);
    try {
      return tree ? codeOutline(text, tree.rootNode, language) : undefined;
    } finally {
      tree?.delete();
    }
  };
}

async function loadParser(grammar: string): Promise<TreeSitter.Parser> {
  const load = createRequire(import.meta.url);
  const entry = load.resolve("@vscode/tree-sitter-wasm");
  const { Parser, Language } = load(entry) as typeof TreeSitter;
  await (started ??= Parser.init());
  return new Parser().setLanguage(await Language.load(path.join(path.dirname(entry), `tree-sitter-${grammar}.wasm`)));
}
