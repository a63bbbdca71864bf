import { listSome } from "../../base/collections.js";
import type { StatusResult } from "../../model/worktrees.js";
import { duration, inline, paragraphs, plural, type Style } from "./text.js";

export function renderStatus({ target, queue, worktrees }: StatusResult, { paint }: Style): string {
  const plans = queue.map(({ planId, branch, state, since, pid, waitingFor }) => {
    const age = duration(Date.now() - Date.parse(since));
    return inline(
      `  ${planId}  on ${branch}, for ${age}, process ${pid}: ${waitingFor ? `waiting for ${waitingFor}` : state}`,
    );
  });
  const places = worktrees.flatMap(({ path, branch, target: own, ahead, uncommitted, conflicts, problem }) => {
    const work = [
      ...(ahead > 0 ? [plural(ahead, "commit")] : []),
      ...(uncommitted.length > 0 ? [`uncommitted: ${listSome(uncommitted)}`] : []),
    ];
    return [
      `  ${paint("bold", inline(branch ?? "(detached)"))}${own === undefined || own === target ? "" : ` → ${inline(own)}`}  ${paint("dim", inline(path))}`,
      ...(problem !== undefined && work.length === 0 ? [] : [`    ${inline(work.join("; ")) || "nothing to land"}`]),
      ...(conflicts.length > 0 ? [`    ${paint("red", "conflicts:")} ${inline(listSome(conflicts))}`] : []),
      ...(problem === undefined ? [] : [`    ${paint("yellow", inline(problem))}`]),
    ];
  });
  return paragraphs(
    plans.length > 0 ? ["Plans under way, in their order:", ...plans] : ["No plan is under way."],
    places.length > 0
      ? [
          `Worktrees, compared with ${inline(target)}${worktrees.some((one) => (one.target ?? target) !== target) ? " or with the target shown" : ""}:`,
          ...places,
        ]
      : ["There is no other worktree. `git mfc start NAME` makes one."],
  );
}
