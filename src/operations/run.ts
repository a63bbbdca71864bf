import fs from "node:fs";
import path from "node:path";
import { shellWords } from "../base/text.js";
import { runInWorkspace, type WorkspaceCommand } from "../checks/run-command.js";
import { execute } from "../engine/execute.js";
import type { Execution } from "../engine/execution/execution.js";
import { makePlan } from "../engine/input/order.js";
import { orderInput } from "../engine/input/read-input.js";
import type { PlanRequest } from "../engine/input/request.js";
import { landPlan, type LandPlan } from "../engine/pipeline.js";
import { baseAt } from "../engine/repo/base.js";
import { storedChange } from "../engine/repo/commits.js";
import { argumentPath } from "../engine/repo/paths.js";
import { unlessSecret } from "../formats/credentials.js";
import { compareTrees } from "../git/objects/diff.js";
import { readIdleTarget } from "../git/refs/target.js";
import { MfcError } from "../model/errors/errors.js";
import type { RunOptions } from "../model/options.js";
import type { ExecutionResult } from "../model/results.js";
import { captureTree } from "../workspace/capture.js";
import { allowanceFor } from "../worktrees/screen/allowance.js";
import { screenMessages, screenWork, type Collected } from "../worktrees/screen/screen.js";

const LONGEST_TITLE = 60;

/** Runs a command on the target's files in a workspace, and lands what it changed. */
export async function runAndLand(
  request: PlanRequest,
  argv: string[],
  { stdio, allow }: Pick<RunOptions, "stdio" | "allow">,
): Promise<ExecutionResult> {
  const { context, options } = request;
  await screenMessages([options.message]);
  // The command is logged, so hide any argument that contains a credential.
  const shown = await Promise.all(argv.map(unlessSecret));
  const allowance = allowanceFor(context, context.repository.checkout, ["run", "--", ...shown], { ...options, allow });
  const command = shellWords(shown);
  const title = command.replace(/\s+/g, " ").toWellFormed();
  const featureId = `run ${title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE).toWellFormed()}…` : title}`;
  const pending = makePlan(context, { featureId, phases: [] }, []);
  const land: LandPlan = async (execution) => {
    const work = await workOf(execution, { command, argv, stdio });
    execution.report.keepChecks();
    await screenWork(execution, work, allowance);
    return landPlan(execution, await orderInput(execution, { featureId, files: work.changes.map(storedChange) }));
  };
  return execute(request, pending, { land });
}

async function workOf(
  execution: Execution,
  spec: Pick<WorkspaceCommand, "command" | "argv" | "stdio">,
): Promise<Collected> {
  const { context, target, options, report } = execution;
  const { repository, session } = context;
  const base = baseAt(await readIdleTarget(repository, session.settings, target));
  const tree = await session.objects.treeOf(base.head);
  report.beginAttempt(base.head);
  await report.save();

  const { workspace } = await execution.runner.open(base, { head: base.head, tree });
  // Checks get a temporary folder that mfc empties. The user's command gets the usual one, so that its files there
  // survive.
  const env = { TMPDIR: workspace.supply.env["TMPDIR"] };
  const folder = repository.checkout ? argumentPath(context, ".") : ".";
  fs.mkdirSync(path.join(workspace.root, folder), { recursive: true });
  const ended = runInWorkspace(execution, workspace, { ...spec, env, kind: "command", name: spec.command, folder });
  const failure = await ended.then(
    () => undefined,
    (error: unknown) => error,
  );
  if (failure !== undefined && (!options.keep || !(failure instanceof MfcError))) throw failure;

  const result = await captureTree(workspace, repository.objectFormat);
  report.propose({ base, tree: result, message: report.plan.featureId });
  if (failure !== undefined) throw failure;
  const { changes } = await compareTrees(repository, tree, result);
  const uncommitted = { head: base.head, paths: changes.map((change) => change.path) };
  return { base: base.head, tree: result, changes, uncommitted, folder: workspace.root };
}
