// A source file or a check's output may hold a token. The generator gets a stand-in for it, and where its reply repeats
// the stand-in, the token is put back. So it can edit such a file like any other.
import { unique } from "../base/collections.js";
import { loadCredentialScanner } from "../formats/credentials.js";
import type { GenerationRequest } from "../model/generation.js";

const SHORTEST_PART = 8;

export interface Masked {
  request: GenerationRequest;
  restore: (reply: string) => string;
}

export async function maskCredentials(request: GenerationRequest): Promise<Masked> {
  const scan = await loadCredentialScanner();
  const texts = textsIn(request);
  const found = texts.flatMap((text) => scan("", text).flatMap(({ value }) => partsOf(value, text)));
  if (found.length === 0) return { request, restore: (reply) => reply };
  // A word that merely looks like a stand-in must not be replaced with a credential.
  let prefix = "MFC_HIDDEN_";
  while (texts.some((text) => text.includes(prefix))) prefix += "X";
  // Longest first, since one may contain another.
  const pairs = unique(found)
    .toSorted((a, b) => b.length - a.length)
    .map((secret, at) => ({ secret, standIn: `${prefix}${at}_` }));
  const mask = (text: string): string => pairs.reduce((all, one) => all.split(one.secret).join(one.standIn), text);
  const json = JSON.stringify(request, (_key, value: unknown) => (typeof value === "string" ? mask(value) : value));
  const masked = JSON.parse(json) as GenerationRequest;
  masked.context.warnings.push(`A word that begins with ${prefix} stands for a credential. Keep it exactly as it is.`);
  return {
    request: masked,
    restore: (reply) => pairs.reduce((all, one) => all.split(one.standIn).join(one.secret), reply),
  };
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/**
 * The parts of a credential as `text` has them, such as each line of a private key. None has a character that needs
 * quoting, so it can be put back into a reply of any format.
 */
function partsOf(credential: string, text: string): string[] {
  const parts = text.includes(credential)
    ? credential.split(/["\\\s]+/)
    : (text.replace(/\\[nr]/g, " ").match(/[A-Za-z0-9+/]{16,}/g) ?? []);
  return parts.filter((part) => part.length >= SHORTEST_PART && credential.includes(part));
}
