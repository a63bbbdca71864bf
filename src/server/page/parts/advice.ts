// mfc's hints name commands and flags. The page replaces them with advice about its own buttons.
import type { ErrorCode, StaleFile } from "../../../index.js";
import type { Failure } from "../data/shapes.js";

const FIX_IT = "Have the change corrected, and try again.";
const CHOOSE_BRANCH = "Open Options, and enter the branch to land on.";
const REVIEW_AGAIN = "Press Review again, to see what the worktree holds now.";

/** An error whose code is not listed here keeps its own hint, which is about a file or a setting. */
const ADVICE: Partial<Record<string, string>> = {
  CHECK_FAILED: FIX_IT,
  TYPE_ERROR: FIX_IT,
  HOOK_FAILED: FIX_IT,
  NO_MATCH: FIX_IT,
  AMBIGUOUS_MATCH: FIX_IT,
  STALE_FILE: "Have the change written again, from the files as they are now.",
  MERGE_CONFLICT:
    "In a worktree, press Sync to mark the conflict in its files. Any other change must be written again.",
  HELD_FOR_REVIEW: "Read the change. If you want it, press Land in its worktree, or Execute in its plan.",
  SUSPICIOUS_CHANGE: "Take that out of the worktree. If it is meant to land, tick it there and press Land.",
  LANDED_BEFORE: "To land it a second time, open Options and tick “Land work that was undone”.",
  AMBIGUOUS_TARGET: CHOOSE_BRANCH,
  UNKNOWN_BRANCH: CHOOSE_BRANCH,
  UNKNOWN_REMOTE: "Open Options, and correct the remote.",
  UNCOMMITTED_CHANGES: "Commit or stash those edits, or open Options and choose what to do with them.",
  UNPUSHED_COMMITS: "Push those commits first, or open Options and empty the remote.",
  LOCKED: "Wait until that has ended, and try again.",
  UNUSABLE_SNAPSHOT: REVIEW_AGAIN,
  UNKNOWN_SNAPSHOT: REVIEW_AGAIN,
  UNKNOWN_SOURCE: "Choose a worktree from the list.",
  UNKNOWN_PLAN: "Choose a landing from the list.",
  UNKNOWN_BUILD: "Choose a build from the list.",
  ALREADY_APPLIED: "",
  ALREADY_RUNNING: "Wait until it has ended, or cancel it.",
  BUILD_STATE: "The page now shows the build's current state.",
  INTERRUPTED: "Nothing has landed. You can start it again.",
} satisfies Partial<Record<ErrorCode, string>>;

/** The message of a stale file is JSON, for programs. Other messages may quote it. */
export function plainMessage(message: string): string {
  return message.replace(/\{"error_type":"STALE_FILE".*?"RE_READ_REQUIRED"\}/g, (report) => {
    const { file_path } = JSON.parse(report) as StaleFile;
    return `${file_path} has changed since the plan was written.`;
  });
}

export function adviceFor({ code, hint = "", failsOnTarget }: Failure): string {
  if (failsOnTarget) return "It fails without this change too, so the branch must be repaired first.";
  return ADVICE[code] ?? (hint.includes("/api/") ? "" : hint);
}
