import * as z from "zod";
import { abortableSchema, branchOptionsSchema, landOptionsSchema, pageSchema, screenOptions } from "./options.js";
import { filledLabel } from "./plan.js";
import { planStatusSchema } from "./results.js";

export const statusOptionsSchema = branchOptionsSchema.extend({
  /** A worktree's `path`. Only that one is listed, with its `diff`. */
  diffOf: filledLabel.optional(),
  /** Ask no forge, and show each pull request as it was last seen. */
  offline: z.boolean().optional(),
  /** For a caller that polls: a forge is not asked again for this many seconds. Default: 0. */
  maxAge: z.number().min(0).optional(),
});
export type StatusOptions = z.infer<typeof statusOptionsSchema>;

export const landWorkOptionsSchema = landOptionsSchema.omit({ expectedHashes: true }).extend({
  ...screenOptions,
  /** Of the uncommitted work, only these files and folders. */
  only: z.array(filledLabel).optional(),
  /** The id of a snapshot, as `diff` gives it. Just that lands, and later edits stay in the worktree. */
  snapshot: filledLabel.optional(),
  /** None of the uncommitted work. */
  committed: z.boolean().optional(),
  /** Replay the source's commits one by one. Only the last is checked. */
  keepCommits: z.boolean().optional(),
  /** Land work that has landed before, and was reverted, undone or reset away since. */
  again: z.boolean().optional(),
  /** Then remove the source's worktree and branch, unless they hold work that has not landed. */
  remove: z.boolean().optional(),
  /** Push the checked commit to a branch of the source's name, and open or update a pull request for it. */
  pr: z.boolean().optional(),
  /** Like `pr`, and the forge merges the request once its own rules are met. */
  autoMerge: z.boolean().optional(),
});
export type LandWorkOptions = z.infer<typeof landWorkOptionsSchema>;

export const startOptionsSchema = branchOptionsSchema.extend({
  /** Where the worktree goes. Default: `NAME` in a folder beside the main worktree. */
  path: filledLabel.optional(),
});
export type StartOptions = z.infer<typeof startOptionsSchema>;

export const snapshotsOptionsSchema = pageSchema.omit({ before: true });
export type SnapshotsOptions = z.infer<typeof snapshotsOptionsSchema>;

export const snapshotDiffOptionsSchema = abortableSchema.extend({
  /** An earlier snapshot of the same worktree, to compare with. */
  since: filledLabel.optional(),
});
export type SnapshotDiffOptions = z.infer<typeof snapshotDiffOptionsSchema>;

export const diffOptionsSchema = branchOptionsSchema.extend({
  ...snapshotDiffOptionsSchema.shape,
  /** Compare as `land` does with the same option. */
  pr: z.boolean().optional(),
  local: z.boolean().optional(),
  /** Show what this snapshot would land, and take no new one. */
  snapshot: filledLabel.optional(),
});
export type DiffOptions = z.infer<typeof diffOptionsSchema>;

export const restoreOptionsSchema = abortableSchema.extend({
  /** Only these files and folders, exactly as the snapshot has them. */
  paths: z.array(filledLabel).optional(),
});
export type RestoreOptions = z.infer<typeof restoreOptionsSchema>;

export const removeOptionsSchema = abortableSchema.extend({
  /** In place of names: every worktree whose work has all landed. */
  landed: z.boolean().optional(),
  /** Also if it has work that has not landed. */
  force: z.boolean().optional(),
});
export type RemoveOptions = z.infer<typeof removeOptionsSchema>;

export const syncOptionsSchema = branchOptionsSchema.extend({
  /** In place of names: every worktree but one that would conflict, or whose agent is in mid-turn. */
  all: z.boolean().optional(),
  /**
   * Sync only a worktree that has nothing to land, is at the commit where mfc left it, and needs no other dependencies.
   */
  ifIdle: z.boolean().optional(),
});
export type SyncOptions = z.infer<typeof syncOptionsSchema>;

export const whyOptionsSchema = abortableSchema.extend({
  /** Default: the file's latest change. */
  line: z.number().int().min(1).optional(),
});
export type WhyOptions = z.infer<typeof whyOptionsSchema>;

const byOrigin = {
  /** The plans that took work from the worktree that has, or had, this name. */
  worktree: filledLabel.optional(),
  /** The plans with the work of this agent session. The start of its id is enough. */
  session: filledLabel.optional(),
};

export const undoOptionsSchema = landOptionsSchema.extend(byOrigin);
export type UndoOptions = z.infer<typeof undoOptionsSchema>;

export const logFilterSchema = pageSchema.extend({
  ...byOrigin,
  /** Only those that landed in a batch, and whose own commit no check ran on. */
  unchecked: z.boolean().optional(),
  feature: z.string().optional(),
  status: planStatusSchema.optional(),
  /** A date, or an age such as "2 days ago". */
  since: z.union([z.string(), z.date()]).optional(),
  /** A file or folder that the plan touches. */
  file: z.string().optional(),
  /** Only those whose last run did not land, whatever their status. */
  failed: z.boolean().optional(),
  /** Text in the plan's feature, its message or one of its paths, in any case. */
  search: z.string().optional(),
});
export type LogFilter = z.infer<typeof logFilterSchema>;
