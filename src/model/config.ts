import * as z from "zod";
import { checkSchema, filledLabel } from "./plan.js";
import { landConfigSchema } from "./team/pull-requests.js";

export const dirtyModeSchema = z.enum(["refuse", "include", "merge"]);
export type DirtyMode = z.infer<typeof dirtyModeSchema>;

const folders = z.union([filledLabel, z.array(filledLabel)]).optional();
const layersSchema = z.strictObject({ types: folders, migrations: folders, routes: folders, components: folders });
export type LayerConfig = z.infer<typeof layersSchema>;

export const worktreeSchema = z.strictObject({
  copy: z.array(filledLabel).optional(),
  keep: z.array(filledLabel).optional(),
  setup: filledLabel.optional(),
  reuse: z.boolean().optional(),
  directory: filledLabel.optional(),
});
export type WorktreeConfig = z.infer<typeof worktreeSchema>;

const seconds = z.number().positive().max(2_000_000);
const runnerSchema = z.strictObject({
  /** The launcher, to which `git-mfc worker` is added. */
  command: z
    .array(z.string())
    .refine(([program]) => program?.trim(), "must start with a program")
    .optional(),
  env: z.array(z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable")).optional(),
  copy: z.array(filledLabel).optional(),
  startSeconds: seconds.optional(),
  silenceSeconds: seconds.optional(),
});

const globs = z.array(filledLabel.refine((glob) => /[^!./]/.test(glob), "names no file"));

/** `.mfcrc` */
export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  checks: z.array(checkSchema).optional(),
  typecheck: z.boolean().optional(),
  branch: filledLabel.optional(),
  land: landConfigSchema.optional(),
  dirty: dirtyModeSchema.optional(),
  ledger: filledLabel.optional(),
  maxRetries: z.number().int().min(0).optional(),
  protect: globs.optional(),
  allow: globs.optional(),
  review: globs.optional(),
  resolve: z.boolean().optional(),
  worktree: worktreeSchema.optional(),
  queue: z.strictObject({ concurrency: z.number().int().min(1).optional(), batch: z.boolean().optional() }).optional(),
  runner: runnerSchema.optional(),
  compiler: z.strictObject({ idleSeconds: z.number().min(0).max(2_000_000).optional() }).optional(),
  layers: layersSchema.optional(),
  generator: z
    .strictObject({
      model: filledLabel.optional(),
      workspaceId: z
        .string()
        .regex(/^[\w-]+$/, "must be an id such as wrkspc_01AB")
        .optional(),
      command: filledLabel.optional(),
      output: z.enum(["stdout", "worktree"]).optional(),
      /** For one reply. */
      timeoutSeconds: seconds.optional(),
      /** For the Claude API: how long a reply may fall silent, and how many tokens it may have. */
      idleSeconds: seconds.optional(),
      maxTokens: z.number().int().min(1).optional(),
      contextTokens: z.number().int().min(0).optional(),
      concurrency: z.number().int().min(1).optional(),
      /** The wait before the first retry, which doubles each time. */
      backoffSeconds: z.number().min(0).max(3600).optional(),
    })
    .optional(),
});
export type Config = z.infer<typeof configSchema>;
export type GeneratorConfig = NonNullable<Config["generator"]>;
