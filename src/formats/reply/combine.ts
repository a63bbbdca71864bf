import { isUtf8 } from "node:buffer";
import { isWithin, joinPath } from "../../base/paths.js";
import { NO_BREAK_SPACE } from "../../base/text.js";
import { isRegular, MODE, type Entry } from "../../model/entry.js";
import { sideOf, type Diff } from "../../model/patch.js";
import type { FileChange } from "../../model/plan.js";
import { folderAfterCd } from "./folders.js";
import type { InputText } from "./input-text.js";
import type { Scan } from "./scan.js";
import type { Lookup, Names, Section } from "./section.js";
import { pathInReply } from "./spelling.js";

/** Everything that the input does to one file, across renames. */
interface FileHistory {
  /** The file in the repository that it starts from, or `null` for a new file. */
  origin: string | null;
  isCopy: boolean;
  isDeleted: boolean;
  sections: Section[];
}

/**
 * The history at each path. It is `null` if the file has moved away, and `undefined` if the input has not touched the
 * path.
 */
type Files = Map<string, FileHistory | null | undefined>;

/**
 * Gathers the sections into one change for each file, following it through renames and a series of mails.
 * `start` is the folder that the input was written in.
 */
export async function combine(found: Scan, input: InputText, lookup: Lookup, start: string): Promise<FileChange[]> {
  const files: Files = new Map();
  const mailStarts = found.mails.map((mail) => mail.at);
  const beforeMail: Files = new Map();
  let previous: string | undefined;

  for (const section of found.sections) {
    const error = (message: string, hint: string): Error => found.scanner.error(message, hint, section.at);
    for (; (mailStarts[0] ?? Infinity) < section.at; mailStarts.shift()) beforeMail.clear();
    const { isFromGit, isFromRoot, isWholeFile = false, folder: cd } = section;
    const folder = cd
      ? await folderAfterCd(found.scanner, cd, { start, isWholeFile }, lookup)
      : isFromRoot
        ? ""
        : start;
    const fromRoot = (name: string): string =>
      lookup.tidy(name.startsWith("/") || (isFromRoot && isWithin(name, folder)) ? name : joinPath(folder, name));
    const isThere = async (name: string): Promise<boolean> => {
      const path = fromRoot(name);
      return files.has(path) ? files.get(path)?.isDeleted === false : lookup.exists(path);
    };
    const inFolder = { exists: isThere, isTracked: (name: string) => lookup.isTracked(fromRoot(name)) };
    const exists = async (name: string): Promise<boolean> =>
      isThere((await pathInReply(input.decode(name), inFolder)) ?? name);
    const given = await section.names(exists, previous, (name) => lookup.textsOf(fromRoot(name)));
    if (!given || (given.from === null && given.to === null)) {
      throw error("this change names no file", "Put the file's path on a line of its own above it.");
    }
    previous = given.to ?? undefined;
    const pathOf = async (name: string | null): Promise<string | null> => {
      if (name === null) return null;
      const path = isFromGit ? input.decode(name) : await pathInReply(input.decode(name), inFolder);
      if (path !== undefined) return fromRoot(path);
      throw error(
        `the backslash in ${name} could be a Markdown escape or a Windows separator`,
        "Write the path without it, or with /.",
      );
    };
    const names: Names = { ...given, from: await pathOf(given.from), to: await pathOf(given.to) };
    for (const path of [names.from, names.to]) {
      if (path !== null && !beforeMail.has(path)) beforeMail.set(path, files.get(path));
    }
    const sources = isFromGit && names.from !== names.to && names.to ? beforeMail : files;
    const clash = addSection(files, sources, section, names);
    if (clash !== undefined) throw error(clash, "Combine the changes to that file into one.");
  }
  return [...files].flatMap(([path, history]) => (history ? toChange(path, history, input) : []));
}

/** Adds a section to its file's history. Returns the reason if it conflicts with an earlier section. */
function addSection(
  files: Files,
  sources: Files,
  section: Section,
  { from, to, isCopy = false }: Names,
): string | undefined {
  const path = to ?? from ?? "";
  const there = files.get(path);
  if (from !== path && there && (from !== null || !there.isDeleted)) return `${path} is already changed above`;
  const fresh = { origin: from, isCopy: false, isDeleted: false, sections: [] };
  const source = from === null ? (there ?? fresh) : sources.get(from) === undefined ? fresh : sources.get(from);
  if (!source || (from !== null && source.isDeleted)) return `${from} is moved or deleted above`;
  // If two files swap names, the other one may already be at this path.
  if (from !== null && from !== path && !isCopy && files.get(from) === sources.get(from)) files.set(from, null);
  const sections = source.sections.concat(section);
  files.set(path, { origin: source.origin, isCopy: isCopy || source.isCopy, isDeleted: to === null, sections });
  return undefined;
}

function toChange(path: string, { origin, isCopy, isDeleted, sections }: FileHistory, input: InputText): FileChange[] {
  if (isDeleted && (origin === null || isCopy)) return [];
  const change: FileChange =
    origin === null
      ? { path, operation: "create" }
      : isDeleted
        ? { path: origin, operation: "delete" }
        : origin === path
          ? { path, operation: "modify" }
          : { path, operation: isCopy ? "create" : "rename", from: origin };
  const plain = plainForm(change, sections, input);
  return [plain ?? { ...change, patch: patchOf(sections, input) }];
}

/** The change as ordinary plan fields instead of a `patch`, if those fields can express all of it. */
function plainForm(change: FileChange, sections: Section[], input: InputText): FileChange | undefined {
  const body = sections.at(-1)?.body;
  if (body?.kind === "content" && sections.every((section) => section.body.kind === "content")) {
    if (change.operation === "delete") return change;
    const text = textOrBase64(body.text, input);
    // No-break spaces are repaired in a patch, but not in a plan's `content`, so this must stay a patch.
    if (typeof text === "string" && text.includes(NO_BREAK_SPACE)) return undefined;
    return { ...change, ...(typeof text === "string" ? { content: text } : { contentBase64: text.base64 }) };
  }
  if (sections.length > 1 || !body || !("hunks" in body)) return undefined;
  if (body.kind === "forward") return body.hunks.length === 0 && change.from !== undefined ? change : undefined;
  const stored = submoduleChange(body, sections[0]?.text ?? "");
  if (stored && change.from === undefined) return { ...change, stored };
  if (body.hunks.length > 0 || body.binary || body.ids) return undefined;
  if (change.operation === "create" && change.from === undefined) return undefined;
  return isRegular(body.mode) ? { ...change, executable: body.mode === MODE.executable } : change;
}

function submoduleChange({ hunks: [hunk] }: Diff, text: string): FileChange["stored"] {
  if (!hunk || !/^(?:index \S+|(?:new|deleted) file mode) 160000$/m.test(text)) return undefined;
  const entry = (side: "old" | "new"): Entry | null => {
    const id = /^Subproject commit ([0-9a-f]{40,64})/.exec(sideOf(hunk, side).join(""))?.[1];
    return id === undefined ? null : { mode: MODE.submodule, id };
  };
  return { before: entry("old"), after: entry("new") };
}

function textOrBase64(text: string, input: InputText): string | { base64: string } {
  if (!input.isBytes) return text;
  const bytes = Buffer.from(text, "latin1");
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") };
}

function patchOf(sections: Section[], input: InputText): FileChange["patch"] {
  const parts = sections.map((section) => textOrBase64(section.text, input));
  return parts.length === 1 && typeof parts[0] === "string" ? parts[0] : parts;
}
