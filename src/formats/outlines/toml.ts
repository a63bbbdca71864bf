import { parse, TomlError } from "smol-toml";
import { required } from "../../base/collections.js";
import { packageNameOf } from "./line-lists.js";
import { OutlineBuilder, type Outline } from "./outline.js";

/** The arrays of pyproject.toml and Cargo.toml whose order means nothing. */
const UNORDERED =
  /^(project\.(optional-)?dependencies|dependency-groups|tool\.uv\.dev-dependencies|workspace\.members)\b/;
const TABLES = -1;

interface Statement {
  from: number;
  to: number;
  key: string;
  isHeader: boolean;
}

/**
 * The tables are a set, and so are the keys of each table. A table that is an item of an array has a fixed position.
 */
export function tomlOutline(text: string): Outline | undefined {
  if (!parsed(text)) return undefined;
  const builder = new OutlineBuilder(text);
  builder.commentLines(/^\s*#/);
  const statements = statementsOf(builder.lines);
  let table: Statement | undefined;
  for (const [at, statement] of statements.entries()) {
    const { from, to, key, isHeader } = statement;
    const start = builder.startOf(from);
    if (isHeader) {
      table = statement;
      let last = at;
      while (statements[last + 1]?.isHeader === false) last += 1;
      const end = builder.startOf(required(statements[last]).to);
      const isItem = /^\s*\[\[/.test(required(builder.lines[from]));
      builder.enclose(start, end, key);
      builder.member(TABLES, start, end, isItem ? { names: [], order: "fixed" } : { names: [key] });
      continue;
    }
    builder.enclose(start, builder.startOf(to), key);
    const sortKey = to === from + 1 ? key : undefined;
    builder.member(table?.from ?? TABLES, start, builder.startOf(to), { names: [key], sortKey });
    if (UNORDERED.test(table ? `${table.key}.${key}` : key)) addItems(builder, statement);
  }
  return builder.finish();
}

function addItems(builder: OutlineBuilder, { from, to }: Statement): void {
  for (let line = from + 1; line < to - 1; line += 1) {
    const [, indent = "", quoted, after = ""] = /^(\s*)("[^"\\]*"|'[^']*')(.*)/.exec(builder.lines[line] ?? "") ?? [];
    if (quoted === undefined) continue;
    const start = builder.startOf(line) + indent.length;
    const end = start + quoted.length;
    if (/^,?\s*#/.test(after)) builder.comment(end + after.indexOf("#"), end + after.length);
    const name = quoted.includes("/") ? quoted : packageNameOf(quoted.slice(1, -1));
    builder.member(from, start, end, { names: [name], sortKey: name }, true);
  }
}

/** The parser reports no positions, so each statement is found as the fewest lines that parse on their own. */
function statementsOf(lines: string[]): Statement[] {
  const statements: Statement[] = [];
  for (let from = 0, to = 1; to <= lines.length; to += 1) {
    const isStart = to === from + 1;
    const canEnd = isStart || /([\]}]|"""|''')\s*(#.*\s*)?$/.test(required(lines[to - 1]));
    const value = canEnd ? parsed(lines.slice(from, to).join("")) : undefined;
    if (!value) continue;
    const key = keyPathOf(value).join(".");
    const first = required(lines[from]).trimStart();
    // The keys of an inline table are part of the value.
    const own = /^[^=]*=\s*\{/.test(first) ? keyPathOf(parsed(first.replace(/=.*/s, "=0")) ?? value).join(".") : key;
    if (key !== "") statements.push({ from, to, key: own, isHeader: first.startsWith("[") });
    from = to;
  }
  return statements;
}

function keyPathOf(value: unknown): string[] {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return [];
  const [entry] = Object.entries(value);
  return entry ? [entry[0], ...keyPathOf(entry[1])] : [];
}

function parsed(text: string): object | undefined {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (error instanceof TomlError) return undefined;
    throw error;
  }
}
