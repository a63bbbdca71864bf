import type { Checkout } from "../../git/repository.js";
import { Worktree } from "../../workspace/workspace.js";
import type { FileChange } from "../../model/plan.js";
import { runCommand, shellCommand, type CommandOptions, type CommandResult } from "../../system/command.js";
import { changesBetween } from "./commits.js";
import type { ConfiguredContext } from "./context.js";
import { treeOf } from "../tree/write-tree.js";

/** Lends a worktree that holds `commit`, for work that belongs to no plan yet. */
export async function withWorktree<T>(
  context: ConfiguredContext,
  content: { head: string | null; source: Checkout | null; copiesDependencies: boolean },
  use: (worktree: Worktree) => Promise<T>,
): Promise<T> {
  const worktree = new Worktree(context.session, context.config.worktree ?? {}, context.signal);
  try {
    await worktree.show({ ...content, tree: await treeOf(context, context.session.objects.at(content.head)) });
    const result = await use(worktree);
    worktree.assertIntact();
    return result;
  } finally {
    worktree.release();
  }
}

/** Runs a shell command on a commit's files. With `captures`, gives what it changed too. */
export function runOnCommit(
  context: ConfiguredContext,
  commit: string | null,
  {
    command,
    captures,
    ...options
  }: { command: string; captures: boolean } & Pick<CommandOptions, "input" | "timeoutSeconds">,
): Promise<CommandResult & { changes: FileChange[] }> {
  return withWorktree(
    context,
    { head: commit, source: context.repository.checkout, copiesDependencies: true },
    async (worktree) => {
      const place = {
        cwd: worktree.root,
        env: worktree.equipment.env,
        lock: worktree.lock,
        signal: context.signal,
      };
      const result = await runCommand(shellCommand(command), { ...options, ...place, keepsStdout: true });
      const isWanted = captures && result.exitCode === 0;
      return { ...result, changes: isWanted ? await changesBetween(context, commit, await worktree.capture()) : [] };
    },
  );
}
