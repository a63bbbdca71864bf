import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { BuildExecution } from "../../../model/build.js";
import { post } from "../data/api.js";
import { useAction } from "../data/use-action.js";
import { FailureNotice } from "../parts/notices.js";
import { goTo } from "../route.js";

async function start(form: HTMLFormElement, force: boolean): Promise<void> {
  const fields = new FormData(form);
  const retries = fields.get("maxRetries");
  const { id } = await post<BuildExecution>("builds", {
    specPath: (fields.get("specPath") as string).trim(),
    options: {
      force,
      autoCommit: !fields.has("leave"),
      skipValidation: fields.has("skipValidation"),
      ...(retries && { maxRetries: Number(retries) }),
    },
  });
  form.reset();
  goTo("builds", id);
}

export function StartBuild(): VNode {
  const [edits, setEdits] = useState(0);
  const action = useAction(`${edits}`);
  return (
    <form
      class="start-build"
      onInput={() => setEdits(edits + 1)}
      onSubmit={(event) => {
        const form = event.currentTarget;
        event.preventDefault();
        action.start(() => start(form, event.submitter?.id === "start-anyway"));
      }}
    >
      <label for="spec-path">Task list, from the repository's root</label>
      <div class="field-row">
        <input id="spec-path" name="specPath" class="mono" placeholder="tasks.md" required spellcheck={false} />
        <button aria-disabled={action.isBusy}>Start</button>
      </div>
      <details>
        <summary>Options</summary>
        <label>
          <input type="checkbox" name="leave" /> Leave the result on the build's branch
        </label>
        <label>
          <input type="checkbox" name="skipValidation" /> Skip the tasks' validations
        </label>
        <label>
          Retries for each task <input type="number" name="maxRetries" min="0" />
        </label>
      </details>
      {action.failure && <FailureNotice failure={action.failure} isAlert />}
      {action.failure?.code === "ALREADY_RUNNING" && <button id="start-anyway">Start a second one</button>}
    </form>
  );
}
