import * as z from "zod";
import { required } from "../../base/collections.js";
import { glanceResultSchema } from "../../model/views/glance.js";
import { filledLabel } from "../../model/plan.js";
import { queuedResultSchema, waitResultSchema } from "../../model/results.js";
import {
  diffResultSchema,
  forgetResultSchema,
  restoreResultSchema,
  snapshotDiffSchema,
  snapshotsResultSchema,
  whyResultSchema,
} from "../../model/snapshots.js";
import {
  diffOptionsSchema,
  landWorkOptionsSchema,
  removeOptionsSchema,
  restoreOptionsSchema,
  syncOptionsSchema,
  undoOptionsSchema,
} from "../../model/work-options.js";
import { removeResultSchema, statusResultSchema, syncResultSchema } from "../../model/worktrees.js";
import { answerWithResult, executionResult, inBackground } from "./plans.js";
import { ok, queryFlag, route } from "./route.js";

export const worktreeRoutes = [
  route(
    {
      name: "listWorktrees",
      method: "GET",
      path: "/api/worktrees",
      summary: "Show the queue, and what each worktree would land",
      queue: "read",
      query: z.strictObject({
        branch: z.string().optional(),
        maxAge: z.coerce
          .number()
          .min(0)
          .optional()
          .describe("Reuse a forge's answers that are at most this many seconds old."),
        offline: queryFlag.describe("Do not contact the forge."),
        diffOf: z.string().optional().describe("A worktree's path. Lists that one alone, with its change as a patch."),
      }),
      answers: { 200: statusResultSchema },
    },
    ({ repository, signal, query }) => ok(repository.status({ ...query, signal })),
  ),
  route(
    {
      name: "glance",
      method: "GET",
      path: "/api/glance",
      summary: "Show each worktree as it was last seen, with its last prompt and landing, and the queue",
      queue: "read",
      answers: { 200: glanceResultSchema },
    },
    ({ repository, signal }) => ok(repository.glance({ signal })),
  ),
  route(
    {
      name: "land",
      method: "POST",
      path: "/api/land",
      summary: "Land a worktree, a branch or a commit, in a process that outlives the server",
      queue: "land",
      body: landWorkOptionsSchema.omit({ signal: true }).extend({ source: filledLabel, ...inBackground }),
      answers: { 200: executionResult, 202: queuedResultSchema },
    },
    async ({ repository, signal, body: { source, background, ...options } }) => {
      const started = await repository.landInBackground(source, { ...options, signal });
      if (started.status !== "queued" || background) return answerWithResult(started);
      return answerWithResult(required((await repository.wait([started.planId], { signal })).results[0]));
    },
  ),
  route(
    {
      name: "waitForPlans",
      method: "POST",
      path: "/api/wait",
      summary: "Wait for these landings, or else for the background landings that nobody has waited for",
      queue: "land",
      body: z.strictObject({ ids: z.array(filledLabel).optional() }),
      answers: { 200: waitResultSchema },
    },
    ({ repository, signal, body }) => ok(repository.wait(body.ids, { signal })),
  ),
  route(
    {
      name: "diffWorktree",
      method: "POST",
      path: "/api/diff",
      summary: "Take a snapshot of a worktree, and show what it would land",
      queue: "edit",
      body: diffOptionsSchema.omit({ signal: true }).extend({ source: filledLabel }),
      answers: { 200: diffResultSchema },
    },
    ({ repository, signal, body: { source, ...options } }) => ok(repository.diff(source, { ...options, signal })),
  ),
  route(
    {
      name: "removeWorktrees",
      method: "POST",
      path: "/api/remove",
      summary: "Remove worktrees and their branches",
      queue: "land",
      body: removeOptionsSchema.omit({ signal: true }).extend({ names: z.array(filledLabel).optional() }),
      answers: { 200: removeResultSchema },
    },
    ({ repository, signal, body: { names = [], ...options } }) => ok(repository.remove(names, { ...options, signal })),
  ),
  route(
    {
      name: "undoPlans",
      method: "POST",
      path: "/api/undo",
      summary: "Reverse several landings, or those of a worktree or a session, with one checked commit",
      queue: "land",
      body: undoOptionsSchema.omit({ signal: true }).extend({ ids: z.array(filledLabel).optional(), ...inBackground }),
      answers: { 200: executionResult, 202: queuedResultSchema },
    },
    async ({ repository, signal, body: { ids, background, ...options } }) =>
      answerWithResult(await repository[background ? "undoInBackground" : "undo"](ids, { ...options, signal })),
  ),
  route(
    {
      name: "listSnapshots",
      method: "GET",
      path: "/api/snapshots",
      summary: "List a worktree's snapshots, newest first",
      queue: "read",
      query: z.strictObject({ worktree: filledLabel.optional(), limit: z.coerce.number().int().min(0).optional() }),
      answers: { 200: snapshotsResultSchema },
    },
    ({ repository, signal, query: { worktree, limit } }) => ok(repository.snapshots(worktree, { limit, signal })),
  ),
  route(
    {
      name: "diffSnapshot",
      method: "GET",
      path: "/api/snapshots/:id/diff",
      summary: "Show how a snapshot's files differ from those of another, or else from its commit",
      queue: "read",
      query: z.strictObject({ since: filledLabel.optional() }),
      answers: { 200: snapshotDiffSchema },
    },
    ({ repository, signal, id, query }) => ok(repository.diffSnapshot(id, { ...query, signal })),
  ),
  route(
    {
      name: "forgetSnapshots",
      method: "POST",
      path: "/api/snapshots/forget",
      summary: "Delete a worktree's snapshots, prompts and kept files",
      queue: "edit",
      body: z.strictObject({ worktree: filledLabel }),
      answers: { 200: forgetResultSchema },
    },
    ({ repository, signal, body }) => ok(repository.forgetSnapshots(body.worktree, { signal })),
  ),
  route(
    {
      name: "syncWorktrees",
      method: "POST",
      path: "/api/sync",
      summary: "Bring the target into worktrees, and mark what conflicts in their files",
      queue: "land",
      body: syncOptionsSchema.omit({ signal: true }).extend({ names: z.array(filledLabel).optional() }),
      answers: { 200: syncResultSchema },
    },
    ({ repository, signal, body: { names, ...options } }) => ok(repository.sync(names, { ...options, signal })),
  ),
  route(
    {
      name: "restoreSnapshot",
      method: "POST",
      path: "/api/snapshots/:id/restore",
      summary: "Put a snapshot's files back, or make its worktree again",
      queue: "land",
      body: restoreOptionsSchema.omit({ signal: true }),
      answers: { 200: restoreResultSchema },
    },
    ({ repository, signal, id, body }) => ok(repository.restore(id, { ...body, signal })),
  ),
  route(
    {
      name: "why",
      method: "GET",
      path: "/api/why",
      summary: "Show the commit, worktree, agent and prompts behind a file or a line",
      queue: "read",
      query: z.strictObject({ file: filledLabel, line: z.coerce.number().int().min(1).optional() }),
      answers: { 200: whyResultSchema },
    },
    ({ repository, signal, query: { file, line } }) => ok(repository.why(file, { line, signal })),
  ),
];
