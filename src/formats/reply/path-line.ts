import { unique } from "../../base/collections.js";
import { FENCE, type Scanner } from "./scanner.js";
import type { Lookup } from "./section.js";

const LONGEST_LINE = 1000;
const MOST_LINES = 20;
const LINE_PREFIX = /^(?:#+|\/\/|[-*]|\d+\.)\s+/;
const ONLY_TAGS = /^(?:<\/?[\w:-]+>|<!\[CDATA\[|\]\]>|\s)*$/;
const LABEL = /^(?:(?:new )?file(?: ?name)?|path)\s*:[*\s]*/i;
const TAGGED = /<path>(.*)<\/path>|^<\w+ (?:path|name)="([^"]*)"|^\[[^\]]*\]\(([^\s:)]*)\):?$|^"([^"]*)":?$/;
/** Matches a path that has a folder and an extension, and so does not match "read/write". */
export const NESTED_FILE = /\/[^/]*\.\w+$/;

const VERBS = "update|edit|modify|change|fix|patch|create";
const FILLERS = "now|then|next|and|also|finally|first|second|lastly|let's|i'll|we'll|the|a|new|file|step|\\d+";
/** Words which say that the path after them is the file to change. */
const ANNOUNCING = new RegExp(`^(?:(?:${FILLERS}|${VERBS}|in|for) )*$`);
/** Words after which a path may be the file to change, or only a related file. */
const SUGGESTING = new RegExp(`\\b(?:${VERBS}|in|into|to|for|file) (?:the )?$`);

/** A line without the Markdown or the tags that people put around a path. */
function withoutMarkup(line: string): string {
  const bare = (text: string): string => text.replace(/^[*`\s]+|[*`:\s]+$/g, "");
  return TAGGED.exec(line)?.slice(1).join("") ?? bare(bare(line.trim().replace(LINE_PREFIX, "")).replace(LABEL, ""));
}

function looksLikePath(text: string): boolean {
  return /^[^\s`"'<>,;]+$/.test(text) && /[/\\]\S|\.\w+$/.test(text) && !/[.!?]$/.test(text) && !text.includes("://");
}

/** The path on a line that clearly holds nothing else. */
export function plainPathOn(line: string): string | undefined {
  const text = line.length > LONGEST_LINE ? "" : withoutMarkup(line);
  return looksLikePath(text) ? text : undefined;
}

/**
 * The words in a sentence that could be file names. This also works for languages that have no spaces between words.
 */
export function namesIn(sentence: string): string[] {
  const words = sentence.match(/(?<![\w.~/\\-]|\w:)\.?[\w@][\w@./\\-]*\w/g) ?? [];
  const marked = sentence.match(/(?<=`)[^\s`~/][^\s`:]*(?=`)/g) ?? [];
  return unique([...words.filter((word) => /[./]|^[A-Z][a-z]+file$/.test(word)), ...marked]);
}

interface Mention {
  path: string;
  /** `announced` if the sentence says that the change is for this file, and `suggested` if it may be. */
  role: "announced" | "suggested" | "other";
  /**
   * The path is in backticks or emphasis, or ends the sentence. The name of a product such as Node.js seldom does that.
   */
  standsOut: boolean;
}

function mentionsIn(line: string): Mention[] {
  const words = withoutMarkup(line).match(/[^\s`*,:"]+/g) ?? [];
  return words.flatMap((word, index): Mention[] => {
    const path = word.replace(/[.;]$/, "").replace(/^\((.*)\)$/, "$1");
    if (!looksLikePath(path) || /^(?:e\.g|i\.e|[\d.]+)$/.test(path)) return [];
    const lead = [...words.slice(0, index), ""].join(" ").toLowerCase();
    const goesOn = /^\p{L}/u.test(words[index + 1] ?? "") && !line.replace(/[`*]/g, "").includes(`${path}:`);
    const standsOut = !goesOn || line.includes(`\`${path}\``) || line.includes(`*${path}*`);
    // "a.js needs the same:" introduces a change to a.js, but "a.js exports it." does not.
    if (index === 0 && goesOn) return [{ path, standsOut, role: line.endsWith(".") ? "other" : "suggested" }];
    const role = ANNOUNCING.test(lead) ? "announced" : SUGGESTING.test(lead) ? "suggested" : "other";
    return [{ path, standsOut, role }];
  });
}

/** The path in what follows a fence's marker, as in `js:src/a.js`, `js title="a.js"` or `src/a.js`. */
export function titleOf(info: string): string | undefined {
  const title = info.replace(/^[\w+#.-]+[:\s]+/, "").replace(/^\w+=["']?|["']$/g, "");
  const words = title.split(/\s+/).map((word) => word.replace(/^\w+=["']?|["']$/g, ""));
  // A title such as `12:15:src/a.js` marks a quotation of existing lines.
  return /^\d+:\d+:/.test(info) ? undefined : words.find(looksLikePath);
}

/**
 * The lines and the fence's title since the last change, nearest first. Any of them may name the next change's file.
 */
function headingsAbove(scanner: Scanner): string[] {
  const headings = ONLY_TAGS.test(scanner.prefixOf()) ? [] : [scanner.prefixOf().trim()];
  let isInOtherFence = false;
  for (let at = scanner.at - 1; at >= scanner.afterSkipped && headings.length < MOST_LINES; at -= 1) {
    const line = scanner.line(at).trim().slice(0, LONGEST_LINE);
    const info = FENCE.exec(line)?.[2]?.trim();
    if (info !== undefined && at !== scanner.fence?.at) isInOtherFence = !isInOtherFence;
    else if (info === undefined && !isInOtherFence && !ONLY_TAGS.test(line)) headings.push(line);
    const title = info !== undefined && at === scanner.fence?.at && titleOf(info);
    if (title) headings.push(title);
    if (!ONLY_TAGS.test(scanner.prefixOf(at))) headings.push(scanner.prefixOf(at).trim());
  }
  return headings;
}

type PathFinder = (known: {
  exists: Lookup["exists"];
  previous?: string;
  creates: boolean;
  textsOf: Lookup["textsOf"];
  /** Text that the change replaces. */
  old: string;
}) => Promise<string | undefined>;

/**
 * Returns a function that finds the file for the change at the scanner's position. That is the file which the text
 * above names, or else `previous`.
 */
export function pathAbove(scanner: Scanner): PathFinder {
  const { at } = scanner;
  const headings = headingsAbove(scanner);
  return async ({ exists, previous, creates, textsOf, old }) => {
    const bare = (text: string): string => text.replace(/\s+/g, "");
    const fits = async (path: string): Promise<boolean> =>
      (await textsOf(path)).some((text) => bare(text).includes(bare(old)));
    const current = creates ? undefined : previous;
    let guess: string | undefined;
    for (const [index, heading] of headings.entries()) {
      const isNearest = index === 0;
      // A list further up is a summary of the reply, not a heading for this change.
      if (!isNearest && /^[-*] /.test(heading)) continue;
      const text = withoutMarkup(heading);
      if (looksLikePath(text) && (isNearest || current === undefined || NESTED_FILE.test(text))) return text;
      if (text !== "" && (await exists(text))) return text;

      // Code such as `user.name` looks like a path too.
      const all = mentionsIn(heading);
      const files: Mention[] = [];
      for (const mention of all) {
        const { path, standsOut } = mention;
        if (NESTED_FILE.test(path) || (creates ? standsOut : await exists(path))) files.push(mention);
      }
      const [announced, suggested] = ["announced", "suggested"].map((role) => files.find((one) => one.role === role));
      if (announced) return announced.path;
      const hint = "Put the file's path on a line of its own above it.";
      for (const other of current === undefined ? [] : namesIn(heading).filter((name) => name !== current)) {
        if (await fits(other))
          throw scanner.error(`this change could be meant for ${current} or for ${other}`, hint, at);
      }
      if (files.some(({ path }) => path === current)) return current;
      if (!isNearest) continue;
      if (current === undefined) {
        const sole = [files, creates ? [] : all].find((list) => list.length === 1)?.[0]?.path;
        if (suggested && files.length === 1) return sole;
        if (!suggested && isBareName(heading, text, creates)) return text;
        guess = sole;
      }
    }
    return guess ?? previous;
  };
}

/** A name such as "Makefile" or "my notes.md", which could also be prose. */
function isBareName(heading: string, text: string, creates: boolean): boolean {
  if (/^[\p{L}\p{N}_.-]+$/u.test(text)) return !/[.:]$/.test(heading);
  return creates && /^(?:[^\s`:]+ ){1,3}[^\s`:]+\.\w+$/.test(text) && !/ (?:is|the|a|called|named) /.test(text);
}
