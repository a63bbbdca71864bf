import { tipOf, type PlanRequest } from "../engine/index.js";
import type { Answer, GenerationCall, Generator } from "../model/generation.js";
import { filesNamedIn, failureOf, withoutSecrets, worthTelling, type FailedAttempt } from "./failed-attempts.js";
import { maskCredentials } from "./mask-credentials.js";
import { promptContext, type PromptSources } from "./prompt-context.js";
import type { Attempt } from "./repair-loop.js";
import { refuseUnseenLoss } from "./truncation-guard.js";

interface Assignment extends Pick<PromptSources, "task" | "base" | "earlierTasks">, Pick<GenerationCall, "onUsage"> {
  /** The task's attempts since it last succeeded, oldest first. */
  earlierAttempts: Attempt[];
  answers?: Answer[];
}

/**
 * A repair that failed only when it was landed has a commit. Its change was kept, so it is not reported as discarded.
 */
function failuresAmong(attempts: Attempt[]): FailedAttempt[] {
  return attempts.flatMap(({ attempt, error, commit, generatedCode }) => {
    const change = commit === undefined ? (generatedCode ?? undefined) : undefined;
    return error && error.code !== "INTERRUPTED" ? { attempt, error, change } : [];
  });
}

/** Asks the generator for one change to the request's target, and stores the change or its question in `attempt`. */
export async function generate(
  request: PlanRequest,
  generator: Generator,
  attempt: Attempt,
  assignment: Assignment,
): Promise<void> {
  const { context, target } = request;
  const { task, base, earlierTasks, answers = [], onUsage } = assignment;
  const commit = await tipOf(context, target);
  const failedAttempts = await withoutSecrets(context, commit, worthTelling(failuresAmong(assignment.earlierAttempts)));
  const problems = failedAttempts.flatMap(({ error }) => error.problems ?? []);
  const written = earlierTasks.flatMap(({ files }) => files);
  const shown = await promptContext(context, {
    task,
    commit,
    base,
    earlierTasks,
    blamed: filesNamedIn(problems, written),
  });
  const generation = { task, attempt: attempt.attempt, ...shown, previousFailure: failureOf(failedAttempts), answers };
  const onWait = (message: string): void => context.emit({ type: "warning", message });
  const masked = await maskCredentials(generation);
  const reply = await generator(masked.request, { commit, signal: context.signal, onUsage, onWait });
  if ("question" in reply) {
    attempt.question = reply.question;
  } else {
    const change = masked.restore(reply.change);
    await refuseUnseenLoss(request, generation, change);
    attempt.generatedCode = change;
  }
}
