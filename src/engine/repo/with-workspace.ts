import { CheckLog } from "../../checks/check-log.js";
import { Runner } from "../../checks/runner.js";
import { chooseTarget } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { STAGED_PREFIX } from "../../model/hooks.js";
import type { FileChange } from "../../model/plan.js";
import { newId } from "../../store/ids.js";
import { runCommand, shellCommand, type CommandOptions, type CommandResult } from "../../system/command.js";
import { captureTree } from "../../workspace/capture.js";
import type { Workspace } from "../../workspace/workspace.js";
import { changesBetween, tipOf } from "./commits.js";
import type { ConfiguredContext } from "./context.js";

/** Provides a workspace that holds the commit `head`, for work that belongs to no plan yet. */
export async function withWorkspace<T>(
  given: ConfiguredContext,
  { head, source, copiesDependencies }: { head: string | null; source: Checkout | null; copiesDependencies: boolean },
  use: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const context = { ...given, emit: (): void => {} };
  const { repository, session } = context;
  const [planId, target] = [STAGED_PREFIX + newId(), await chooseTarget(repository, undefined)];
  const runner = new Runner({ context, planId, target, report: new CheckLog(context.emit, planId) });
  try {
    const content = { head, tree: await session.objects.treeOf(head) };
    const workspace = copiesDependencies
      ? (await runner.open({ target, head: await tipOf(context, target), checkout: source }, content)).workspace
      : await runner.setFiles({ checkout: source }, content);
    const result = await use(workspace);
    workspace.assertIntact();
    return result;
  } finally {
    runner.release();
  }
}

/** Runs a shell command on a commit's files. With `captures`, it also returns what the command changed. */
export function runOnCommit(
  context: ConfiguredContext,
  commit: string | null,
  {
    command,
    captures,
    ...options
  }: { command: string; captures: boolean } & Pick<CommandOptions, "input" | "timeoutSeconds">,
): Promise<CommandResult & { changes: FileChange[] }> {
  return withWorkspace(
    context,
    { head: commit, source: context.repository.checkout, copiesDependencies: true },
    async (workspace) => {
      const place = {
        cwd: workspace.root,
        env: workspace.supply.env,
        lock: workspace.lock,
        signal: context.signal,
      };
      const result = await runCommand(shellCommand(command), { ...options, ...place, keepsStdout: true });
      const isWanted = captures && result.exitCode === 0;
      return {
        ...result,
        changes: isWanted
          ? await changesBetween(context, commit, await captureTree(workspace, context.repository.objectFormat))
          : [],
      };
    },
  );
}
