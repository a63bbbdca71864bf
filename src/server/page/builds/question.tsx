import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { BuildExecution } from "../../../model/build.js";
import { post } from "../data/api.js";
import type { Action } from "../data/use-action.js";
import { focusDetail } from "../parts/detail.js";
import { oneLine, visible } from "../text.js";

/** The unsent answer to each question. It is kept outside the component, so it survives a visit to another view. */
const drafts = new Map<string, string>();

export function Question({ build, action }: { build: BuildExecution; action: Action }): VNode {
  const { id, question = "", questionId, currentTaskId } = build;
  const key = JSON.stringify([id, currentTaskId, question]);
  const [answer, setAnswer] = useState(drafts.get(key) ?? "");
  const submit = (event: Event): void => {
    event.preventDefault();
    action.start(async () => {
      await post(`builds/${id}/answer`, { answer, questionId, resume: true });
      drafts.delete(key);
      setAnswer("");
      focusDetail();
    });
  };
  return (
    <form class="notice warn question" onSubmit={submit}>
      <h2>A question{currentTaskId && ` about ${oneLine(currentTaskId)}`}</h2>
      <p class="text" id="question">
        {visible(question)}
      </p>
      <textarea
        aria-label="Your answer"
        aria-describedby="question"
        placeholder="Your answer"
        rows={3}
        required
        value={answer}
        onInput={({ currentTarget: { value } }) => {
          drafts.set(key, value);
          setAnswer(value);
        }}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
        }}
      />
      <div class="actions">
        <button class="primary" aria-disabled={action.isBusy}>
          Answer and resume
        </button>
        <span class="muted">or Ctrl+Enter</span>
      </div>
    </form>
  );
}
