import * as z from "zod";
import { AGENT_NAMES, type AgentName } from "./agent-clients.js";
import type { ErrorReport } from "./errors/errors.js";
import { abortableSchema } from "./options.js";
import { filledLabel } from "./plan.js";
import type { CheckResult, ExecutionResult } from "./results.js";

/** The prefix of MFC_PLAN_ID for checks that the pre-commit hook runs. No plan with such an id is logged. */
export const STAGED_PREFIX = "staged-";

/** The git hooks that mfc provides. */
export const OWN_HOOKS = ["pre-commit", "post-merge"] as const;
export type OwnHook = (typeof OWN_HOOKS)[number];

export interface HookChange {
  name: OwnHook;
  path: string;
  /** `chained`: another hook was there, and now runs first. `restored`: it is back as it was. */
  action: "installed" | "chained" | "updated" | "unchanged" | "removed" | "restored";
}

export interface HooksResult {
  hooks: HookChange[];
  /** With the option `claude`. */
  claudeSettings?: { path: string; changed: boolean };
  /** Present with the option `agent`. After a plain uninstall, it lists each agent whose settings were changed. */
  agentSettings?: { agent: AgentName; path: string; changed: boolean }[];
  warnings: string[];
}

export const hooksOptionsSchema = abortableSchema.extend({
  /** Add or remove the Claude Code guard too. */
  claude: z.boolean().optional(),
  /** In place of the git hooks, add or remove this agent's hooks for `turn`. */
  agent: z.enum(AGENT_NAMES).optional(),
  /** With `agent`: land the work when the agent says that it is finished. */
  land: z.boolean().optional(),
  /** With `agent`: the client waits for the checks, even if it could be woken later. */
  wait: z.boolean().optional(),
});
export type HooksOptions = z.infer<typeof hooksOptionsSchema>;

export const stagedOptionsSchema = abortableSchema.extend({
  /** The index that git is about to commit, as a hook finds it in GIT_INDEX_FILE. Default: the checkout's own. */
  indexFile: filledLabel.optional(),
});
export type StagedOptions = z.infer<typeof stagedOptionsSchema>;

export interface StagedResult {
  /** `skipped`: no check applies, they have all just passed on this tree, or the commit is made by one of them. */
  status: "passed" | "failed" | "skipped";
  checks: CheckResult[];
  warnings: string[];
  error?: ErrorReport;
}

/** The plans and builds that a merge has made stale, each with its files that the merge changed. */
export interface StaleWork {
  plans: { planId: string; featureId: string; files: string[] }[];
  builds: { buildId: string; specPath: string; files: string[] }[];
}

export const turnOptionsSchema = abortableSchema.extend({
  /** The agent's session, under which its edits were noted. */
  session: filledLabel,
  subagent: filledLabel.optional(),
  /** Land the work. By default it is only checked. */
  land: z.boolean().optional(),
  /** The agent's last reply. With `land`, the work lands only if this has a `Land:` line. */
  reply: z.string().optional(),
  /** The client, for the worktree's history. */
  agent: z.enum(AGENT_NAMES).optional(),
  /** Nothing lands from a checkout that one of these subagents is editing. */
  runningSubagents: z.array(z.string()).optional(),
});
export type TurnOptions = z.infer<typeof turnOptionsSchema>;

export interface TurnResult {
  /**
   * `idle`: there was no work, or none that has not been checked already. `unfinished`: the reply had no `Land:` line.
   * `held`: a person must look first. For work in several worktrees, it is the status that most needs attention.
   */
  status: "idle" | "passed" | "landed" | "proposed" | "unfinished" | "held" | "failed";
  /** What the agent should be sent back to work with. */
  forAgent?: string;
  forUser?: string;
  result?: ExecutionResult;
}
