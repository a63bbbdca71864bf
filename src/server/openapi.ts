import * as z from "zod";
import { createDocument, type ZodOpenApiOperationObject, type ZodOpenApiPathsObject } from "zod-openapi";
import { errorReportSchema } from "../model/errors/error-report.js";
import { loggedEventSchema } from "../model/logged-event.js";
import { staleFileSchema } from "../model/stale.js";
import { VERSION } from "../model/version.js";
import { socketQuery } from "./event-socket.js";
import { ROUTES } from "./routes/all.js";
import type { Route } from "./routes/route.js";

const json = (schema: z.ZodType): Record<string, { schema: z.ZodType }> => ({ "application/json": { schema } });
const error = z.looseObject({ error: errorReportSchema.extend({ code: z.string() }) }).meta({ id: "Error" });
const conflict = z.union([error, staleFileSchema.meta({ id: "StaleFile" })]);

const MEANINGS: Record<string, string> = { 200: "Done", 201: "Logged", 202: "Running" };
const FAILURES = {
  400: { description: "Bad input", content: json(error) },
  401: { description: "A missing or wrong token, or a foreign Host or Origin", content: json(error) },
  404: { description: "No such plan, build or task", content: json(error) },
  409: { description: "Refused by the files, a check or the repository's state", content: json(conflict) },
  413: { description: "Over a limit", content: json(error) },
  500: { description: "The server or the repository failed", content: json(error) },
};

function operationOf({ name, summary, path, query, body, document, answers }: Route): ZodOpenApiOperationObject {
  const params = [...path.matchAll(/:(\w+)/g)].map(([, key = ""]) => [key, z.string()] as const);
  const successes = Object.entries(answers).map(
    ([status, schema]) => [status, { description: MEANINGS[status], content: json(schema) }] as const,
  );
  return {
    operationId: name,
    summary,
    requestParams: { path: z.object(Object.fromEntries(params)), ...(query && { query: query as z.ZodObject }) },
    requestBody: document
      ? { required: true, content: { ...json(document), "text/plain": { schema: z.string() } } }
      : body && { required: !body.safeParse({}).success, content: json(body) },
    responses: { ...Object.fromEntries(successes), ...FAILURES },
  };
}

export function openApiDocument(): object {
  const paths: ZodOpenApiPathsObject = {};
  for (const one of ROUTES) {
    const path = one.path.replace(/:(\w+)/g, "{$1}");
    paths[path] = { ...paths[path], [one.method.toLowerCase()]: operationOf(one) };
  }
  const event = { description: "Each message is one event", content: json(loggedEventSchema.meta({ id: "Event" })) };
  paths["/ws"] = {
    get: {
      operationId: "events",
      summary: "Follow the events of every process over a WebSocket",
      requestParams: { query: socketQuery },
      responses: { 101: event, 400: FAILURES[400], 401: FAILURES[401], 409: FAILURES[409] },
    },
  };
  return createDocument(
    {
      openapi: "3.1.0",
      info: { title: "mfc", version: VERSION },
      security: [{ token: [] }],
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      paths,
    },
    {
      // The only custom type in these schemas is an error's code, which is a string.
      override({ zodSchema, jsonSchema }) {
        if (zodSchema instanceof z.ZodCustom) jsonSchema.type = "string";
      },
    },
  );
}
