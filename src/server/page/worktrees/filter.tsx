import type { VNode } from "preact";
import type { GlancedWorktree } from "../../../index.js";
import { useStore } from "../data/store.js";
import { labelOf, StateIcon } from "../parts/status.js";
import { route, setFilter } from "../route.js";
import { needsPerson, stateOfWorktree } from "./glance.js";

const NEEDS_YOU = "needs-you";

const isIn = (state: string, worktree: GlancedWorktree): boolean =>
  state === "" || (state === NEEDS_YOU ? needsPerson(worktree) : stateOfWorktree(worktree) === state);

/** Those that match the filter in the page's address. */
export function filtered(worktrees: GlancedWorktree[], filter: string): GlancedWorktree[] {
  const query = new URLSearchParams(filter);
  const search = query.get("search")?.trim().toLowerCase() ?? "";
  const mentions = ({ branch, path, agent, lastPrompt, uncommitted = [] }: GlancedWorktree): boolean =>
    [branch, path, agent, lastPrompt, ...uncommitted].some((text) => text?.toLowerCase().includes(search));
  return worktrees.filter((one) => isIn(query.get("state") ?? "", one) && mentions(one));
}

export function Filter({ worktrees }: { worktrees: GlancedWorktree[] }): VNode {
  const query = new URLSearchParams(useStore(route).filter);
  const choice = (state: string, label: string, icon?: VNode): VNode => (
    <button key={state} aria-pressed={(query.get("state") ?? "") === state} onClick={() => setFilter("state", state)}>
      {icon}
      {label} <b>{worktrees.filter((one) => isIn(state, one)).length}</b>
    </button>
  );
  return (
    <div class="filter" role="group" aria-label="Filter by state">
      {choice("", "All")}
      {choice(NEEDS_YOU, "Needs you")}
      {[...new Set(worktrees.map(stateOfWorktree))].map((state) =>
        choice(state, labelOf(state), <StateIcon state={state} />),
      )}
    </div>
  );
}
