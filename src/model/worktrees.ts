export interface StartResult {
  path: string;
  branch: string;
}

export interface WorktreeStatus {
  path: string;
  /** `null` where HEAD is detached. */
  branch: string | null;
  /** How many of its commits the target lacks. */
  ahead: number;
  uncommitted: string[];
  /** The paths that would conflict with the target if it landed now. */
  conflicts: string[];
  /** Why it could not land now, if for another reason. */
  problem?: string;
}

export interface QueuedPlan {
  planId: string;
  branch: string;
  /** `suspended`: its process has stood still for so long that the others no longer wait for it. */
  state: "preparing" | "waiting" | "checking" | "landing" | "suspended";
  since: string;
  pid: number;
  /** What it waits for, in words. */
  waitingFor?: string;
}

export interface StatusResult {
  /** The branch that the worktrees are compared with. */
  target: string;
  queue: QueuedPlan[];
  worktrees: WorktreeStatus[];
}
