import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { getPages } from "../data/api.js";
import { changesRecord } from "../data/runs.js";
import type { BriefPlan } from "../data/shapes.js";
import { useStore } from "../data/store.js";
import { useLive } from "../data/use-live.js";
import { ListPane, type Row } from "../parts/list-pane.js";
import { labelOf } from "../parts/status.js";
import { route, setFilter } from "../route.js";
import { counted } from "../text.js";
import { buildOf, stateOfPlan, titleOf } from "./naming.js";

const STATUSES = ["planned", "executing", "completed"] as const;
/** A plan that failed its checks is rolled back, and one that could not begin has failed. This finds both. */
const NOT_LANDED = "not-landed";

function rowOf(plan: BriefPlan): Row {
  const note = counted(plan.totalFiles, "file") + (buildOf(plan.branch) ? " · task" : "");
  return { id: plan.planId, title: titleOf(plan), state: stateOfPlan(plan), note, at: plan.createdAt };
}

export function PlanList(): VNode {
  const query = new URLSearchParams(useStore(route).filter);
  const [status, search] = [query.get("status") ?? "", query.get("search") ?? ""];
  const [pages, setPages] = useState(1);
  const filter = { ...(status === NOT_LANDED ? { failed: "true" } : status && { status }), ...(search && { search }) };
  const list = useLive(`${status} ${search} ${pages}`, {
    load: () => getPages<BriefPlan>("plans", pages, filter),
    isChangedBy: changesRecord,
    isRunning: ({ items }) => items.some((plan) => plan.status === "executing"),
  });
  const choice = (
    <select
      aria-label="Status"
      value={status}
      onChange={({ currentTarget }) => setFilter("status", currentTarget.value)}
    >
      <option value="">Any status</option>
      <option value={NOT_LANDED}>Did not land</option>
      {STATUSES.map((one) => (
        <option value={one}>{labelOf(one)}</option>
      ))}
    </select>
  );
  const empty =
    status || search ? (
      <p>No plan matches.</p>
    ) : (
      <>
        <p>No plans yet.</p>
        <p>
          A plan appears here as soon as anyone runs <code>git mfc apply</code> or <code>git mfc plan</code> in this
          repository.
        </p>
      </>
    );
  return (
    <ListPane title="Plans" list={list} rowOf={rowOf} tools={choice} empty={empty} onOlder={() => setPages(pages + 1)}>
      <input
        type="search"
        aria-label="Search by title or file"
        placeholder="Search by title or file"
        value={search}
        onInput={({ currentTarget }) => setFilter("search", currentTarget.value)}
      />
    </ListPane>
  );
}
