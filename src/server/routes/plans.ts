import * as z from "zod";
import type { ExecutionResult, QueuedResult } from "../../index.js";
import { errorReportSchema } from "../../model/errors/error-report.js";
import { applyOptionsSchema, inputFormatSchema, landOptionsSchema } from "../../model/options.js";
import { changePlanSchema, planInputSchema } from "../../model/plan.js";
import { messageOfPlan } from "../../model/views/plan-title.js";
import { requirementSchema } from "../../model/requirement.js";
import {
  executionResultSchema,
  planLogSchema,
  planProgressSchema,
  planStatusSchema,
  queuedResultSchema,
  runningCheckSchema,
} from "../../model/results.js";
import { statusOf, type Answer } from "../answer.js";
import { paged, pageQuery } from "./paging.js";
import { NO_BODY, ok, queryFlag, route } from "./route.js";

const changePlan = changePlanSchema.meta({ id: "ChangePlan" });
export const executionResult = executionResultSchema.meta({ id: "ExecutionResult" });
const planLog = planLogSchema
  .extend({
    planContent: changePlan,
    diff: z.string().nullable().optional(),
    worktree: z.object({ name: z.string(), path: z.string() }).optional(),
    isRunning: z.boolean().optional(),
    liveOutput: z.array(runningCheckSchema).optional(),
    progress: planProgressSchema.omit({ checks: true }).optional(),
  })
  .meta({ id: "PlanLog" });
const briefPlan = planLogSchema
  .pick({
    planId: true,
    featureId: true,
    createdAt: true,
    status: true,
    branch: true,
    commit: true,
    undoes: true,
    undoneBy: true,
    fixedBy: true,
    skipped: true,
    pullRequest: true,
    dryRun: true,
    failureReason: true,
    executionStartedAt: true,
    executionCompletedAt: true,
  })
  .extend({
    totalFiles: z.number(),
    message: z.string().optional(),
    error: errorReportSchema.pick({ code: true, wasCancelled: true }).optional(),
  })
  .meta({ id: "BriefPlan" });
export type BriefPlan = z.infer<typeof briefPlan>;

export const inBackground = {
  background: z
    .boolean()
    .optional()
    .describe("Answer as soon as it starts. It runs in a process that outlives the server."),
};

export function answerWithResult(result: ExecutionResult | QueuedResult): Answer {
  if (result.status === "queued") return { status: 202, body: result };
  return { status: result.error ? statusOf(result.error) : 200, body: result };
}

export const planRoutes = [
  route(
    {
      name: "listPlans",
      method: "GET",
      path: "/api/plans",
      summary: "List plans, newest first",
      queue: "read",
      query: pageQuery.extend({
        feature: z.string().optional(),
        status: planStatusSchema.optional(),
        since: z.string().optional().describe('A date, or an age such as "2 days ago".'),
        file: z.string().optional().describe("A file or folder that the plan touches."),
        worktree: z.string().optional().describe("Only those with this worktree's work."),
        session: z.string().optional().describe("Only those with the work of this agent session."),
        failed: queryFlag.describe("Only those whose last run did not land."),
        search: z
          .string()
          .optional()
          .describe("The start of the plan's id or its commit's, or text in its message or a path."),
      }),
      answers: { 200: z.union([z.array(planLog), z.array(briefPlan)]) },
    },
    ({ repository, signal, query }) => {
      const { brief: _brief, ...filter } = query;
      return paged(query, {
        path: "/api/plans",
        fetch: (limit) => repository.log({ ...filter, limit, signal }),
        idOf: (record) => record.planId,
        toBrief: (record) =>
          briefPlan.parse({
            ...record,
            totalFiles: record.files.length,
            message: messageOfPlan(record),
          }),
      });
    },
  ),
  route(
    {
      name: "createPlan",
      method: "POST",
      path: "/api/plans",
      summary: "Validate, order and log a plan, a requirement, or a change in any format that apply reads",
      queue: "edit",
      query: z.strictObject({
        branch: z.string().optional(),
        format: inputFormatSchema.optional(),
        allowPlaceholders: queryFlag,
        ignoreCodeBlocks: queryFlag,
      }),
      document: z.union([planInputSchema.meta({ id: "Plan" }), requirementSchema.meta({ id: "FeatureRequirement" })]),
      answers: { 201: changePlan },
    },
    async ({ repository, signal, query, bytes }) => {
      const plan = await repository.plan(bytes, { ...query, signal });
      const error = plan.validationResult.valid ? undefined : (await repository.show(plan.id)).error;
      const headers = { location: `/api/plans/${plan.id}` };
      return { status: error ? statusOf(error) : 201, body: { ...plan, error }, headers };
    },
  ),
  route(
    {
      name: "showPlan",
      method: "GET",
      path: "/api/plans/:id",
      summary: "Show one plan",
      queue: "read",
      query: z.strictObject({ diff: queryFlag.describe("Add its change as a patch; null if it was never built.") }),
      answers: { 200: planLog },
    },
    ({ repository, signal, id, query }) => ok(repository.show(id, { ...query, signal })),
  ),
  route(
    {
      name: "executePlan",
      method: "POST",
      path: "/api/plans/:id/execute",
      summary: "Apply a logged plan",
      queue: "land",
      body: applyOptionsSchema.omit({ signal: true, generate: true, format: true }).extend(inBackground),
      answers: { 200: executionResult, 202: queuedResultSchema },
    },
    async ({ repository, signal, id, body: { background, ...options } }) =>
      answerWithResult(
        await repository[background ? "applyByIdInBackground" : "applyById"](id, { ...options, signal }),
      ),
  ),
  route(
    {
      name: "undoPlan",
      method: "POST",
      path: "/api/plans/:id/undo",
      summary: "Reverse a plan with a new checked commit",
      queue: "land",
      body: landOptionsSchema.omit({ signal: true }).extend(inBackground),
      answers: { 200: executionResult, 202: queuedResultSchema },
    },
    async ({ repository, signal, id, body: { background, ...options } }) =>
      answerWithResult(await repository[background ? "undoInBackground" : "undo"](id, { ...options, signal })),
  ),
  route(
    {
      name: "cancelPlan",
      method: "POST",
      path: "/api/plans/:id/cancel",
      summary: "Stop a plan that is waiting or running, in whichever process",
      queue: "edit",
      body: NO_BODY,
      answers: { 200: z.object({ planId: z.string(), status: z.enum(["cancelled", "stopping", "completed"]) }) },
    },
    ({ repository, signal, id }) => ok(repository.cancel(id, { signal })),
  ),
];
