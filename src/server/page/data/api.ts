import pLimit from "p-limit";
import type { StaleFile } from "../../../model/stale.js";
import type { Failure } from "./shapes.js";
import { access, refuseToken } from "./token.js";

const PAGE_SIZE = 50;

class ApiError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function failureOf(error: unknown): Failure {
  if (error instanceof ApiError) return error.failure;
  return {
    code: "UNREACHABLE",
    message: "The server did not answer.",
    hint: "If it has stopped, start `git mfc serve` again.",
  };
}

async function send(method: string, path: string, body?: object): Promise<Response> {
  const { token } = access.get();
  const response = await fetch(`/api/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) },
    ...(body && { body: JSON.stringify(body) }),
    cache: "no-store",
  });
  if (response.ok) return response;
  if (response.status === 401 && token === access.get().token) refuseToken();
  const reply = (await response.json().catch(() => ({}))) as StaleFile | { error?: Failure; planId?: string };
  if ("error_type" in reply) throw new ApiError({ code: reply.error_type, message: JSON.stringify(reply) });
  const { error = { code: `HTTP_${response.status}`, message: "The server refused the request." }, planId } = reply;
  throw new ApiError({ ...error, planId });
}

export async function get<Reply>(path: string, query: Record<string, string | undefined> = {}): Promise<Reply> {
  const given = Object.entries(query).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return (await (await send("GET", `${path}?${new URLSearchParams(given).toString()}`)).json()) as Reply;
}

export async function post<Reply>(path: string, body: object = {}): Promise<Reply> {
  return (await (await send("POST", path, body)).json()) as Reply;
}

/**
 * A browser opens at most six connections to a server. Slow requests share two, so that one is always free for Cancel.
 */
const slowLane = pLimit(2);

export function postSlow<Reply>(path: string, body?: object): Promise<Reply> {
  return slowLane(() => post<Reply>(path, body));
}

export interface Listing<Item> {
  items: Item[];
  hasOlder: boolean;
}

/** The newest `pages` pages of a list. All are read afresh, because an old item can change too. */
export async function getPages<Item>(list: string, pages: number, filter = {}): Promise<Listing<Item>> {
  const items: Item[] = [];
  let query: string | undefined = new URLSearchParams({ ...filter, brief: "true", limit: `${PAGE_SIZE}` }).toString();
  for (let page = 0; page < pages && query !== undefined; page += 1) {
    const response = await send("GET", `${list}?${query}`);
    items.push(...((await response.json()) as Item[]));
    query = /\?([^>]*)>; rel="next"/.exec(response.headers.get("link") ?? "")?.[1];
  }
  return { items, hasOlder: query !== undefined };
}
