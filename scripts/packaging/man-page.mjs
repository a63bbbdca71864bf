// The man page, put together from the manual's pages.
import fs from "node:fs";
import MarkdownIt from "markdown-it";
import { inProject } from "../lib/project.mjs";

const markdown = new MarkdownIt();
const read = (file) => fs.readFileSync(inProject(file), "utf8");
const parse = (file) => markdown.parse(read(file), {});

const ESCAPES = { "\\": "\\e", "-": "\\-", "'": "\\(aq", "`": "\\(ga", '"': "\\(dq", "~": "\\(ti", "…": "..." };
const escape = (text) =>
  text.replace(/[\\\-'`"~]|\P{ASCII}/gu, (character) => {
    return ESCAPES[character] ?? `\\[u${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}]`;
  });
/** A line that begins with a dot would be a request. */
const asText = (roff) => roff.replace(/^\./gm, "\\&.");

function inline({ children }) {
  let page;
  const parts = children.map((token) => {
    if (token.type === "link_open") page = /[\w-]+\.md/.exec(token.attrGet("href"))?.[0];
    if (token.type === "link_close" && page) return ` \\%(\\fI${escape(page)}\\fR)`;
    if (token.type === "code_inline") return `\\fB${escape(token.content)}\\fR`;
    return { softbreak: " ", strong_open: "\\fB", strong_close: "\\fR" }[token.type] ?? escape(token.content);
  });
  return asText(parts.join(""));
}

/** Each table as its rows of cells, the heading row first. */
function tables(tokens) {
  const found = [];
  for (const [at, token] of tokens.entries()) {
    if (token.type === "table_open") found.push([]);
    if (token.type === "tr_open") found.at(-1).push([]);
    if (/^t[hd]_open$/.test(token.type))
      found
        .at(-1)
        .at(-1)
        .push(inline(tokens[at + 1]));
  }
  return found;
}

/** A tagged list suits any width of terminal, which a table does not. A third column is named by its heading. */
function taggedList([heading, ...rows]) {
  const entry = ([tag, text, third]) => [".TP", tag, text, ...(third ? [".br", `${heading[2]}: ${third}`] : [])];
  return rows.flatMap(entry);
}

/** A page without its title. */
function body(tokens) {
  const remaining = tables(tokens);
  return tokens.flatMap((token, at) => {
    const next = tokens[at + 1];
    if (token.type === "table_open") return taggedList(remaining.shift());
    if (token.type === "fence") return [".IP", ".nf", asText(escape(token.content.trimEnd())), ".fi"];
    if (token.type === "heading_open" && token.tag !== "h1") return `.SS ${escape(next.content.replaceAll("`", ""))}`;
    if (token.type !== "paragraph_open") return [];
    return [tokens[at - 1]?.type === "list_item_open" ? ".IP \\(bu 2" : ".PP", inline(next)];
  });
}

const listsOf = (page, headings) =>
  tables(parse(`docs/${page}.md`))
    .filter(([[first]]) => headings.includes(first))
    .flatMap(taggedList);

function manPage() {
  const { version, description } = JSON.parse(read("package.json"));
  const readme = parse("README.md");
  const lines = [
    `.TH GIT\\-MFC 1 "" "git\\-mfc ${version}" "Git Manual"`,
    ".nh",
    ".ad l",
    ".SH NAME",
    `git\\-mfc, mfc \\- ${escape(description)}`,
    ".SH SYNOPSIS",
    "\\fBgit mfc\\fR [\\fB\\-C\\fR \\fIDIR\\fR] [\\fB\\-\\-json\\fR] \\fICOMMAND\\fR [\\fIOPTION\\fR]... [\\fIARGUMENT\\fR]...",
    ".SH DESCRIPTION",
    inline(readme[readme.findIndex(({ type }) => type === "paragraph_open") + 1]),
    ".SH COMMANDS",
    ...body(parse("docs/commands.md")),
    ".SS Options of plan \\-\\-describe",
    ...listsOf("describe", ["Option"]),
    ".SS Options of impact",
    ...listsOf("impact", ["Option"]),
    ".SS Options and commands of build",
    ...listsOf("builds", ["Option", "Command"]),
    ".SH CONFIGURATION",
    ...body(parse("docs/configuration.md")),
    ".SH EXIT STATUS",
    ...listsOf("results", ["Exit"]),
    ".SH SEE ALSO",
    "The manual is in \\fI$(npm root \\-\\-global)/git\\-mfc/docs\\fR:",
    ...listsOf("README", ["Page"]),
  ];
  return `${lines.join("\n").replaceAll(/^(\.S[HS] .*\n)\.PP\n/gm, "$1")}\n`;
}

/** Writes the files that `man` in package.json names. It reads the docs, so call it even if no source has changed. */
export function writeManPages() {
  const page = manPage();
  fs.mkdirSync(inProject("dist/man"), { recursive: true });
  for (const file of JSON.parse(read("package.json")).man) fs.writeFileSync(inProject(file), page);
}
