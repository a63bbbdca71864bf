import type { CallToolResult, StandardSchemaWithJSON, ToolAnnotations } from "@modelcontextprotocol/server";
import * as z from "zod";
import { clip, clipStart } from "../base/text.js";
import type { Repository } from "../index.js";
import { validate } from "../model/errors/validate.js";
import { MOST_CHARACTERS } from "./bounds.js";

export interface Call {
  /** Opened at its top folder, so that paths are relative to that. */
  repository: Repository;
  /** By path, the hash of each file as this client last read or wrote it. */
  hashes: Map<string, string>;
  signal: AbortSignal;
}

export interface Tool {
  name: string;
  listing: { title: string; description: string; annotations: ToolAnnotations; inputSchema: StandardSchemaWithJSON };
  run: (args: unknown, call: Call) => Promise<CallToolResult>;
}

export const READ_ONLY: ToolAnnotations = { readOnlyHint: true, openWorldHint: false };

/** Keys of a plan that only mfc writes. */
const UNLISTED_KEYS = ["stored", "hashRecorded"];

export function defineTool<Arguments>(definition: {
  name: string;
  title: string;
  description: string;
  annotations: ToolAnnotations;
  input: z.ZodType<Arguments>;
  /** The schema that clients are shown, if it is stricter than `input`. */
  listedInput?: z.ZodType;
  run: (args: Arguments, call: Call) => Promise<CallToolResult>;
}): Tool {
  const { name, title, description, annotations, input, listedInput = input, run } = definition;
  const describe = (): Record<string, unknown> =>
    z.toJSONSchema(listedInput, {
      io: "input",
      override({ jsonSchema }) {
        for (const key of UNLISTED_KEYS) delete jsonSchema.properties?.[key];
      },
    });
  // Tell the SDK to accept any input. `run` validates it instead, with messages that suggest the intended key.
  const inputSchema: StandardSchemaWithJSON = {
    "~standard": {
      version: 1,
      vendor: "mfc",
      validate: (value) => ({ value }),
      jsonSchema: { input: describe, output: describe },
    },
  };
  const hint = `Correct the arguments, and call ${name} again.`;
  return {
    name,
    listing: { title, description, annotations, inputSchema },
    run: (args, call) => run(validate(input, args, { code: "USAGE", hint }), call),
  };
}

/** The answer is only text, because a structured copy would double what the model has to read. */
export function reply(answer: string | object, isError = false): CallToolResult {
  const text = typeof answer === "string" ? answer : withinLimit(answer);
  return { content: [{ type: "text", text }], ...(isError && { isError }) };
}

/** Shortens the longest texts until the JSON fits. */
function withinLimit(answer: object): string {
  for (let most = MOST_CHARACTERS; ; most = Math.floor(most * 0.8)) {
    const cut = (key: string, value: string): string =>
      (["output", "detail"].includes(key) ? clipStart : clip)(value, most);
    const text = JSON.stringify(answer, (key, value: unknown) => (typeof value === "string" ? cut(key, value) : value));
    if (text.length <= MOST_CHARACTERS || most < 50) return text;
  }
}
