import { flakyChecks } from "../checks/verdicts.js";
import type { Context } from "../engine/repo/context.js";
import type { StatusOptions } from "../model/work-options.js";
import type { StatusResult } from "../model/worktrees.js";
import { lookAtWorktrees } from "./glance/last-looks.js";
import { listQueued } from "./queue.js";

/** The queue, and what each worktree would land. It changes no branch and no file. */
export async function readStatus(context: Context, options: StatusOptions): Promise<StatusResult> {
  const { target, worktrees } = await lookAtWorktrees(context, options);
  return { target, queue: listQueued(context), worktrees, flaky: flakyChecks(context.repository) };
}
