import { parse } from "jsonc-parser";
import * as z from "zod";
import { unique } from "../../base/collections.js";
import { isSource, type Syntax } from "./file-kinds.js";
import { importStatements, type ImportStatement } from "./import-statements.js";
import { NO_STRUCTURE, readStructure, type Structure } from "./structure.js";
import type { TermCounter, TermCounts } from "./words.js";

/** What the ranking needs from a file's text. It does not depend on the path, so it can be cached by blob id. */
export interface FileFacts extends TermCounts {
  /** How many bytes were read. */
  size: number;
  /** Binary, minified, or marked as generated. */
  isMachineMade: boolean;
  /** The names that the file defines, and their terms. */
  symbols: string[];
  symbolTerms: Int32Array;
  imports: ImportStatement[];
  structure: Structure;
  /** From a package.json. */
  packageName?: string;
  /** From a tsconfig: each pattern with its targets, relative to that file. */
  aliases?: [pattern: string, targets: string[]][];
  /** From a .gitattributes. */
  generatedGlobs?: string[];
}

export interface KnownFile {
  path: string;
  facts: FileFacts;
}

export const NO_FACTS: FileFacts = {
  size: 0,
  isMachineMade: false,
  terms: new Int32Array(),
  counts: new Uint8Array(),
  symbols: [],
  symbolTerms: new Int32Array(),
  imports: [],
  structure: NO_STRUCTURE,
};

/** Only the start of a document or a data file is read, because that says what the file is about. */
const TEXT_BYTES = 8 * 1024;
const SOURCE_BYTES = 256 * 1024;
const MOST_SYMBOLS = 400;
const MINIFIED_LINE = 500;
const GENERATED_MARK =
  /^[ \t]*(\/\/|\/?\*|#|--|<!--).*(@generated\b|generated\b.*\bdo not (edit|modify)|file (is|was) auto(matically |-)?generated)/im;
const GENERATED_ATTRIBUTE = /^([^#!\s]\S{0,500})[ \t].*(?<![-!])linguist-(?:generated|vendored)(?:=true)?(?!\S)/gm;
const DEFINITIONS = [
  /\b(?:function\*?|class|interface|enum|struct|trait|def|fn|fun|func(?: \([^)\n]*\))?) ([A-Za-z_]\w*)(?= ?[(<{:[;]| extends| implements|$)/gm,
  /^(?:export |pub\S* )?(?:declare )?(?:const|let|var|type|static|model|message|module) ([A-Za-z_]\w*)/gm,
  /^(?: {2}| {4}|\t)(?:(?:public|private|protected|static|async|final) (?:[\w<>[\]]+ )*)?(?!if|for|while|switch|catch)(\w+)\(.*\{$/gm,
];

const packageSchema = z.object({ name: z.string() });
const tsconfigSchema = z.object({
  compilerOptions: z.object({
    baseUrl: z.string().optional(),
    paths: z.record(z.string(), z.array(z.string())).optional(),
  }),
});

/** Returns as much of broken JSON as can be read. */
function parseLeniently(bytes: Buffer): unknown {
  try {
    return parse(bytes.toString());
  } catch {
    return undefined;
  }
}

function aliasesIn(bytes: Buffer): FileFacts["aliases"] {
  const { baseUrl, paths = {} } = tsconfigSchema.safeParse(parseLeniently(bytes)).data?.compilerOptions ?? {};
  const all = { ...paths, ...(baseUrl !== undefined && { "*": paths["*"] ?? ["*"] }) };
  return Object.entries(all).map(([pattern, targets]) => [pattern, targets.map((to) => `${baseUrl ?? "."}/${to}`)]);
}

function settingsIn(bytes: Buffer, syntax: Syntax): Partial<FileFacts> {
  if (syntax === "package") return { packageName: packageSchema.safeParse(parseLeniently(bytes)).data?.name };
  if (syntax === "tsconfig") return { aliases: aliasesIn(bytes) };
  if (syntax !== "attributes") return {};
  const marked = bytes.toString().matchAll(GENERATED_ATTRIBUTE);
  return { generatedGlobs: Array.from(marked, (match) => match[1] ?? "") };
}

export function readFacts(bytes: Buffer, syntax: Syntax, counter: TermCounter): FileFacts {
  const start = bytes.subarray(0, isSource(syntax) ? SOURCE_BYTES : TEXT_BYTES);
  const text = start.toString();
  const size = start.length;
  const isMinified = isSource(syntax) && size > 4 * MINIFIED_LINE && size / text.split("\n").length > MINIFIED_LINE;
  if (start.includes(0) || isMinified || GENERATED_MARK.test(text.slice(0, 600))) {
    return { ...NO_FACTS, isMachineMade: true };
  }
  const counts = counter.count(text);
  if (!isSource(syntax)) return { ...NO_FACTS, size, ...counts, ...settingsIn(bytes, syntax) };
  const defined = DEFINITIONS.flatMap((pattern) => Array.from(text.matchAll(pattern), (match) => match[1] ?? ""));
  const symbols = unique(defined).slice(0, MOST_SYMBOLS);
  const symbolTerms = counter.count(symbols.join(" ")).terms;
  const [imports, structure] = [importStatements(text, syntax), readStructure(text, counter)];
  return { size, isMachineMade: false, ...counts, symbols, symbolTerms, imports, structure };
}
