import type { VNode } from "preact";
import type { TaskExecution } from "../../../model/build.js";
import type { Usage } from "../../../model/generation.js";
import { CodeLines } from "../parts/code-lines.js";
import { IdLink } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { FailureNotice } from "../parts/notices.js";
import { Output } from "../parts/output.js";
import { Status, type State } from "../parts/status.js";
import { counted, timeBetween, visible } from "../text.js";
import { generatedLines } from "./generated-lines.js";

/** An attempt that asked a question, or was stopped, is recorded as failed. The page tells them apart. */
export function stateOfAttempt({ question, status, error, isOutdated }: TaskExecution): State {
  if (isOutdated) return "outdated";
  if (error?.code === "INTERRUPTED") return "stopped";
  return question === undefined ? status : "asked";
}

export function tokensOf({ inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens }: Usage): string {
  return counted(inputTokens + cacheReadTokens + cacheWriteTokens + outputTokens, "token");
}

export function Attempt({ attempt, isLast }: { attempt: TaskExecution; isLast: boolean }): VNode {
  const { startedAt, completedAt, planId, usage, error, question, validationOutput, generatedCode } = attempt;
  return (
    <div class="attempt">
      <div class="attempt-head">
        <h3>Attempt {attempt.attempt}</h3>
        <Status state={stateOfAttempt(attempt)} />
        {completedAt && <span class="muted">{timeBetween(startedAt, completedAt)}</span>}
        {usage && <span class="muted">{tokensOf(usage)}</span>}
        {planId && (
          <span class="muted">
            plan <IdLink section="plans" id={planId} />
          </span>
        )}
      </div>
      {question !== undefined && <p class="text">{visible(question)}</p>}
      {error && <FailureNotice failure={error} shownOutput={[validationOutput ?? ""]} advice="" />}
      {validationOutput && (
        <Fold class="card" summary="Validation output" isOpen={isLast && error !== undefined}>
          <Output text={validationOutput} />
        </Fold>
      )}
      {generatedCode && (
        <Fold class="card" summary="Generated change">
          <CodeLines source={generatedCode} read={generatedLines} />
        </Fold>
      )}
    </div>
  );
}
