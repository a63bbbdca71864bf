import { previewText, tipOf, type PlanRequest } from "../engine/index.js";
import { MfcError } from "../model/errors/errors.js";
import type { ImpactedFile } from "../model/impact.js";
import type { Requirement } from "../model/requirement.js";
import { newTask } from "../model/task.js";
import { chooseGenerator, GENERATOR_HINT } from "./choose-generator.js";
import { generate } from "./generate.js";
import { readChange } from "./generated-files.js";
import type { Attempt } from "./repair-loop.js";

/** Every kind of generator can write a file, so it gives its answer in this one. The file never lands. */
const ANSWER_FILE = "mfc-chosen-files.txt";

/** Asks the configured generator which of the `candidates` the requirement needs. */
export async function chooseFiles(
  request: PlanRequest,
  { id, description, criteria }: Requirement,
  candidates: Pick<ImpactedFile, "path" | "reason">[],
): Promise<string[]> {
  const { context, target } = request;
  const generator = chooseGenerator(context);
  if (!generator)
    throw new MfcError("GENERATOR_UNAVAILABLE", "There is no generator to choose the files.", { hint: GENERATOR_HINT });
  const task = newTask({
    id: "choose",
    title: id,
    action: "CREATE",
    file: ANSWER_FILE,
    description: [
      `Do not build the feature yet. In ${ANSWER_FILE}, list those of these files that it must change or create, one path to a line:`,
      ...candidates.map(({ path, reason }) => `${path}: ${reason}`),
    ].join("\n"),
    requirements: [description, ...criteria],
  });
  const assignment = {
    task,
    earlierAttempts: [],
    base: await tipOf(context, target),
    earlierTasks: [],
    onUsage: () => {},
  };
  const reply: Attempt = { attempt: 1, generatedCode: null };
  await generate(request, generator, reply, assignment);
  const answer =
    reply.generatedCode !== null
      ? (await readChange(request, reply.generatedCode)).files.find(({ path }) => path === ANSWER_FILE)
      : undefined;
  const lines = new Set((answer ? await previewText(context, answer) : "").split("\n").map((line) => line.trim()));
  const chosen = candidates.flatMap(({ path }) => (lines.has(path) ? path : []));
  if (chosen.length > 0) return chosen;
  const message =
    reply.question !== undefined ? `The generator asks: ${reply.question}` : "The generator chose none of the files.";
  throw new MfcError("GENERATOR_FAILED", message, { hint: "Say more in the requirement, or plan without --choose." });
}
