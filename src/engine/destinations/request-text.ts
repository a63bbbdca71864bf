// The title and the description of a pull request. They are made of commit messages and the names of checks and files.

import { clip } from "../../base/text.js";
import { PLAN_LINES } from "../../git/refs/history.js";
import type { ResolvedConflict } from "../../model/results.js";
import { tidyMessage } from "../input/commit-message.js";

const BEGIN = "<!-- mfc replaces the text from here -->";
const END = "<!-- to here -->";
/** GitHub allows 256 characters in a title and 65,536 in a description, and people need room for their own text. */
const LONGEST = { title: 240, messages: 30_000, name: 200 };
const MOST_LISTED = 50;

export interface RequestFacts {
  /** The messages of the request's commits, oldest first. */
  messages: string[];
  /** The commit that was checked, and the checks that it passed. */
  commit: string;
  passed: string[];
  resolved: ResolvedConflict[];
}

export function requestTitle({ messages: [first = ""] }: RequestFacts): string {
  return clip(first.trim().split("\n", 1).join(""), LONGEST.title);
}

/** Replaces mfc's part of the description `earlier`, and keeps what people have written before or after it. */
export function requestBody({ messages, commit, passed, resolved }: RequestFacts, earlier = ""): string {
  const said = messages.map((message) => tidyMessage(message.replace(PLAN_LINES, ""))).join("\n\n");
  const checked = commit.slice(0, 12);
  const own = [
    BEGIN,
    asText(clip(said, LONGEST.messages)),
    ...(passed.length > 0
      ? [`These checks passed on ${checked} before it was pushed:`, listOf(passed.map(asCode))]
      : [`No check ran on ${checked} before it was pushed.`]),
    ...(resolved.length > 0
      ? ["These conflicts were resolved:", listOf(resolved.map(({ file, rule }) => `${asCode(file)} (${rule})`))]
      : []),
    END,
  ].join("\n\n");
  const from = earlier.indexOf(BEGIN);
  const to = from === -1 ? -1 : earlier.indexOf(END, from);
  if (to !== -1) return earlier.slice(0, from) + own + earlier.slice(to + END.length);
  return earlier.trim() === "" ? own : `${earlier.trimEnd()}\n\n${own}`;
}

/**
 * Escapes a message. The forge would otherwise render HTML tags and images, and GitLab would obey a line such as
 * `/merge`.
 */
function asText(text: string): string {
  return text
    .replaceAll("<", "&lt;")
    .replaceAll("![", "!\\[")
    .replace(/^( *)(\/|```|~~~)/gm, "$1\\$2");
}

function asCode(text: string): string {
  const line = clip(text, LONGEST.name).replace(/\s+/g, " ").replaceAll("<!--", "<! --");
  const fence = "`".repeat(Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return line.includes("`") ? `${fence} ${line} ${fence}` : fence + line + fence;
}

function listOf(items: string[]): string {
  const more = items.length > MOST_LISTED ? [`and ${items.length - MOST_LISTED} more`] : [];
  return [...items.slice(0, MOST_LISTED), ...more].map((item) => `- ${item}`).join("\n");
}
