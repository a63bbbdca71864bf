import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { MfcError } from "../index.js";
import { serverError, type Answer } from "./answer.js";

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export function isLoopback(name: string): boolean {
  return name === "localhost" || name === "::1" || (isIP(name) === 4 && name.startsWith("127."));
}

export function chooseToken(given: string | undefined): string {
  if (!given) return randomBytes(32).toString("base64url");
  if (/^[!-~]+$/.test(given)) return given;
  throw new MfcError("USAGE", "MFC_TOKEN holds a space, or a character that a header cannot carry.", {
    hint: "Use printable ASCII, or unset it for a random token.",
  });
}

/** Decides which requests are allowed. Each method returns an error response, or `undefined` to allow the request. */
export class Access {
  private readonly token: Buffer;
  private readonly names: string[];
  private readonly acceptsRemote: boolean;

  constructor(token: string, host: string, moreNames: string[]) {
    this.token = digest(token);
    this.names = [host, ...moreNames].map((name) => name.toLowerCase());
    this.acceptsRemote = !isLoopback(host);
  }

  /** Refuses requests from other sites' pages: DNS rebinding by the Host header, cross-site calls by Origin. */
  checkOrigin({ host = "", origin }: IncomingHttpHeaders): Answer | undefined {
    const [, address, plain] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(host.toLowerCase()) ?? [];
    const name = address ?? plain ?? "";
    if (!isLoopback(name) && !this.names.includes(name) && !(this.acceptsRemote && isIP(name))) {
      const hint = "Use the address that the server printed, or start it with --allow-host NAME.";
      return serverError("FOREIGN_REQUEST", "The Host header does not name this server.", hint);
    }
    if (origin === undefined || origin.replace(/^https?:\/\//, "//") === `//${host.toLowerCase()}`) return undefined;
    const hint = "Call it from its own page, or from a program that sends no Origin header.";
    return serverError("FOREIGN_REQUEST", "The request comes from another site's page.", hint);
  }

  checkToken({ authorization = "" }: IncomingHttpHeaders, fromQuery?: unknown): Answer | undefined {
    const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? fromQuery;
    // All digests have the same length, so the time taken does not reveal the token's length.
    if (typeof given === "string" && timingSafeEqual(digest(given), this.token)) return undefined;
    const hint = "Send `Authorization: Bearer TOKEN`, with the token that `git mfc serve` printed.";
    return serverError("UNAUTHORIZED", `The token is ${given === undefined ? "missing" : "wrong"}.`, hint);
  }
}
