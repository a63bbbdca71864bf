import * as z from "zod";

type Schema = Record<string, unknown>;

/**
 * Structured output accepts only objects with no additional properties. It keeps their keys in order if all are
 * required.
 */
function object(properties: Record<string, Schema>): Schema {
  return { type: "object", properties, required: Object.keys(properties), additionalProperties: false };
}

function orNull(schema: Schema, description: string): Schema {
  return { anyOf: [schema, { type: "null" }], description };
}

const EDIT = object({
  search: { type: "string", description: "Text copied exactly from the file." },
  replace: { type: "string", description: "What takes its place." },
  all: { type: "boolean", description: "Replace every occurrence. If false, there must be exactly one." },
});

const FILE = object({
  path: { type: "string", description: "Relative to the repository's root, with forward slashes." },
  operation: { type: "string", enum: ["create", "modify", "delete", "rename"] },
  from: orNull({ type: "string" }, "The old path of a rename."),
  content: orNull({ type: "string" }, "The file's whole new text. Null when edits are given."),
  edits: orNull({ type: "array", items: EDIT }, "Replacements in an existing file. Null when content is given."),
  executable: orNull({ type: "boolean" }, "True for a script that is run directly. Null leaves the mode alone."),
});

/** The schema that the API makes the model follow. */
export const REPLY_SCHEMA: Schema = object({
  question: orNull({ type: "string" }, "One question for the developer, only if the task cannot be done without it."),
  files: { type: "array", items: FILE, description: "One entry for each file that changes. Empty with a question." },
});

/**
 * The schema that a reply is validated with. It is looser, because a server that enforces no schema may return an
 * ordinary plan. Unknown keys are dropped.
 */
export const replySchema = z.object({
  question: z.string().nullish(),
  files: z
    .array(
      z.object({
        path: z.string(),
        operation: z.string(),
        from: z.string().nullish(),
        content: z.string().nullish(),
        contentBase64: z.string().nullish(),
        edits: z
          .array(z.strictObject({ search: z.string(), replace: z.string(), all: z.boolean().nullish() }))
          .nullish(),
        patch: z.string().nullish(),
        executable: z.boolean().nullish(),
        reason: z.string().nullish(),
      }),
    )
    .nullish(),
  // Refactors are refused, because dropping them would leave half a change.
  refactors: z.array(z.unknown()).max(0, "cannot be used; give each change under files").nullish(),
});
export type ReplyFile = NonNullable<z.infer<typeof replySchema>["files"]>[number];
