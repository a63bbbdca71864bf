import type { Syntax } from "./file-kinds.js";

export interface ImportStatement {
  /** The module, with `/` between its parts in every language. */
  from: string;
  names: string[];
  /** The importer re-exports the names, as a barrel file does. With no names, it re-exports everything. */
  reexports: boolean;
}

const SCRIPT_FROM = /^[ \t]*(import|export)\s([\w$\s,*{}]{1,4000}?)from\s*["']([^"'\n]+)["']/gm;
const SCRIPT_BARE = /\b(?:import|require|mock)\s?\(?["']([^"'\n]+)["']/g;
const PYTHON_FROM = /^[ \t]*from ([\w.]+) import (\([^)]{1,4000}\)|.+)/gm;
const PYTHON_BARE = /^[ \t]*import ([\w.]+)/gm;
const RUST_USE = /^[ \t]*(pub\S* )?use ((?:\w+::)+)([^;]{1,4000});/gm;
const RUST_MODULE = /^[ \t]*(?:pub\S* )?mod (\w+);/gm;
const QUOTED = /^[ \t]*(?:#\s*include|require_relative|require|@import|@use|import)\s*["']([^"'\n]+)["']/gm;
const DOTTED = /^(?:import|use) (?:static )?(\w+(?:[.\\]\w+)+)/gm;

function namesIn(list: string): string[] {
  return list.replace(/\bas\s+[\w$]+|\btype\s/g, "").match(/[\w$]+/g) ?? [];
}

function pythonModule(name: string): string {
  const dots = /^\.*/.exec(name)?.[0].length ?? 0;
  return (dots === 0 ? "" : `./${"../".repeat(dots - 1)}`) + name.slice(dots).replaceAll(".", "/");
}

/** Finds imports with regular expressions. A parser would be exact, but loads too slowly for a ranking. */
export function importStatements(text: string, syntax: Syntax): ImportStatement[] {
  const each = (pattern: RegExp, read: (...groups: string[]) => ImportStatement): ImportStatement[] =>
    Array.from(text.matchAll(pattern), (match) => read(...match.slice(1)));
  const whole = (from: string): ImportStatement => ({ from, names: [], reexports: false });
  switch (syntax) {
    case "script":
      return [
        ...each(SCRIPT_FROM, (word, list, from) => ({ from, names: namesIn(list), reexports: word === "export" })),
        ...each(SCRIPT_BARE, whole),
      ];
    case "python":
      return [
        ...each(PYTHON_FROM, (from, list) => ({ ...whole(pythonModule(from)), names: namesIn(list) })),
        ...each(PYTHON_BARE, (from) => whole(pythonModule(from))),
      ];
    case "rust":
      return [
        ...each(RUST_USE, (visibility, from, list) => ({
          from: from.slice(0, -2).replaceAll("::", "/"),
          names: namesIn(list),
          reexports: Boolean(visibility),
        })),
        ...each(RUST_MODULE, (name) => whole(`self/${name}`)),
      ];
    case "code":
      return [...each(QUOTED, whole), ...each(DOTTED, (from) => whole(from.replace(/[.\\]/g, "/")))];
    default:
      return [];
  }
}
