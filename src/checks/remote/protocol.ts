// What mfc and a worker say to each other. After the worker's hello and mfc's `start`, mfc gives one order at a time. The
// worker asks for whatever it lacks to carry that out, and ends with `done` or `fault`.
import * as z from "zod";
import { worktreeSchema } from "../../model/config.js";
import { errorReportSchema } from "../../model/errors/error-report.js";
import { checkResultSchema } from "../../model/results.js";

/** Set for the launcher. A worker that has it was given the user's whole environment. */
export const LAUNCHER_MARK = "MFC_LAUNCHER";

const objectId = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/);
const pairs = z.array(z.tuple([z.string(), z.string()]));
const refs = z.record(z.string(), objectId);
/** A path from the repository's top. */
const innerPath = z.string().refine((file) => file.split("/").every((step) => !/^\.{0,2}$/.test(step)));
/** The path of a submodule; absent for the repository itself. */
const submodule = innerPath.optional();

/** Every version of mfc must be able to read this, so that it can name the other version when it refuses it. */
export const helloSchema = z.object({
  version: z.string(),
  host: z.string(),
  /** Tells one worker from another. */
  id: z.string(),
  /** With `LAUNCHER_MARK`, the SHA-256 of each variable's value. */
  inherited: pairs.optional(),
});
export type Hello = z.infer<typeof helloSchema>;

const startSchema = z.object({
  type: z.literal("start"),
  /** The name of the repository's folder, and an id that tells it from other repositories with that name. */
  project: innerPath,
  repositoryId: z.string().regex(/^\w+$/),
  objectFormat: z.enum(["sha1", "sha256"]),
  planId: z.string(),
  target: z.object({ ref: z.string(), name: z.string() }),
  worktree: worktreeSchema,
  concurrency: z.number(),
  silenceSeconds: z.number(),
  variables: pairs,
  /** The inherited variables that commands must not get. */
  withheld: z.array(z.string()),
  checkouts: z.array(z.string()),
  /** The filters that change a file as it is checked out, and a hash of git's settings for all such changes. */
  filters: z.array(z.string()),
  conversions: z.string(),
  attributes: z.string(),
  /** Changes when a commit's history may reach further, as when a shallow clone is deepened. */
  depthKey: z.string(),
  /** Changes when a tag or a remote-tracking branch does. */
  publishedKey: z.string(),
  branches: refs,
});
export type Start = z.infer<typeof startSchema>;

const openSchema = z.object({
  type: z.literal("open"),
  head: objectId.nullable(),
  tree: objectId,
  base: objectId.nullable(),
  /** For each path that `runner.copy` matches, a key that changes with its content. */
  copies: z.array(z.tuple([innerPath, z.string().regex(/^\w+$/)])),
});
export type Open = z.infer<typeof openSchema>;

export const toWorkerSchema = z.discriminatedUnion("type", [
  startSchema,
  openSchema,
  z.object({
    type: z.literal("check"),
    check: z.object({
      name: z.string(),
      run: z.string(),
      files: z.array(z.string()).optional(),
      timeoutSeconds: z.number().optional(),
      expected: z.string().optional(),
    }),
    change: z.object({ base: objectId.nullable(), paths: z.array(z.string()), isBatch: z.boolean().optional() }),
  }),
  // The remaining types answer a request. An answer is either a pack, sent as `data`, or files, each followed by its
  // `data`. It closes with `end`.
  z.object({ type: z.literal("file"), path: innerPath, mode: z.number(), link: z.string().optional() }),
  z.object({ type: z.literal("data"), base64: z.string() }),
  z.object({
    type: z.literal("end"),
    /** For `history`: the tags and remote-tracking branches, if the worker's copies of them are out of date. */
    published: refs.optional(),
    shallow: z.string().optional(),
    /** For `submodule`: whether the user's copy of it has the commit. */
    has: z.enum(["commit", "other commits", "nothing"]).optional(),
  }),
]);
export type ToWorker = z.infer<typeof toWorkerSchema>;

const requestSchema = z.discriminatedUnion("wants", [
  /** The history of the order's commits and of the refs. The worker already has the history of `tips`. */
  z.object({ wants: z.literal("history"), tips: z.array(objectId), hasPublished: z.boolean() }),
  z.object({ wants: z.literal("submodule"), submodule: innerPath, commit: objectId }),
  z.object({ wants: z.literal("objects"), submodule, ids: z.array(objectId) }),
  z.object({ wants: z.literal("lfs"), submodule, tree: objectId, paths: z.array(innerPath) }),
  z.object({ wants: z.literal("copy"), path: innerPath }),
]);
export type Request = z.infer<typeof requestSchema>;

export const fromWorkerSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("request"), request: requestSchema }),
  z.object({ type: z.literal("started"), name: z.string(), command: z.string() }),
  z.object({ type: z.literal("output"), name: z.string(), text: z.string() }),
  z.object({
    type: z.literal("done"),
    /** The tree in the worker's workspace. Absent if the set-up has failed. */
    tree: objectId.optional(),
    checks: z.array(checkResultSchema),
    warnings: z.array(z.string()),
    readsOutside: z.boolean(),
    hasReadList: z.boolean().optional(),
    failure: errorReportSchema.optional(),
  }),
  /** The worker could not run the check. With `isFinal`, another try would end in the same way. */
  z.object({ type: z.literal("fault"), error: errorReportSchema, isFinal: z.boolean() }),
]);
export type FromWorker = z.infer<typeof fromWorkerSchema>;
export type Done = Extract<FromWorker, { type: "done" }>;
