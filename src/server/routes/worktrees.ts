import * as z from "zod";
import { filledLabel } from "../../model/plan.js";
import { landWorkOptionsSchema } from "../../model/work-options.js";
import { statusResultSchema } from "../../model/worktrees.js";
import { answerWithResult, executionResult } from "./plans.js";
import { NO_QUERY, route } from "./route.js";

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
        diffOf: z.string().optional().describe("A worktree's path. Lists that one alone, with its change as a patch."),
      }),
      answers: { 200: statusResultSchema },
    },
    async ({ repository, signal, query }) => ({ status: 200, body: await repository.status({ ...query, signal }) }),
  ),
  route(
    {
      name: "land",
      method: "POST",
      path: "/api/land",
      summary: "Land a worktree, a branch or a commit, and answer when that has ended",
      queue: "land",
      query: NO_QUERY,
      body: landWorkOptionsSchema.omit({ signal: true }).extend({ source: filledLabel }),
      answers: { 200: executionResult },
    },
    async ({ repository, signal, body: { source, ...options } }) =>
      answerWithResult(await repository.land(source, { ...options, signal })),
  ),
];
