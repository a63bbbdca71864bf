import type { VNode } from "preact";
import type { Problem } from "../../../model/errors/error-report.js";
import type { Failure } from "../data/shapes.js";
import { oneLine, visible } from "../text.js";
import { Command } from "./command.js";
import { Capped } from "./more.js";
import { Output } from "./output.js";

/** One of mfc's own hints, in which backticks mark a command. */
function Hint({ text }: { text: string }): VNode {
  const parts = visible(text).split(/`([^`\n]+)`/);
  return (
    <p class="hint">
      {parts.map((part, index) =>
        index % 2 === 0 ? part : part.startsWith("git ") ? <Command text={part} /> : <code>{part}</code>,
      )}
    </p>
  );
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
          {visible(message)}
        </p>
      )}
      {detail && !shownOutput.some((output) => output.includes(detail.trim())) && <Output text={detail} />}
      {hint && hint !== failure.hint && <Hint text={hint} />}
    </div>
  );
}

interface NoticeProps extends FailureProps {
  isAlert?: boolean;
  /** Leaves out the hint, for a failure that the user is not expected to fix. */
  hidesHint?: boolean;
}

export function FailureNotice({ isAlert, hidesHint, ...props }: NoticeProps): VNode {
  const { code, message, hint, problems = [] } = props.failure;
  return (
    <div class={`notice ${code === "INTERRUPTED" ? "warn" : "bad"}`} role={isAlert ? "alert" : undefined}>
      <p class="text">
        <strong>{visible(message)}</strong> <span class="code">{code}</span>
      </p>
      <Capped items={problems} first={10} noun="problem">
        {(problem) => <ProblemNote problem={problem} {...props} />}
      </Capped>
      {hint && !hidesHint && <Hint text={hint} />}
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
            <strong>{kind === "error" ? "Error" : "Warning"}:</strong> {visible(text)}
          </p>
        )}
      </Capped>
    </div>
  );
}
