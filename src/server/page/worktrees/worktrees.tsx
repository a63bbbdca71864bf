import type { VNode } from "preact";
import type { GlanceResult } from "../../../index.js";
import { endsPlan } from "../data/feed.js";
import { useStore } from "../data/store.js";
import { POLL_MS, useLive, type Live } from "../data/use-live.js";
import { Placeholder } from "../parts/detail.js";
import { ListPane, Panes } from "../parts/list-pane.js";
import { route } from "../route.js";
import { Board } from "./board.js";
import { filtered } from "./filter.js";
import { lookAt, nameOf, stateOfWorktree, workOf } from "./glance.js";
import { WorktreeView } from "./worktree-view.js";

function Loaded({ data, failure }: Live<GlanceResult> & { data: GlanceResult }): VNode {
  const { id, filter } = useStore(route);
  const look = useLive("", { load: lookAt, isChangedBy: endsPlan, pollMs: () => POLL_MS, isSlow: true });
  if (id === undefined) return <Board glance={data} failure={failure ?? look.failure} />;
  const list = (
    <ListPane
      title="Worktrees"
      list={{ data: { items: filtered(data.worktrees, filter), hasOlder: false }, failure }}
      rowOf={(one) => ({
        id: one.path,
        title: nameOf(one),
        state: stateOfWorktree(one),
        note: one.agent ?? workOf(one),
        at: one.lastActive,
      })}
      empty={<p>No worktree matches.</p>}
    />
  );
  return (
    <Panes list={list}>
      <WorktreeView path={id} glance={data} />
    </Panes>
  );
}

/** The board of all worktrees, or one of them beside their list. */
export function Worktrees({ glance }: { glance: Live<GlanceResult> }): VNode {
  if (glance.data) return <Loaded {...glance} data={glance.data} />;
  return (
    <main class="detail">
      <Placeholder section="worktrees" failure={glance.failure} />
    </main>
  );
}
