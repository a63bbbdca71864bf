import type { VNode } from "preact";
import type { BuildExecution, TaskExecution, TaskSummary } from "../../../model/build.js";
import { post } from "../data/api.js";
import { ActionButton } from "../parts/buttons.js";
import { Part } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { Capped } from "../parts/more.js";
import { Status } from "../parts/status.js";
import { counted, oneLine } from "../text.js";
import { Attempt, stateOfAttempt } from "./attempt.js";
import { isOpen, isRunning, stateOfBuild } from "./build-state.js";

type Step = Pick<TaskSummary, "id" | "title" | "status"> & Partial<TaskSummary>;

interface Props {
  build: BuildExecution;
}

function Task({ build, task, attempts }: Props & { task: Step; attempts: TaskExecution[] }): VNode {
  const { id, title, file, dependsOn = [], validations = [] } = task;
  const last = attempts.at(-1);
  const isCurrent = id === build.currentTaskId && isOpen(build);
  const state =
    isCurrent && build.question !== undefined
      ? stateOfBuild(build)
      : last && !last.isOutdated
        ? stateOfAttempt(last)
        : task.status;
  const canRetry = last && isOpen(build) && !isRunning(build) && !build.skipped.some((one) => one.id === id);
  const run = async (): Promise<void> => {
    await post(`builds/${build.id}/retry/${encodeURIComponent(id)}`);
  };
  const summary = (
    <>
      <Status state={state} />
      <span class="grow">
        <span class="mono muted">{oneLine(id)}</span> {title !== id && oneLine(title)}
      </span>
      {attempts.length > 1 && <span class="muted">{counted(attempts.length, "attempt")}</span>}
      {file && <span class="mono muted">{oneLine(file)}</span>}
    </>
  );
  return (
    <Fold class="task" summary={summary} isOpen={state === "failed" || (isCurrent && !isRunning(build))}>
      <p class="about">
        {task.action && <span>{task.action.toLowerCase()}</span>}
        {dependsOn.length > 0 && <span>after {dependsOn.map(oneLine).join(", ")}</span>}
        {validations.map(({ command }) => (
          <span class="mono">$ {oneLine(command)}</span>
        ))}
        {!last && <span>no attempts</span>}
        {canRetry && (
          <ActionButton action={{ subject: build.id, what: `retry ${id}`, run }}>Retry {oneLine(id)}</ActionButton>
        )}
      </p>
      {attempts.map((attempt) => (
        <Attempt key={attempt.id} attempt={attempt} isLast={attempt === last} />
      ))}
    </Fold>
  );
}

export function Tasks({ build }: Props): VNode {
  const { tasks, skipped, progress } = build;
  const attempts = new Map<string, TaskExecution[]>();
  for (const attempt of build.attempts)
    attempts.set(attempt.taskId, [...(attempts.get(attempt.taskId) ?? []), attempt]);
  // The checks before landing have attempts too, but are not among the build's tasks.
  const listed = new Set(tasks.map(({ id }) => id));
  const closing = [...attempts].flatMap(([id, own]) => (listed.has(id) || own.at(-1)?.isOutdated ? [] : id));
  const steps: Step[] = [...tasks, ...closing.map((id): Step => ({ id, title: id, status: "pending" })), ...skipped];
  const note = (
    <>
      <progress aria-label="Tasks completed" max={100} value={progress.percentage} />
      <span class="muted">
        {progress.completed} of {progress.total} completed
      </span>
    </>
  );
  return (
    <Part title="Tasks" note={note}>
      <div class="card">
        <Capped items={steps} first={200} noun="task">
          {(task) => <Task key={task.id} build={build} task={task} attempts={attempts.get(task.id) ?? []} />}
        </Capped>
      </div>
    </Part>
  );
}
