import { unique } from "../../base/collections.js";
import { FENCE, type Scanner } from "./scanner.js";
import type { Lookup } from "./section.js";

const LONGEST_LINE = 1000;
const MOST_LINES = 20;
const LEAD = /^(?:#+|\/\/|[-*]|\d+\.)\s+/;
const ONLY_TAGS = /^(?:<\/?[\w:-]+>|<!\[CDATA\[|\]\]>|\s)*$/;
const LABEL = /^(?:(?:new )?file(?: ?name)?|path)\s*:[*\s]*/i;
const TAGGED = /<path>(.*)<\/path>|^<\w+ (?:path|name)="([^"]*)"|^\[[^\]]*\]\(([^\s:)]*)\):?$|^"([^"]*)":?$/;
/** A path with a folder and an extension, which "read/write" is not. */
export const NESTED_FILE = /\/[^/]*\.\w+$/;

const VERBS = "update|edit|modify|change|fix|patch|create";
const FILLERS = "now|then|next|and|also|finally|first|second|lastly|let's|i'll|we'll|the|a|new|file|step|\\d+";
/** Words that make the path after them the subject of the sentence. */
const ANNOUNCING = new RegExp(`^(?:(?:${FILLERS}|${VERBS}|in|for) )*$`);
/** Words after which a path may be the file to change, or only a related file. */
const SUGGESTING = new RegExp(`\\b(?:${VERBS}|in|into|to|for|file) (?:the )?$`);

/** What is left of a line without the Markdown that people put round a path. */
function undecorated(line: string): string {
  const bare = (text: string): string => text.replace(/^[*`\s]+|[*`:\s]+$/g, "");
  return TAGGED.exec(line)?.slice(1).join("") ?? bare(bare(line.trim().replace(LEAD, "")).replace(LABEL, ""));
}

export function looksLikePath(text: string): boolean {
  return /^[^\s`"'<>,;]+$/.test(text) && /[/\\]\S|\.\w+$/.test(text) && !/[.!?]$/.test(text) && !text.includes("://");
}

/** The path on a line that clearly holds nothing else. */
export function plainPathOn(line: string): string | undefined {
  const text = line.length > LONGEST_LINE ? "" : undecorated(line);
  return looksLikePath(text) ? text : undefined;
}

/** What could be a file's name in a sentence, also in a script that has no spaces between its words. */
export function namesIn(sentence: string): string[] {
  const words = sentence.match(/(?<![\w.~/\\-]|\w:)\.?[\w@][\w@./\\-]*\w/g) ?? [];
  const marked = sentence.match(/(?<=`)[^\s`~/][^\s`:]*(?=`)/g) ?? [];
  return unique([...words.filter((word) => /[./]|^[A-Z][a-z]+file$/.test(word)), ...marked]);
}

interface Mention {
  path: string;
  /** The words say that the change is for this file, or that it may be. */
  role: "announced" | "suggested" | "other";
  /** It is marked up or ends the sentence, which the name of a product such as Node.js seldom does. */
  standsOut: boolean;
}

export function mentionsIn(line: string): Mention[] {
  const words = undecorated(line).match(/[^\s`*,:"]+/g) ?? [];
  return words.flatMap((word, index): Mention[] => {
    const path = word.replace(/[.;]$/, "").replace(/^\((.*)\)$/, "$1");
    if (!looksLikePath(path) || /^(?:e\.g|i\.e|[\d.]+)$/.test(path)) return [];
    const lead = [...words.slice(0, index), ""].join(" ").toLowerCase();
    const goesOn = /^\p{L}/u.test(words[index + 1] ?? "") && !line.replace(/[`*]/g, "").includes(`${path}:`);
    const standsOut = !goesOn || line.includes(`\`${path}\``) || line.includes(`*${path}*`);
    // "a.js needs the same:" leads to a change of a.js, and "a.js exports it." does not.
    if (index === 0 && goesOn) return [{ path, standsOut, role: line.endsWith(".") ? "other" : "suggested" }];
    const role = ANNOUNCING.test(lead) ? "announced" : SUGGESTING.test(lead) ? "suggested" : "other";
    return [{ path, standsOut, role }];
  });
}

/** The path in what follows a fence's marker, as in `js:src/a.js`, `js title="a.js"` or `src/a.js`. */
export function titleOf(info: string): string | undefined {
  const title = info.replace(/^[\w+#.-]+[:\s]+/, "").replace(/^\w+=["']?|["']$/g, "");
  const words = title.split(/\s+/).map((word) => word.replace(/^\w+=["']?|["']$/g, ""));
  // `12:15:src/a.js` quotes lines that are there already.
  return /^\d+:\d+:/.test(info) ? undefined : words.find(looksLikePath);
}

/** The texts since the last change that may name the next one's file, nearest first: lines, and a fence's title. */
function headingsAbove(scanner: Scanner): string[] {
  const headings = ONLY_TAGS.test(scanner.before()) ? [] : [scanner.before().trim()];
  let isInOtherFence = false;
  for (let at = scanner.at - 1; at >= scanner.afterSkipped && headings.length < MOST_LINES; at -= 1) {
    const line = scanner.line(at).trim().slice(0, LONGEST_LINE);
    const info = FENCE.exec(line)?.[2]?.trim();
    if (info !== undefined && at !== scanner.fence?.at) isInOtherFence = !isInOtherFence;
    else if (info === undefined && !isInOtherFence && !ONLY_TAGS.test(line)) headings.push(line);
    const title = info !== undefined && at === scanner.fence?.at && titleOf(info);
    if (title) headings.push(title);
    if (!ONLY_TAGS.test(scanner.before(at))) headings.push(scanner.before(at).trim());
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

/** The file of the change at the scanner's position: the one that the text above it names, or else `previous`. */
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
      const text = undecorated(heading);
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
