import type { InputFormat } from "../../model/options.js";
import { readBeginPatch, startsBeginPatch } from "../patches/begin-patch.js";
import { readMail, startsMail, type Mail } from "../patches/mail.js";
import { documentAt, type DocumentSpan } from "./plan-span.js";
import { Prose } from "./prose.js";
import { Scanner } from "./scanner.js";
import { readBlock, startsBlock } from "../patches/search-replace.js";
import type { Section } from "./section.js";
import { readDiff, startsDiff } from "../patches/unified-diff.js";

const READERS = [
  { format: "begin-patch", starts: startsBeginPatch, read: readBeginPatch },
  { format: "search-replace", starts: startsBlock, read: readBlock },
  { format: "diff", starts: startsDiff, read: readDiff },
];

export interface Scan {
  scanner: Scanner;
  sections: Section[];
  mails: Mail[];
  plans: DocumentSpan[];
  /** Reasons to refuse the input although changes were found. */
  deferredErrors: Error[];
}

interface ScanOptions {
  /** Look for this format alone. */
  format?: InputFormat;
  isEmbedded?: boolean;
  decode?: (text: string) => string;
}

/**
 * Finds every change in a text, in one pass. A reader takes all the lines of its change, so a diff of a file that
 * holds another format's markers is still one diff.
 */
export function scan(text: string, { format, isEmbedded, decode = (same) => same }: ScanOptions = {}): Scan {
  const scanner = new Scanner(text, isEmbedded);
  const prose = new Prose(scanner, format);
  const found: Scan = { scanner, sections: [], mails: [], plans: [], deferredErrors: prose.deferredErrors };
  const wants = (name: string): boolean => (format ?? name) === name;
  const readers = READERS.filter((reader) => wants(reader.format));
  const offset = { line: 0, characters: 0 };
  const textFrom = (line: number): string => {
    for (; offset.line < line; offset.line += 1) offset.characters += scanner.lines[offset.line]?.length ?? 0;
    return text.slice(offset.characters);
  };

  for (let documentsFrom = wants("plan") && !isEmbedded ? 0 : Infinity; !scanner.isDone;) {
    const reader = readers.find(({ starts }) => starts(scanner));
    const document = !reader && scanner.at >= documentsFrom ? documentAt(scanner, textFrom) : undefined;
    if (reader) {
      for (const section of reader.read(scanner)) found.sections.push(section);
      prose.isAfterDiff = reader.format !== "search-replace";
      scanner.afterChange = scanner.at;
    } else if (document?.isPlan && !holdsChange(scanner, document)) {
      found.plans.push(document);
      scanner.afterChange = scanner.at = document.end;
    } else if (wants("diff") && startsMail(scanner)) {
      found.mails.push(readMail(scanner, decode));
    } else {
      if (document) documentsFrom = document.end;
      prose.skipLine();
    }
  }
  prose.end();
  return found;
}

/** Prose with a stray bracket or colon can look like the start of a plan, and swallow the real change below it. */
function holdsChange(scanner: Scanner, { text }: DocumentSpan): boolean {
  const marker = /^(?:```|diff --git |\+\+\+ |\*\*\* Begin Patch|<{5,9} SEARCH)/m.exec(text);
  return marker !== null && !(scanner.fence && marker[0] === "```");
}
