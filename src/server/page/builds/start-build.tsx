import type { VNode } from "preact";
import type { BuildExecution } from "../../../model/build.js";
import { act, dismiss, useOutcome } from "../data/actions.js";
import { post } from "../data/api.js";
import { goTo } from "../route.js";

const SUBJECT = "new build";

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
  const { isBusy, failure } = useOutcome(SUBJECT);
  return (
    <form
      class="start-build"
      onInput={() => dismiss(({ action }) => action.subject === SUBJECT)}
      onSubmit={(event) => {
        const form = event.currentTarget;
        event.preventDefault();
        const force = event.submitter?.id === "start-anyway";
        void act({ subject: SUBJECT, what: "start the build", run: () => start(form, force) });
      }}
    >
      <label for="spec-path">Task list, from the repository's root</label>
      <div class="field-row">
        <input
          id="spec-path"
          name="specPath"
          class="mono"
          placeholder="tasks.md"
          required
          pattern=".*\S.*"
          spellcheck={false}
        />
        <button aria-disabled={isBusy}>Start</button>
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
      {failure?.code === "ALREADY_RUNNING" && <button id="start-anyway">Start a second one</button>}
    </form>
  );
}
