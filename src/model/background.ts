import * as z from "zod";

export const queuedResultSchema = z.object({ planId: z.string(), status: z.literal("queued") });
/** A landing that has taken its work, and goes on in a process of its own. */
export type QueuedResult = z.infer<typeof queuedResultSchema>;

export const waitResultSchema = z.object({ results: z.array(executionResultSchema) });
export type WaitResult = z.infer<typeof waitResultSchema>;

/** With this as its last argument, the program does one `BackgroundJob` that its parent sends. */
export const AS_BACKGROUND_JOB = "--as-background-job";

/** What a process of its own is to do, in the repository that holds the folder `cwd`. */
export type BackgroundJob = { cwd: string } & (
  | { kind: "land"; source: string | undefined; options: Omit<LandWorkOptions, "signal"> }
  | { kind: "turn"; options: Omit<TurnOptions, "signal">; endedAt: number }
);

/** That process's one answer. */
export type JobAnswer<Result> = { warnings: string[] } & ({ result: Result } | { error: ErrorReport });
