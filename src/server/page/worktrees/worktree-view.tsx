import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { DiffResult, GlancedWorktree, GlanceResult } from "../../../index.js";
import { useDraft } from "../data/drafts.js";
import { OptionsForm } from "../options/options-form.js";
import { carriedOptions, useRunForm, type RunOptions } from "../options/run-options.js";
import { DetailHeader, Part } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { FailureNotice, Messages } from "../parts/notices.js";
import { PullRequestLine } from "../parts/pull-request.js";
import { Time } from "../parts/time.js";
import { entriesOfDiff } from "../plans/file-entries.js";
import { FileList } from "../plans/file-list.js";
import { setReviewed } from "../route.js";
import { counted, lastName, listed, oneLine, visible } from "../text.js";
import { Overlaps, VerdictLine } from "./facts.js";
import { namedBranch, nameOf, stateOfWorktree } from "./glance.js";
import { Standing } from "./standing.js";
import { Timeline } from "./timeline.js";
import { useReview } from "./use-review.js";
import { LandButton, RemoveButton, SyncButton } from "./worktree-actions.js";

/** Work that did not land keeps the options of its last attempt, including any check that it failed. */
function earlierOptions({ state, verdict, target }: GlancedWorktree): RunOptions {
  if (!verdict || verdict.status === "completed") return {};
  const isSameWork = state === "failed" || state === "held" || state === "passed" || state === "queued";
  return {
    ...carriedOptions(verdict.options),
    message: isSameWork ? verdict.message : undefined,
    branch: verdict.branch === target ? undefined : verdict.branch,
  };
}

function NewChanges({ worktree, later }: { worktree: GlancedWorktree; later: DiffResult }): VNode {
  const entries = useMemo(() => entriesOfDiff(later.newer ?? ""), [later.newer]);
  return (
    <div class="moved-on">
      <div class="notice warn with-button" role="status">
        <p>
          <strong>{nameOf(worktree)} has changed since this review began.</strong> Land leaves out what is new, unless
          you add it.
        </p>
        <button onClick={() => setReviewed(worktree.path, later.snapshot ?? undefined)}>Add it to the review</button>
      </div>
      <FileList title="What is new" entries={entries} />
    </div>
  );
}

function Present({ worktree, glance }: { worktree: GlancedWorktree; glance: GlanceResult }): VNode {
  const { path, agent, lastPrompt, lastActive, target, behind, verdict, overlaps, problem } = worktree;
  const form = useRunForm(path, earlierOptions(worktree));
  const { branch } = form.options;
  const { shown, later, failure } = useReview(worktree, { ...form.options, branch: branch ?? namedBranch(target) });
  const files = useMemo(() => entriesOfDiff(shown?.diff ?? ""), [shown?.diff]);
  // A tick applies only to the snapshot that was reviewed.
  const [allow = [], setAllow] = useDraft<string[]>(`allow ${shown?.snapshot}`);
  const facts = {
    Agent: agent,
    Target: target && <code>{oneLine(target)}</code>,
    Behind: !!behind && counted(behind, "commit"),
    Active: lastActive && <Time at={lastActive} />,
    "Last landing": verdict && <VerdictLine verdict={verdict} />,
    Sent: worktree.pullRequest && <PullRequestLine request={worktree.pullRequest} />,
    Folder: <code>{oneLine(path)}</code>,
  };
  const reviewAgain = (
    <button class="link" onClick={() => setReviewed(path, undefined)}>
      Review again
    </button>
  );
  const title = `Changes to ${oneLine(shown?.target ?? branch ?? target ?? "its target")}`;
  const unreviewable = `${listed(shown?.skipped ?? [])} cannot be shown here. Remove that or have git ignore it, or land from a terminal.`;
  return (
    <article>
      <DetailHeader section="worktrees" title={nameOf(worktree)} state={stateOfWorktree(worktree)} facts={facts}>
        <RemoveButton worktree={worktree} />
        <SyncButton worktree={worktree} branch={branch} />
        <LandButton worktree={worktree} shown={shown} files={files} hasNewChanges={!!later} form={form} allow={allow} />
      </DetailHeader>
      {lastPrompt && (
        <blockquote class="text prompt" tabIndex={0}>
          {visible(lastPrompt)}
        </blockquote>
      )}
      <div aria-live="polite" class="stack">
        <Standing worktree={worktree} queue={glance.queue} allowed={{ files: allow, set: shown && setAllow }} />
      </div>
      {overlaps && (
        <p class="notice">
          <Overlaps overlaps={overlaps} /> Whichever lands later will conflict.
        </p>
      )}
      <OptionsForm form={form} isForWorktree />
      <Fold class="card" summary="Snapshots">
        <Timeline path={path} />
      </Fold>
      {later && shown && <NewChanges worktree={worktree} later={later} />}
      {shown && <Messages kind="warning" texts={shown.skipped.length > 0 ? [unreviewable] : shown.warnings} />}
      {files.length > 0 ? (
        <FileList title={title} entries={files} note={reviewAgain}>
          {branch !== undefined && shown?.conflicts.length ? (
            <p class="notice bad">It conflicts with that branch in {listed(shown.conflicts)}.</p>
          ) : null}
        </FileList>
      ) : (
        <Part title={title} note={reviewAgain}>
          {failure && failure.message !== problem && <FailureNotice failure={failure} />}
          <p class="muted">{shown ? "It has nothing to land." : failure ? "There is no diff to show." : "Loading…"}</p>
        </Part>
      )}
    </article>
  );
}

export function WorktreeView({ path, glance }: { path: string; glance: GlanceResult }): VNode {
  const worktree = glance.worktrees.find((one) => one.path === path);
  if (worktree) return <Present worktree={worktree} glance={glance} />;
  return (
    <article>
      <DetailHeader
        section="worktrees"
        title={lastName(path)}
        state="gone"
        facts={{ Folder: <code>{oneLine(path)}</code> }}
      />
      <p class="notice">There is no worktree in this folder now. Restoring one of its snapshots makes it again.</p>
      <Fold class="card" summary="Snapshots" isOpen>
        <Timeline path={path} />
      </Fold>
    </article>
  );
}
