import fs from "node:fs";
import path from "node:path";
import { shellWords } from "../base/text.js";
import { runInWorktree } from "../engine/checks/run-in-worktree.js";
import { execute } from "../engine/execute.js";
import type { Execution } from "../engine/execution/execution.js";
import { makePlan } from "../engine/input/order.js";
import { orderInput } from "../engine/input/read-input.js";
import type { PlanRequest } from "../engine/input/request.js";
import { landPlan, type LandPlan } from "../engine/pipeline.js";
import { baseAt } from "../engine/repo/base.js";
import { storedChange, strayRepositories } from "../engine/repo/commits.js";
import { argumentPath } from "../engine/repo/paths.js";
import { treeOf } from "../engine/tree/write-tree.js";
import { compareTrees } from "../git/objects/diff.js";
import { readIdleTarget } from "../git/refs/target.js";
import type { EntryChange } from "../model/entry.js";
import { MfcError } from "../model/errors/errors.js";
import type { RunOptions } from "../model/options.js";
import type { ExecutionResult } from "../model/results.js";

const LONGEST_TITLE = 60;

/** Runs a command on the target's files in the worktree, and lands what it changed. */
export function runAndLand(request: PlanRequest, argv: string[], stdio: RunOptions["stdio"]): Promise<ExecutionResult> {
  const command = shellWords(argv).replace(/\s+/g, " ").toWellFormed();
  const featureId = `run ${command.length > LONGEST_TITLE ? `${command.slice(0, LONGEST_TITLE).toWellFormed()}…` : command}`;
  const pending = makePlan(request.context, { featureId, phases: [] }, []);
  const land: LandPlan = async (execution) => {
    const changes = await changesOf(execution, argv, stdio);
    execution.report.keepChecks();
    const ordered = await orderInput(execution, { featureId, files: changes.map(storedChange) });
    const strays = strayRepositories(changes);
    return landPlan(
      execution,
      strays.length > 0 ? makePlan(execution.context, ordered.plan, [...ordered.problems, ...strays]) : ordered,
    );
  };
  return execute(request, pending, { land });
}

async function changesOf(execution: Execution, argv: string[], stdio: RunOptions["stdio"]): Promise<EntryChange[]> {
  const { context, target, options, report } = execution;
  const { repository, session } = context;
  const base = baseAt(await readIdleTarget(repository, session.settings, target));
  const tree = await treeOf(context, session.objects.at(base.head));
  report.beginRound(base.head);
  await report.save();

  const worktree = await execution.worktree.show(base, { head: base.head, tree });
  const folder = repository.checkout ? argumentPath(context, ".") : ".";
  fs.mkdirSync(path.join(worktree.root, folder), { recursive: true });
  const command = shellWords(argv);
  const ended = runInWorktree(execution, worktree, { kind: "command", name: command, command, argv, folder, stdio });
  const failure = await ended.then(
    () => undefined,
    (error: unknown) => error,
  );
  if (failure !== undefined && (!options.keep || !(failure instanceof MfcError))) throw failure;

  const result = await worktree.capture();
  report.propose({ base, tree: result, message: report.plan.featureId });
  if (failure !== undefined) throw failure;
  return (await compareTrees(repository, tree, result)).changes;
}
