import * as z from "zod";
import type { Task } from "./task.js";

export interface ContextFile {
  path: string;
  content: string;
  /** Only the start fitted the budget. */
  truncated?: boolean;
  /** Why it is shown. */
  reason?: string;
}

export interface TargetFile extends Omit<ContextFile, "content"> {
  operation: "create" | "modify" | "delete";
  /** `null` if there is no such file yet, or it cannot be shown. */
  content: string | null;
}

export interface GenerationContext {
  /** The project's CLAUDE.md and AGENTS.md, outermost first. */
  instructions: ContextFile[];
  related: ContextFile[];
  earlierTasks: { id: string; title: string; files: string[] }[];
  warnings: string[];
}

export interface Failure {
  attempt: number;
  error: string;
  /** A check's output, or each edit that did not fit. */
  output: string;
  /** The change that failed. None of it is in the files. */
  change?: string;
}

export const answerSchema = z.object({ taskId: z.string(), question: z.string(), answer: z.string() });
export type Answer = z.infer<typeof answerSchema>;

/** What a generator is asked. A generator command gets it as JSON on standard input. */
export interface GenerationRequest {
  task: Task;
  /** From 1. */
  attempt: number;
  files: TargetFile[];
  context: GenerationContext;
  previousFailure?: Failure;
  answers: Answer[];
}

export const usageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadTokens: z.number(),
  cacheWriteTokens: z.number(),
});
export type Usage = z.infer<typeof usageSchema>;

/** `change` is text in any format that `apply` reads. */
export type Generation = { change: string } | { question: string };

export interface GenerationCall {
  /** The commit that the change is for; `null` before the first. */
  commit: string | null;
  signal: AbortSignal | undefined;
  /** Called with the tokens that were used, even if the reply was unusable. */
  onUsage: (usage: Usage) => void;
  /** Says why the reply will take long. */
  onWait: (message: string) => void;
}

/** Rejects with GENERATOR_FAILED where another attempt may help, and with GENERATOR_UNAVAILABLE where none can. */
export type Generator = (request: GenerationRequest, call: GenerationCall) => Promise<Generation>;

export function addUsage(sum: Usage | undefined, more: Usage): Usage {
  const add = (key: keyof Usage): number => (sum?.[key] ?? 0) + more[key];
  return {
    inputTokens: add("inputTokens"),
    outputTokens: add("outputTokens"),
    cacheReadTokens: add("cacheReadTokens"),
    cacheWriteTokens: add("cacheWriteTokens"),
  };
}
