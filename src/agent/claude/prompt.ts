import type { Anthropic } from "@anthropic-ai/sdk";
import type { Answer, ContextFile, Failure, GenerationRequest, TargetFile } from "../../model/generation.js";
import type { Task } from "../../model/task.js";
import { block, quoted } from "./block.js";
import { RULES } from "./rules.js";

/**
 * These limits are in characters. A failure does not count towards `contextTokens`, and must not fill the model's
 * context window.
 */
const MOST_OUTPUT = 30_000;
const MOST_CHANGE = 100_000;

/** The parts that change least come first. Each system block ends a prefix that other tasks can read from the cache. */
export function promptFor(request: GenerationRequest): Pick<Anthropic.MessageCreateParams, "system" | "messages"> {
  const { instructions } = request.context;
  const isNested = ({ path }: ContextFile): boolean => path.includes("/");
  const tiers = [instructions.filter((file) => !isNested(file)), instructions.filter(isNested)];
  const texts = [RULES, ...tiers.map((tier) => paragraphs(tier.map((file) => fileBlock("instructions", file))))];
  return {
    system: texts.filter(Boolean).map((text) => ({ type: "text", text, cache_control: { type: "ephemeral" } })),
    messages: [{ role: "user", content: taskMessage(request) }],
  };
}

/** The long material comes first and the request last, because a model follows the request best in that order. */
function taskMessage({ task, files, context, answers, previousFailure }: GenerationRequest): string {
  const earlier = context.earlierTasks.map(
    (done) => `${done.id}: ${done.title} (${done.files.join(", ") || "no files"})`,
  );
  return paragraphs([
    section(
      "Related files",
      context.related.map((file) => fileBlock("file", file)),
    ),
    section("Finished tasks, and the files that they changed", [listBlock("finished", earlier)]),
    section("The task's own files", files.map(targetBlock)),
    section("The task", [block("task", taskText(task)), templateBlock(task)]),
    section("Warnings to take into account", [listBlock("warnings", context.warnings)]),
    section("The developer's answers", answers.map(answerBlock)),
    section("The previous attempt failed", previousFailure ? failureParts(previousFailure) : []),
    `Carry out task ${quoted(task.id)} now, and reply with the JSON object.`,
  ]);
}

function paragraphs(parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}

function section(heading: string, parts: string[]): string {
  const body = paragraphs(parts);
  return body && `# ${heading}\n\n${body}`;
}

function bullets(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

function listBlock(name: string, items: string[]): string {
  return items.length > 0 ? block(name, bullets(items)) : "";
}

function fileBlock(name: string, { path, content, truncated, reason }: ContextFile, planned?: string): string {
  return block(name, content, { path, planned, reason, truncated: truncated ? "true" : undefined });
}

function targetBlock({ content, operation, ...file }: TargetFile): string {
  if (content !== null) return fileBlock("file", { ...file, content }, operation);
  const state = operation === "create" ? "It does not exist yet." : "It is missing, or its text cannot be shown.";
  const reason = file.reason === undefined ? "" : ` Reason: ${quoted(file.reason)}.`;
  return `Planned: ${operation} ${quoted(file.path)}. ${state}${reason}`;
}

function taskText(task: Task): string {
  const field = (label: string, value: string | undefined): string[] => (value ? [`${label}: ${value}`] : []);
  const list = (label: string, items: string[]): string => (items.length > 0 ? `${label}:\n${bullets(items)}` : "");
  const fields = [
    ...field("Id", task.id),
    ...field("Title", task.title),
    ...field("Phase", task.phase),
    ...field("Action", task.action),
    ...field("File", task.file),
    ...field("Other files", task.otherFiles.join(", ")),
  ];
  const validations = task.validations.map(({ command, expected }) =>
    expected === undefined ? command : `${command}\n  Expected: ${expected}`,
  );
  return paragraphs([
    fields.join("\n"),
    task.description,
    list("Requirements", task.requirements),
    list("Gotchas", task.gotchas),
    list("Validation commands, run from the repository's root", validations),
  ]);
}

function templateBlock({ action, codeTemplate }: Task): string {
  if (codeTemplate === undefined) return "";
  const role =
    action === "CREATE"
      ? "The task's template is a starting point for the new file:"
      : "The task's template is only a fragment. It must not replace an existing file:";
  return `${role}\n${block("template", codeTemplate)}`;
}

function answerBlock({ taskId, question, answer }: Answer): string {
  return `${block("question", question, { task: taskId })}\n${block("answer", answer)}`;
}

function failureParts({ attempt, error, output, change }: Failure): string[] {
  return [
    `Nothing of attempt ${attempt} was kept, and the files above are without it. Find the cause, then give the whole ` +
      "change again, not a correction on top of it. If the cause was the service or the network, simply do the task.",
    change ? block("failed-change", abridged(change, MOST_CHANGE)) : "",
    block("error", abridged(error, MOST_OUTPUT)),
    output ? block("output", abridged(output, MOST_OUTPUT)) : "",
  ];
}

/** Keeps both ends of the text. A compiler's first errors matter most, and so do a test runner's last lines. */
function abridged(text: string, most: number): string {
  if (text.length <= most) return text;
  return `${text.slice(0, most / 2)}\n[${text.length - most} characters left out]\n${text.slice(-most / 2)}`;
}
