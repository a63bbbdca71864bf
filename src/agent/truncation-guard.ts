import { decodeText } from "../base/text.js";
import { readCommitted, tipOf, type PlanRequest } from "../engine/index.js";
import { MfcError, refuseIfAny, type Problem } from "../model/errors/errors.js";
import type { GenerationRequest } from "../model/generation.js";
import { replacesContent, sourcePathOf, type FileChange } from "../model/plan.js";
import { pathFault } from "../plan/path-rules.js";
import { readChange } from "./generated-files.js";

/** A command may drop this many lines from any file that the request did not name. */
const FEW_LINES = 20;

/**
 * Refuses whole content for a file that the generator has not seen in full. A command can read the file in its
 * workspace, so its content is accepted if it keeps most of the lines that the request left out.
 */
export async function refuseUnseenLoss(
  request: PlanRequest,
  generation: GenerationRequest,
  change: string,
): Promise<void> {
  const { context, target } = request;
  const commit = await tipOf(context, target);
  const canRead = context.config.generator?.command !== undefined;
  const named = [...generation.files, ...generation.context.instructions, ...generation.context.related];
  const problems: Problem[] = [];
  for (const file of await filesIn(request, change)) {
    const source = sourcePathOf(file);
    if (source === undefined || !replacesContent(file) || pathFault(source) !== undefined) continue;
    const views = named.filter(({ path }) => path === source);
    if (views.some(({ content, truncated }) => content !== null && !truncated)) continue;
    const bytes = await readCommitted(context, commit, source);
    if (!bytes) continue;
    const { lost, unseen } = lossOf(decodeText(bytes).text, views[0]?.content ?? "", textOf(file));
    if (canRead ? lost <= Math.max(unseen / 2, views.length > 0 ? 0 : FEW_LINES) : lost === 0) continue;
    const message = `${source} was not shown in full, so whole content would lose the rest; use edits.`;
    problems.push({ code: "GENERATOR_FAILED", file: source, message, hint: "Or raise generator.contextTokens." });
  }
  refuseIfAny(problems);
}

/**
 * A change that cannot be read is not refused here. That happens when it is applied, so that the attempt keeps its
 * text.
 */
async function filesIn(request: PlanRequest, change: string): Promise<FileChange[]> {
  try {
    return (await readChange(request, change)).files;
  } catch (error) {
    if (error instanceof MfcError && error.exitCode <= 4) return [];
    throw error;
  }
}

function textOf({ content, contentBase64 = "" }: FileChange): string {
  return content ?? decodeText(Buffer.from(contentBase64, "base64")).text;
}

function linesOf(text: string): string[] {
  return text.split("\n").flatMap((line) => line.trim() || []);
}

/**
 * `unseen` counts the lines of `old` after the part that was `shown`. `lost` counts those of them that `next` lacks.
 */
function lossOf(old: string, shown: string, next: string): { unseen: number; lost: number } {
  const left = new Map<string, number>();
  for (const line of linesOf(next)) left.set(line, (left.get(line) ?? 0) + 1);
  const take = (line: string): boolean => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count > 0;
  };
  linesOf(shown).forEach(take);
  const rest = linesOf(old.slice(shown.length));
  return { unseen: rest.length, lost: rest.filter((line) => !take(line)).length };
}
