import type { VNode } from "preact";
import type { DiffResult, GlancedWorktree, RemoveResult, SyncedWorktree, SyncResult } from "../../../index.js";
import type { Report } from "../data/actions.js";
import { postSlow } from "../data/api.js";
import { describeOptions, type RunForm } from "../options/run-options.js";
import { ActionButton } from "../parts/buttons.js";
import type { FileEntry } from "../plans/file-entries.js";
import { setReviewed } from "../route.js";
import { counted, listed, oneLine } from "../text.js";
import { namedBranch, nameOf, workOf } from "./glance.js";

const IS_QUEUED = "Its work is being checked.";
const ALL = "all worktrees";

interface LandProps {
  worktree: GlancedWorktree;
  shown: DiffResult | undefined;
  files: FileEntry[];
  hasNewChanges: boolean;
  form: RunForm;
  /** The held-back files that the user has allowed to land. */
  allow: string[];
}

function obstacleToLanding({ worktree, shown, files, form }: LandProps): string | false {
  if (worktree.state === "queued") return IS_QUEUED;
  if (!shown) return "Its diff is not on the screen.";
  if (shown.conflicts.length > 0) return "It conflicts. Press Sync first.";
  if (shown.skipped.length > 0) return "It has files that cannot be reviewed here.";
  return files.length === 0 && !form.options.again && "It has nothing to land.";
}

export function LandButton(props: LandProps): VNode {
  const { worktree, shown, files, hasNewChanges, form, allow } = props;
  const name = nameOf(worktree);
  const body = {
    source: worktree.path,
    snapshot: shown?.snapshot,
    branch: namedBranch(shown?.target),
    allow,
    background: true,
  };
  const run = async (): Promise<void> => {
    await form.send((options) => postSlow("land", { ...options, ...body }));
  };
  const deleted = files.filter(({ diff }) => diff?.isDeleted).map(({ path }) => path);
  const { pr, local } = form.options;
  const { state: sent = "merged" } = worktree.pullRequest ?? {};
  const isProposal = pr ?? (!local && (shown?.via === "pr" || sent !== "merged"));
  const target = oneLine(shown?.target ?? "");
  const question = isProposal ? `Propose ${name} for ${target}?` : `Land ${name} on ${target}?`;
  const remarks = [
    !local && !isProposal && shown?.via === "push" && "pushes to the remote, as configured",
    deleted.length > 0 && `deletes ${listed(deleted)}`,
    allow.length > 0 && `allows what was held back in ${listed(allow)}`,
    hasNewChanges && "leaves what is new in the worktree",
    ...describeOptions({ ...form.options, branch: undefined }),
  ].filter((words) => words !== false);
  const consequence = (
    <>
      <p>
        The diff on the screen {isProposal ? "goes to a pull request" : "lands as one commit"}, with{" "}
        {counted(files.length, "file")}: {listed(files.map(({ path }) => path))}.
      </p>
      <ul>
        {remarks.map((words) => (
          <li>{oneLine(words)}</li>
        ))}
      </ul>
    </>
  );
  return (
    <ActionButton
      action={{ subject: worktree.path, what: `land ${name}`, run }}
      confirmation={{
        question,
        consequence,
        yes: "Land",
        no: "Not now",
      }}
      obstacle={obstacleToLanding(props)}
      isPrimary
    >
      Land
    </ActionButton>
  );
}

function wordsForSync({ name, status, target, reason, error }: SyncedWorktree): string {
  if (status === "left") return `${name} was left as it was. ${reason ?? error?.message ?? ""}`;
  if (status === "current") return `${name} has all of ${target} already.`;
  const files = listed((error?.problems ?? []).flatMap(({ file }) => file ?? []));
  const rest =
    status === "conflict" ? ` The conflict is marked in ${files}: resolve it there, or ask its agent to.` : "";
  return `${name} now has all of ${target}.${rest}`;
}

