import type { GlancedWorktree, GlanceResult, StatusResult, WorktreeState } from "../../../index.js";
import { get } from "../data/api.js";
import { changesRecord, latestEvent } from "../data/feed.js";
import { POLL_MS, QUICK_POLL_MS, useLive, type Live } from "../data/use-live.js";
import type { State } from "../parts/status.js";
import { counted, lastName, oneLine } from "../text.js";

/** The page's own event. The server has refreshed some worktrees, so the glance should be loaded again. */
const LOOKED = "page:looked";
/** How long a forge's answer about a pull request is reused. */
const FORGE_ANSWER_SECONDS = 30;
const FOR_A_PERSON: (WorktreeState | undefined)[] = ["conflict", "failed", "held", "undone", "passed"];

export function useGlance(isShown: boolean): Live<GlanceResult> {
  return useLive(`${isShown}`, {
    load: () => get<GlanceResult>("glance"),
    isChangedBy: (event) => event.type === LOOKED || changesRecord(event),
    pollMs: ({ queue }) => isShown && (queue.length > 0 ? QUICK_POLL_MS : POLL_MS),
  });
}

/** Makes the server refresh one worktree, or all. That may be slow, so the screen shows the last glance meanwhile. */
export async function lookAt(path?: string): Promise<StatusResult> {
  const found = await get<StatusResult>("worktrees", { diffOf: path, maxAge: `${FORGE_ANSWER_SECONDS}` });
  latestEvent.set({ type: LOOKED });
  return found;
}

/** A pull request has a reason only if something is wrong with it. */
export const needsPerson = ({ state, reason }: GlancedWorktree): boolean =>
  FOR_A_PERSON.includes(state) || (state === "proposed" && reason !== undefined);
export const stateOfWorktree = ({ state, verdict }: GlancedWorktree): State =>
  state === "failed" && verdict?.error?.wasCancelled ? "cancelled" : (state ?? "unseen");
/** Each request names its target. Otherwise the server would use whichever branch its own checkout is on by then. */
export const namedBranch = (target: string | undefined): string | undefined => (target === "HEAD" ? undefined : target);
export const nameOf = ({ branch, path }: Pick<GlancedWorktree, "branch" | "path">): string =>
  oneLine(branch ?? lastName(path));

export function workOf({ ahead = 0, uncommitted = [] }: GlancedWorktree): string {
  const parts = [
    ahead > 0 && counted(ahead, "commit"),
    uncommitted.length > 0 && counted(uncommitted.length, "edited file"),
  ];
  return parts.filter(Boolean).join(", ");
}
