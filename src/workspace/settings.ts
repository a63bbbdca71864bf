import type { WorktreeConfig } from "../model/config.js";
import type { Originals } from "./supply/dependencies.js";

/** More workspaces than this, or than there are runs at once, exist only while they are in use. */
const WARM_SLOTS = 4;

/** What a worker has been sent in place of a checkout. */
export interface Received {
  /** The untracked files that `runner.copy` names. */
  originals: Originals[];
  /** Changes when those files do, or the variables that `runner.env` names. */
  key: string;
  /** A folder with a `.git` at the path of each submodule. */
  submodules: string;
  /** The user's checkouts. On a shared disk, a path into one would lead to other code than the commit's. */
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
