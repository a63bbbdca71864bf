import * as z from "zod";
import { readUnicode } from "../../formats/unicode.js";
import { MfcError, type Repository } from "../../index.js";
import { messageOf } from "../../model/errors/errors.js";
import { validate } from "../../model/errors/validate.js";
import type { Answer } from "../answer.js";

/** Each queue has its own limit on unanswered requests, so that a slow kind never holds up a quick kind. */
export type Queue = "read" | "edit" | "land";

export interface RawRequest {
  params: Record<string, string>;
  query: unknown;
  body: Uint8Array;
}

export interface Call {
  repository: Repository;
  signal: AbortSignal;
  /** The server is already running as many builds as it allows. */
  isAtBuildLimit: boolean;
  /** Answers now, for work that goes on afterwards. */
  answerEarly: (answer: Answer) => void;
}

interface RouteDefinition<Query, Body> {
  /** The OpenAPI operation id. */
  name: string;
  method: "GET" | "POST";
  path: string;
  summary: string;
  queue: Queue;
  /** By default a route takes no query. */
  query?: z.ZodType<Query>;
  /** No body counts as `{}`. */
  body?: z.ZodType<Body>;
  /** Describes a body that the library reads from its bytes. */
  document?: z.ZodType;
  answers: Record<number, z.ZodType>;
}

export interface Route extends RouteDefinition<unknown, unknown> {
  run: (request: RawRequest, call: Call) => Promise<Answer>;
}

interface Input<Query, Body> extends Call {
  id: string;
  taskId: string;
  query: Query;
  body: Body;
  bytes: Uint8Array;
}

const NO_QUERY = z.strictObject({});
export const NO_BODY = z.strictObject({});
export const queryFlag = z.stringbool({ truthy: ["true", "1", ""], falsy: ["false", "0"] }).optional();

function parseJson(bytes: Uint8Array): unknown {
  const { text } = readUnicode(Buffer.from(bytes), { code: "USAGE", name: "the body" });
  try {
    return text.trim() === "" ? {} : JSON.parse(text);
  } catch (error) {
    throw new MfcError("USAGE", `The body is not JSON: ${messageOf(error)}`, { hint: "Send one JSON object." });
  }
}

export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  return validate(schema, value, { code: "USAGE", hint: "GET /api/openapi.json describes every request." });
}

export async function ok(body: unknown): Promise<Answer> {
  return { status: 200, body: await body };
}

export function route<Query, Body = undefined>(
  definition: RouteDefinition<Query, Body>,
  run: (input: Input<Query, Body>) => Promise<Answer> | Answer,
): Route {
  return {
    ...definition,
    async run({ params: { id = "", taskId = "" }, query: given, body: bytes }, call) {
      const query = checked<unknown>(definition.query ?? NO_QUERY, given) as Query;
      const body = (definition.body && checked(definition.body, parseJson(bytes))) as Body;
      return run({ ...call, id, taskId, query, body, bytes });
    },
  };
}
