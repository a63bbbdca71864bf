import * as z from "zod";
import { dirtyModeSchema } from "./config.js";
import { checkSchema, filledLabel, hashSchema, type FileChange } from "./plan.js";

/** Supplies the whole new text of a file whose change gives none. */
export type Generate = (file: FileChange) => string | Promise<string>;

const signal = z.custom<AbortSignal>((value) => value instanceof AbortSignal, "must be an AbortSignal").optional();

export type OptionsSchema<Options> = z.ZodType<Options>;

export const abortableSchema = z.strictObject({ signal });

export const branchOptionsSchema = abortableSchema.extend({
  /** The branch to land on. Default: the one checked out. */
  branch: filledLabel.optional(),
});
export type BranchOptions = z.infer<typeof branchOptionsSchema>;

export const inputFormatSchema = z.enum(["plan", "diff", "begin-patch", "search-replace"]);
export type InputFormat = z.infer<typeof inputFormatSchema>;

const inputOptions = {
  /** Read the input as this format only. By default it is detected. */
  format: inputFormatSchema.optional(),
  /** Accept comments that look like "... rest unchanged ...". */
  allowPlaceholders: z.boolean().optional(),
  /** Ignore a reply's code blocks that are not changes. By default they can cause the reply to be refused. */
  ignoreCodeBlocks: z.boolean().optional(),
};

const guardOptions = {
  /** By path from the repository's root: the `expectedHash` of any planned file that gives none. */
  expectedHashes: z.record(z.string(), hashSchema).optional(),
  /** Refuse a plan that has checks of its own, or that changes .mfcrc or a git hook. */
  refuseCommands: z.boolean().optional(),
};

export const readOptionsSchema = branchOptionsSchema.extend({
  /** A larger file gives its hash and no text. Default: the limit for one file. */
  maxBytes: z.number().int().min(0).optional(),
  /** Read the files as this failed plan leaves them, which is what a fix for it applies to. */
  planId: filledLabel.optional(),
});
export type ReadOptions = z.infer<typeof readOptionsSchema>;

export const planOptionsSchema = branchOptionsSchema.extend({
  ...inputOptions,
  ...guardOptions,
  /** Files that join a requirement's plan, relative to the folder that the repository was opened from. */
  touch: z.array(filledLabel).optional(),
  /** Let the configured generator choose a requirement's files among the best candidates. */
  choose: z.boolean().optional(),
});
export type PlanOptions = z.infer<typeof planOptionsSchema>;

export const landOptionsSchema = branchOptionsSchema.extend({
  ...guardOptions,
  /** Checks to run besides those of .mfcrc and the plan. */
  checks: z.array(checkSchema).optional(),
  skipChecks: z.boolean().optional(),
  /** Skip the pre-commit, prepare-commit-msg and commit-msg hooks. */
  noVerify: z.boolean().optional(),
  dryRun: z.boolean().optional(),
  /** On failure, keep the commit as the branch `mfc/<planId>`, with a worktree. */
  keep: z.boolean().optional(),
  message: filledLabel.optional(),
  /** The message for a change that brings none of its own, such as uncommitted work. */
  defaultMessage: filledLabel.optional(),
  dirty: dirtyModeSchema.optional(),
  /** Nobody is watching, so refuse what a person must look at first, with `HELD_FOR_REVIEW`. */
  unattended: z.boolean().optional(),
  /** Build on this remote's branch, and land there too. */
  push: filledLabel.optional(),
  /** Land on the local branch only, whatever `land.via` says. */
  local: z.boolean().optional(),
});
export type LandOptions = z.infer<typeof landOptionsSchema>;

export const screenOptions = {
  /** Files and folders that land even if they look suspicious. */
  allow: z.array(filledLabel).optional(),
};

export const applyOptionsSchema = landOptionsSchema.extend({
  /** The id of a failed plan. The input is applied on top of its files, and both land as one commit. */
  fix: filledLabel.optional(),
  /** For a logged plan: `checks` replaces the checks that its last run was given, which otherwise run too. */
  replaceChecks: z.boolean().optional(),
  ...inputOptions,
  generate: z.custom<Generate>((value) => typeof value === "function", "must be a function").optional(),
});
export type ApplyOptions = z.infer<typeof applyOptionsSchema>;

const descriptor = z.number().int().min(0).optional();

export const runOptionsSchema = landOptionsSchema.extend({
  ...screenOptions,
  /** File descriptors for the command. By default it has no input, and its output is logged like a check's. */
  stdio: z.strictObject({ input: descriptor, output: descriptor }).optional(),
});
export type RunOptions = z.infer<typeof runOptionsSchema>;

export const commandSchema = z.array(z.string().regex(/^[^\0]*$/, "holds a NUL character")).min(1, "names no command");

/** One page of a list that has the newest first. */
export const pageSchema = abortableSchema.extend({
  limit: z.number().int().min(0).optional(),
  /** Only those older than the one with this whole id. */
  before: filledLabel.optional(),
});
export type Page = z.infer<typeof pageSchema>;

export const eventsOptionsSchema = abortableSchema.extend({
  /** The `seq` of the last event already seen. Default: only events from now on. */
  since: z.number().int().min(0).optional(),
});
export type EventsOptions = z.infer<typeof eventsOptionsSchema>;

export const showOptionsSchema = abortableSchema.extend({ diff: z.boolean().optional() });
export type ShowOptions = z.infer<typeof showOptionsSchema>;

export const impactOptionsSchema = abortableSchema.extend({
  /** Files known to change, relative to the folder that the repository was opened from. */
  touch: z.array(z.string()).optional(),
  /** Default: 20. */
  limit: z.number().int().min(1).optional(),
});
export type ImpactOptions = z.infer<typeof impactOptionsSchema>;

export const gcOptionsSchema = abortableSchema.extend({
  /** Records of plans that ended longer ago than this are removed. Default: 90. */
  keepDays: z.number().min(0).optional(),
});
export type GcOptions = z.infer<typeof gcOptionsSchema>;

export const doctorOptionsSchema = abortableSchema.extend({
  /** Run the checks of .mfcrc on the target's tip, in the worktree. */
  checks: z.boolean().optional(),
});
export type DoctorOptions = z.infer<typeof doctorOptionsSchema>;
