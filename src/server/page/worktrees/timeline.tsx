import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { RestoreResult, SnapshotDiff, SnapshotsResult, WorktreeSnapshot } from "../../../index.js";
import type { Report } from "../data/actions.js";
import { get, postSlow } from "../data/api.js";
import { POLL_MS, useLive } from "../data/use-live.js";
import { ActionButton } from "../parts/buttons.js";
import { Fold } from "../parts/fold.js";
import { Capped } from "../parts/more.js";
import { FailureNotice } from "../parts/notices.js";
import { entriesOfDiff } from "../plans/file-entries.js";
import { FileList } from "../plans/file-list.js";
import { goTo, route, setReviewed } from "../route.js";
import { counted, oneLine } from "../text.js";

const OCCASIONS: Partial<Record<string, string>> = {
  prompt: "At a prompt",
  command: "Before a command",
  turn: "At the end of a turn",
  diff: "For a review",
  land: "Before a landing",
  sync: "Before a sync",
  restore: "Before a restore",
  remove: "Before its removal",
};

const timeOf = ({ time }: WorktreeSnapshot): string =>
  new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });

function RestoreButton({ snapshot, path }: { snapshot: WorktreeSnapshot; path: string }): VNode {
  const run = async (): Promise<Report> => {
    const {
      files,
      remadeOn,
      warnings,
      path: restored,
    } = await postSlow<RestoreResult>(`snapshots/${snapshot.id}/restore`);
    setReviewed(path, undefined);
    if (restored !== path && route.get().id === path) goTo("worktrees", restored);
    const text = remadeOn === undefined ? `Restored ${counted(files.length, "file")}.` : `Made ${remadeOn} again.`;
    return { tone: warnings.length > 0 ? "warn" : "good", text, details: warnings };
  };
  return (
    <ActionButton
      action={{ subject: path, what: "restore the snapshot", run }}
      confirmation={{
        question: `Restore the files of ${timeOf(snapshot)}?`,
        consequence: "The worktree's files become what they were then. A snapshot is taken first, so you can go back.",
        yes: "Restore",
        no: "Not now",
      }}
    >
      Restore
    </ActionButton>
  );
}

function Changes({ snapshot: { id }, before }: { snapshot: WorktreeSnapshot; before?: WorktreeSnapshot }): VNode {
  const { data, failure } = useLive(`${id} ${before?.id}`, {
    load: () => get<SnapshotDiff>(`snapshots/${id}/diff`, { since: before?.id }),
  });
  const entries = useMemo(() => entriesOfDiff(data?.diff ?? ""), [data?.diff]);
  if (failure) return <FailureNotice failure={failure} advice="" />;
  if (entries.length === 0) return <p class="muted">{data ? "No file changed." : "Loading…"}</p>;
  return <FileList title={before ? `Changed since ${timeOf(before)}` : "Not committed then"} entries={entries} />;
}

/** A worktree's snapshots, newest first, each with what changed since the one before. The worktree may be gone. */
export function Timeline({ path }: { path: string }): VNode {
  const { data, failure } = useLive(path, {
    load: () => get<SnapshotsResult>("snapshots", { worktree: path }),
    pollMs: () => POLL_MS,
  });
  const snapshots = data?.snapshots ?? [];
  if (failure) return <FailureNotice failure={failure} />;
  if (snapshots.length === 0) return <p class="more">{data ? "It has no snapshot." : "Loading…"}</p>;
  return (
    <div class="timeline">
      <Capped items={snapshots} first={20} noun="snapshot">
        {(snapshot, index) => {
          const { id, time, reason, command, prompt } = snapshot;
          const summary = (
            <>
              <time dateTime={time}>{timeOf(snapshot)}</time>
              <span>{OCCASIONS[reason] ?? oneLine(reason)}</span>
              <span class={`grow clipped muted ${command ? "mono" : ""}`}>{oneLine(command ?? prompt ?? "")}</span>
            </>
          );
          return (
            <Fold key={`${id} ${time}`} summary={summary}>
              <div class="snapshot">
                <p class="actions">
                  <RestoreButton snapshot={snapshot} path={path} /> <code class="muted">{id}</code>
                </p>
                <Changes snapshot={snapshot} before={snapshots[index + 1]} />
              </div>
            </Fold>
          );
        }}
      </Capped>
    </div>
  );
}
