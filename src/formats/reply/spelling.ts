import type { Lookup } from "./section.js";

const MARKDOWN_ESCAPE = /\\([_*[\]()~#+-])/g;

/**
 * Reads a backslash as a Windows separator, unless a file really has that name. A path with a drive letter is left as
 * it is, and is refused later.
 */
export async function withSlashes(path: string, lookup: Pick<Lookup, "exists">): Promise<string> {
  return !path.includes("\\") || /^[a-z]:\\/i.test(path) || (await lookup.exists(path))
    ? path
    : path.replaceAll("\\", "/");
}

/**
 * Reads a path in a reply, where a backslash may also be a Markdown escape. Returns `undefined` if nothing shows which
 * it is.
 */
export async function pathInReply(
  path: string,
  lookup: Pick<Lookup, "exists" | "isTracked">,
): Promise<string | undefined> {
  const slashed = await withSlashes(path, lookup);
  const unescaped = path.replace(MARKDOWN_ESCAPE, "$1");
  if (slashed === path || unescaped.includes("\\") || (await lookup.exists(slashed))) return slashed;
  if (/\/|^\\|\\_\\_|\\[\])]/.test(path) || (await lookup.exists(unescaped))) return unescaped;
  // Markdown would have escaped every underscore.
  const isWindows = /(?<!\\)_/.test(path) || (await lookup.isTracked(path.slice(0, path.indexOf("\\"))));
  return isWindows ? slashed : undefined;
}
