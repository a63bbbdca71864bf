// Decides whether a code block that was not read as a change can safely be left out. A block is judged by its form and
// by the files named beside it, never by the other words, so that a reply is read the same way in every human language.
import { namesIn, NESTED_FILE, plainPathOn, titleOf } from "./path-line.js";
import { FENCE, type KnownFiles, type Scanner } from "./scanner.js";
import { SHELL_LANGUAGE } from "./shell.js";

export interface CodeBlock {
  at: number;
  /** What follows the opening fence, usually a language. */
  info: string;
  lines: string[];
  /** The sentences above it, nearest first. */
  above: string[];
  /** Its commands were read as changes, though it could also be a script to keep. */
  writesFiles?: boolean;
}

const PLAIN_TEXT = /^(?:te?xt|plain(?:text)?)$/;
const OUTPUT_LANGUAGE = /^(?:output|log|stdout|stderr|traceback|pycon|mermaid)$/;
const COMMAND =
  /^(?:[$❯] |\.\/\w|[A-Z_]+=\S* \w|(?:npm|npx|pnpm|yarn|bunx?|deno|node|pip[3x]?|python3?|pytest|uv|poetry|cargo|go(?= [a-z])|make|mvn|gradle|dotnet|bundle|ruby|rails|composer|php|git|docker|kubectl|curl|brew|apt|apt-get|sudo|cd|ls|mkdir|rm|cp|source|bash|sh)(?:$| [^=:(]))/;
/** A prompt, a stack trace, a compiler's message, a test runner's count, or a drawing of folders. */
const OUTPUT =
  /^(?:[$❯] |>>> |Traceback \(|[\w.]*(?:Error|Exception): |at .*:\d+\)?$|\S+\.\w+[:(]\d+[:,)]|[= ]*\d+ (?:passed|failed)\b|[├└]─)/;
/** The extensions that tell a file's name from code such as `user.name`. */
const FILE_ENDING =
  /\.(?:[cm]?ts|[cm]js|[jt]sx|py|rb|go|rs|java|c|h|cpp|cs|php|sql|html|css|json|ya?ml|toml|xml|md)$|^[^A-Z].*\.js$/;
const OMISSION = /^\W*(?:\.\.\.|…)/;

/** The last few sentences above a code block, nearest first. The nearest may be on the same line as the fence. */
export function sentencesAbove(scanner: Scanner, at: number): string[] {
  const own = scanner.line(at).replace(/(?:```|~~~).*/, "");
  const above = scanner.lines.slice(Math.max(at - 6, scanner.afterSkipped), at);
  const prose = [...above.slice(above.findLastIndex((line) => FENCE.test(line.trimEnd())) + 1), own];
  const sentences = prose.flatMap((line) => line.slice(-500).split(/(?<=\D[.!?])\s|(?<=。)/));
  return sentences.flatMap((sentence) => sentence.trim() || []).toReversed();
}

/** Whether a block that is labelled as shell or plain text could be the content of this file. */
function couldBeTextOf(path: string, language: string): boolean {
  if (/(?:^|\/)(?:\.[\w.-]+|[A-Z][a-z]+file)$/.test(path)) return true;
  return (SHELL_LANGUAGE.test(language) ? /\.(?:\w*sh|ps1|bat|cmd)$/ : /\.(?:txt|cfg|conf|ini|csv)$/).test(path);
}

/**
 * The files that a sentence names. A word counts if such a file exists, or if it could hardly be anything but a file's
 * name.
 */
async function filesIn(sentence: string, language: string, known: KnownFiles): Promise<string[]> {
  const files: string[] = [];
  for (const name of namesIn(sentence)) {
    const isThere = (await known.exists(name)) || (name.includes(".") && known.isChanged(name));
    if (isThere || NESTED_FILE.test(name) || FILE_ENDING.test(name) || couldBeTextOf(name, language)) files.push(name);
  }
  return files;
}

/** Whether `text` contains the lines, ignoring indentation, blank lines and whatever `...` leaves out. */
function isQuotedFrom(text: string, lines: string[]): boolean {
  const joined = (all: string[]): string => `\n${all.flatMap((line) => line.trim() || []).join("\n")}\n`;
  const whole = joined(text.split("\n"));
  const passages: string[][] = [[]];
  for (const line of lines) {
    if (OMISSION.test(line)) passages.push([]);
    else passages.at(-1)?.push(line);
  }
  return passages.every((passage) => passage.length === 0 || whole.includes(joined(passage)));
}

function isCommandOrOutput(lines: string[], language: string): boolean {
  if (lines[0]?.startsWith("#!")) return false;
  const statements = lines.filter((line, index) => !line.startsWith("#") && !lines[index - 1]?.endsWith("\\"));
  // A block that has only assignments is a settings file, such as .env.
  if (SHELL_LANGUAGE.test(language)) return !statements.every((line) => /^\w+=\S*$/.test(line));
  if (language !== "") return OUTPUT_LANGUAGE.test(language) || PLAIN_TEXT.test(language);
  const isOutput = [lines[0], lines[1], lines.at(-1)].some((line) => OUTPUT.test(line ?? ""));
  return isOutput || (statements.length > 0 && statements.every((line) => COMMAND.test(line)));
}

export interface UnexplainedBlock {
  at: number;
  /** The file that the block seems meant for. */
  path?: string;
}

/**
 * The blocks that may be part of the change. Those are all but commands, their output, and text that a file has before
 * or after the changes.
 */
export async function unexplainedBlocks(blocks: CodeBlock[], known: KnownFiles): Promise<UnexplainedBlock[]> {
  const unexplained: UnexplainedBlock[] = [];
  let isAfterCommand = false;
  for (const { at, info, above, lines: given, writesFiles } of blocks) {
    const lines = given.flatMap((line) => line.trim() || []);
    const label = /^[\w+#-]*/.exec(info.toLowerCase())?.[0] ?? "";
    // If the reply changes a plain text file, a `text` block could be more of that file and not output.
    const language = PLAIN_TEXT.test(label) && known.changed.some((path) => couldBeTextOf(path, label)) ? "" : label;
    const [sentence = ""] = above;
    const isRun = isCommandOrOutput(lines, language);
    // A block with no label, directly after a command, shows that command's output.
    const isPrinted: boolean = isAfterCommand && language === "" && above.length <= 1;
    isAfterCommand = isRun && !writesFiles && (language === "" || SHELL_LANGUAGE.test(language));
    if (lines.length === 0) continue;

    const title = titleOf(info) ?? (writesFiles ? undefined : plainPathOn(sentence));
    const heading = above.find((one) => /^(?:#|\*\*)/.test(one)) ?? "";
    const comment = /^(?:#|\/\/|--) (?:\w+: )?(\S+)$/.exec(lines[0] ?? "")?.[1] ?? "";
    let named = await filesIn(`${sentence} ${comment} ${info.replace(/^\d+:\d+:/, "")}`, language, known);
    if (named.length === 0) named = await filesIn(heading, language, known);

    if (title !== undefined) {
      unexplained.push({ at, path: title });
    } else if (isRun || isPrinted || writesFiles) {
      const isUsed = (path: string): boolean => lines.some((line) => !line.startsWith("#") && line.includes(path));
      const mayBeItsText = (path: string): boolean => !known.isChanged(path) || couldBeTextOf(path, language);
      const path = named.find((one) => mayBeItsText(one) && !isUsed(one));
      if (path !== undefined && !(await isQuoted(lines, [path], known))) unexplained.push({ at, path });
    } else if (!(await isQuoted(lines, named, known))) {
      unexplained.push({ at, path: named[0] });
    }
  }
  return unexplained;
}

/** Whether every named file has the lines. If none is named, one changed file that has them is enough. */
async function isQuoted(lines: string[], named: string[], known: KnownFiles): Promise<boolean> {
  const has = async (path: string): Promise<boolean> =>
    (await known.textsOf(path)).some((text) => isQuotedFrom(text, lines));
  if (named.length > 0) return (await Promise.all(named.map(has))).every(Boolean);
  for (const path of known.changed) if (await has(path)) return true;
  return false;
}
