import type { InputFormat } from "../../model/options.js";
import { readBeginPatch, startsBeginPatch } from "../patches/begin-patch.js";
import { readMail, skipCommitMessage, startsMail, type Mail } from "../patches/mail.js";
import type { CodeBlock } from "./code-blocks.js";
import { documentAt, type DocumentSpan } from "./plan-span.js";
import { Prose } from "./prose.js";
import { Scanner } from "./scanner.js";
import { readBlock, startsBlock } from "../patches/search-replace.js";
import type { Lookup, Section } from "./section.js";
import { readDiff, startsDiff } from "../patches/unified-diff.js";
import { readCat, readWriteTool, startsWriteTool } from "../patches/whole-file.js";

const READERS = [
  { format: "begin-patch", starts: startsBeginPatch, read: readBeginPatch },
  { format: "search-replace", starts: startsBlock, read: readBlock },
  { format: "diff", starts: startsDiff, read: readDiff },
  { format: "whole-file", starts: startsWriteTool, read: readWriteTool },
];
const PATH_KEY = /"(?:file_?|target_)?(?:path|file|filename)\\?"\s*:/i;
const TEXT_KEY = /"(?:contents?|file_text|new_?str(?:ing)?|code_edit|edits|diff|patch)\\?"\s*:/i;
const WRITING_TOOL =
  /"(?:name|tool\w*|command|function|type|action)"\s*:\s*"\w*?(?:write|create|edit|replace|delete|move|rename)/i;

export interface Scan {
  scanner: Scanner;
  sections: Section[];
  mails: Mail[];
  plans: DocumentSpan[];
  /** The code that was not read as a change. */
  blocks: CodeBlock[];
}

interface ScanOptions {
  /** Look for this format alone. */
  format?: InputFormat;
  isEmbedded?: boolean;
  decode?: (text: string) => string;
  tidy?: Lookup["tidy"];
}

const unchanged = (text: string): string => text;

/**
 * Finds every change in a text, in one pass. A reader takes all the lines of its change, so a diff of a file that
 * contains another format's markers is still read as one diff.
 */
export function scan(
  text: string,
  { format, isEmbedded, decode = unchanged, tidy = unchanged }: ScanOptions = {},
): Scan {
  const scanner = new Scanner(text, isEmbedded);
  const prose = new Prose(scanner, format, tidy);
  const found: Scan = { scanner, sections: [], mails: [], plans: [], blocks: prose.blocks };
  const wants = (name: string): boolean => (format ?? name) === name;
  const readers = READERS.filter((reader) => wants(reader.format));

  for (let documentsFrom = wants("plan") && !isEmbedded ? 0 : Infinity; !scanner.isDone;) {
    const { at } = scanner;
    const reader = readers.find(({ starts }) => starts(scanner));
    if (reader) {
      const folder = prose.shell.folder();
      for (const section of reader.read(scanner)) found.sections.push({ ...section, folder });
      prose.onChange(reader.format);
      continue;
    }
    if (prose.tags.skip()) continue;
    const written = wants("whole-file") ? readCat(scanner, prose.shell) : undefined;
    if (written) {
      found.sections.push(written);
      prose.onChange("heredoc");
    }
    if (scanner.at > at) continue;

    const document = at >= documentsFrom ? documentAt(scanner) : undefined;
    if (document?.isPlan && !holdsChange(scanner, document)) {
      found.plans.push(document);
      scanner.at = document.end;
      prose.onChange("plan");
    } else if (wants("diff") && startsMail(scanner)) {
      found.mails.push(readMail(scanner, decode));
    } else if (!skipCommitMessage(scanner)) {
      if (document) documentsFrom = document.end;
      if (document && isToolCall(scanner, document)) {
        const hint = "Send it as a diff, as SEARCH/REPLACE blocks or in a plan.";
        scanner.noteProblem({ message: "this looks like a call of a tool that writes a file", hint });
      }
      prose.skipLine();
    }
  }
  prose.end();
  return found;
}

/** In a code block, JSON with a path and a text may well be an example, unless it names a tool. */
function isToolCall(scanner: Scanner, { text }: DocumentSpan): boolean {
  return PATH_KEY.test(text) && (WRITING_TOOL.test(text) || (!scanner.fence && TEXT_KEY.test(text)));
}

/** Prose with a stray bracket or colon can look like the start of a plan, and swallow the real change below it. */
function holdsChange(scanner: Scanner, { text }: DocumentSpan): boolean {
  const marker = /^(?:```|diff --git |\+\+\+ |\*\*\* Begin Patch|<{5,9} SEARCH)/m.exec(text);
  return marker !== null && !(scanner.fence && marker[0] === "```");
}
