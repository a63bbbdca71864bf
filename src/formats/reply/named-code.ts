// Code and sentences that seem meant to change a file, but do not say how. Such code may be an excerpt or the whole file.
import { looksLikePath, mentionsIn, NESTED_FILE, plainPathOn, titleOf } from "./path-line.js";
import { FENCE, type Fence, type Known, type Scanner } from "./scanner.js";
import { SHELL_LANGUAGE } from "./shell.js";

const HINT = "Send it as a diff, or as a SEARCH/REPLACE block with an empty SEARCH if the file is new.";
const LEAD = String.raw`(?:^|[,;:] | and )\W*(?:(?:step )?\d+\W+)?(?:(?:now|then|next|also|finally|lastly|and|just|please|let's|i'll|we'll|we|you|you'll|can|should|need to),? )*\W*`;
const ASKS = new RegExp(
  `${LEAD}(?:add|append|insert|put|paste|create|write|save|update|edit|modify|change|replace)\\b`,
  "i",
);
const CREATES = /\b(?:create|save|new file|called|named)\b/i;
/** Words that offer code as a file's text, and do not just quote it. */
const OFFERS = /\b(?:here(?:'s| is)|new|updated|should|becomes|full|complete|contents?)\b/i;
const REMOVAL = new RegExp(
  String.raw`${LEAD}(?:delete|remove|rename|move)\W*? (?:(?:the|old|file|folder|directory):? )*[\`*]*([^\s\`*]+?)[\`*]*` +
    String.raw`(?:[.,;:]?$|[.,;:] | (?:file|folder|directory|and|to|as|since|because|entirely|completely|too)\b| [(—→-])`,
  "i",
);
const COMMENT = /^\s*(?:#|\/\/|--|;|\/\*|<!--)\s+(?:file(?: ?name|path)?:|path:)?\s*([^\s:]+)(?:\s*$|:| [(*—-])/i;
const NAME_WITHOUT_DOT = /(?:^|[`*]|# )([A-Z][a-z]+file)(?:$|[`*:])/;
const PRODUCT = /^[A-Z][a-z]+\.js$/;
const START_OF_FILE = /^\W*(?:START|BEGIN)(?: OF)? FILE:? (\S+)/i;

/** Whether the language has the extension's letters in their order, as "python" has those of `.py`. */
function isIn(language: string, path: string): boolean {
  const letters = /\.([a-z]{1,6})$/i.exec(path)?.[1]?.split("");
  return letters !== undefined && new RegExp(letters.join(".*"), "i").test(language);
}

interface Candidate {
  path: string;
  /** The code is surely for this path. Otherwise it may only show the result of a change that was read. */
  isSure?: boolean;
  /** It counts if there is no such file, since it is surely a file's name, and not code such as `user.name`. */
  ifMissing: boolean;
  /** It counts if there is such a file, since the code is no quotation from it. */
  ifThere: boolean;
}

/** The last few sentences above a code block, nearest first. One may end on the fence's own line. */
export function sentencesAbove(scanner: Scanner, at: number): string[] {
  const own = scanner.line(at).replace(/(?:```|~~~).*/, "");
  const above = scanner.lines.slice(Math.max(at - 6, scanner.afterSkipped), at);
  const prose = [...above.slice(above.findLastIndex((line) => FENCE.test(line.trimEnd())) + 1), own];
  const sentences = prose.flatMap((line) =>
    line
      .slice(-500)
      .trim()
      .replace(/\s+/g, " ")
      .split(/(?<=\D[.!?]) /),
  );
  return sentences.filter((sentence) => sentence !== "").toReversed();
}

function candidatesIn(sentence: string, language: string, isNearest: boolean): Candidate[] {
  const withoutDot = NAME_WITHOUT_DOT.exec(sentence)?.[1];
  const bare = plainPathOn(sentence) ?? (sentence.replace(/[\s#*`:]/g, "") === withoutDot ? withoutDot : undefined);
  const isFile = (path: string): boolean => NESTED_FILE.test(path) || isIn(language, path) || path === withoutDot;
  if (bare !== undefined) {
    // A list further up is a summary of the reply.
    if (!isNearest && /^[-*] /.test(sentence)) return [];
    return [{ path: bare, isSure: isNearest, ifMissing: isNearest || isFile(bare), ifThere: true }];
  }
  const [asks, offers] = [ASKS.test(sentence) || /\bneeds\b/.test(sentence), OFFERS.test(sentence)];
  const isHeading = isNearest || /^(?:#|\*\*)/.test(sentence);
  const paths = mentionsIn(sentence).flatMap(({ path, standsOut }) =>
    standsOut || (asks && !PRODUCT.test(path)) ? path : [],
  );
  return [...paths, ...(withoutDot === undefined ? [] : [withoutDot])].map((path) => ({
    path,
    isSure: asks && isNearest,
    ifMissing: asks
      ? isFile(path) || CREATES.test(sentence) || path.startsWith(".")
      : isHeading && (offers ? isFile(path) : NESTED_FILE.test(path)),
    ifThere: asks || (offers && isNearest),
  }));
}

function candidatesOf(scanner: Scanner, at: number, info: string, sentences: string[]): Candidate[] {
  const language = /^[\w+#-]*/.exec(info)?.[0] ?? "";
  const title = titleOf(info);
  const titled = title === undefined ? [] : [{ path: title, isSure: true, ifMissing: true, ifThere: true }];
  if (/\brun\b[^.]*:$/i.test(sentences[0] ?? "") && !CREATES.test(sentences[0] ?? "")) return titled;

  // Commands and their output are seldom a file's text, unless the very sentence above says so and they do not use the file.
  const isOutput = SHELL_LANGUAGE.test(language) || /^(?:te?xt|output|log)$/i.test(language);
  const code = scanner.text(at + 1, Math.min(scanner.at, at + 20));
  const fits = ({ path, isSure }: Candidate): boolean =>
    !isOutput || isIn(language, path) || ((isSure === true || path.startsWith(".")) && !code.includes(path));
  const top = [at + 1, at + 2].map((index) => scanner.line(index).slice(0, 500));
  const [first = "", second = ""] = top;
  const inCode = [
    COMMENT.exec(first.startsWith("#!") ? second : first)?.[1],
    first.startsWith("./") || FENCE.test(second) ? undefined : plainPathOn(first),
  ].flatMap((path) =>
    path !== undefined && looksLikePath(path)
      ? { path, ifMissing: NESTED_FILE.test(path) || isIn(language, path), ifThere: true }
      : [],
  );
  const above = sentences.flatMap((sentence, index) => candidatesIn(sentence, language, index === 0));
  return [...titled, ...[...above, ...inCode].filter(fits)];
}

/** Doubts a code block that has a file's name on or above it. With `writesFiles`, its commands were read as changes. */
export function doubtCodeBlock(scanner: Scanner, { at, info }: Pick<Fence, "at" | "info">, writesFiles = false): void {
  const sentences = sentencesAbove(scanner, at);
  const [sentence = ""] = sentences;
  if (!writesFiles && ASKS.test(sentence) && /\b(?:same|this|that|the) file\b(?! [`*])/.test(sentence)) {
    scanner.doubt({
      at,
      message: "this code block seems meant for a file, but does not say what it replaces",
      hint: HINT,
    });
  }
  for (const { path, isSure, ifMissing, ifThere } of candidatesOf(scanner, at, info, sentences)) {
    const isCertain = isSure && !writesFiles;
    const holds = async (known: Known): Promise<boolean> =>
      (isCertain || !known.isChanged(path)) && ((await known.exists(path)) ? ifThere : ifMissing);
    if (!ifMissing && !ifThere) continue;
    const message = `this code block seems meant for ${path}, but does not say what it replaces`;
    scanner.doubt({ at, message, hint: HINT, holds: isCertain && ifMissing && ifThere ? undefined : holds });
  }
}

/** Doubts a line of prose that asks for a deletion or a move, or that leads to code with no fence. */
export function doubtSentence(scanner: Scanner): void {
  const { at } = scanner;
  const line = scanner.line().slice(0, 500).trim().replace(/\s+/g, " ");
  const removed = REMOVAL.exec(line)?.[1]?.replace(/\/$/, "");
  if (removed !== undefined) {
    // A plain word may be a folder's name by chance, as in "remove the tests".
    const isPath = /[./]/.test(removed) || line.includes(`\`${removed}`);
    scanner.doubt({
      message: `this asks to delete or move ${removed}, but no change does`,
      hint: "Send that as a diff or in a plan, or leave the sentence out.",
      holds: async (known) => !known.isChanged(removed) && (await (isPath ? known.isTracked : known.exists)(removed)),
    });
  }
  const marked = START_OF_FILE.exec(line)?.[1];
  const path = marked ?? (/^[^\s`*#-]\S*$/.test(line) && NESTED_FILE.test(line) ? plainPathOn(line) : undefined);
  if (path !== undefined && !scanner.endsAt(at + 1)) {
    scanner.doubt({
      message: `the text below seems meant for ${path}, but does not say what it replaces`,
      hint: HINT,
      holds: async (known) => !known.isChanged(path) && (marked !== undefined || !(await known.exists(path))),
    });
  }
  const leadsToCode =
    line.endsWith(":") && scanner.line(at + 1) === "" && /^(?: {4}|\t)\s*[^\s`~]/.test(scanner.line(at + 2));
  if (leadsToCode && CREATES.test(line)) doubtCodeBlock(scanner, { at: at + 1, info: "" }, true);
}
