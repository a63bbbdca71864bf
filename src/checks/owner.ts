import type { Target } from "../git/refs/target.js";
import type { GitRepository } from "../git/repository.js";
import type { GitSession } from "../git/session.js";
import type { Config } from "../model/config.js";
import type { Emit } from "../model/events.js";
import type { CheckLog } from "./check-log.js";

export interface CheckContext {
  repository: GitRepository;
  session: GitSession;
  config: Config;
  env: NodeJS.ProcessEnv;
  emit: Emit;
  signal: AbortSignal | undefined;
}

/** Whom a command runs for, and where its result goes. */
export interface CommandOwner {
  readonly context: CheckContext;
  readonly planId: string;
  readonly target: Target;
  readonly report: CheckLog;
}
