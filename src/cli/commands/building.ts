import { MfcError, type BuildExecution, type Repository, type ResumeOptions } from "../../index.js";
import { EXIT_CODES } from "../../model/errors/errors.js";
import { defineCommand, type Invocation } from "../command.js";
import { findFile } from "../input.js";
import { countOption, flag, listOperand, requiredOperand, valueOption } from "../options.js";
import { renderBuild, renderBuilds } from "../render/build.js";
import { landFlags } from "./changing.js";

const PAUSED = 6;

const startFlags = {
  "dry-run": flag("Show the order and the commands, and run nothing"),
  "max-retries": countOption("--max-retries", "Retries for each task (default: 3)"),
  "skip-validation": flag("Skip the tasks' own validations"),
  "no-auto-commit": flag("Check the result, and leave it on the build's branch"),
  "commit-per-task": flag("Land one commit for each task"),
  only: valueOption("Run this task alone"),
  force: flag("Start even if another build has the same tasks"),
  message: landFlags.message,
  check: landFlags.check,
  "skip-checks": landFlags["skip-checks"],
  "no-verify": landFlags["no-verify"],
  branch: landFlags.branch,
  dirty: landFlags.dirty,
} as const;

interface Subcommand {
  /** The operands' names. Those in brackets are optional. */
  operands: string[];
  describe: string;
  /** Whether it runs tasks. If so, its exit status says how the build ended. */
  runs?: boolean;
  call: (
    repository: Repository,
    operands: string[],
    options: ResumeOptions & { questionId?: string },
  ) => Promise<BuildExecution | BuildExecution[]>;
}

export const SUBCOMMANDS = new Map<string, Subcommand>(
  Object.entries<Subcommand>({
    list: {
      operands: [],
      describe: "List builds",
      call: (repository, _, { signal }) => repository.listBuilds({ signal }),
    },
    status: {
      operands: ["[ID]"],
      describe: "Show a build's progress and every attempt",
      call: (repository, [id], { signal }) => repository.showBuild(id, { signal }),
    },
    resume: {
      operands: ["[ID]"],
      describe: "Continue from the last checkpoint",
      runs: true,
      call: (repository, [id], options) => repository.resumeBuild(id, options),
    },
    retry: {
      operands: ["ID", "TASK"],
      describe: "Run a task and those that depend on it again, then continue",
      runs: true,
      call: (repository, [id = "", task = ""], options) => repository.retryTask(id, task, options),
    },
    answer: {
      operands: ["ID", "TEXT"],
      describe: "Record the answer to a build's question",
      call: (repository, [id = "", text = ""], { signal, questionId }) =>
        repository.answerBuild(id, text, { signal, questionId }),
    },
    cancel: {
      operands: ["ID"],
      describe: "Stop a build and discard its work",
      call: (repository, [id = ""], { signal }) => repository.cancelBuild(id, { signal }),
    },
  }),
);

function report({ terminal }: Invocation, result: BuildExecution | BuildExecution[], hasRun: boolean): number {
  if (Array.isArray(result)) return (terminal.print(result, (style) => renderBuilds(result, style)), 0);
  const status =
    !hasRun || result.status === "completed"
      ? 0
      : result.question !== undefined
        ? PAUSED
        : EXIT_CODES[result.error?.code ?? "INTERRUPTED"];
  terminal.print(result, (style) => renderBuild(result, style, { everyAttempt: !hasRun }), { isFailure: status !== 0 });
  return status;
}

function usage(text: string): MfcError {
  return new MfcError("USAGE", text, { hint: "`git mfc build -h` shows the forms of this command." });
}

export const buildCommand = defineCommand({
  name: "build",
  describe: "Turn a task list into one checked commit",
  operands: {
    tasks: requiredOperand(`A task list, or one of: ${[...SUBCOMMANDS.keys()].join(", ")}`),
    operands: { ...listOperand(), defaultDescription: "none" },
  },
  options: { ...startFlags, question: valueOption("With answer: refuse unless this is still the build's question") },
  epilogue: [...SUBCOMMANDS]
    .map(
      ([name, subcommand]) => `${["build", name, ...subcommand.operands].join(" ").padEnd(22)} ${subcommand.describe}`,
    )
    .join("\n"),
  async run(args, invocation) {
    const options = { signal: invocation.signal, ask: invocation.terminal.questionPrompt() };
    const given = args.operands;
    const subcommand = SUBCOMMANDS.get(args.tasks);
    if (args.question !== undefined && args.tasks !== "answer") throw usage("--question is for `build answer`.");
    if (subcommand) {
      // Join the words of an answer, so that it need not be quoted.
      const operands =
        subcommand.operands.at(-1) === "TEXT" && given.length > 2 ? [given[0] ?? "", given.slice(1).join(" ")] : given;
      const least = subcommand.operands.filter((name) => !name.startsWith("[")).length;
      if (operands.length < least || operands.length > subcommand.operands.length)
        throw usage(`Usage: git mfc ${["build", args.tasks, ...subcommand.operands].join(" ")}`);
      const misplaced = Object.keys(startFlags).find((name) => args[name] !== undefined);
      if (misplaced !== undefined)
        throw usage(`--${misplaced} is for starting a build. A build keeps the options that it began with.`);
      const asked = args.question === undefined ? options : { ...options, questionId: args.question };
      const result = await subcommand.call(await invocation.open(), operands, asked);
      return report(invocation, result, subcommand.runs === true);
    }
    if (given.length > 0)
      throw usage(
        `${args.tasks} is not one of ${[...SUBCOMMANDS.keys()].join(", ")}, and a build takes one task list.`,
      );
    const { dryRun, maxRetries, skipValidation, commitPerTask, only, skipChecks, noVerify, branch, dirty } = args;
    const settings = { dryRun, maxRetries, skipValidation, commitPerTask, only, skipChecks, noVerify, branch, dirty };
    const landing = { autoCommit: !args.noAutoCommit, message: args.message?.join("\n\n"), checks: args.check };
    const file = findFile(args.tasks, invocation) ?? args.tasks;
    const repository = await invocation.open();
    const start = (force?: boolean): Promise<BuildExecution> =>
      repository.build(file, { ...options, ...settings, ...landing, force });
    const build = await start(args.force).catch(async (error: unknown) => {
      const isRunning = error instanceof MfcError && error.code === "ALREADY_RUNNING";
      const answer =
        isRunning &&
        (await invocation.terminal.questionPrompt("Start a second one? [y/N] ")?.(error.message, invocation.signal));
      if (!answer || !/^y/i.test(answer)) throw error;
      return start(true);
    });
    return report(invocation, build, !dryRun);
  },
});
