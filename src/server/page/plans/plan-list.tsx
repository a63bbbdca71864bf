import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { titleOf } from "../../../model/views/plan-title.js";
import { getPages } from "../data/api.js";
import { changesRecord } from "../data/feed.js";
import type { BriefPlan } from "../data/shapes.js";
import { useStore } from "../data/store.js";
import { POLL_MS, useLive } from "../data/use-live.js";
import { ListPane, SearchBox, type Row } from "../parts/list-pane.js";
import { labelOf } from "../parts/status.js";
import { route, setFilter } from "../route.js";
import { counted } from "../text.js";
import { buildOf, stateOfPlan } from "./naming.js";

const STATUSES = ["planned", "executing", "completed"] as const;
/**
 * The status is `rolled_back` after a failed check, and `failed` if the plan could not begin. This filter finds both.
 */
const NOT_LANDED = "not-landed";

function rowOf(plan: BriefPlan): Row {
  const remark = buildOf(plan.branch) ? "task" : plan.skipped && `without ${plan.skipped.join(" or ")}`;
  const note = [counted(plan.totalFiles, "file"), remark].filter(Boolean).join(" · ");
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
    pollMs: ({ items }) => items.some((plan) => plan.status === "executing") && POLL_MS,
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
        <option value={one}>{labelOf(one === "completed" ? "landed" : one)}</option>
      ))}
    </select>
  );
  const empty =
    status || search ? (
      <p>No landing matches.</p>
    ) : (
      <>
        <p>No landings yet.</p>
        <p>
          One appears here as soon as anyone runs <code>git mfc land</code> or <code>git mfc apply</code> in this
          repository.
        </p>
      </>
    );
  return (
    <ListPane
      title="Landings"
      list={list}
      rowOf={rowOf}
      tools={choice}
      empty={empty}
      onOlder={() => setPages(pages + 1)}
    >
      <SearchBox label="Search by title, file or id" />
    </ListPane>
  );
}
