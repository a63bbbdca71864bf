import { toMode } from "../../model/entry.js";
import { hasChanges, sideOf, type Diff } from "../../model/patch.js";
import { toLf } from "../../base/text.js";
import { readBinary } from "./binary-diff.js";
import { readHunks, startsHunk, startsNames } from "./diff-hunks.js";
import { nameOnLine, namesOnGitLine, resolveNames, pathOfOneSide, unquote } from "./diff-names.js";
import { pathAbove } from "../reply/path-line.js";
import type { Scanner } from "../reply/scanner.js";
import type { Names, Section } from "../reply/section.js";

const EXTENDED =
  /^((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.+)$/s;
const EMPTY_BLOBS = /^(?:e69de29|473a0f4)/;

/** Lines that mention a change which the diff does not contain. */
const INCOMPLETE: [RegExp, what: string, hint: string][] = [
  [/^(?:diff --(?:cc|combined) |@@@ -)/, "this is the combined diff of a merge", "Diff against one parent."],
  [/^Binary files .* differ$/, "the diff leaves out this binary file", "Make it with `git diff --binary`."],
  [/^Binary file .* has changed$/, "the diff leaves out this binary file", "Make it with `hg diff --git`."],
  [/^Cannot display: file marked as a binary/, "the diff leaves out this binary file", "Send the file in a plan."],
  [
    /^(?:Files|Symbolic links) \S+ and \S+ differ$|^File .* is a .* while file .* is a /,
    "the diff leaves out this file",
    "Make it with `git diff --no-index --binary`.",
  ],
  [/^Only in .*: /, "the diff leaves out this file", "Make it with `diff -ruN`."],
  [
    /^Submodule \S+ \w+\.\.+\w+/,
    "this is only a summary of a submodule's change",
    "Make the diff with --submodule=short.",
  ],
];

interface Header {
  /** Git's extended lines, by their first words. */
  fields: Map<string, string>;
  /** The names of both sides. They show which prefixes the diff uses, even if one side has no file. */
  both?: [string, string];
  /** From the `---` and `+++` lines. */
  old?: string | null;
  next?: string | null;
}

export function startsDiff(scanner: Scanner): boolean {
  const line = scanner.line();
  if (line.startsWith("diff --git ") || startsNames(scanner) || startsHunk(scanner)) return true;
  return INCOMPLETE.some(([pattern]) => pattern.test(line.slice(0, 2000)));
}

function readHeader(scanner: Scanner): Header {
  const header: Header = { fields: new Map() };
  if (scanner.line().startsWith("diff --git ")) {
    header.both = namesOnGitLine(scanner.take());
    for (let field = EXTENDED.exec(scanner.line()); field; field = EXTENDED.exec(scanner.line(++scanner.at))) {
      header.fields.set(field[1] ?? "", field[2] ?? "");
    }
  }
  if (startsNames(scanner)) {
    const [old, next] = [nameOnLine(scanner.take()), nameOnLine(scanner.take())];
    if (old.name && next.name) header.both = [old.name, next.name];
    // An existing file can have the time zero too, so the hunk's header must agree that the file is missing.
    const [, oldStart, newStart] = /^@@ -(\d+)\S* \+(\d+)/.exec(scanner.line()) ?? [];
    header.old = old.isMissing && !Number(oldStart) ? null : old.name;
    header.next = next.isMissing && !Number(newStart) ? null : next.name;
  }
  return header;
}

/**
 * Reads one file's part of a diff. Hunks with no file header belong to the file that the text above names, or else to
 * the previous file.
 */
export function readDiff(scanner: Scanner): Section[] {
  const { at } = scanner;
  const findPath = startsHunk(scanner) ? pathAbove(scanner) : undefined;
  const isCrlf = scanner.lines[at]?.endsWith("\r\n") === true;
  const isFromRoot = scanner.line().startsWith("diff --git ");
  const header = readHeader(scanner);
  const { fields } = header;
  const [, before, after] = /^([0-9a-f]{4,})\.\.([0-9a-f]{4,})\b/.exec(fields.get("index") ?? "") ?? [];
  const ids = before === undefined || after === undefined ? undefined : { before, after };
  const creates = header.old === null || fields.has("new file mode");
  const deletes = header.next === null || fields.has("deleted file mode");
  const mode = fields.get("new mode") ?? fields.get("new file mode");
  const body: Diff = { kind: "diff", hunks: [], ids, mode: mode === undefined ? mode : toMode(mode.trim()), deletes };

  const [, what, hint = ""] = INCOMPLETE.find(([pattern]) => pattern.test(scanner.line().slice(0, 2000))) ?? [];
  if (scanner.line() === "GIT binary patch") body.binary = readBinary(scanner);
  else if (what === undefined)
    body.hunks = readHunks(scanner, {
      isCrlf,
      creates,
      isFromGit: ids !== undefined,
      isNamed: header.next !== undefined,
    });
  else if (deletes && scanner.line().startsWith("Binary")) scanner.at += 1;
  else throw scanner.error(what, hint);
  if (!body.binary && !body.hunks.some(hasChanges)) refuseEmpty(scanner, header, body, at);

  const text = isCrlf ? toLf(scanner.text(at)) : scanner.text(at);
  const names: Section["names"] = async (exists, previous, textsOf) => {
    const old = body.hunks[0] ? sideOf(body.hunks[0], "old").join("") : "";
    const found = await namesOf(header, await findPath?.({ exists, previous, creates, textsOf, old }), exists);
    if (!found?.from) return found;
    // As in git, a diff that only adds lines to a missing file creates that file.
    const onlyAdds =
      body.hunks.length === 1 && body.hunks.every((hunk) => !hunk.start && sideOf(hunk, "old").length === 0);
    const isNew = creates || (onlyAdds && !(await exists(found.from)));
    return { ...found, from: isNew ? null : found.from, to: deletes ? null : found.to };
  };
  return [{ at, text, body, names, isFromGit: fields.size > 0, isFromRoot }];
}

async function namesOf(
  { fields, both, old, next }: Header,
  fallback: string | undefined,
  exists: (path: string) => Promise<boolean>,
): Promise<Names | undefined> {
  for (const kind of ["rename", "copy"]) {
    const [from, to] = [fields.get(`${kind} from`), fields.get(`${kind} to`)];
    if (from !== undefined && to !== undefined)
      return { from: unquote(from), to: unquote(to), isCopy: kind === "copy" };
  }
  if (both) return resolveNames(...both, exists);
  const sole = old ?? next;
  const path = sole ? pathOfOneSide(sole) : fallback;
  return path === undefined ? undefined : { from: path, to: path };
}

/** Refuses a file's diff that changes no line, unless its header is the whole change, as for a rename. */
function refuseEmpty(scanner: Scanner, { fields, old }: Header, { ids, deletes, mode }: Diff, at: number): void {
  const isLast = !scanner.isEmbedded && scanner.endsAt(scanner.at + 1);
  const moves = fields.has("rename to") || fields.has("copy to");
  const isWhole = ids
    ? deletes || (fields.has("new file mode") && EMPTY_BLOBS.test(ids.after))
    : moves
      ? !isLast || (fields.get("similarity index") ?? "100%") === "100%"
      : deletes ||
        (fields.has("new mode") && /^\d{6}/.test(fields.get("new mode") ?? "")) ||
        (!isLast && (old === null || !!mode));
  if (isWhole) return;
  if (isLast) throw scanner.cutOff("a file's diff");
  throw scanner.error("this part of the diff changes nothing", "Give it a hunk: @@, then lines with - or +.", at);
}
