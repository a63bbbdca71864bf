import path from "node:path";
import { parseJson } from "../../formats/documents/json.js";
import { validatePlan } from "../../formats/documents/plan-document.js";
import { describeProblem, MfcError } from "../../model/errors/errors.js";
import type { Generation, GenerationRequest } from "../../model/generation.js";
import { lacksContent, replacesContent, type FileChange } from "../../model/plan.js";
import { validate } from "../../model/errors/validate.js";
import { unusableReply } from "./failures.js";
import { replySchema, type ReplyFile } from "./reply-schema.js";

const FENCED = /^\s*```(?:json)?\s*\n([^]*)\n```\s*$/;

/**
 * Turns a complete reply into a question, or into a plan that has only `files`. Files that come with a question are
 * ignored.
 */
export function readReply(text: string, request: GenerationRequest): Generation {
  const reply = parse(text);
  if ("question" in reply) return reply;
  const withheld = withheldPaths(request);
  const faults = reply.files.flatMap((file) => {
    if (lacksContent(file)) return `${file.path} has neither content nor edits`;
    const source = file.from ?? file.path;
    return file.operation !== "create" && replacesContent(file) && withheld.has(path.posix.normalize(source))
      ? `${source} was not shown in full, so whole content would lose the rest; use edits`
      : [];
  });
  if (faults.length > 0) throw unusableReply(faults);
  return { change: JSON.stringify(reply) };
}

function parse(text: string): { question: string } | { files: FileChange[] } {
  if (text.trim() === "") throw unusableReply(["it has no text"]);
  try {
    const { value } = parseJson(FENCED.exec(text)?.[1] ?? text, { code: "GENERATOR_FAILED", name: "its text" });
    const reply = validate(replySchema, value, { code: "GENERATOR_FAILED", hint: "" });
    const question = reply.question?.trim();
    if (question) return { question };
    return { files: validatePlan({ value: { files: reply.files?.map(withoutBlanks) } }).files ?? [] };
  } catch (error) {
    throw error instanceof MfcError ? unusableReply(error.problems.map(describeProblem)) : error;
  }
}

/** A model that must fill in every key may write an empty value for one that it has no use for. */
function withoutBlanks(file: ReplyFile): ReplyFile {
  const edits = file.edits?.length ? file.edits.map(({ all, ...edit }) => (all ? { ...edit, all } : edit)) : null;
  const needsNoContent = edits !== null || file.operation === "delete" || file.operation === "rename";
  return {
    ...file,
    edits,
    from: file.from || null,
    content: (needsNoContent ? file.content || null : file.content) ?? null,
  };
}

/** The files that the request names but shows only in part, or not at all. */
function withheldPaths({ files, context }: GenerationRequest): Set<string> {
  const shown = [...files, ...context.related, ...context.instructions];
  const paths = new Set(shown.map((file) => file.path));
  for (const file of shown) if (!file.truncated && file.content !== null) paths.delete(file.path);
  return paths;
}
