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
import { NO_QUERY, queryFlag, route } from "./route.js";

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
          .describe("Use a forge's answers that are at most so many seconds old."),
        offline: queryFlag.describe("Ask no forge."),
        diffOf: z.string().optional().describe("A worktree's path. Lists that one alone, with its change as a patch."),
      }),
      answers: { 200: statusResultSchema },
    },
    async ({ repository, signal, query }) => ({ status: 200, body: await repository.status({ ...query, signal }) }),
  ),
  route(
    {
      name: "glance",
      method: "GET",
      path: "/api/glance",
      summary: "Show at once what was last found in each worktree, with its prompt and verdict, and the queue's runs",
      queue: "read",
      query: NO_QUERY,
      answers: { 200: glanceResultSchema },
    },
    async ({ repository, signal }) => ({ status: 200, body: await repository.glance({ signal }) }),
  ),
  route(
    {
      name: "land",
      method: "POST",
      path: "/api/land",
      summary: "Land a worktree, a branch or a commit, in a process that outlives the server",
      queue: "land",
      query: NO_QUERY,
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
      summary: "Answer when these plans have ended, or else the background landings that nobody has waited for",
      queue: "land",
      query: NO_QUERY,
      body: z.strictObject({ ids: z.array(filledLabel).optional() }),
      answers: { 200: waitResultSchema },
    },
    async ({ repository, signal, body }) => ({ status: 200, body: await repository.wait(body.ids, { signal }) }),
  ),
  route(
    {
      name: "diffWorktree",
      method: "POST",
      path: "/api/diff",
      summary: "Take a snapshot of a worktree, and show what it would land",
      queue: "edit",
      query: NO_QUERY,
      body: diffOptionsSchema.omit({ signal: true }).extend({ source: filledLabel }),
      answers: { 200: diffResultSchema },
    },
    async ({ repository, signal, body: { source, ...options } }) => ({
      status: 200,
      body: await repository.diff(source, { ...options, signal }),
    }),
  ),
  route(
    {
      name: "removeWorktrees",
      method: "POST",
      path: "/api/remove",
      summary: "Remove worktrees and their branches",
      queue: "land",
      query: NO_QUERY,
      body: removeOptionsSchema.omit({ signal: true }).extend({ names: z.array(filledLabel).optional() }),
      answers: { 200: removeResultSchema },
    },
    async ({ repository, signal, body: { names = [], ...options } }) => ({
      status: 200,
      body: await repository.remove(names, { ...options, signal }),
    }),
  ),
  route(
    {
      name: "undoPlans",
      method: "POST",
      path: "/api/undo",
      summary: "Reverse several plans, or those of a worktree or a session, with one checked commit",
      queue: "land",
      query: NO_QUERY,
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
    async ({ repository, signal, query: { worktree, limit } }) => ({
      status: 200,
      body: await repository.snapshots(worktree, { limit, signal }),
    }),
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
    async ({ repository, signal, id, query }) => ({
      status: 200,
      body: await repository.diffSnapshot(id, { ...query, signal }),
    }),
  ),
  route(
    {
      name: "forgetSnapshots",
      method: "POST",
      path: "/api/snapshots/forget",
      summary: "Delete a worktree's snapshots, prompts and kept files",
      queue: "edit",
      query: NO_QUERY,
      body: z.strictObject({ worktree: filledLabel }),
      answers: { 200: forgetResultSchema },
    },
    async ({ repository, signal, body }) => ({
      status: 200,
      body: await repository.forgetSnapshots(body.worktree, { signal }),
    }),
  ),
  route(
    {
      name: "syncWorktrees",
      method: "POST",
      path: "/api/sync",
      summary: "Bring the target into worktrees, and mark what conflicts in their files",
      queue: "land",
      query: NO_QUERY,
      body: syncOptionsSchema.omit({ signal: true }).extend({ names: z.array(filledLabel).optional() }),
      answers: { 200: syncResultSchema },
    },
    async ({ repository, signal, body: { names, ...options } }) => ({
      status: 200,
      body: await repository.sync(names, { ...options, signal }),
    }),
  ),
  route(
    {
      name: "restoreSnapshot",
      method: "POST",
      path: "/api/snapshots/:id/restore",
      summary: "Put a snapshot's files back, or make its worktree again",
      queue: "land",
      query: NO_QUERY,
      body: restoreOptionsSchema.omit({ signal: true }),
      answers: { 200: restoreResultSchema },
    },
    async ({ repository, signal, id, body }) => ({
      status: 200,
      body: await repository.restore(id, { ...body, signal }),
    }),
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
    async ({ repository, signal, query: { file, line } }) => ({
      status: 200,
      body: await repository.why(file, { line, signal }),
    }),
  ),
];
