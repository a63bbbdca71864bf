import * as z from "zod";
import type { Answer } from "../answer.js";
import { queryFlag } from "./route.js";

const MAX_LIMIT = 1000;
const DEFAULT_LIMIT = 50;
const LIMIT_MESSAGE = `must be a whole number from 1 to ${MAX_LIMIT}`;

export const pageQuery = z.strictObject({
  limit: z.coerce
    .number()
    .catch(0)
    .pipe(z.int(LIMIT_MESSAGE).min(1, LIMIT_MESSAGE).max(MAX_LIMIT, LIMIT_MESSAGE))
    .optional()
    .meta({ description: `Default: ${DEFAULT_LIMIT}.`, override: { type: "integer", minimum: 1, maximum: MAX_LIMIT } }),
  before: z.string().optional().describe("Only those older than this whole id."),
  brief: queryFlag.describe("Leave out the parts that can be large."),
});

interface List<Item> {
  path: string;
  fetch: (limit: number) => Promise<Item[]>;
  idOf: (item: Item) => string;
  toBrief: (item: Item) => object;
}

/** One page as an array, with a Link header if there is another. */
export async function paged<Item>(query: z.infer<typeof pageQuery>, list: List<Item>): Promise<Answer> {
  const { limit = DEFAULT_LIMIT } = query;
  const found = await list.fetch(limit + 1);
  const items = found.slice(0, limit);
  const body = query.brief ? items.map(list.toBrief) : items;
  const last = found.length > limit ? items.at(-1) : undefined;
  if (last === undefined) return { status: 200, body };
  const pairs = Object.entries({ ...query, before: list.idOf(last) }).map(([key, value]) => [key, String(value)]);
  const next = new URLSearchParams(pairs as [string, string][]).toString();
  return { status: 200, body, headers: { link: `<${list.path}?${next}>; rel="next"` } };
}
