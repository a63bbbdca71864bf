import type { VNode } from "preact";
import type { ExecutionResult } from "../../../model/results.js";
import { post } from "../data/api.js";
import type { Plan } from "../data/shapes.js";
import { useAction, type Action } from "../data/use-action.js";
import { ActionButton, ConfirmButton } from "../parts/buttons.js";
import type { RunOptions } from "../parts/run-options.js";
import { goTo, route } from "../route.js";
import { oneLine } from "../text.js";
import { buildOf } from "./naming.js";

/** Only its build may run or discard a task's plan. */
export function canAct({ status, branch, commit, undoneBy, planContent }: Plan): boolean {
  if (status === "executing" || buildOf(branch) || !planContent.validationResult.valid) return false;
  return status !== "completed" || (commit !== undefined && undoneBy === undefined);
}

/** A plan stays with the branch that it was tried on, whichever is checked out now. An undo has a message of its own. */
export function optionsOf({ status, branch, requestedBranch, options }: Plan): RunOptions {
  const target = { branch: branch === "HEAD" ? undefined : (branch ?? requestedBranch) };
  return status === "completed" ? { ...target, push: options?.push } : { ...target, ...options };
}

/** It has an action of its own, since the one that started the plan is still waiting for its end. */
export function CancelButton({ planId }: { planId: string }): VNode {
  return (
    <ActionButton action={useAction()} work={() => post(`plans/${planId}/cancel`)}>
      Cancel
    </ActionButton>
  );
}

export function PlanActions({ plan, options, action }: { plan: Plan; options: RunOptions; action: Action }): VNode {
  const { planId, status } = plan;
  if (status === "completed") {
    const undo = async (): Promise<void> => {
      const asked = route.get();
      const result = await post<ExecutionResult>(`plans/${planId}/undo`, options);
      if (route.get() === asked) goTo("plans", result.planId);
    };
    const where = oneLine(
      [options.branch ?? "the branch that is checked out", options.push ?? []].flat().join(" and on "),
    );
    const consequence = `A new commit on ${where} reverses it. Later work is kept, and the checks run first.`;
    return (
      <ConfirmButton action={action} work={undo} question="Undo this plan?" consequence={consequence} keep="Keep it">
        Undo
      </ConfirmButton>
    );
  }
  const execute = (dryRun: boolean) => () => post(`plans/${planId}/execute`, { ...options, dryRun });
  return (
    <>
      <ActionButton action={action} work={execute(true)}>
        Dry run
      </ActionButton>
      <ActionButton class="primary" action={action} work={execute(false)}>
        {status === "planned" ? "Execute" : "Execute again"}
      </ActionButton>
    </>
  );
}
