import { hasChanges, type Hunk, type PatchBody } from "../../model/patch.js";
import { toLf } from "../../base/text.js";
import { markOf, startsNames } from "./diff-hunks.js";
import type { Scanner } from "../reply/scanner.js";
import { named, type Names, type Section } from "../reply/section.js";
import { AFTER_MARKER } from "../reply/tags.js";

const MARKER = /^\*\*\* *(Begin Patch|End Patch|End of File|(?:Add|Delete|Update) File:|Move to:)(.*)$/is;
const NOTHING_AFTER_MARKER = new RegExp(`^[\\s*]*["']?${AFTER_MARKER}`);

interface Marker {
  name: string;
  path: string;
}

function markerAt(scanner: Scanner, at = scanner.at): Marker | undefined {
  const [, name, rest = ""] = MARKER.exec(scanner.line(at).trim()) ?? [];
  if (name === undefined || (!name.endsWith(":") && !NOTHING_AFTER_MARKER.test(rest))) return undefined;
  const path = rest.trim().replace(/ \*\*\*$/, "");
  return { name: name.toLowerCase(), path: /^`(.+)`$/.exec(path)?.[1] ?? path };
}

export function startsBeginPatch(scanner: Scanner): boolean {
  const name = markerAt(scanner)?.name;
  return name === "begin patch" || name?.endsWith("file:") === true;
}

/** Reads from `*** Begin Patch` to `*** End Patch`. */
export function readBeginPatch(scanner: Scanner): Section[] {
  const start = scanner.at;
  const isPadded = scanner.line().startsWith(" ");
  if (markerAt(scanner)?.name === "begin patch") scanner.at += 1;
  // Codex says here which of its machines the patch is for.
  if (/^\s*\*\*\* Environment ID:/i.test(scanner.line())) scanner.at += 1;
  const sections: Section[] = [];
  for (let marker = markerAt(scanner); marker?.name !== "end patch"; marker = markerAt(scanner)) {
    if (scanner.endsAt()) throw scanner.cutOff("a patch: there is no *** End Patch");
    if (marker?.name.endsWith("file:")) sections.push(readFile(scanner, marker, isPadded));
    else if (scanner.line().trim() === "") scanner.at += 1;
    else throw unexpected(scanner, "Begin each file with *** Add File:, *** Update File: or *** Delete File:.");
  }
  scanner.at += 1;
  if (sections.length > 0) return sections;
  throw scanner.error("this patch names no file", "Add an *** Update File: section.", start);
}

function unexpected(scanner: Scanner, hint: string): Error {
  if (scanner.endsAt(scanner.at + 1)) return scanner.cutOff("a patch: there is no *** End Patch");
  return scanner.error(`${JSON.stringify(scanner.line().slice(0, 60))} does not belong here`, hint);
}

function readFile(scanner: Scanner, { name, path }: Marker, isPadded: boolean): Section {
  const { at } = scanner;
  if (path === "") throw unexpected(scanner, "Put the file's path after the colon.");
  scanner.at += 1;
  const section = (names: Names, body: PatchBody): Section => {
    const text = `*** Begin Patch\n${toLf(scanner.text(at))}*** End Patch\n`;
    return { at, text, body, names: named(names) };
  };
  if (name === "delete file:") return section({ from: path, to: null }, { kind: "content", text: "" });
  if (name === "add file:") return section({ from: null, to: path }, { kind: "content", text: readAdded(scanner) });

  const move = markerAt(scanner)?.name === "move to:" ? markerAt(scanner, scanner.at++) : undefined;
  if (startsNames(scanner) && scanner.line(scanner.at + 2).startsWith("@@")) scanner.at += 2;
  const hunks = readHunks(scanner, isPadded);
  if (!move && !hunks.some(hasChanges) && !scanner.endsAt()) {
    throw scanner.error(`the update of ${path} changes nothing`, "Give it lines with - or +, or *** Move to:.", at);
  }
  return section({ from: path, to: move?.path ?? path }, { kind: "forward", hunks });
}

function readAdded(scanner: Scanner): string {
  const lines: string[] = [];
  for (; !scanner.isDone && !markerAt(scanner); scanner.at += 1) {
    const line = scanner.line();
    if (line.trim() !== "" && !line.startsWith("+")) throw unexpected(scanner, "Begin each line of a new file with +.");
    lines.push(line);
  }
  if (markerAt(scanner)?.name === "end of file") scanner.at += 1;
  const added = lines.slice(0, lines.findLastIndex((line) => line.startsWith("+")) + 1);
  return added.map((line) => `${line.slice(1)}\n`).join("");
}

/** Whether a marker with one space before it is really a context line, as in a file that is itself about patches. */
function isContext(scanner: Scanner, isPadded: boolean): boolean {
  if (isPadded || !/^ \S/.test(scanner.line())) return false;
  for (let at = scanner.at + 1; at < Math.min(scanner.lines.length, scanner.at + 8); at += 1) {
    if (/^\*\*\*|^@@/.test(scanner.line(at))) break;
    if (/^ (\*\*\*|@@ |[-+]\S)/.test(scanner.line(at)) && markerAt(scanner, at)?.name !== "end patch") return true;
  }
  return false;
}

function readHunks(scanner: Scanner, isPadded: boolean): Hunk[] {
  const hunks: Hunk[] = [];
  let hunk: Hunk | undefined;
  const open = (): Hunk => {
    hunks.push((hunk = { lines: [], anchors: [] }));
    return hunk;
  };
  for (; !scanner.isDone; scanner.at += 1) {
    const line = scanner.line();
    const marker = markerAt(scanner);
    if (marker && !isContext(scanner, isPadded)) {
      if (marker.name !== "end of file") break;
      if (hunk) hunk.atEnd = true;
      hunk = undefined;
    } else if (line.startsWith("@@")) {
      const anchor = line.replace(/^@@(?: *-\d[\d,]* \+\d[\d,]* *@@)? ?/, "").replace(/@@$/, "");
      const stacked = hunk?.lines.length === 0 ? hunk : open();
      if (!/^[\s.…]*$/.test(anchor)) stacked.anchors.push(anchor);
    } else if (line !== "" || hunk) {
      const kind = markOf(line);
      if (kind === "\\" && line.startsWith("\\ No newline")) continue;
      if (line.startsWith("*** "))
        throw unexpected(scanner, "The markers are Add File:, Update File: and Delete File:.");
      const isMarked = kind === " " || kind === "-" || kind === "+";
      (hunk ?? open()).lines.push(isMarked ? { kind, text: `${line.slice(1)}\n` } : { kind: " ", text: `${line}\n` });
    }
  }
  return hunks.filter((one) => one.lines.some((line) => line.kind !== " " || line.text.trim() !== ""));
}
