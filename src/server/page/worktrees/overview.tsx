import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { StatusResult } from "../../../model/worktrees.js";
import { get } from "../data/api.js";
import { useLive } from "../data/use-live.js";
import { focusDetail, Part } from "../parts/detail.js";
import { FailureNotice } from "../parts/notices.js";
import { route } from "../route.js";
import { oneLine } from "../text.js";
import { Queue } from "./queue.js";
import { Worktree } from "./worktree.js";

export function Overview(): VNode {
  const { data, failure } = useLive("worktrees", {
    load: () => get<StatusResult>("worktrees"),
    isChangedBy: ({ type }) => /^(plan|check):/.test(type),
    // An edit in a worktree sends no event.
    isRunning: () => true,
  });
  useLayoutEffect(() => route.get().from && focusDetail(), []);
  return (
    <article>
      <div class="title-row">
        <h1 tabIndex={-1}>Work{data && ` for ${oneLine(data.target)}`}</h1>
      </div>
      {failure && <FailureNotice failure={failure} />}
      {data && <Queue queue={data.queue} />}
      {data && (
        <Part title="Worktrees">
          {data.worktrees.length === 0 && (
            <p class="muted">
              No other worktree. <code>git mfc start NAME</code> makes one for an agent, or for you.
            </p>
          )}
          {data.worktrees.map((worktree) => (
            <Worktree key={worktree.path} worktree={worktree} target={worktree.target ?? data.target} />
          ))}
        </Part>
      )}
    </article>
  );
}
