import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { GlancedWorktree, GlanceResult } from "../../../index.js";
import type { Failure } from "../data/shapes.js";
import { useStore } from "../data/store.js";
import { focusDetail, Part } from "../parts/detail.js";
import { focusRowOf, SearchBox } from "../parts/list-pane.js";
import { FailureNotice, Messages } from "../parts/notices.js";
import { Prose } from "../parts/prose.js";
import { PullRequestLine } from "../parts/pull-request.js";
import { Status } from "../parts/status.js";
import { Time } from "../parts/time.js";
import { linkTo, route } from "../route.js";
import { oneLine, visible } from "../text.js";
import { Overlaps, VerdictLine } from "./facts.js";
import { Filter, filtered } from "./filter.js";
import { nameOf, needsPerson, stateOfWorktree, workOf } from "./glance.js";
import { Queue } from "./queue.js";
import { RemoveLandedButton, SyncAllButton } from "./worktree-actions.js";

const GROUPS = ["Needs you", "Under way", "Nothing to land", "Not looked at yet"] as const;

function groupOf(worktree: GlancedWorktree): (typeof GROUPS)[number] {
  const { state } = worktree;
  if (state === undefined) return "Not looked at yet";
  return needsPerson(worktree)
    ? "Needs you"
    : state === "landed" || state === "empty"
      ? "Nothing to land"
      : "Under way";
}

function Row({ worktree, usualTarget }: { worktree: GlancedWorktree; usualTarget: string | undefined }): VNode {
  const { path, agent, lastPrompt, lastActive, reason, target = usualTarget, verdict, overlaps } = worktree;
  const about = [agent, workOf(worktree), target !== usualTarget && `for ${oneLine(target ?? "")}`].filter(Boolean);
  return (
    <li class="worktree">
      <Status state={stateOfWorktree(worktree)} />
      <p class="name">
        <a href={linkTo("worktrees", path)} title={oneLine(path)}>
          {nameOf(worktree)}
        </a>
        <span class="muted">{about.join(" · ")}</span>
      </p>
      {lastActive && <Time at={lastActive} />}
      {lastPrompt && <q class="clipped">{visible(lastPrompt)}</q>}
      <p class="remarks">
        {reason && (
          <span>
            <Prose text={reason} />
          </span>
        )}
        {overlaps && <Overlaps overlaps={overlaps} />}
        {worktree.pullRequest && <PullRequestLine request={worktree.pullRequest} />}
        {verdict && <VerdictLine verdict={verdict} />}
      </p>
    </li>
  );
}

export function Board({ glance, failure }: { glance: GlanceResult; failure: Failure | undefined }): VNode {
  const { target, worktrees, flaky } = glance;
  const shown = filtered(worktrees, useStore(route).filter);
  useLayoutEffect(() => {
    if (route.get().from && !focusRowOf(document.body)) focusDetail();
  }, []);
  return (
    <main class="detail">
      <article class="board">
        <div class="title-row">
          <h1 tabIndex={-1}>Work{target && ` for ${oneLine(target)}`}</h1>
          <div class="actions">
            <SearchBox label="Search names and prompts" />
            <SyncAllButton worktrees={worktrees} />
            <RemoveLandedButton worktrees={worktrees} />
          </div>
        </div>
        <Filter worktrees={worktrees} />
        <Queue glance={glance} />
        <div class="groups">
          {failure && <FailureNotice failure={failure} />}
          <Messages
            kind="warning"
            texts={flaky.map((name) => `${name} has both passed and failed on the same files.`)}
          />
          {worktrees.length === 0 && (
            <p class="muted">
              There is no other worktree. <code>git mfc start NAME</code> makes one for an agent, or for you.
            </p>
          )}
          {worktrees.length > 0 && shown.length === 0 && <p class="muted">No worktree matches.</p>}
          {GROUPS.map((group) => {
            const members = shown.filter((one) => groupOf(one) === group);
            return (
              members.length > 0 && (
                <Part key={group} title={group} note={<span class="muted">{members.length}</span>}>
                  <ul class="card">
                    {members.map((worktree) => (
                      <Row key={worktree.path} worktree={worktree} usualTarget={target} />
                    ))}
                  </ul>
                </Part>
              )
            );
          })}
        </div>
      </article>
    </main>
  );
}
