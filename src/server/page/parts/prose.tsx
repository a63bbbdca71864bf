import type { VNode } from "preact";
import { linkTo } from "../route.js";
import { visible } from "../text.js";
import { plainMessage } from "./advice.js";
import { Command } from "./command.js";

const MARKED = /(`[^`\n]+`|(?<=\b(?:[Pp]lan|[Ll]anding) )[0-9a-z]{14}\b)/;

/**
 * Shows one of mfc's messages. Backticks mark code, and an id after "plan" or "landing" becomes a link. In a hint, each
 * git command gets a Copy button.
 */
export function Prose({ text, isHint }: { text: string; isHint?: boolean }): VNode {
  const marked = (part: string): VNode => {
    if (!part.startsWith("`")) return <a href={linkTo("plans", part)}>{part}</a>;
    const code = part.slice(1, -1);
    return isHint && code.startsWith("git ") ? <Command text={code} /> : <code>{code}</code>;
  };
  const parts = visible(plainMessage(text)).split(MARKED);
  return <>{parts.map((part, index) => (index % 2 === 0 ? part : marked(part)))}</>;
}
