// Rewrites paths that are not imports, but only where their meaning is certain.
import path from "node:path";
import { visit } from "jsonc-parser";
import type { FileView } from "../file-view.js";
import { isRelative } from "../resolver.js";
import type { TextChange } from "./text-changes.js";

/** Returns where a path is after the move, whether or not a tracked file is there. */
export type NewPathOf = (file: string) => string;

export const SETTINGS = /\/(?:package|jsr|deno|[jt]sconfig(?:\.[\w.-]+)?)\.jsonc?$/;
/** Under these keys, even a single word is a path. */
const PATH_KEYS = /^(?:include|exclude|files|rootDirs?|baseUrl|typeRoots|paths|workspaces|directories)$/;
const MARKUP = /\.(?:vue|svelte|astro|html?|s?css|sass|less|mdx?)$/;
const MARKUP_PATH =
  /(?<=\b(?:src|href)=["']|@(?:import|use|forward) ["']|\burl\(["']?|\]\()[\w.][^\s"'()?#<>{}:]*(?=["')?# ])/g;
const MDX_IMPORT = /(?<=^(?:import|export|\})[^\n"']*["'])\.\.?\/[^\n"']+/gm;
const FENCED = /^ *(`{3,}|~{3,})[^]*?^ *\1/gm;

/** The path `written` as `file` must have it after the move. Only the parts before its first wildcard are rewritten. */
export function pathAfter(written: string, file: string, newPathOf: NewPathOf): string {
  const [, sign = "", fixed = "", rest = ""] = /^(!?)(.*?)(\/?|\/[^/]*[*{$].*)$/s.exec(written) ?? [];
  const [folder, named] = [path.dirname(newPathOf(file)), newPathOf(path.resolve(path.dirname(file), fixed))];
  if (path.resolve(folder, fixed) === named || /[*{]/.test(fixed)) return written;
  const relative = path.relative(folder, named) || ".";
  return sign + (isRelative(fixed) && !isRelative(relative) ? "./" : "") + relative + rest;
}

/** The changes that keep the paths in a settings file, a style sheet or a page correct. */
export function writtenPathChanges(view: FileView, file: string, newPathOf: NewPathOf): TextChange[] {
  if (SETTINGS.test(file)) return inSettings(view, file, newPathOf);
  if (!MARKUP.test(file)) return [];
  // A code block in a document is an example about the reader's files, so it is left alone.
  const text = (view.readFile(file) ?? "").replace(FENCED, (block) => " ".repeat(block.length));
  const found = [...text.matchAll(MARKUP_PATH), ...(file.endsWith(".mdx") ? text.matchAll(MDX_IMPORT) : [])];
  return found.flatMap(({ 0: written, index: start }) => {
    const next = isTracked(view, file, written) ? pathAfter(written, file, newPathOf) : written;
    return next === written || /[\s"'()]/.test(next) ? [] : { start, end: start + written.length, text: next };
  });
}

function isTracked(view: FileView, file: string, written: string): boolean {
  const named = path.resolve(path.dirname(file), written);
  return view.isOwn(named) && (view.fileExists(named) || view.directoryExists(named));
}

function inSettings(view: FileView, file: string, newPathOf: NewPathOf): TextChange[] {
  const changes: TextChange[] = [];
  const isPath = (word: string): boolean =>
    isRelative(word) || (/[./]/.test(word) && isTracked(view, file, word.replace(/\/[^/]*[*{].*/, "")));
  const inCommand = (word: string): string => {
    const next = isPath(word) && newPathOf(file) === file ? pathAfter(word, file, newPathOf) : word;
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
        next = pathAfter(value, file, newPathOf);
      if (next !== value) changes.push({ start, end: start + length, text: JSON.stringify(next) });
    },
  });
  return changes;

  /**
   * Whether the path names something that has moved. In a settings file that has moved itself, a path such as `dist`
   * stays as it is.
   */
  function isMoved(written: string): boolean {
    const named = path.resolve(path.dirname(file), written.replace(/^!/, ""));
    return newPathOf(named) !== named;
  }
}
