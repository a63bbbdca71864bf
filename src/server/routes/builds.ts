import * as z from "zod";
import { MfcError, type BuildExecution } from "../../index.js";
import { attemptSchema, buildExecutionSchema, buildOptionsSchema } from "../../model/build.js";
import { filledLabel } from "../../model/plan.js";
import { serverError, type Answer } from "../answer.js";
import { paged, pageQuery } from "./paging.js";
import { NO_BODY, ok, route, type Call } from "./route.js";
import { confineSpecPath } from "./spec-path.js";

const attempt = attemptSchema.meta({ id: "TaskExecution" });
const build = buildExecutionSchema.extend({ attempts: z.array(attempt) }).meta({ id: "BuildExecution" });
const briefBuild = build.omit({ tasks: true, skipped: true, attempts: true, answers: true }).meta({ id: "BriefBuild" });
export type BriefBuild = z.infer<typeof briefBuild>;

/** Answers 202 as soon as the build starts, or 200 if it has nothing to run. */
async function inBackground(call: Call, run: () => Promise<BuildExecution>): Promise<Answer> {
  const { repository, answerEarly, isAtBuildLimit } = call;
  if (isAtBuildLimit)
    return serverError("SERVER_BUSY", "The server is running too many builds.", "Wait for one, or cancel one.");
  repository.on("build:started", (event) =>
    answerEarly({ status: 202, body: event.build, headers: { location: `/api/builds/${event.buildId}` } }),
  );
  return { status: 200, body: await run() };
}

const RUNS = { method: "POST", queue: "edit", answers: { 200: build, 202: build } } as const;
const READS = { method: "GET", queue: "read" } as const;

export const buildRoutes = [
  route(
    {
      ...READS,
      name: "listBuilds",
      path: "/api/builds",
      summary: "List builds, newest first",
      query: pageQuery,
      answers: { 200: z.union([z.array(build), z.array(briefBuild)]) },
    },
    ({ repository, signal, query }) =>
      paged(query, {
        path: "/api/builds",
        fetch: (limit) => repository.listBuilds({ limit, before: query.before, signal }),
        idOf: ({ id }) => id,
        toBrief: (whole) => briefBuild.parse(whole),
      }),
  ),
  route(
    {
      ...RUNS,
      name: "startBuild",
      path: "/api/builds",
      summary: "Start a build, and answer at once",
      body: z.strictObject({
        specPath: filledLabel.describe("A task list inside the checkout, from the repository's root."),
        options: buildOptionsSchema.omit({ signal: true, ask: true }).optional(),
      }),
    },
    (call) => {
      const { repository, signal, body } = call;
      const file = confineSpecPath(repository.root, body.specPath);
      const isAtBuildLimit = call.isAtBuildLimit && !body.options?.dryRun;
      return inBackground({ ...call, isAtBuildLimit }, () => repository.build(file, { ...body.options, signal })).catch(
        (error: unknown) => {
          // 400 rather than 404, because the unknown task is named in the body and not in the URL.
          const isUnknown = error instanceof MfcError && error.code === "UNKNOWN_TASK";
          if (isUnknown) return { status: 400, body: { error: error.report() } };
          throw error;
        },
      );
    },
  ),
  route(
    { ...READS, name: "showBuild", path: "/api/builds/:id", summary: "Show one build", answers: { 200: build } },
    ({ repository, signal, id }) => ok(repository.showBuild(id, { signal })),
  ),
  route(
    {
      ...READS,
      name: "listAttempts",
      path: "/api/builds/:id/tasks",
      summary: "List every attempt at a build's tasks",
      answers: { 200: z.array(attempt) },
    },
    async ({ repository, signal, id }) => ({
      status: 200,
      body: (await repository.showBuild(id, { signal })).attempts,
    }),
  ),
  route(
    {
      ...RUNS,
      name: "resumeBuild",
      path: "/api/builds/:id/resume",
      summary: "Resume a paused, failed or interrupted build",
      body: NO_BODY,
    },
    (call) => inBackground(call, () => call.repository.resumeBuild(call.id, { signal: call.signal })),
  ),
  route(
    {
      ...RUNS,
      name: "retryTask",
      path: "/api/builds/:id/retry/:taskId",
      summary: "Run one task again, and then resume the build",
      body: NO_BODY,
    },
    (call) => inBackground(call, () => call.repository.retryTask(call.id, call.taskId, { signal: call.signal })),
  ),
  route(
    {
      ...RUNS,
      name: "answerBuild",
      path: "/api/builds/:id/answer",
      summary: "Record the answer to a build's question",
      body: z
        .strictObject({
          answer: filledLabel.optional(),
          text: filledLabel.optional().describe("Another name for answer."),
          questionId: filledLabel
            .optional()
            .describe("The build's questionId. If it now asks another question, the answer is refused."),
          resume: z.boolean().optional().describe("Resume the build too."),
        })
        .refine(({ answer, text }) => (answer ?? text) !== undefined, { path: ["answer"], message: "is required" }),
    },
    async (call) => {
      const { repository, signal, id, body } = call;
      const answer = (): Promise<BuildExecution> =>
        repository.answerBuild(id, body.answer ?? body.text ?? "", { signal, questionId: body.questionId });
      if (!body.resume) return { status: 200, body: await answer() };
      return inBackground(call, async () => repository.resumeBuild((await answer()).id, { signal }));
    },
  ),
  route(
    {
      name: "cancelBuild",
      method: "POST",
      path: "/api/builds/:id/cancel",
      summary: "Stop a build, and discard its checkpoints",
      queue: "edit",
      body: NO_BODY,
      answers: { 200: build },
    },
    ({ repository, signal, id }) => ok(repository.cancelBuild(id, { signal })),
  ),
];
