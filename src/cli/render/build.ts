import type { BuildExecution, TaskExecution, TaskSummary } from "../../index.js";
import { renderError, renderWarnings } from "./error.js";
import { localTime } from "./log.js";
import { describeUsage, duration, inline, paragraphs, plural, printable, shortCommit, type Style } from "./text.js";

const MARKS = {
  completed: ["green", "✓"],
  failed: ["red", "✗"],
  running: ["yellow", "…"],
  validating: ["yellow", "…"],
  pending: ["dim", "·"],
  skipped: ["dim", "-"],
} as const;

function renderAttempt({
  attempt,
  status,
  startedAt,
  completedAt,
  errorMessage,
  question,
  usage,
  commit,
  error,
  isOutdated,
}: TaskExecution): string {
  const facts = [
    `attempt ${attempt}: ${error?.code === "INTERRUPTED" ? "stopped" : status}`,
    isOutdated && "outdated",
    completedAt && duration(Date.parse(completedAt) - Date.parse(startedAt)),
    commit && shortCommit(commit),
    usage && describeUsage(usage),
    question ?? errorMessage,
  ];
  return `      ${inline(facts.filter(Boolean).join("  "))}`;
}

function renderTasks(build: BuildExecution, { paint }: Style, everyAttempt: boolean): string[] {
  const width = Math.max(...build.tasks.map((task) => task.id.length), 0);
  const attemptsAt = (id: string): TaskExecution[] => build.attempts.filter((attempt) => attempt.taskId === id);
  const row = ({ id, title, action, file, status, validations, dependsOn }: TaskSummary): string[] => {
    const what = [action, file].filter(Boolean).join(" ");
    const tries = attemptsAt(id).length > 1 && !everyAttempt ? plural(attemptsAt(id).length, "attempt") : "";
    const notes = [
      title.includes(what) ? "" : what,
      tries,
      build.dryRun && dependsOn.length > 0 ? `after ${dependsOn.join(", ")}` : "",
    ];
    const head = `  ${paint(MARKS[status][0], MARKS[status][1])} ${inline(id).padEnd(width)}  ${inline(title)}  ${paint("dim", inline(notes.filter(Boolean).join("; ")))}`;
    const commands = build.dryRun ? validations.map(({ command }) => `      $ ${inline(command)}`) : [];
    return [
      head.trimEnd(),
      ...[...commands, ...(everyAttempt ? attemptsAt(id).map(renderAttempt) : [])].map((line) => paint("dim", line)),
    ];
  };
  const final = everyAttempt
    ? build.attempts.filter((attempt) => !build.tasks.some((task) => task.id === attempt.taskId))
    : [];
  return [
    ...build.tasks.flatMap(row),
    ...(final.length > 0
      ? ["    The project's checks", ...final.map((attempt) => paint("dim", renderAttempt(attempt)))]
      : []),
  ];
}

function renderOutcome(build: BuildExecution, style: Style): string[] {
  const { id, status, question, error, commit, progress } = build;
  const resume = `git mfc build resume ${id}`;
  const untouched = `Nothing has changed on ${inline(build.branch)}.`;
  if (build.dryRun) return ["Dry run: nothing was started."];
  if (status === "cancelled") return [`Cancelled. ${untouched}`];
  if (status === "running") return [`Running${build.currentTaskId ? ` ${inline(build.currentTaskId)}` : ""}.`];
  if (status === "completed") {
    if (commit) return [`${style.paint("green", "Landed")} ${shortCommit(commit)} on ${inline(build.branch)}`];
    const isLeft = build.attempts.some((attempt) => attempt.commit) && build.isLeftOnBranch;
    return [
      isLeft
        ? `Checked, and left on ${build.buildBranch}. To land it: git merge ${build.buildBranch}`
        : "Nothing to change, so no commit was made.",
    ];
  }
  const cause = error
    ? renderError(
        question === undefined
          ? error
          : {
              ...error,
              hint: undefined,
              problems: error.problems?.map((problem) => ({ ...problem, hint: undefined })),
            },
        style,
      )
    : [];
  const kept = progress.completed > 0 ? ` The finished tasks are on ${build.buildBranch}.` : "";
  if (question === undefined) return [...cause, `${untouched}${kept} To continue: ${resume}`];
  return [
    ...cause,
    `${style.paint("yellow", "question:")} ${printable(question)}`,
    untouched + kept,
    `To continue: git mfc build answer ${id} --question ${build.questionId} "…" && ${resume}`,
    ...(error ? [`To try again without an answer: ${resume}`] : []),
  ];
}

export function renderBuild(build: BuildExecution, style: Style, { everyAttempt }: { everyAttempt: boolean }): string {
  const { id, specPath, progress, skipped, usage, dryRun } = build;
  const size = [
    dryRun ? plural(progress.total, "task") : `${progress.completed} of ${plural(progress.total, "task")}`,
    ...(skipped.length > 0 ? [`${skipped.length} skipped`] : []),
  ];
  return paragraphs(
    [
      `${style.paint("bold", dryRun ? "Build" : `Build ${id}`)}: ${inline(specPath)} ${style.paint("dim", `(${size.join(", ")})`)}`,
      ...renderTasks(build, style, everyAttempt),
    ],
    renderWarnings(build.warnings, style),
    [...(usage ? [describeUsage(usage)] : []), ...renderOutcome(build, style)],
  );
}

export function renderBuilds(builds: BuildExecution[], { paint }: Style): string {
  const row = ({ id, startedAt, status, progress, specPath, question }: BuildExecution): string =>
    [
      id,
      localTime(startedAt),
      status.padEnd("completed".length),
      `${progress.completed}/${progress.total}`,
      inline(specPath),
      question === undefined ? "" : paint("yellow", "has a question"),
    ]
      .join("  ")
      .trimEnd();
  return builds.length === 0 ? "No builds." : builds.map(row).join("\n");
}
