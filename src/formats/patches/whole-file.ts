import { joinPath } from "../../base/paths.js";
import { splitLines, toLf } from "../../base/text.js";
import { sentencesAbove } from "../reply/code-blocks.js";
import { FENCE, type KnownFiles, type Scanner } from "../reply/scanner.js";
import type { Section } from "../reply/section.js";
import type { Shell } from "../reply/shell.js";

const TOOL_START = /^\s*<write_to_file>\s*<(?:path|content)>/;
const TOOL_CALL =
  /^\s*<write_to_file>\s*<path>([^<>\n]+)<\/path>\s*<content>(?:\r?\n)?([^]*?)<\/content>\s*(?:<(\w+)>[^<]*<\/\3>\s*){0,5}<\/write_to_file>/;
const EXAMPLE = /\b(?:try|reproduce|example|verify|to test|test it)\b/i;
const PATCH_START = /^(?:diff -|--- |Index: |From [0-9a-f]{40}|\*\*\* Begin Patch)/;

/** Creates the file, or replaces all of it. */
function sectionOf(at: number, path: string, given: string): Section {
  const content = toLf(given).replace(/(?<=[^\n])$/, "\n");
  const added = splitLines(content).map((line) => `+${line}`);
  return {
    at,
    text: `*** Begin Patch\n*** Add File: file\n${added.join("")}*** End Patch\n`,
    body: { kind: "content", text: content },
    isWholeFile: true,
    names: async (exists) => ({ from: (await exists(path)) ? path : null, to: path }),
  };
}

export function startsWriteTool(scanner: Scanner): boolean {
  return scanner.line().includes("<write_to_file>") && TOOL_START.test(scanner.rest());
}

/** Reads a call of Cline's and Roo's `write_to_file`. */
export function readWriteTool(scanner: Scanner): Section[] {
  const { at } = scanner;
  const [call, path = "", content = ""] = TOOL_CALL.exec(scanner.rest()) ?? [];
  if (call === undefined || /^<\/?write_to_file>/m.test(content)) {
    const hint =
      "It may have been cut off. It needs <path>, <content>, </content> and </write_to_file>, in that order.";
    throw scanner.error("this write_to_file is not complete", hint);
  }
  const lines = content.trim().split(/\r?\n/);
  const isFenced = lines.length > 1 && [lines[0], lines.at(-1)].every((line) => FENCE.test(line ?? ""));
  if (isFenced || lines[0]?.startsWith("<![CDATA[")) {
    const hint = "Put only the file's own text in <content>. If this is its text, send it as a diff.";
    throw scanner.error(`the first line of ${path.trim()} could be its text, or only a wrapper`, hint);
  }
  const taken = splitLines(call);
  scanner.at += taken.length - 1;
  scanner.drop(taken.at(-1)?.length ?? 0);
  return [sectionOf(at, path.trim(), content)];
}

/**
 * Reads `cat > FILE <<EOF`, if that is on the scanner's line. The file may be clearly outside the repository, or a
 * patch that is saved only to be applied. The scanner then moves to the heredoc's text, and leaves that to the other
 * readers.
 */
export function readCat(scanner: Scanner, shell: Shell): Section | undefined {
  const { at } = scanner;
  const line = scanner.line();
  const commands = line.includes("<<") ? shell.commands() : [];
  const cat = commands.find(({ words, outputs }) => words[0] === "cat" && outputs.length > 0);
  const delimiter = commands.find(({ heredoc }) => heredoc !== undefined)?.heredoc;
  const [output, second] = cat?.outputs ?? [];
  if (!cat || !output || delimiter === undefined) return undefined;
  const { path } = output;
  const unindented = (text: string): string => (line.includes("<<-") ? text.replace(/^\t+/gm, "") : text);
  let end = at + 1;
  while (end < scanner.lines.length && unindented(scanner.line(end)).trimEnd() !== delimiter) end += 1;
  const content = unindented(scanner.text(at + 1, end));

  const isPatch = PATCH_START.test(content);
  const isUsed = isPatch && scanner.lines.slice(end).some((later) => later.includes(path));
  shell.follow(commands, cat);
  if (isUsed || shell.isElsewhere(path)) {
    scanner.heredoc = delimiter;
    scanner.at += 1;
    return undefined;
  }

  const isPlain = commands.every(
    (command) =>
      !/^(?:\|\||&)$/.test(command.after ?? "") &&
      (command.words[0] === "cat" ? command.words.length === 1 : /^(?:cd|mkdir|)$/.test(command.words[0] ?? "")),
  );
  const expands = !/<<-?\s*["'\\]/.test(line) && /[$`\\]/.test(content);
  const folder = shell.folder(true);
  const { fence } = scanner;
  const isExample = EXAMPLE.test(sentencesAbove(scanner, fence?.at ?? at)[0] ?? "");
  const problems: [boolean, string][] = [
    [
      isExample || (!!fence && scanner.line(fence.at + 1).startsWith("#!")),
      `${path} could be a change, or only part of an example`,
    ],
    [isPatch, `${path} could be a file to keep, or a patch to apply`],
    [output.appends, `this adds to the end of ${path}, whatever it holds by then`],
    [expands || /[$`*?]/.test(path), "the shell would expand parts of this"],
    [!isPlain || second !== undefined || shell.isBranching, "what this writes depends on other commands"],
  ];
  const [, problem] = problems.find(([applies]) => applies) ?? [];
  const hint = "Send it as a diff, or as a plain `cat > FILE <<'EOF'` with the whole file.";
  if (problem !== undefined) throw scanner.error(problem, hint);
  if (end === scanner.lines.length) throw scanner.cutOff(`a heredoc: no line holds only ${delimiter}`);
  const applies = (known: KnownFiles): Promise<boolean> => known.isIgnored(joinPath(folder?.path ?? "", path));
  scanner.noteProblem({
    message: `git ignores ${path}, so it may not be meant for a commit`,
    hint: "Leave it out, or send it as a diff.",
    applies,
  });
  scanner.at = end + 1;
  return { ...sectionOf(at, path, content), folder };
}
