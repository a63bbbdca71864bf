import { MfcError, type BuildExecution, type Repository, type ResumeOptions } from "../../index.js";
import { EXIT_CODES } from "../../model/errors/errors.js";
import { defineCommand, type Invocation } from "../command.js";
import { findFile } from "../input.js";
import { countOption, flag, valueOption } from "../options.js";
import { renderBuild, renderBuilds } from "../render/build.js";
import { landFlags } from "./changing.js";

const PAUSED = 6;

const { message, check, branch, dirty } = landFlags;
const startFlags = {
  "dry-run": flag("Show the order and the commands, and run nothing"),
  "max-retries": countOption("--max-retries", "Retries for each task (default: 3)"),
  "skip-validation": flag("Skip the tasks' own validations"),
  "no-auto-commit": flag("Check the result, and leave it on the build's branch"),
  "commit-per-task": flag("Land one commit for each task"),
  only: valueOption("Run this task alone"),
  message,
  check,
  "skip-checks": landFlags["skip-checks"],
  "no-verify": landFlags["no-verify"],
  branch,
  dirty,
} as const;

interface Verb {
  /** Those in brackets may be left out. */
  operands: string[];
  describe: string;
  /** It runs tasks, so its exit status says how the build ended. */
  runs?: boolean;
  call: (
    repository: Repository,
    operands: string[],
    options: ResumeOptions,
  ) => Promise<BuildExecution | BuildExecution[]>;
}

export const VERBS = new Map<string, Verb>(
  Object.entries<Verb>({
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
      describe: "Go on from the last checkpoint",
      runs: true,
      call: (repository, [id], options) => repository.resumeBuild(id, options),
    },
    retry: {
      operands: ["ID", "TASK"],
      describe: "Run one task again, and go on",
      runs: true,
      call: (repository, [id = "", task = ""], options) => repository.retryTask(id, task, options),
    },
    answer: {
      operands: ["ID", "TEXT"],
      describe: "Record the answer to a build's question",
      call: (repository, [id = "", text = ""], { signal }) => repository.answerBuild(id, text, { signal }),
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
  usage: "build <tasks> [operands..]",
  describe: "Turn a task list into one checked commit",
  options: (parser) =>
    parser
      .positional("tasks", {
        describe: `A task list in Markdown, or one of: ${[...VERBS.keys()].join(", ")}`,
        type: "string",
        demandOption: true,
      })
      .positional("operands", { type: "string", array: true, default: [] as string[], defaultDescription: "none" })
      .options(startFlags)
      .epilogue(
        [...VERBS]
          .map(([name, verb]) => `${["build", name, ...verb.operands].join(" ").padEnd(22)} ${verb.describe}`)
          .join("\n"),
      ),
  async run(args, invocation) {
    const options = { signal: invocation.signal, ask: invocation.terminal.asker() };
    const given = [...args.operands, ...((args["--"] ?? []) as string[])];
    const verb = VERBS.get(args.tasks);
    if (verb) {
      // An answer needs no quotes.
      const operands =
        verb.operands.at(-1) === "TEXT" && given.length > 2 ? [given[0] ?? "", given.slice(1).join(" ")] : given;
      const least = verb.operands.filter((name) => !name.startsWith("[")).length;
      if (operands.length < least || operands.length > verb.operands.length)
        throw usage(`Usage: git mfc ${["build", args.tasks, ...verb.operands].join(" ")}`);
      const stray = Object.keys(startFlags).find((name) => args[name] !== undefined);
      if (stray !== undefined)
        throw usage(`--${stray} is for starting a build. A build keeps the options that it began with.`);
      return report(invocation, await verb.call(await invocation.open(), operands, options), verb.runs === true);
    }
    if (given.length > 0)
      throw usage(`${args.tasks} is not one of ${[...VERBS.keys()].join(", ")}, and a build takes one task list.`);
    const { dryRun, maxRetries, skipValidation, commitPerTask, only, skipChecks, noVerify } = args;
    const settings = {
      dryRun,
      maxRetries,
      skipValidation,
      commitPerTask,
      only,
      skipChecks,
      noVerify,
      branch: args.branch,
      dirty: args.dirty,
    };
    const landing = { autoCommit: !args.noAutoCommit, message: args.message?.join("\n\n"), checks: args.check };
    const build = await (
      await invocation.open()
    ).build(findFile(args.tasks, invocation) ?? args.tasks, { ...options, ...settings, ...landing });
    return report(invocation, build, !dryRun);
  },
});
