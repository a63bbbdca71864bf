import type { Diff, Patch } from "../../model/patch.js";

/** UTF-8 that was read in a DOS or Windows code page, a lost character, or indentation from a web page. */
const GARBLED = /[ÂÃÄÅÐÑâð][\u0080-\u00bf\u0152-\u2122]|[┬├╨╤](?![─┬┤\s])\P{ASCII}|[ΓÔ]Ç|\ufffd|^[ \t]*\u00a0/mu;
/** What a shell, a mailer or a web page can change. */
const FRAGILE = /\P{ASCII}|\w\?\?|&(?:lt|gt|amp|quot);/u;

/**
 * Whether the new lines of a diff whose result differs from its index line were changed on the way. People also edit
 * diffs on purpose, and models invent the ids, so more is asked unless the old id `isProven` to be git's.
 */
export function looksGarbled({ hunks, isBytes }: Diff & Pick<Patch, "isBytes">, isProven: boolean): boolean {
  const added = hunks.flatMap(({ lines }) => lines.filter(({ kind }) => kind === "+"));
  return added.some(({ text }) => (!isBytes && GARBLED.test(text)) || (isProven && FRAGILE.test(text)));
}
