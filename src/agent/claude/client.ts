import type * as Sdk from "@anthropic-ai/sdk";
import { messageOf, MfcError } from "../../model/errors/errors.js";

interface Access {
  apiKey: string;
  /** `null` for the SDK's default. */
  baseURL: string | null;
  workspaceId: string | undefined;
  proxies: { httpProxy: string; httpsProxy: string; noProxy: string };
}

export interface Connection {
  sdk: typeof Sdk;
  client: Sdk.Anthropic;
  idleSeconds: number;
  /** Removes the API key. Use it on any text from the SDK or the server before that is shown or stored. */
  withoutKey: (text: string) => string;
  close: () => Promise<void>;
}

/**
 * Reads the key, the address and the proxies. A value that fetch would reject is refused here, because fetch would
 * quote it in its error.
 */
export function readAccess(env: NodeJS.ProcessEnv, configuredWorkspace: string | undefined): Access {
  const apiKey = env["ANTHROPIC_API_KEY"]?.trim();
  const baseURL = env["ANTHROPIC_BASE_URL"]?.trim() || null;
  if (!apiKey) {
    throw unavailable(
      "The Claude API needs a key, and ANTHROPIC_API_KEY is not set.",
      "Set ANTHROPIC_API_KEY, or set generator.command in .mfcrc.",
    );
  }
  if (/[^!-~]/.test(apiKey)) {
    throw unavailable(
      "ANTHROPIC_API_KEY contains a character that cannot be part of a key.",
      "Copy the key again, on one line.",
    );
  }
  if (baseURL !== null && !isPlainWebAddress(baseURL)) {
    throw unavailable(
      "ANTHROPIC_BASE_URL is not a usable address.",
      "Give an http or https address with no user name or password, or unset it.",
    );
  }
  const workspaceId = env["ANTHROPIC_WORKSPACE_ID"]?.trim() || configuredWorkspace;
  if (/[^\w-]/.test(workspaceId ?? "")) {
    throw unavailable(
      "ANTHROPIC_WORKSPACE_ID contains a character that cannot be part of an id.",
      "Copy the id from the Claude Console.",
    );
  }
  const setting = (name: string): string => (env[name.toLowerCase()] ?? env[name] ?? "").trim();
  const proxy = (name: string): string => {
    const address = setting(name).replace(/^(?!\w+:\/\/)(?=.)/, "http://");
    if (address === "" || (URL.canParse(address) && address.startsWith("http"))) return address;
    throw unavailable(`${name} is not an http or https address.`, "Correct it, or unset it.");
  };
  // A proxy could not reach a gateway that runs on this machine.
  const noProxy = setting("NO_PROXY") === "*" ? "*" : `${setting("NO_PROXY")},localhost,127.0.0.1,[::1]`;
  return {
    apiKey,
    baseURL,
    workspaceId,
    proxies: { httpProxy: proxy("HTTP_PROXY"), httpsProxy: proxy("HTTPS_PROXY"), noProxy },
  };
}

function isPlainWebAddress(text: string): boolean {
  if (!URL.canParse(text)) return false;
  const { protocol, username, password } = new URL(text);
  return /^https?:$/.test(protocol) && username === "" && password === "";
}

/**
 * Makes a client that reads nothing more from the environment or the user's profiles, and that neither logs nor traces.
 */
export async function connect(
  { apiKey, baseURL, workspaceId, proxies }: Access,
  idleSeconds: number,
): Promise<Connection> {
  const [sdk, undici] = await Promise.all([import("@anthropic-ai/sdk"), import("undici")]).catch((error: unknown) => {
    throw unavailable(`The Claude SDK cannot be loaded: ${messageOf(error)}`, "Install git-mfc again.");
  });
  const idleMs = Math.ceil(idleSeconds * 1000);
  // Node's own fetch uses no proxy, and gives up after 300 s of silence whatever the SDK is told.
  const dispatcher = new undici.EnvHttpProxyAgent({ ...proxies, headersTimeout: 0, bodyTimeout: 0 });
  const client = new sdk.Anthropic({
    apiKey,
    baseURL,
    authToken: null,
    webhookKey: null,
    fetch: ((url: string, init: object) => undici.fetch(url, { ...init, dispatcher })) as unknown as typeof fetch,
    defaultHeaders: { ...withoutCustomHeaders(), "anthropic-workspace-id": workspaceId },
    logLevel: "off",
    openTelemetry: false,
    // For a streamed reply, `timeout` limits only the wait for the headers.
    timeout: idleMs,
    streamIdleTimeout: idleMs,
  });
  return {
    sdk,
    client,
    idleSeconds,
    withoutKey: (text) => text.replaceAll(apiKey, "[key]"),
    close: () => dispatcher.destroy(),
  };
}

/** The SDK always reads ANTHROPIC_CUSTOM_HEADERS, which can carry another credential. `undefined` cancels an entry. */
function withoutCustomHeaders(): Record<string, undefined> {
  const lines = process.env["ANTHROPIC_CUSTOM_HEADERS"]?.split("\n") ?? [];
  return Object.fromEntries(lines.map((line) => [line.split(":")[0]?.trim() ?? "", undefined]));
}

export function unavailable(message: string, hint: string): MfcError {
  return new MfcError("GENERATOR_UNAVAILABLE", message, { hint });
}
