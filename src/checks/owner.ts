import type { Target } from "../git/refs/target.js";
import type { GitRepository } from "../git/repository.js";
import type { GitSession } from "../git/session.js";
import type { Config } from "../model/config.js";
import type { Emit } from "../model/events.js";
import { CheckLog } from "./check-log.js";

export interface CheckContext {
  repository: GitRepository;
  session: GitSession;
  config: Config;
  env: NodeJS.ProcessEnv;
  emit: Emit;
  signal: AbortSignal | undefined;
}

/** The plan that a command runs for, and the log that gets its result. */
export interface CommandOwner {
  readonly context: CheckContext;
  readonly planId: string;
  readonly target: Target;
  readonly report: CheckLog;
}

/** The same owner, whose results are neither logged nor announced. */
export function silenced({ context, planId, target }: CommandOwner): CommandOwner {
  const emit = (): void => {};
  return { planId, target, context: { ...context, emit }, report: new CheckLog(emit, planId) };
}
