import * as z from "zod";
import { buildRecordSchema, progressSchema } from "./build.js";
import { errorReportSchema, type ErrorReport } from "./errors/error-report.js";
import type { MfcEvent } from "./events.js";
import { STAGED_PREFIX } from "./hooks.js";
import { checkResultSchema, planStatusSchema } from "./results.js";
import { clip, clipStart } from "../base/text.js";

const MOST_CHARACTERS = 4000;
const TYPES = [
  ...(["plan:created", "plan:executing", "plan:waiting", "plan:completed", "plan:failed", "plan:rolled_back"] as const),
  ...(["file:applied", "check:started", "check:finished"] as const),
  ...(["build:started", "build:question", "build:answered", "build:paused"] as const),
  ...(["build:completed", "build:failed", "build:cancelled"] as const),
  ...(["task:started", "task:validating", "task:completed", "task:failed", "events:lost"] as const),
] as const;

/** An event as other processes receive it: numbered, and small however large the plan is. */
export const loggedEventSchema = z.object({
  seq: z.number().describe("One more than that of the event before, in the whole repository."),
  type: z.enum(TYPES),
  at: z.string(),
  planId: z.string().optional(),
  buildId: z.string().optional(),
  featureId: z.string().optional(),
  totalFiles: z.number().optional(),
  message: z.string().optional(),
  path: z.string().optional(),
  phase: z.number().optional(),
  name: z.string().optional(),
  command: z.string().optional(),
  check: checkResultSchema.optional(),
  status: z.union([planStatusSchema, buildRecordSchema.shape.status]).optional(),
  branch: z.string().optional(),
  commit: z.string().optional(),
  dryRun: z.boolean().optional(),
  error: errorReportSchema.optional(),
  progress: progressSchema.optional(),
  question: z.string().optional(),
  taskId: z.string().optional(),
  title: z.string().optional(),
  attempt: z.number().optional(),
});
export type LoggedEvent = z.infer<typeof loggedEventSchema>;
export type UnnumberedEvent = Omit<LoggedEvent, "seq">;

const short = (text: string): string => clip(text, MOST_CHARACTERS);
const shortError = (error: ErrorReport | undefined): ErrorReport | undefined =>
  error && { code: error.code, message: short(error.message) };

/** Returns `undefined` for an event that matters only to its own process. */
export function toLogged(event: MfcEvent): UnnumberedEvent | undefined {
  if (event.type === "warning" || event.type === "plan:progress" || event.type === "check:output") return undefined;
  const { type, at } = event;
  if ("build" in event) {
    const { status, progress, question, commit, error } = event.build;
    const asked = { taskId: "taskId" in event ? event.taskId : undefined, question: question && short(question) };
    return { type, at, buildId: event.buildId, status, progress, ...asked, commit, error: shortError(error) };
  }
  if ("buildId" in event) {
    const { buildId, taskId, title, attempt } = event;
    const error = shortError("error" in event ? event.error : undefined);
    return { type, at, buildId, taskId, title: short(title), attempt, error };
  }
  const common = { type, at, planId: event.planId };
  if (event.planId.startsWith(STAGED_PREFIX)) return undefined;
  switch (event.type) {
    case "plan:created":
    case "plan:executing": {
      const dryRun = "dryRun" in event ? event.dryRun : undefined;
      return { ...common, featureId: short(event.plan.featureId), totalFiles: event.plan.totalFiles, dryRun };
    }
    case "plan:waiting":
      return { ...common, message: event.message };
    case "file:applied":
      return { ...common, path: event.path, phase: event.phase };
    case "check:started":
      return { ...common, name: short(event.name), command: short(event.command) };
    case "check:finished": {
      const { name, command, output } = event.check;
      const texts = { name: short(name), command: short(command), output: clipStart(output, MOST_CHARACTERS) };
      return { ...common, check: { ...event.check, ...texts } };
    }
    default: {
      const { status, branch, commit, dryRun, error } = event.result;
      return { ...common, status, branch, commit, dryRun, error: shortError(error) };
    }
  }
}
