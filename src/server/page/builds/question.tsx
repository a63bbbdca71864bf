import type { VNode } from "preact";
import type { BuildExecution } from "../../../model/build.js";
import { act, useOutcome } from "../data/actions.js";
import { post } from "../data/api.js";
import { useDraft } from "../data/drafts.js";
import { focusDetail } from "../parts/detail.js";
import { Prose } from "../parts/prose.js";
import { oneLine } from "../text.js";
import { stateOfBuild } from "./build-state.js";

export function Question({ build }: { build: BuildExecution }): VNode {
  const { id, question = "", questionId, currentTaskId } = build;
  const [answer = "", setAnswer] = useDraft<string>(JSON.stringify(["answer", id, currentTaskId, question]));
  const isOff = useOutcome(id).isBusy || answer.trim() === "";
  const run = async (): Promise<void> => {
    await post(`builds/${id}/answer`, { answer, questionId, resume: true });
    setAnswer(undefined);
    focusDetail();
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!isOff) void act({ subject: id, what: "send the answer", run });
  };
  return (
    <form class="notice warn question" onSubmit={submit}>
      {stateOfBuild(build) === "failed" ? (
        <h2 id="question">What should be done differently?</h2>
      ) : (
        <>
          <h2>A question{currentTaskId && ` about ${oneLine(currentTaskId)}`}</h2>
          <p class="text" id="question">
            <Prose text={question} />
          </p>
        </>
      )}
      <textarea
        aria-label="Your answer"
        aria-describedby="question"
        placeholder="Your answer"
        rows={3}
        required
        value={answer}
        onInput={({ currentTarget }) => setAnswer(currentTarget.value)}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
        }}
      />
      <div class="actions">
        <button class="primary" aria-disabled={isOff}>
          Answer and resume
        </button>
        <span class="muted">or Ctrl+Enter</span>
      </div>
    </form>
  );
}
