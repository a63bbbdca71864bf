import type { VNode } from "preact";
import type { CancelResult, QueuedResult } from "../../../index.js";
import type { Action, Report } from "../data/actions.js";
import { post, postSlow } from "../data/api.js";
import type { Plan } from "../data/shapes.js";
import { carriedOptions, describeOptions, type RunForm, type RunOptions } from "../options/run-options.js";
import { ActionButton } from "../parts/buttons.js";
import { goTo, route } from "../route.js";
import { oneLine } from "../text.js";
import { buildOf } from "./naming.js";

/**
 * Only its build may run a task's plan. A worktree's work must be landed from the worktree, so that its branch moves
 * too.
 */
export function canAct(plan: Plan): boolean {
  const { status, branch, commit, undoneBy, fixedBy, pullRequest, worktree, files, planContent } = plan;
  if (buildOf(branch) || pullRequest || fixedBy || !planContent.validationResult.valid) return false;
  if (status === "completed") return commit !== undefined && undoneBy === undefined;
  return files.length > 0 && !worktree;
}

/** A plan keeps the branch that it was tried on, whichever is checked out now. An undo does not inherit the message. */
export function earlierOptions({ status, branch, requestedBranch, options }: Plan): RunOptions {
  const target = { branch: branch === "HEAD" ? undefined : (branch ?? requestedBranch) };
  return status === "completed" ? { ...target, push: options?.push } : { ...target, ...carriedOptions(options) };
}

/** Asks first and names the landing, since the queue may have moved under the pointer. */
export function CancelButton({ planId, title }: { planId: string; title: string }): VNode {
  const name = oneLine(title);
  const run = async (): Promise<Report> => {
    const { status } = await post<CancelResult>(`plans/${planId}/cancel`);
    if (status === "completed")
      return { tone: "warn", text: `Too late: ${name} has landed.`, details: [`Open landing ${planId} to undo it.`] };
    return { tone: "good", text: status === "cancelled" ? `Cancelled ${name}.` : `${name} will stop before it lands.` };
  };
  const advice = "Open the landing to see how it ended. If it has landed, you can undo it there.";
  return (
    <ActionButton
      action={{ subject: `cancel ${planId}`, what: `cancel ${name}`, run, advice }}
      confirmation={{
        question: `Cancel ${name}?`,
        consequence: "It stops, and nothing of it lands. Its work is not lost.",
        yes: "Cancel it",
        no: "Let it run",
        isDangerous: true,
      }}
    >
      Cancel
    </ActionButton>
  );
}

function UndoButton({ planId, form }: { planId: string; form: RunForm }): VNode {
  const run = async (): Promise<void> => {
    const undo = await form.send((options) =>
      postSlow<QueuedResult>(`plans/${planId}/undo`, { ...options, background: true }),
    );
    if (route.get().id === planId) goTo("plans", undo.planId);
  };
  const how = oneLine(describeOptions(form.options).join(", "));
  return (
    <ActionButton
      action={{ subject: planId, what: "undo the landing", run }}
      confirmation={{
        question: "Undo this landing?",
        consequence: `A new commit reverses it${how && ` (${how})`}. Later work is kept.`,
        yes: "Undo",
        no: "Keep it",
        isDangerous: true,
      }}
    >
      Undo
    </ActionButton>
  );
}

export function PlanActions({ plan, form }: { plan: Plan; form: RunForm }): VNode {
  const { planId, status, isRunning } = plan;
  if (status === "completed") return <UndoButton planId={planId} form={form} />;
  const execute = (isDryRun: boolean): Action => {
    const how = { dryRun: isDryRun, replaceChecks: true, background: true };
    const request = (options: RunOptions): Promise<unknown> =>
      postSlow(`plans/${planId}/execute`, { ...options, ...how });
    const run = async (): Promise<void> => {
      await form.send(request, { isDryRun });
    };
    return { subject: planId, what: isDryRun ? "try the plan" : "execute the plan", run };
  };
  const obstacle = isRunning && "It is under way.";
  return (
    <>
      <ActionButton action={execute(true)} obstacle={obstacle}>
        Dry run
      </ActionButton>
      <ActionButton action={execute(false)} obstacle={obstacle} isPrimary>
        Execute
      </ActionButton>
    </>
  );
}
