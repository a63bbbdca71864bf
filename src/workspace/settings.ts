import type { WorktreeConfig } from "../model/config.js";
import type { Originals } from "./supply/dependencies.js";

/** This many workspaces keep their files between runs. If more runs may happen at once, each of those keeps one. */
const WARM_SLOTS = 4;

/** What a worker has been sent in place of a checkout. */
export interface Received {
  /** The untracked files that `runner.copy` names. */
  originals: Originals[];
  /** A hash that changes when those files do, or when the variables that `runner.env` names do. */
  key: string;
  /** A folder with a `.git` at the path of each submodule. */
  submodules: string;
  /**
   * The roots of the user's checkouts. On a shared disk, a path into one would lead to code that is not the commit's.
   */
  checkouts: string[];
}

export interface WorkspaceSettings extends WorktreeConfig {
  /** How many runs there may be at once. */
  concurrency?: number;
  received?: Received;
}

export function staysWarm(slot: number, { concurrency = 0, reuse }: WorkspaceSettings): boolean {
  return slot < Math.max(WARM_SLOTS, concurrency) && reuse !== false;
}
