import type { ShownPlan } from "../../../index.js";
import type { ErrorReport } from "../../../model/errors/error-report.js";

export type { BriefBuild } from "../../routes/builds.js";
export type { BriefPlan } from "../../routes/plans.js";
export type Plan = ShownPlan;

export interface ServerStatus {
  version: string;
  root: string;
}

/** The server has codes of its own besides the library's. `planId` is the plan whose record has the whole failure. */
export type Failure = Omit<ErrorReport, "code"> & { code: string; planId?: string };

/** The fields of an event that the page reads. */
export interface FeedEvent {
  type: string;
  planId?: string;
  buildId?: string;
}
