import type { ComponentChildren, VNode } from "preact";
import type { Problem } from "../../../model/errors/error-report.js";
import type { Failure } from "../data/shapes.js";
import { oneLine } from "../text.js";
import { adviceFor } from "./advice.js";
import { Capped } from "./more.js";
import { Output } from "./output.js";
import { Prose } from "./prose.js";

export function Hint({ text }: { text: string }): VNode | null {
  return text ? (
    <p class="hint">
      <Prose text={text} isHint />
    </p>
  ) : null;
}

interface FailureProps {
  failure: Failure;
  /** Output that the page shows elsewhere. */
  shownOutput?: string[];
}

function ProblemNote({ problem, failure, shownOutput = [] }: FailureProps & { problem: Problem }): VNode {
  const { message, file, line, at, detail, hint } = problem;
  const place = file === undefined ? at : line === undefined ? file : `${file}:${line}`;
  const isRepeat = failure.problems?.[0] === problem && failure.message.includes(message);
  return (
    <div class="problem">
      {!isRepeat && (
        <p class="text">
          {place !== undefined && !message.includes(file ?? place) && <code>{oneLine(place)}: </code>}
          <Prose text={message} />
        </p>
      )}
      {detail && !shownOutput.some((output) => output.includes(detail.trim())) && <Output text={detail} />}
      {hint && hint !== failure.hint && <Hint text={adviceFor(problem)} />}
    </div>
  );
}

interface NoticeProps extends FailureProps {
  /** What failed, as a sentence that comes before the reason. */
  lead?: string;
  /** In place of the usual advice. Empty for a failure that the user is not expected to fix. */
  advice?: string;
  children?: ComponentChildren;
}

export function FailureNotice({ lead, advice, children, ...props }: NoticeProps): VNode {
  const { code, message, problems = [] } = props.failure;
  return (
    <div class={`notice ${code === "INTERRUPTED" ? "warn" : "bad"}`}>
      <p class="text">
        <strong>{lead ?? <Prose text={message} />}</strong> {lead && <Prose text={message} />}
      </p>
      <Capped items={problems} first={10} noun="problem">
        {(problem) => <ProblemNote problem={problem} {...props} />}
      </Capped>
      <Hint text={advice ?? adviceFor(props.failure)} />
      {children}
    </div>
  );
}

export function Messages({ kind, texts }: { kind: "warning" | "error"; texts: string[] }): VNode | null {
  if (texts.length === 0) return null;
  return (
    <div class={`notice ${kind === "error" ? "bad" : "warn"}`}>
      <Capped items={[...new Set(texts)]} first={5} noun={kind}>
        {(text) => (
          <p class="text">
            <strong>{kind === "error" ? "Error" : "Warning"}:</strong> <Prose text={text} />
          </p>
        )}
      </Capped>
    </div>
  );
}
