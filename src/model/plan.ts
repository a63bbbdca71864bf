import * as z from "zod";
import { entrySchema } from "./entry.js";

/** Text that can be stored without loss: half a surrogate pair cannot be written as UTF-8. */
const text = z.string().refine((value) => value.isWellFormed(), "holds half of a surrogate pair");
const label = text.refine((value) => !value.includes("\0"), "holds a NUL character");
export const filledLabel = label.refine((value) => value.trim() !== "", "is empty");

export const checkSchema = z.union([
  filledLabel,
  z
    .strictObject({
      name: filledLabel.optional(),
      run: filledLabel.describe("A shell command."),
      timeoutSeconds: z.number().positive().max(2_000_000).optional(),
      retries: z.number().int().min(0).max(100).optional().describe("How often to run it again after a failure."),
      expected: label.optional().describe("What it must print or how it must end, such as OK or exit code 1."),
      paths: z.array(filledLabel).optional().describe("Globs; the check runs only if the change touches one."),
      passFiles: z.boolean().optional().describe("Add the changed files that exist and match paths as arguments."),
      fix: z.boolean().optional().describe("What it changes in the changed files joins the commit. It runs first."),
    })
    // After a separator the shell would run the first file, and after a comment the check would get none.
    .refine(
      ({ run, passFiles }) => !passFiles || run.includes("$@") || !/([;&|<>]|(^|\s)#[^'"\n]*)$/.test(run.trimEnd()),
      {
        path: ["run"],
        error: 'cannot take files at its end; write "$@" where they belong',
      },
    ),
]);
export type Check = z.infer<typeof checkSchema>;

const editSchema = z.strictObject({
  search: text.min(1, "is empty; give the text to replace"),
  replace: text,
  all: z.boolean().optional().describe("Replace every match. By default, several matches are refused."),
});
export type Edit = z.infer<typeof editSchema>;

function isBase64(value: string): boolean {
  const digits = value.replace(/\s+/g, "").replace(/={1,2}$/, "");
  return digits.length % 4 !== 1 && !/[^A-Za-z0-9+/_-]/.test(digits);
}

const base64 = z.string().refine(isBase64, "is not base64");
const patchText = text.min(1, "is empty");

export const hashSchema = z
  .string()
  .regex(/^(?:[sS][hH][aA]256:)?[0-9a-fA-F]{64}$/, "must be a SHA-256 in hex, as `git mfc hash` prints it");

/** A SHA-256 in lower case, without whatever stands before it. */
export function bareHash(text: string): string {
  return text.slice(-64).toLowerCase();
}

const fileFields = z.strictObject({
  path: z.string().describe("Relative to the repository's root."),
  operation: z.enum(["create", "modify", "delete", "rename"]),
  from: z.string().optional().describe("The old path of a rename, or the file that a create copies."),
  content: text.optional().describe("The whole new text."),
  contentBase64: base64.optional().describe("The exact new bytes."),
  edits: z.array(editSchema).min(1, "is empty").optional().describe("Replacements, applied in order."),
  patch: z
    .union([patchText, z.array(z.union([patchText, z.strictObject({ base64 })])).min(1, "is empty")])
    .optional()
    .describe("Unified hunks for this file, or a list of patches to apply in order."),
  symlink: label.min(1, "is empty").optional().describe("Make the path a symbolic link to this target."),
  stored: z
    .strictObject({ before: entrySchema.nullable(), after: entrySchema.nullable() })
    .optional()
    .describe("A change between two objects that git already holds, merged into the present file."),
  executable: z.boolean().optional(),
  expectedHash: hashSchema.optional().describe("The SHA-256 of the file on disk when it was read."),
  hashRecorded: z.boolean().optional().describe("Set by mfc where it, not the plan's author, took expectedHash."),
  dependencies: z.array(z.string()).optional().describe("Files that come before this one."),
  reason: label.optional(),
  priority: z.number().optional().describe("Lower comes first within a phase."),
});
export type FileChange = z.infer<typeof fileFields>;

const SOURCES = ["content", "contentBase64", "edits", "patch", "symlink", "stored"] as const;

function contradictions(file: FileChange): [key: string, message: string][] {
  const [source, second] = SOURCES.filter((key) => file[key] !== undefined);
  const { operation } = file;
  const found: [string, string][] = [];
  if (second) found.push([second, `cannot be used together with "${source}"`]);
  if (operation === "rename" && file.from === undefined) found.push(["from", "is required for a rename"]);
  if ((operation === "modify" || operation === "delete") && file.from !== undefined) {
    found.push(["from", `has no meaning for ${operation}; use the operation "rename"`]);
  }
  if (operation === "delete" && source && source !== "stored" && source !== "patch")
    found.push([source, "has no meaning for delete"]);
  if (operation === "create" && file.from === undefined && file.edits) {
    found.push(["edits", 'needs an existing file; give "content", or use the operation "modify"']);
  }
  if (file.executable === true && file.symlink !== undefined) found.push(["executable", "has no meaning for a link"]);
  if (file.stored && (file.from !== undefined || (operation === "delete") !== (file.stored.after === null))) {
    found.push(["stored", `does not describe a ${operation}`]);
  }
  return found;
}

const fileChangeSchema = fileFields.superRefine(
  (file, context) => {
    for (const [key, message] of contradictions(file)) context.addIssue({ code: "custom", path: [key], message });
  },
  // By default zod skips this if another key is wrong, and the user would not see all the errors at once.
  { when: ({ value }) => typeof value === "object" && value !== null },
);

const refactorSchema = z.discriminatedUnion(
  "kind",
  [
    z.strictObject({
      kind: z.literal("rename-symbol"),
      file: filledLabel.describe("The file that declares the name."),
      from: filledLabel.describe("A top-level name, or Outer.member."),
      to: filledLabel,
    }),
    z.strictObject({
      kind: z.literal("move-file"),
      from: filledLabel.describe("A file or a folder."),
      to: filledLabel,
    }),
  ],
  { error: 'must be "rename-symbol" or "move-file"' },
);
export type Refactor = z.infer<typeof refactorSchema>;

const phaseSchema = z.strictObject({
  phase: z.number().int().min(0),
  files: z.array(fileChangeSchema),
  canRunInParallel: z.boolean(),
});
export type ChangePhase = z.infer<typeof phaseSchema>;

const validationSchema = z.strictObject({
  valid: z.boolean(),
  errors: z.array(z.string()),
  warnings: z.array(z.string()),
});
export type PlanValidation = z.infer<typeof validationSchema>;

const authorSchema = z.strictObject({ name: filledLabel, email: label, date: filledLabel.optional() });
export type Author = z.infer<typeof authorSchema>;

const commitFields = {
  author: authorSchema.optional().describe("The commit's author. Default: you."),
  message: filledLabel.optional().describe("The commit message."),
  base: filledLabel.optional().describe("The commit the plan was written against; a file changed since is stale."),
  checks: z.array(checkSchema).optional().describe("Commands that must pass, besides those in .mfcrc."),
};

export const changePlanSchema = z.strictObject({
  id: z.string(),
  featureId: filledLabel,
  createdAt: z.string(),
  ...commitFields,
  phases: z.array(phaseSchema),
  totalFiles: z.number(),
  /** A rough guess, in seconds. */
  estimatedDuration: z.number(),
  validationResult: validationSchema,
  /** For a plan from a requirement: the likeliest files that are not in it. */
  runnersUp: z.array(z.strictObject({ path: z.string(), score: z.number(), reason: z.string() })).optional(),
});
export type ChangePlan = z.infer<typeof changePlanSchema>;

/** A plan as its author writes it, with `files`, or as `plan --json` prints it, with `phases`. */
export const planInputSchema = changePlanSchema
  .partial()
  .extend({
    $schema: z.string().optional(),
    files: z.array(fileChangeSchema).optional(),
    refactors: z.array(refactorSchema).optional().describe("Carried out in order, after files, with every importer."),
    phases: z.array(phaseSchema.partial({ phase: true, canRunInParallel: true })).optional(),
  })
  .superRefine(
    (plan, context) => {
      if (plan.files && plan.phases) {
        context.addIssue({ code: "custom", path: ["phases"], message: 'cannot be used together with "files"' });
      } else if (plan.files === undefined && plan.phases === undefined && plan.refactors === undefined) {
        context.addIssue({ code: "custom", path: ["files"], message: "is required" });
      }
    },
    { when: ({ value }) => typeof value === "object" && value !== null },
  );
export type PlanInput = z.infer<typeof planInputSchema>;

export function filesOf(plan: { phases: { files: FileChange[] }[] }): FileChange[] {
  return plan.phases.flatMap((phase) => phase.files);
}

/** An input's changes, whether it lists them as files or in phases. */
export function filesOfInput({ files, phases = [] }: PlanInput): FileChange[] {
  return files ?? filesOf({ phases });
}

/** The existing file that a change starts from, if any. */
export function sourcePathOf(file: FileChange): string | undefined {
  return file.from ?? (file.operation === "create" ? undefined : file.path);
}

/** The path that a change leaves empty, if any. */
export function vacatedPathOf(file: FileChange): string | undefined {
  if (file.operation === "delete") return file.path;
  return file.operation === "rename" ? file.from : undefined;
}

/** The paths whose entries a change alters. A copy only reads its source. */
export function touchedPathsOf(file: FileChange): string[] {
  return file.operation === "rename" && file.from !== undefined ? [file.from, file.path] : [file.path];
}

/** Whether the change replaces the whole file, whatever it holds now. */
export function replacesContent(file: FileChange): boolean {
  return file.content !== undefined || file.contentBase64 !== undefined || file.symlink !== undefined;
}

/** Whether only a generator can say what the file should hold. */
export function lacksContent(file: FileChange): boolean {
  if (SOURCES.some((key) => file[key] !== undefined) || file.from !== undefined) return false;
  return file.operation === "create" || (file.operation === "modify" && file.executable === undefined);
}

export function describeRefactor({ kind, from, to }: Refactor): string {
  return `${kind === "move-file" ? "move" : "rename"} ${from} to ${to}`;
}
