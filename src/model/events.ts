import type { BuildExecution } from "./build.js";
import type { ErrorReport } from "./errors/errors.js";
import type { ChangePlan } from "./plan.js";
import type { CheckResult, ExecutionResult } from "./results.js";

interface BuildFields {
  buildId: string;
  build: BuildExecution;
}

interface TaskFields {
  buildId: string;
  taskId: string;
  title: string;
  attempt: number;
}

interface EventFields {
  "plan:created": { planId: string; plan: ChangePlan };
  "plan:executing": { planId: string; plan: ChangePlan; dryRun?: boolean };
  /** A step that may take a while has begun. */
  "plan:progress": { planId: string; message: string };
  /** The plan is held up by another process. */
  "plan:waiting": { planId: string; message: string };
  "file:applied": { planId: string; path: string; phase: number };
  "check:started": { planId: string; name: string; command: string };
  "check:output": { planId: string; name: string; text: string };
  "check:finished": { planId: string; check: CheckResult };
  "plan:completed": { planId: string; result: ExecutionResult };
  "plan:failed": { planId: string; result: ExecutionResult };
  "plan:rolled_back": { planId: string; result: ExecutionResult };
  /** It has begun, or been resumed. */
  "build:started": BuildFields;
  "build:question": BuildFields & { taskId: string; question: string };
  "build:answered": BuildFields;
  "build:paused": BuildFields;
  "build:completed": BuildFields;
  "build:failed": BuildFields;
  "build:cancelled": BuildFields;
  "task:started": TaskFields;
  "task:validating": TaskFields;
  "task:completed": TaskFields;
  /** One attempt has failed; another may follow. */
  "task:failed": TaskFields & { error: ErrorReport };
  /** Something outside any one result, such as a damaged record that was set aside. */
  warning: { message: string };
}

export type EventType = keyof EventFields;
type EventBody = { [Type in EventType]: { type: Type } & EventFields[Type] }[EventType];

export type MfcEvent<Type extends EventType = EventType> = Extract<EventBody, { type: Type }> & { at: string };
export type Emit = (event: EventBody) => void;
