import type { VNode } from "preact";
import type { BuildExecution } from "../../../model/build.js";
import type { Answer } from "../../../model/generation.js";
import type { Action } from "../data/actions.js";
import { get, post } from "../data/api.js";
import type { Failure } from "../data/shapes.js";
import { POLL_MS, useLive } from "../data/use-live.js";
import { ActionButton } from "../parts/buttons.js";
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

function LoadedBuild({ build, failure }: { build: BuildExecution; failure: Failure | undefined }): VNode {
  const { id, status, question, error, commit, planId, usage, isLeftOnBranch, undoneBy } = build;
  const ask = (verb: string): Action => ({
    subject: id,
    what: `${verb} the build`,
    run: async () => {
      await post(`builds/${id}/${verb}`);
    },
  });
  const facts = {
    Build: <code>{id}</code>,
    Branch: <code>{oneLine(isLeftOnBranch ? build.buildBranch : build.branch)}</code>,
    Commit: commit && <Commit id={commit} />,
    Landing: planId && <IdLink section="plans" id={planId} />,
    "Undone by": undoneBy && <IdLink section="plans" id={undoneBy} />,
    Started: <Time at={build.startedAt} />,
    Took: timeBetween(build.startedAt, build.completedAt),
    Used: usage && tokensOf(usage),
  };
  return (
    <article>
      <DetailHeader section="builds" title={build.specPath} state={stateOfBuild(build)} facts={facts}>
        {isOpen(build) && (
          <ActionButton
            action={ask("cancel")}
            confirmation={{
              question: "Cancel this build?",
              consequence: `It stops for good, and ${build.buildBranch} is deleted with the work of its finished tasks.`,
              yes: "Cancel build",
              no: "Keep it",
              isDangerous: true,
            }}
          >
            Cancel build
          </ActionButton>
        )}
        {isOpen(build) && status !== "completed" && (
          <ActionButton
            action={ask("resume")}
            obstacle={isRunning(build) ? "It is running." : question !== undefined && !error && "It needs an answer."}
            isPrimary={question === undefined}
          >
            Resume
          </ActionButton>
        )}
      </DetailHeader>
      {failure && <FailureNotice failure={failure} />}
      {status === "completed" && isLeftOnBranch && (
        <p class="notice">
          Nothing has landed on <code>{oneLine(build.branch)}</code>. The result is on{" "}
          <code>{oneLine(build.buildBranch)}</code>.
        </p>
      )}
      {error && status !== "cancelled" && (
        <FailureNotice
          failure={error}
          lead={
            stateOfBuild(build) === "failed" ? `${oneLine(build.currentTaskId ?? "The build")} has failed.` : undefined
          }
          advice={
            question === undefined
              ? "Press Resume to continue."
              : "Say below what to do differently, or commit a fix yourself and press Resume."
          }
        />
      )}
      {question !== undefined && <Question build={build} />}
      <Messages kind="warning" texts={build.warnings} />
      <Tasks build={build} />
      <Answers answers={build.answers} />
    </article>
  );
}

export function BuildView({ id }: { id: string }): VNode {
  const { data, failure } = useLive(id, {
    load: () => get<BuildExecution>(`builds/${id}`),
    isChangedBy: (event) => isAboutBuild(event) && (event.buildId?.startsWith(id) ?? true),
    pollMs: (build) => isRunning(build) && POLL_MS,
  });
  return data ? <LoadedBuild build={data} failure={failure} /> : <Placeholder section="builds" failure={failure} />;
}
