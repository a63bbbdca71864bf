import { EXIT_CODES } from "../../model/errors/codes.js";
import { defineCommand } from "../command.js";
import { flag, listOperand, listOption, optionalOperand, requiredOperand, valueOption } from "../options.js";
import { renderStatus } from "../render/status.js";
import { renderSync } from "../render/sync.js";
import { allowOption, landAndReport, landFlags, landOptions } from "./changing.js";

export const startCommand = defineCommand({
  name: "start",
  describe: "Make a branch and a worktree, and print its path",
  operands: { name: requiredOperand("The branch, new or existing") },
  options: {
    branch: valueOption("The branch to start from and land on (default: this checkout's target)"),
    path: valueOption("Where the worktree goes (default: beside the main worktree)"),
  },
  async run({ name, branch, path: place }, { open, terminal, signal }) {
    const result = await (await open()).start(name, { branch, path: place, signal });
    terminal.print(result, () => result.path);
  },
});

export const landCommand = defineCommand({
  name: "land",
  describe: "Check a worktree's work, and commit it to its target",
  operands: { source: optionalOperand("A branch, a worktree's folder or a commit (default: this worktree)") },
  options: {
    only: listOption("Leave out uncommitted work outside this file or folder; repeatable"),
    committed: flag("Leave out all uncommitted work"),
    snapshot: valueOption("Land exactly this snapshot, as `diff` showed it"),
    background: flag("Land in the background; `wait` shows the result"),
    "keep-commits": flag("Do not squash the commits; only the last is checked"),
    remove: flag("Remove the worktree and its branch after landing"),
    again: flag("Land work even if it has landed before and was undone"),
    pr: flag("Push the checked work to a branch of the same name, and open or update a pull request"),
    "auto-merge": flag("Like --pr, and ask the forge to merge it once its rules are met"),
    allow: allowOption,
    ...landFlags,
    branch: valueOption("The branch to land on (default: the one that the work was started from)"),
  },
  async run(args, invocation) {
    const { source, only, committed, snapshot, keepCommits, remove, again, allow, pr, autoMerge } = args;
    const options = {
      ...landOptions(args, invocation),
      only,
      committed,
      snapshot,
      keepCommits,
      remove,
      again,
      allow,
      pr,
      autoMerge,
    };
    if (!args.background) return landAndReport(invocation, (repository) => repository.land(source, options));
    const result = await (await invocation.open()).landInBackground(source, options);
    if (result.status !== "queued") return landAndReport(invocation, () => Promise.resolve(result));
    const { planId } = result;
    invocation.terminal.print(
      result,
      () => `The work is landing in the background. \`git mfc wait ${planId}\` gives the result.`,
    );
    return 0;
  },
});

export const statusCommand = defineCommand({
  name: "status",
  describe: "Show the state of each worktree, and the queue",
  options: {
    branch: valueOption("The branch to compare with (default: each worktree's target)"),
    offline: flag("Do not contact the forge; show each pull request as it was last seen"),
  },
  async run({ branch, offline }, { open, terminal, signal }) {
    const status = await (await open()).status({ branch, offline, signal });
    terminal.print(status, (style) => renderStatus(status, style));
  },
});

export const syncCommand = defineCommand({
  name: "sync",
  describe: "Bring the target into a worktree, and mark conflicts",
  operands: { names: listOperand("Branches, or worktrees' folders (default: this worktree)") },
  options: {
    all: flag("Every worktree, except where there is a conflict or an agent is working"),
    "if-idle": flag("Only if it has nothing to land, is as mfc left it, and can keep its dependencies"),
    branch: valueOption("The branch to bring in, and to land on from now on (default: the worktree's target)"),
  },
  async run({ names, all, branch, ifIdle }, { open, terminal, signal }) {
    const result = await (await open()).sync(names, { all, branch, ifIdle, signal });
    const errors = all ? [] : result.worktrees.flatMap(({ error }) => error ?? []);
    terminal.print(result, (style) => renderSync(result, errors, style), { isFailure: errors.length > 0 });
    return errors[0] ? EXIT_CODES[errors[0].code] : 0;
  },
});

const CANCEL_ENDINGS = {
  cancelled: "is cancelled. Nothing changed.",
  stopping:
    "has not answered yet. It will stop before it lands. If its process is suspended, it stops when that resumes.",
  completed: "could no longer be stopped, and has landed.",
};

export const cancelCommand = defineCommand({
  name: "cancel",
  describe: "Stop a landing that is waiting or being checked",
  operands: { id: requiredOperand("Its id, as `status` shows it") },
  async run({ id }, { open, terminal, signal }) {
    const result = await (await open()).cancel(id, { signal });
    terminal.print(result, () => `Landing ${result.planId} ${CANCEL_ENDINGS[result.status]}`);
  },
});