export function SyncButton({ worktree, branch }: { worktree: GlancedWorktree; branch: string | undefined }): VNode {
  const { path, state } = worktree;
  const run = async (): Promise<Report | undefined> => {
    const [synced] = (await postSlow<SyncResult>("sync", { names: [path], branch })).worktrees;
    if (synced?.status === "conflict") setReviewed(path, undefined);
    const isClean = synced?.status === "synced" || synced?.status === "current";
    return synced && { tone: isClean ? "good" : "warn", text: wordsForSync(synced), details: synced.warnings };
  };
  return (
    <ActionButton
      action={{ subject: path, what: `sync ${nameOf(worktree)}`, run }}
      obstacle={state === "queued" && IS_QUEUED}
    >
      Sync
    </ActionButton>
  );
}

export function SyncAllButton({ worktrees }: { worktrees: GlancedWorktree[] }): VNode {
  const run = async (): Promise<Report> => {
    const all = (await postSlow<SyncResult>("sync", { all: true })).worktrees;
    const left = all.filter(({ status }) => status === "left");
    const text = `Synced ${counted(all.filter(({ status }) => status === "synced").length, "worktree")}.`;
    const details = [...left.map(wordsForSync), ...all.flatMap(({ warnings }) => warnings)];
    return { tone: left.length > 0 ? "warn" : "good", text, details };
  };
  const consequence =
    "Each gets what has landed on its target. One that would conflict, or whose agent is at work, is left as it is.";
  return (
    <ActionButton
      action={{ subject: ALL, what: "sync all worktrees", run }}
      confirmation={{ question: "Sync all worktrees?", consequence, yes: "Sync all", no: "Not now" }}
      obstacle={!worktrees.some(({ behind }) => behind) && "None is behind its target."}
    >
      Sync all
    </ActionButton>
  );
}

async function remove(choice: object): Promise<Report> {
  const { removed, left } = await postSlow<RemoveResult>("remove", choice);
  return {
    tone: left.length > 0 ? "warn" : "good",
    text: `Removed ${removed.length === 0 ? "no worktree" : listed(removed.map(({ name }) => name))}.`,
    details: [
      ...left.map(({ name, reason }) => `${name} stays. ${reason}`),
      ...removed.flatMap(({ name, kept }) => (kept ? `The ignored files of ${name} are kept in ${kept}.` : [])),
    ],
  };
}

export function RemoveButton({ worktree }: { worktree: GlancedWorktree }): VNode {
  const { path, state } = worktree;
  const name = nameOf(worktree);
  // Force only if the dialog warns of unlanded work. The server then refuses if work appears while the dialog is open.
  const force = state !== "landed" && state !== "undone" && state !== "empty";
  const loss = force ? `It has work that has not landed (${workOf(worktree) || "or an agent is working there"}). ` : "";
  return (
    <ActionButton
      action={{ subject: path, what: `remove ${name}`, run: () => remove({ names: [path], force }), advice: "" }}
      confirmation={{
        question: `Remove ${name}?`,
        consequence: `${loss}Its folder and its branch are deleted. To bring them back, restore one of its snapshots.`,
        yes: "Remove",
        no: "Keep it",
        isDangerous: true,
      }}
      obstacle={state === "queued" ? IS_QUEUED : state === undefined && "It has not been looked at yet."}
    >
      Remove
    </ActionButton>
  );
}

export function RemoveLandedButton({ worktrees }: { worktrees: GlancedWorktree[] }): VNode {
  const names = worktrees.filter(({ state }) => state === "landed").map(nameOf);
  return (
    <ActionButton
      action={{ subject: ALL, what: "remove the landed worktrees", run: () => remove({ landed: true }) }}
      confirmation={{
        question: `Remove ${counted(names.length, "landed worktree")}?`,
        consequence: `This removes each worktree whose work has all landed, and its branch: ${listed(names, 20)}.`,
        yes: "Remove all landed",
        no: "Keep them",
        isDangerous: true,
      }}
      obstacle={names.length === 0 && "None has landed all its work."}
    >
      Remove all landed
    </ActionButton>
  );
}
