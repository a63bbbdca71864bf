import { tipOf, type PlanRequest } from "../engine/index.js";
import type { Answer, Generation, GenerationCall, Generator } from "../model/generation.js";
import { blamedBy, failureOf, withoutSecrets, worthTelling, type FailedAttempt } from "./failed-attempts.js";
import { promptContext, type PromptSources } from "./prompt-context.js";
import { refuseUnseenLoss } from "./truncation-guard.js";

interface Assignment extends Pick<PromptSources, "task" | "base" | "earlierTasks">, Pick<GenerationCall, "onUsage"> {
  attempt: number;
  /** Oldest first. */
  failedAttempts: FailedAttempt[];
  answers?: Answer[];
}

/** Asks for one change to the commit of `start`'s target. */
export async function generate(
  request: PlanRequest,
  generator: Generator,
  assignment: Assignment,
): Promise<Generation> {
  const { context, target } = request;
  const { task, attempt, base, earlierTasks, answers = [], onUsage } = assignment;
  const commit = await tipOf(context, target);
  const failedAttempts = await withoutSecrets(context, worthTelling(assignment.failedAttempts));
  const problems = failedAttempts.flatMap(({ error }) => error.problems ?? []);
  const written = earlierTasks.flatMap(({ files }) => files);
  const shown = await promptContext(context, { task, commit, base, earlierTasks, blamed: blamedBy(problems, written) });
  const generation = { task, attempt, ...shown, previousFailure: failureOf(failedAttempts), answers };
  const onWait = (message: string): void => context.emit({ type: "warning", message });
  const reply = await generator(generation, { commit, signal: context.signal, onUsage, onWait });
  if ("change" in reply) await refuseUnseenLoss(request, generation, reply.change);
  return reply;
}
