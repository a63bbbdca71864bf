import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { dismiss, outcomes, type Outcome } from "../data/actions.js";
import { useStore } from "../data/store.js";
import { linkTo, route } from "../route.js";
import { oneLine } from "../text.js";
import { Capped } from "./more.js";
import { FailureNotice } from "./notices.js";
import { Prose } from "./prose.js";

function OutcomeNotice({ action, report, failure }: Outcome): VNode {
  if (failure) {
    const { planId, code } = failure;
    return (
      <FailureNotice
        lead={`Could not ${oneLine(action.what)}.`}
        failure={planId ? { ...failure, problems: [] } : failure}
        advice={code === "UNREACHABLE" ? undefined : action.advice}
      >
        {planId && <a href={linkTo("plans", planId)}>See the details</a>}
      </FailureNotice>
    );
  }
  if (!report) return <p class="notice busy">Asking the server to {oneLine(action.what)}…</p>;
  return (
    <div class={`notice ${report.tone}`}>
      <strong>
        <Prose text={report.text} />
      </strong>
      <Capped items={report.details ?? []} first={3} noun="line">
        {(text) => (
          <p class="text">
            <Prose text={text} />
          </p>
        )}
      </Capped>
    </div>
  );
}

/**
 * The results of the user's actions. They have a strip at the bottom, so they neither move a button nor scroll out of
 * sight.
 */
export function Outcomes(): VNode {
  const { section, id } = useStore(route);
  useEffect(() => dismiss(({ report }) => report?.tone === "good"), [section, id]);
  return (
    <aside class="outcomes" aria-label="Outcomes" aria-live="polite">
      {useStore(outcomes)
        .toReversed()
        .map((outcome) => (
          <div key={outcome.action.subject} class="outcome" role={outcome.failure && "alert"}>
            <OutcomeNotice {...outcome} />
            {(outcome.failure ?? outcome.report) && (
              <button onClick={() => dismiss((one) => one === outcome)}>Dismiss</button>
            )}
          </div>
        ))}
    </aside>
  );
}
