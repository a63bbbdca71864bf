import * as z from "zod";
import { clip, countOf, splitLines } from "../base/text.js";
import type { FileReading } from "../index.js";
import { MfcError } from "../model/errors/errors.js";
import { filledLabel } from "../model/plan.js";
import { MOST_CHARACTERS } from "./bounds.js";
import { defineTool, READ_ONLY, reply, type Tool } from "./tool.js";

const MOST_PATHS = 50;
/** Enough for the heading of one file, apart from its path. */
const HEADING_ROOM = 300;
const MOST_MIB = 8;

interface Lines {
  startLine: number;
  endLine: number | undefined;
}

interface Page {
  note?: string;
  body: string;
}

/** Whole lines from `startLine` on, as many as fit. A line is cut only if it is longer than a whole page. */
function pageOf(text: string, { startLine, endLine }: Lines, room: number): Page {
  const ending = text === "" || text.endsWith("\n") ? undefined : "no newline at the end";
  if (startLine === 1 && endLine === undefined && text.length <= room)
    return { note: text === "" ? "empty" : ending, body: text };
  const lines = splitLines(text);
  if (startLine > lines.length) return { note: `it has only ${lines.length} lines`, body: "" };
  const rest = lines.slice(startLine - 1, endLine).join("");
  const end = rest.length <= room ? rest.length : rest.lastIndexOf("\n", room - 1) + 1;
  const body = end > 0 ? rest.slice(0, end) : clip(lines[startLine - 1] ?? "", room);
  const last = startLine + countOf(body.slice(0, -1), "\n");
  const more = last < lines.length ? `for more, read this file with startLine ${last + 1}` : ending;
  return { note: `lines ${startLine}-${last} of ${lines.length}${more ? `; ${more}` : ""}`, body };
}

function contentOf(file: Exclude<FileReading, { kind: "refused" }>, lines: Lines, room: number): Page {
  if (file.kind === "text") return pageOf(file.text, lines, room);
  if (file.kind === "link") return { note: `a symbolic link to ${clip(file.target, 150)}`, body: "" };
  return { note: `${file.kind === "large" ? `over ${MOST_MIB} MiB` : "binary"}, so not shown`, body: "" };
}

export const readFilesTool: Tool = defineTool({
  name: "read_files",
  title: "Read files",
  description: `Read files of the repository as they are now, each under a line with its path and SHA-256. Read \
here whatever you are going to change: the server remembers each hash, and apply_changes then refuses to overwrite what \
someone else has written since. Files that git ignores (such as .env) and folders cannot be read.`,
  annotations: READ_ONLY,
  input: z.strictObject({
    paths: z.array(z.string()).min(1).max(MOST_PATHS).describe("Relative to the repository's root."),
    startLine: z.number().int().min(1).optional().describe("Where to continue in a long file. The first line is 1."),
    endLine: z.number().int().min(1).optional().describe("The last line to show."),
    planId: filledLabel.optional().describe('Read the files as this failed change left them, to write a "fix" for it.'),
  }),
  async run({ paths, startLine = 1, endLine, planId }, { repository, hashes: known, signal }) {
    if (endLine !== undefined && endLine < startLine)
      throw new MfcError("USAGE", "endLine comes before startLine.", {
        hint: "Correct them, and call read_files again.",
      });
    // A failed plan's files say nothing about what the checkout holds.
    const hashes = planId === undefined ? known : new Map<string, string>();
    const files = await repository.read(paths, { maxBytes: MOST_MIB * 1024 * 1024, planId, signal });
    const allRoom = files.reduce((left, file) => left - clip(file.path, 300).length - HEADING_ROOM, MOST_CHARACTERS);
    let room = allRoom;
    const show = (file: FileReading): string => {
      const heading = (facts: string): string => `=== ${clip(file.path, 300)} (${facts}) ===\n`;
      if (file.kind === "refused") {
        // The client now knows that the file it once read is gone.
        hashes.delete(file.path);
        const { code, message, hint } = file.error;
        return heading(clip(`${code}: ${message}${hint ? ` ${hint}` : ""}`, HEADING_ROOM - 50));
      }
      // Remember a hash only if the client is shown that version of the file.
      if (startLine > 1 && (hashes.get(file.path) ?? file.hash) !== file.hash) {
        return heading("not read: it has changed since you read it, so read it again without startLine");
      }
      const wanted =
        file.kind === "text"
          ? splitLines(file.text)
              .slice(startLine - 1, endLine)
              .join("")
          : "";
      if (room < allRoom && wanted.length > room) {
        return heading("not read: there is no room left in this answer, so ask for it in another call");
      }
      const { note, body } = contentOf(file, { startLine, endLine }, room);
      room = Math.max(room - body.length, 0);
      hashes.set(file.path, file.hash);
      return heading(`sha256:${file.hash}${note ? `; ${note}` : ""}`) + body + (/(^|\n)$/.test(body) ? "" : "\n");
    };
    signal.throwIfAborted();
    return reply(
      files.map(show).join(""),
      files.every(({ kind }) => kind === "refused"),
    );
  },
});
