// Code and sentences that seem meant to change a file, but do not say how. Such code may be an excerpt or the whole file.
import { looksLikePath, mentionsIn, NESTED_FILE, plainPathOn, titleOf } from "./path-line.js";
import { FENCE, type Fence, type Scanner } from "./scanner.js";
import { SHELL_LANGUAGE } from "./shell.js";

const HINT = "Send it as a diff, or as a SEARCH/REPLACE block with an empty SEARCH if the file is new.";
const COMMENT = /^\s*(?:#|\/\/|--|;|\/\*|<!--)\s+(?:file(?: ?name|path)?:|path:)?\s*(\S+)\s*(?:\(.*\)|\*\/|-->)?\s*$/i;
const NAME_WITHOUT_DOT = /\b(?:create|add|new)\b.*?[`*]([A-Z][a-z]+file)[`*]/i;
const ASKS = /\b(?:add|append|insert|put|paste|create|write|update|edit|modify|change|replace|fix|use)\b/i;
const REMOVAL =
  /^\W*(?:\d+\. )?(?:(?:now|then|next|also|finally|lastly|and),? )*(?:delete|remove|rename|move) (?:(?:the|old|file) )*[`*]*([^\s`*]+?)[`*]*(?: file)?(?:[.,;:]?$|[.,;:] | (?:to|as|since|because) | [(—-])/i;

/** Whether the language has the extension's letters in their order, as "python" has those of `.py`. */
function isIn(language: string, path: string): boolean {
  const letters = /\.([a-z]{1,6})$/i.exec(path)?.[1]?.split("");
  return letters !== undefined && new RegExp(letters.join(".*"), "i").test(language);
}

interface Candidate {
  path: string;
  /** The code is surely for this path. Otherwise it may only show the result of a change that was read. */
  isSure: boolean;
  /** The path is surely a file's, and not code such as `user.name`. */
  isFile: boolean;
}

/** The last few lines of prose above a code block, nearest first. A sentence may end on the fence's own line. */
function linesAbove(scanner: Scanner, at: number): string[] {
  const own = scanner.line(at).replace(/(?:```|~~~).*/, "");
  const above = scanner.lines
    .slice(Math.max(at - 6, scanner.afterSkipped), at)
    .map((line) => line.slice(0, 1000).trim());
  const prose = [...above.slice(above.findLastIndex((line) => FENCE.test(line)) + 1), own.slice(0, 1000).trim()];
  return prose.filter((line) => line !== "").toReversed();
}

function candidatesOf(scanner: Scanner, at: number, info: string): Candidate[] {
  const language = /^[\w+#-]*/.exec(info)?.[0] ?? "";
  const isFile = (path: string): boolean => NESTED_FILE.test(path) || isIn(language, path);
  const isOutput = SHELL_LANGUAGE.test(language) || /^(?:te?xt|output|log)$/i.test(language);
  const [nearest = "", ...further] = linesAbove(scanner, at);
  const first = scanner.line(at + 1).slice(0, 1000);
  const comment = COMMENT.exec(first)?.[1];
  const certain = [plainPathOn(nearest), titleOf(info), NAME_WITHOUT_DOT.exec(nearest)?.[1]];
  const headed = [...further.filter((line) => !/^[-*] /.test(line)), first].flatMap((line) => plainPathOn(line) ?? []);
  const mentions = /\brun:?$/i.test(nearest) ? [] : mentionsIn(nearest).filter(({ standsOut }) => standsOut);
  return [
    ...certain.flatMap((path) => (path === undefined ? [] : { path, isSure: true, isFile: true })),
    ...mentions.flatMap(({ path, role }) =>
      role === "announced" || !isOutput || isIn(language, path)
        ? {
            path,
            isSure: role !== "other" && ASKS.test(nearest),
            isFile: isFile(path) || (role === "announced" && /creat|new/i.test(nearest)),
          }
        : [],
    ),
    ...[
      ...(comment !== undefined && looksLikePath(comment) ? [{ path: comment, isSure: true }] : []),
      ...headed.map((path) => ({ path, isSure: false })),
    ].flatMap((one) => (isOutput && !isIn(language, one.path) ? [] : { ...one, isFile: isFile(one.path) })),
  ];
}

/** Doubts a code block that has a file's name on or above it. With `writesFiles`, its commands were read as changes. */
export function doubtCodeBlock(scanner: Scanner, { at, info }: Pick<Fence, "at" | "info">, writesFiles = false): void {
  for (const { path, isSure, isFile } of candidatesOf(scanner, at, info)) {
    const isCertain = isSure && !writesFiles;
    scanner.doubt({
      at,
      message: `this code block seems meant for ${path}, but does not say what it replaces`,
      hint: HINT,
      holds:
        isCertain && isFile
          ? undefined
          : async (known) => (isCertain || !known.isChanged(path)) && (isFile || (await known.exists(path))),
    });
  }
}

/** Doubts a line of prose that asks for a deletion or a move, or that leads to indented code. */
export function doubtSentence(scanner: Scanner): void {
  const { at } = scanner;
  const line = scanner.line().slice(0, 1000).trim();
  const path = REMOVAL.exec(line)?.[1];
  if (path !== undefined) {
    scanner.doubt({
      message: `this asks to delete or move ${path}, but no change does`,
      hint: "Send that as a diff or in a plan, or leave the sentence out.",
      holds: async (known) => !known.isChanged(path) && (await known.exists(path)),
    });
  }
  const leadsToCode =
    line.endsWith(":") && scanner.line(at + 1) === "" && /^(?: {4}|\t)\s*[^\s`~]/.test(scanner.line(at + 2));
  if (leadsToCode && /\b(?:create|new file)\b/i.test(line)) doubtCodeBlock(scanner, { at: at + 1, info: "" }, true);
}
