// Paths that are no imports, in the places where their meaning is certain.
import path from "node:path";
import { visit } from "jsonc-parser";
import type { FileView } from "../file-view.js";
import { isRelative } from "../resolver.js";
import type { TextChange } from "./text-changes.js";

/** Where a path is after the move, whether or not a tracked file is there. */
export type PlaceOf = (file: string) => string;

export const SETTINGS = /\/(?:package|jsr|deno|[jt]sconfig(?:\.[\w.-]+)?)\.jsonc?$/;
/** Under these keys, even a lone word is a path. */
const PATH_KEYS = /^(?:include|exclude|files|rootDirs?|baseUrl|typeRoots|paths|workspaces|directories)$/;
const MARKUP = /\.(?:vue|svelte|astro|html?|s?css|sass|less|mdx?)$/;
const MARKUP_PATH =
  /(?<=\b(?:src|href)=["']|@(?:import|use|forward) ["']|\burl\(["']?|\]\()[\w.][^\s"'()?#<>{}:]*(?=["')?# ])/g;
const MDX_IMPORT = /(?<=^(?:import|export|\})[^\n"']*["'])\.\.?\/[^\n"']+/gm;
const FENCED = /^ *(`{3,}|~{3,})[^]*?^ *\1/gm;

/** `written` as it must be in `file` after the move. Only the steps before its first pattern are a path. */
export function pathAfter(written: string, file: string, placeOf: PlaceOf): string {
  const [, sign = "", fixed = "", rest = ""] = /^(!?)(.*?)(\/?|\/[^/]*[*{$].*)$/s.exec(written) ?? [];
  const [folder, named] = [path.dirname(placeOf(file)), placeOf(path.resolve(path.dirname(file), fixed))];
  if (path.resolve(folder, fixed) === named || /[*{]/.test(fixed)) return written;
  const relative = path.relative(folder, named) || ".";
  return sign + (isRelative(fixed) && !isRelative(relative) ? "./" : "") + relative + rest;
}

/** The changes that keep the paths of a settings file, a style sheet or a page right. */
export function writtenPathChanges(view: FileView, file: string, placeOf: PlaceOf): TextChange[] {
  if (SETTINGS.test(file)) return inSettings(view, file, placeOf);
  if (!MARKUP.test(file)) return [];
  // An example in a document is about its reader's files.
  const text = (view.readFile(file) ?? "").replace(FENCED, (block) => " ".repeat(block.length));
  const found = [...text.matchAll(MARKUP_PATH), ...(file.endsWith(".mdx") ? text.matchAll(MDX_IMPORT) : [])];
  return found.flatMap(({ 0: written, index: start }) => {
    const next = isTracked(view, file, written) ? pathAfter(written, file, placeOf) : written;
    return next === written || /[\s"'()]/.test(next) ? [] : { start, end: start + written.length, text: next };
  });
}

function isTracked(view: FileView, file: string, written: string): boolean {
  const named = path.resolve(path.dirname(file), written);
  return view.isOwn(named) && (view.fileExists(named) || view.directoryExists(named));
}

function inSettings(view: FileView, file: string, placeOf: PlaceOf): TextChange[] {
  const changes: TextChange[] = [];
  const isPath = (word: string): boolean =>
    isRelative(word) || (/[./]/.test(word) && isTracked(view, file, word.replace(/\/[^/]*[*{].*/, "")));
  const inCommand = (word: string): string => {
    const next = isPath(word) && placeOf(file) === file ? pathAfter(word, file, placeOf) : word;
    return /[\s"'$&;|()<>`\\]/.test(next) ? word : next;
  };
  visit(view.readFile(file) ?? "", {
    onLiteralValue(value: unknown, start, length, _line, _column, keysOf) {
      if (typeof value !== "string") return;
      const keys = keysOf().map(String);
      let next = value;
      if (keys[0] === "scripts")
        next = /\bcd\b|--(cwd|prefix|dir)\b/.test(value) ? value : value.replace(/[^\s"'=;&|]+/g, inCommand);
      else if (!/\s/.test(value) && (isPath(value) || (keys.some((key) => PATH_KEYS.test(key)) && isMoved(value))))
        next = pathAfter(value, file, placeOf);
      if (next !== value) changes.push({ start, end: start + length, text: JSON.stringify(next) });
    },
  });
  return changes;

  /** Whether it names what has moved away from the file. A moved file's own `dist` stays its own. */
  function isMoved(written: string): boolean {
    const named = path.resolve(path.dirname(file), written.replace(/^!/, ""));
    return placeOf(named) !== named;
  }
}
