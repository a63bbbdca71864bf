import { defineCommand } from "../command.js";
import { findFile, pathArgument } from "../input.js";
import { countOption, flag, listOperand, optionalOperand, requiredOperand, valueOption } from "../options.js";
import { renderRemoval, renderRestore, renderSnapshots, renderWhy, renderWorkDiff } from "../render/snapshots.js";
import { plural } from "../render/text.js";

const SHOWN_ON_A_TERMINAL = 20;

export const snapshotsCommand = defineCommand({
  name: "snapshots",
  describe: "List the snapshots of a worktree's files, newest first",
  operands: { name: optionalOperand("A worktree, even one that has been removed (default: this one)") },
  options: {
    limit: { ...countOption("-n", `At most this many (default on a terminal: ${SHOWN_ON_A_TERMINAL})`), alias: "n" },
    forget: flag("Delete its snapshots, its prompts, and the files that `remove` kept"),
  },
  async run({ name, limit, forget }, { open, terminal, signal }) {
    const repository = await open();
    if (forget) {
      const result = await repository.forgetSnapshots(name, { signal });
      const { snapshotsRemoved, promptsRemoved } = result;
      return terminal.print(
        result,
        () => `Deleted ${plural(snapshotsRemoved, "snapshot")} and ${plural(promptsRemoved, "prompt")}.`,
      );
    }
    const result = await repository.snapshots(name, { limit, signal });
    terminal.print(result, (style) =>
      renderSnapshots(result, style, style.isTerminal && limit === undefined ? SHOWN_ON_A_TERMINAL : Infinity),
    );
  },
});

export const restoreCommand = defineCommand({
  name: "restore",
  describe: "Put a snapshot's files back, or make its worktree again",
  operands: {
    id: requiredOperand("A snapshot's id, or the start of one"),
    paths: listOperand("Only these files and folders"),
  },
  async run({ id, paths }, { open, terminal, signal }) {
    const result = await (await open()).restore(id, { paths, signal });
    terminal.print(result, (style) => renderRestore(result, style));
  },
});

export const diffCommand = defineCommand({
  name: "diff",
  describe: "Show what a worktree would land",
  operands: { source: optionalOperand("A branch, a worktree's folder or a commit (default: this worktree)") },
  options: { branch: valueOption("The branch to compare with (default: its target)") },
  async run({ source, branch }, { open, terminal, signal }) {
    const result = await (await open()).diff(source, { branch, signal });
    terminal.print(result, (style) => renderWorkDiff(result, branch, style));
  },
});

export const removeCommand = defineCommand({
  name: "remove",
  describe: "Remove worktrees and their branches, keeping a snapshot",
  operands: { names: listOperand("Branches, or worktrees' folders") },
  options: {
    landed: flag("Remove every worktree whose work has all landed"),
    force: flag("Remove a worktree even if it has work that has not landed"),
  },
  async run({ names, landed, force }, { open, terminal, signal }) {
    const result = await (await open()).remove(names, { landed, force, signal });
    terminal.print(result, (style) => renderRemoval(result, style));
  },
});

export const whyCommand = defineCommand({
  name: "why",
  describe: "Show the commit, agent and prompts behind a line",
  operands: { place: requiredOperand("FILE or FILE:LINE") },
  async run({ place }, invocation) {
    const { open, terminal, signal } = invocation;
    const repository = await open();
    // Accept FILE:LINE:COLUMN and a trailing colon too, as compilers and grep print them.
    const [, file = place, line] = findFile(place, invocation) ? [] : (/^(.+?):(\d+)(?::\d+)?:?$/s.exec(place) ?? []);
    const result = await repository.why(pathArgument(file, repository.root), {
      line: line === undefined ? undefined : Number(line),
      signal,
    });
    terminal.print(result, (style) => renderWhy(result, style));
  },
});
