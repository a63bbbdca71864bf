import MarkdownIt, { type Token } from "markdown-it";
import { OutlineBuilder, type Outline } from "./outline.js";

const FRONT_MATTER = /^---\r?\n.*?\n---\r?\n/s;
const parser = new MarkdownIt({ html: true });

/** The items of a bulleted list are a set. Those of a numbered list are steps, so their order is fixed. */
export function markdownOutline(text: string): Outline {
  const builder = new OutlineBuilder(text);
  // The parser would end a line at a lone carriage return, but git does not.
  const body = text.replace(FRONT_MATTER, (matter) => matter.replace(/[^\n]/g, "")).replaceAll("\r", "");
  const tokens = parser.parse(body, {});
  const spanOf = ({ map }: Token): [number, number] => [builder.startOf(map?.[0] ?? 0), builder.startOf(map?.[1] ?? 0)];
  const headings = tokens.filter(({ type, level }) => type === "heading_open" && level === 0);
  const lists: Token[] = [];
  for (const [at, token] of tokens.entries()) {
    const [start, end] = spanOf(token);
    if (token.type === "heading_open" && token.level === 0) {
      const next = headings.find((other) => spanOf(other)[0] > start && other.tag <= token.tag);
      builder.enclose(start, next ? spanOf(next)[0] : text.length, tokens[at + 1]?.content ?? "");
      builder.member(-1, start, end, { names: [], order: "fixed" });
    } else if (token.type.endsWith("_list_open")) lists.push(token);
    else if (token.type.endsWith("_list_close")) lists.pop();
    else if (token.type === "list_item_open") {
      const list = lists.at(-1) ?? token;
      const words = text.slice(start, end).trim().split(/\s+/).slice(1).join(" ");
      builder.enclose(start, end, builder.lines[builder.lineOf(start)]?.trim() ?? "");
      builder.member(spanOf(list)[0], start, end, {
        names: [words.replace(/^\[[ xX]\] /, "")],
        order: list.type === "bullet_list_open" ? undefined : "fixed",
        // `hidden` marks a list with no blank lines. The empty key keeps its items in the order in which they came.
        sortKey: tokens[at + 1]?.hidden ? "" : undefined,
      });
    } else if (["fence", "code_block", "html_block", "blockquote_open"].includes(token.type))
      builder.enclose(start, end, token.type);
  }
  return builder.finish();
}
