import { tipOf } from "../engine/repo/commits.js";
import type { Start } from "../engine/input/request.js";
import type { Answer, Generation, GenerationCall, Generator } from "../model/generation.js";
import { prime, type Priming } from "./prompt-context.js";
import { blamedBy, failureOf, withoutSecrets, worthTelling, type Setback } from "./failed-attempts.js";
import { refuseUnseenLoss } from "./truncation-guard.js";

interface Assignment extends Pick<Priming, "task" | "base" | "earlierTasks">, Pick<GenerationCall, "onUsage"> {
  attempt: number;
  /** Oldest first. */
  setbacks: Setback[];
  answers?: Answer[];
}

/** Asks for one change to the commit of `start`'s target. */
export async function generate(start: Start, generator: Generator, assignment: Assignment): Promise<Generation> {
  const { context, target } = start;
  const { task, attempt, base, earlierTasks, answers, onUsage } = assignment;
  const commit = await tipOf(context, target);
  const setbacks = await withoutSecrets(context, worthTelling(assignment.setbacks));
  const problems = setbacks.flatMap(({ error }) => error.problems ?? []);
  const written = earlierTasks.flatMap(({ files }) => files);
  const primed = await prime(context, { task, commit, base, earlierTasks, blamed: blamedBy(problems, written) });
  const request = { task, attempt, ...primed, previousFailure: failureOf(setbacks), answers };
  const reply = await generator(request, { commit, signal: context.signal, onUsage });
  if ("change" in reply) await refuseUnseenLoss(start, request, reply.change);
  return reply;
}
