import type * as Sdk from "@anthropic-ai/sdk";
import { messageOf, MfcError } from "../../model/errors/errors.js";

interface Access {
  apiKey: string;
  /** `null` for the SDK's default. */
  baseURL: string | null;
}

export interface Connection {
  sdk: typeof Sdk;
  client: Sdk.Anthropic;
  idleSeconds: number;
  /** For any text from the SDK or the server that is to be shown or stored. */
  withoutKey: (text: string) => string;
}

/** Refuses values that fetch would refuse, since fetch quotes them in its errors. */
export function readAccess(env: NodeJS.ProcessEnv): Access {
  const apiKey = env["ANTHROPIC_API_KEY"]?.trim();
  const baseURL = env["ANTHROPIC_BASE_URL"]?.trim() || null;
  if (!apiKey) {
    throw unavailable(
      "The Claude API needs a key, and ANTHROPIC_API_KEY is not set.",
      "Set ANTHROPIC_API_KEY, or set generator.command in .mfcrc.",
    );
  }
  if (/[^!-~]/.test(apiKey)) {
    throw unavailable("ANTHROPIC_API_KEY holds a character that no key has.", "Copy the key again, on one line.");
  }
  if (baseURL !== null && !isPlainWebAddress(baseURL)) {
    throw unavailable(
      "ANTHROPIC_BASE_URL is not a usable address.",
      "Give an http or https address with no user name or password, or unset it.",
    );
  }
  return { apiKey, baseURL };
}

function isPlainWebAddress(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password } = new URL(text);
  return /^https?:$/.test(protocol) && username === "" && password === "";
}

/** A client that takes nothing from the environment or the user's profiles, and neither logs nor traces. */
export async function connect({ apiKey, baseURL }: Access, idleSeconds: number): Promise<Connection> {
  const sdk = await import("@anthropic-ai/sdk").catch((error: unknown) => {
    throw unavailable(`The Claude SDK cannot be loaded: ${messageOf(error)}`, "Install git-mfc again.");
  });
  const idleMs = Math.ceil(idleSeconds * 1000);
  const client = new sdk.Anthropic({
    apiKey,
    baseURL,
    authToken: null,
    webhookKey: null,
    defaultHeaders: withoutCustomHeaders(),
    logLevel: "off",
    openTelemetry: false,
    // Of a streamed reply, `timeout` bounds only the wait for the headers.
    timeout: idleMs,
    streamIdleTimeout: idleMs,
  });
  return { sdk, client, idleSeconds, withoutKey: (text) => text.replaceAll(apiKey, "[key]") };
}

/** The SDK always reads ANTHROPIC_CUSTOM_HEADERS, which can carry another credential. `undefined` cancels an entry. */
function withoutCustomHeaders(): Record<string, undefined> {
  const lines = process.env["ANTHROPIC_CUSTOM_HEADERS"]?.split("\n") ?? [];
  return Object.fromEntries(lines.map((line) => [line.split(":")[0]?.trim() ?? "", undefined]));
}

export function unavailable(message: string, hint: string): MfcError {
  return new MfcError("GENERATOR_UNAVAILABLE", message, { hint });
}
