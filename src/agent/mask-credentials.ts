// A source file or a check's output may hold a token. The generator gets a stand-in for it, and where its reply repeats
// the stand-in, the token is put back. So it can edit such a file like any other.
import { unique } from "../base/collections.js";
import { loadCredentialScanner } from "../formats/credentials.js";
import type { GenerationRequest } from "../model/generation.js";

const STAND_IN = /MFC_HIDDEN_(\d+)_/g;
const SHORTEST_PART = 8;

export interface Masked {
  request: GenerationRequest;
  restore: (reply: string) => string;
}

export async function maskCredentials(request: GenerationRequest): Promise<Masked> {
  const scan = await loadCredentialScanner();
  const found = textsIn(request).flatMap((text) => scan("", text).flatMap(({ value }) => partsOf(value, text)));
  // Longest first, since one may contain another.
  const secrets = unique(found).toSorted((a, b) => b.length - a.length);
  if (secrets.length === 0) return { request, restore: (reply) => reply };
  const mask = (_key: string, value: unknown): unknown =>
    typeof value === "string"
      ? secrets.reduce((text, one, at) => text.replaceAll(one, `MFC_HIDDEN_${at}_`), value)
      : value;
  const masked = JSON.parse(JSON.stringify(request, mask)) as GenerationRequest;
  masked.context.warnings.push("A word such as MFC_HIDDEN_0_ stands for a credential. Keep it exactly as it is.");
  return { request: masked, restore: (reply) => reply.replace(STAND_IN, (word, at) => secrets[Number(at)] ?? word) };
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
