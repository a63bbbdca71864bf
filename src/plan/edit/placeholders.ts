import { getOrCreate } from "../../base/collections.js";

const LONGEST = 200;
const WHOLE_COMMENT = /^(?:\/\/+|#+|\/?\*+|\{\/\*|<!--|--|;+|%)\s*(.*?)\s*(?:\*\/\}?|-->)?$/;
const INNER_COMMENT = /\/\*\s*(.*?)\s*\*\/|<!--\s*(.*?)\s*-->/;
const DOTS = String.raw`(?:\.{3,}|…)`;
const TRAILING_COMMENT = /\s(?:\/\/|#) ?((?:\.{3}|…)[^"'`]*)$/;
const OPENS_WITH_DOTS = new RegExp(String.raw`^[[(]?${DOTS}(?:\s|$|[\])(]|\w+ \w)`);
const ONLY_DOTS = new RegExp(`^${DOTS}$`);
const BARE = new RegExp(String.raw`^[[(]?${DOTS} [\w ()]+ ?${DOTS}?[\])]?$`);
const THINGS = String.raw`(?:code|file|content|implementation|logic|class|component|module|method|function|import|test|line|field|propert(?:y|ie)|route|handler|case|style|config\w*|body)e?s?`;
const STAYS = String.raw`(?:unchanged|untouched|omitted|the same|same as|as (?:before|is|above)|goes here|for brevity)`;

/** After an ellipsis, one of these words is enough. */
const HINTS = new RegExp(
  String.raw`\b(?:rest|remainder|remaining|existing|${STAYS}|(?:previous|other|original|more) ${THINGS})\b`,
);
/** "Other methods...", but not "Check for an existing user...". */
const TRAILS_OFF = new RegExp(
  String.raw`(?:^[[(]?(?:the |all |your |keep )*(?:rest|remainder|remaining|existing|(?:previous|other|original|more) (?:\w+ )?${THINGS})\b.*|\b${STAYS} ?|^${DOTS} ?${THINGS} ?)${DOTS}[\])]?$`,
);
/** Without an ellipsis, the whole comment must be one of these phrases. */
const PHRASES = [
  String.raw`(?:the )?(?:rest|remainder) of (?:the |your )?(?:\w+ )?${THINGS}(?: (?:here|(?:is |are |remains? |stays? )?${STAYS}))?`,
  String.raw`(?:the |all |keep |your )*(?:rest|remaining|existing|previous|other|original|everything else)(?: \w+){0,4} (?:is |are |remains? |stays? )?${STAYS}(?: \w+){0,2}`,
  String.raw`(?:keep |your )*(?:existing|remaining) code(?: here)?`,
  String.raw`(?:${THINGS} )?(?:unchanged|omitted)(?: ${THINGS}| for brevity)?`,
].map((phrase) => new RegExp(String.raw`^[[(]?${phrase}[.\])]*$`));

function isPlaceholder(line: string, isMarkdown: boolean): boolean {
  if (line.length > LONGEST) return false;
  const text = line.toLowerCase();
  const inner = INNER_COMMENT.exec(text);
  const comment = WHOLE_COMMENT.exec(text)?.[1] ?? inner?.[1] ?? inner?.[2];
  if (comment === undefined) return HINTS.test(BARE.test(text) ? text : (TRAILING_COMMENT.exec(text)?.[1] ?? ""));
  if (!inner && ONLY_DOTS.test(comment)) return true;
  if ((OPENS_WITH_DOTS.test(comment) && HINTS.test(comment)) || TRAILS_OFF.test(comment)) return true;
  const isHeadingOrBullet = isMarkdown && /^[#*]/.test(text);
  return !isHeadingOrBullet && PHRASES.some((phrase) => phrase.test(comment));
}

/** New comments that stand for left-out code, in a change that removes lines. Line numbers are the new text's. */
export function findPlaceholders(file: string, before: string, after: string): { line: number; text: string }[] {
  const unused = new Map<string, { count: number }>();
  for (const line of before.split("\n")) getOrCreate(unused, line.trim(), () => ({ count: 0 })).count += 1;
  const added = after.split("\n").flatMap((line, index) => {
    const old = unused.get(line.trim());
    return old && old.count-- > 0 ? [] : { line: index + 1, text: line.trim() };
  });
  const removes = [...unused].some(([text, { count }]) => text !== "" && count > 0);
  const isMarkdown = /\.(?:mdx?|markdown)$/i.test(file);
  return removes ? added.filter(({ text }) => isPlaceholder(text, isMarkdown)) : [];
}
