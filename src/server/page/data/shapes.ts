import type { ErrorReport } from "../../../model/errors/error-report.js";
import type { CheckResult, PlanLog, RunningCheck } from "../../../model/results.js";

export type { BriefBuild } from "../../routes/builds.js";
export type { BriefPlan } from "../../routes/plans.js";

export interface ServerStatus {
  version: string;
  root: string;
  seq: number;
}

export interface Plan extends PlanLog {
  diff: string | null;
  isRunning?: boolean;
  liveOutput?: RunningCheck[];
}

/** The server has codes of its own besides the library's. */
export type Failure = Omit<ErrorReport, "code"> & { code: string };

/** The fields of an event that the page reads. */
export interface FeedEvent {
  type: string;
  seq?: number;
  at?: string;
  planId?: string;
  buildId?: string;
  path?: string;
  message?: string;
  name?: string;
  command?: string;
  check?: CheckResult;
  dryRun?: boolean;
}
