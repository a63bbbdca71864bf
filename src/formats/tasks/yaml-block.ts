import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments, type Document } from "yaml";
import type { Span } from "./draft.js";
import type { Fence } from "./markdown.js";
import { repairYaml } from "./yaml-repair.js";

/** A YAML value. All of it is text, so that `id: 1.10` and `command: [ -f x ]` stay as they were written. */
export interface Value {
  text: string;
  /** The part of the value that is on its first line in the task list. */
  span: Span;
  items?: Value[];
  entries?: [key: string, value: Value][];
}

interface YamlBlock {
  values: Value[];
  /** The lines of the task list that had to be repaired. */
  repaired: number[];
  syntaxError?: { line: number; message: string };
}

const MOST_DEPTH = 12;
const MOST_ALIASES = 1000;

function parse(text: string, firstLine: number, lines: string[]): YamlBlock {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, logLevel: "silent" });
  const own = text.split("\n");
  const spanOf = (start: number, end: number): Span => {
    const { line, col } = lineCounter.linePos(start);
    const [inner = "", outer = ""] = [own[line - 1], lines[firstLine + line - 1]];
    const column = col - 1 + outer.length - inner.length;
    return { line: firstLine + line - 1, column, text: inner.slice(col - 1, col - 1 + end - start) };
  };
  const errorAt = (offset: number, message: string): YamlBlock["syntaxError"] => ({
    line: spanOf(offset, 0).line,
    message,
  });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) return { values: [], repaired: [], syntaxError: errorAt(error.pos[0], error.message) };

  let syntaxError: YamlBlock["syntaxError"];
  let aliases = 0;
  const valueOf = (node: unknown, document: Document, depth: number): Value => {
    const [start = 0, end = 0] = (isNode(node) && node.range) || [];
    const value: Value = { text: text.slice(start, end).trim(), span: spanOf(start, end) };
    const inner = (child: unknown): Value => valueOf(child, document, depth + 1);
    if (depth > MOST_DEPTH) return value;
    if (isAlias(node)) {
      if ((aliases += 1) > MOST_ALIASES) syntaxError ??= errorAt(start, "too many aliases");
      const target = syntaxError ? undefined : node.resolve(document);
      if (target) return { ...inner(target), span: value.span };
    } else if (isScalar(node)) {
      // `! grep …` is a command, not a tag.
      value.text = node.value === null ? "" : (node.tag === "!" ? "! " : "") + (node.source ?? value.text);
    } else if (isSeq(node)) {
      value.items = node.items.map(inner);
    } else if (isMap(node)) {
      const entries = node.items.map((pair): [string, Value] => [inner(pair.key).text, inner(pair.value)]);
      const merged = entries.flatMap(([key, base]) => (key === "<<" ? (base.entries ?? []) : []));
      value.entries = [...new Map([...merged, ...entries.filter(([key]) => key !== "<<")])];
    }
    return value;
  };
  const values = documents.map((document) => valueOf(document.contents, document, 0));
  return { values, repaired: [], syntaxError };
}

/** Reads the YAML in a fence. If it does not parse, it is repaired and tried again. */
export function readYamlBlock({ content, line }: Pick<Fence, "content" | "line">, lines: string[]): YamlBlock {
  const asWritten = parse(content, line + 1, lines);
  if (!asWritten.syntaxError) return asWritten;
  const { text, repaired } = repairYaml(content);
  return { ...parse(text, line + 1, lines), repaired: repaired.map((index) => line + 1 + index) };
}
