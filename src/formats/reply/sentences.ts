// Finds the lines of prose that ask for a change without a code block.
import { NESTED_FILE, plainPathOn } from "./path-line.js";
import type { Scanner } from "./scanner.js";

const REMOVAL = new RegExp(
  String.raw`(?:^|[,;:] | and )\W*(?:(?:step )?\d+\W+)?(?:(?:now|then|next|also|finally|lastly|and|just|please|let's|i'll|we'll|we|you|you'll|can|should|need to),? )*\W*` +
    String.raw`(?:delete|remove|rename|move)\W*? (?:(?:the|old|file|folder|directory):? )*[\`*]*([^\s\`*]+?)[\`*]*` +
    String.raw`(?:[.,;:]?$|[.,;:] | (?:file|folder|directory|and|to|as|since|because|entirely|completely|too)\b| [(—→-])`,
  "i",
);
const START_OF_FILE = /^\W*(?:START|BEGIN)(?: OF)? FILE:? (\S+)/i;

/** Notes a possible problem if the line asks to delete or move a file, or is a heading for a file's text. */
export function noteRequestInWords(scanner: Scanner): void {
  const line = scanner.line().slice(0, 500).trim().replace(/\s+/g, " ");
  const removed = REMOVAL.exec(line)?.[1]?.replace(/\/$/, "");
  if (removed !== undefined) {
    // A plain word may be a folder's name by chance, as in "remove the tests".
    const isPath = /[./]/.test(removed) || line.includes(`\`${removed}`);
    scanner.noteProblem({
      message: `this asks to delete or move ${removed}, but no change does`,
      hint: "Send that as a diff or in a plan, or leave the sentence out.",
      applies: async (known) => !known.isChanged(removed) && (await (isPath ? known.isTracked : known.exists)(removed)),
    });
  }
  const marked = START_OF_FILE.exec(line)?.[1];
  const path = marked ?? (/^[^\s`*#-]\S*$/.test(line) && NESTED_FILE.test(line) ? plainPathOn(line) : undefined);
  if (path !== undefined && !scanner.endsAt(scanner.at + 1)) {
    scanner.noteProblem({
      message: `the text below seems meant for ${path}, but does not say what it replaces`,
      hint: "Send it as a diff, or as a SEARCH/REPLACE block with an empty SEARCH if the file is new.",
      applies: async (known) => !known.isChanged(path) && (marked !== undefined || !(await known.exists(path))),
    });
  }
}
