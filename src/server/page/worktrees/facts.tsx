// The parts that both the board and a worktree's own view show.
import type { VNode } from "preact";
import type { GlancedWorktree, Verdict } from "../../../index.js";
import { Commit } from "../parts/detail.js";
import { Time } from "../parts/time.js";
import { SkippedMark } from "../plans/outcome.js";
import { linkTo } from "../route.js";
import { listed } from "../text.js";
import { nameOf } from "./glance.js";

const NAMED_OVERLAPS = 3;

export function Overlaps({ overlaps }: { overlaps: NonNullable<GlancedWorktree["overlaps"]> }): VNode {
  const others = overlaps.length - NAMED_OVERLAPS;
  return (
    <span class="overlaps">
      Overlaps{" "}
      {overlaps.slice(0, NAMED_OVERLAPS).map((other, index) => (
        <>
          {index > 0 && ", "}
          <a href={linkTo("worktrees", other.path)}>{nameOf(other)}</a>
        </>
      ))}
      {others > 0 && ` and ${others} more`} in {listed(overlaps.flatMap(({ files }) => files))}.
    </span>
  );
}

function wordsFor({ isRunning, status, dryRun, commit, pullRequest, error }: Verdict): string {
  if (isRunning) return "Under way";
  if (error) return error.wasCancelled ? "Cancelled" : dryRun ? "Did not pass" : "Did not land";
  if (dryRun) return "Passed a dry run";
  if (pullRequest) return "Proposed";
  return status !== "completed" ? "Was killed" : commit ? "Landed" : "Had nothing to land";
}

/** The worktree's last landing, whoever started it. */
export function VerdictLine({ verdict }: { verdict: Verdict }): VNode {
  const { planId, commit, at, skipped } = verdict;
  return (
    <span class="verdict muted">
      <a href={linkTo("plans", planId)}>{wordsFor(verdict)}</a>
      {commit && (
        <>
          {" as "}
          <Commit id={commit} />
        </>
      )}{" "}
      <Time at={at} /> <SkippedMark skipped={skipped} />
    </span>
  );
}
