import type { VNode } from "preact";
import type { BuildExecution } from "../../../model/build.js";
import type { Answer } from "../../../model/generation.js";
import { get, post } from "../data/api.js";
import { useAction } from "../data/use-action.js";
import { useLive } from "../data/use-live.js";
import { ActionButton, ConfirmButton } from "../parts/buttons.js";
import { Placeholder, Commit, DetailHeader, IdLink, Part } from "../parts/detail.js";
import { FailureNotice, Messages } from "../parts/notices.js";
import { Time } from "../parts/time.js";
import { oneLine, timeBetween, visible } from "../text.js";
import { tokensOf } from "./attempt.js";
import { isAboutBuild, isOpen, isRunning, stateOfBuild } from "./build-state.js";
import { Question } from "./question.js";
import { Tasks } from "./tasks.js";

function Answers({ answers }: { answers: Answer[] }): VNode | null {
  if (answers.length === 0) return null;
  return (
    <Part title="Answers">
      <dl class="card answers">
        {answers.map(({ taskId, question, answer }) => (
          <div>
            <dt class="text muted">
              <span class="mono">{oneLine(taskId)}</span> {visible(question)}
            </dt>
            <dd class="text">{visible(answer)}</dd>
          </div>
        ))}
      </dl>
    </Part>
  );
}

function LoadedBuild({ build }: { build: BuildExecution }): VNode {
  const { id, status, question, error, commit, planId, usage, isLeftOnBranch } = build;
  const action = useAction(`${status} ${build.attempts.length}`);
  const facts = {
    Build: <code>{id}</code>,
    Branch: <code>{oneLine(isLeftOnBranch ? build.buildBranch : build.branch)}</code>,
    Commit: commit && <Commit id={commit} />,
    Plan: planId && <IdLink section="plans" id={planId} />,
    Started: <Time at={build.startedAt} />,
    Took: timeBetween(build.startedAt, build.completedAt),
    Used: usage && tokensOf(usage),
  };
  return (
    <article>
      <DetailHeader section="builds" title={build.specPath} state={stateOfBuild(build)} facts={facts}>
        {isOpen(build) && (
          <ConfirmButton
            action={action}
            work={() => post(`builds/${id}/cancel`)}
            question="Cancel this build?"
            consequence={`It stops for good, and ${build.buildBranch} is deleted with the work of its finished tasks.`}
            keep="Keep it"
          >
            Cancel build
          </ConfirmButton>
        )}
        {(status === "paused" || status === "failed") && (question === undefined || error) && (
          <ActionButton
            class={question === undefined ? "primary" : undefined}
            action={action}
            work={() => post(`builds/${id}/resume`)}
          >
            Resume
          </ActionButton>
        )}
      </DetailHeader>
      {action.failure && <FailureNotice failure={action.failure} isAlert />}
      {question !== undefined && <Question key={`${build.currentTaskId} ${question}`} build={build} action={action} />}
      {error && question === undefined && status !== "cancelled" && <FailureNotice failure={error} />}
      <Messages kind="warning" texts={build.warnings} />
      <Tasks build={build} action={action} />
      <Answers answers={build.answers} />
    </article>
  );
}

export function BuildView({ id }: { id: string }): VNode {
  const { data, failure } = useLive(id, {
    load: () => get<BuildExecution>(`builds/${id}`),
    isChangedBy: (event) => isAboutBuild(event) && event.buildId?.startsWith(id) === true,
    isRunning,
  });
  return data ? <LoadedBuild build={data} /> : <Placeholder section="builds" failure={failure} />;
}
