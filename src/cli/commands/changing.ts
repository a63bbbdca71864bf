import type { InferredOptionTypes } from "yargs";
import { MfcError, type ChangePlan, type ExecutionResult, type LandOptions, type Repository } from "../../index.js";
import { dirtyModeSchema } from "../../model/config.js";
import { EXIT_CODES } from "../../model/errors/errors.js";
import { inputFormatSchema } from "../../model/options.js";
import { defineCommand, type Invocation } from "../command.js";
import { findFile, pathArgument, readInput } from "../input.js";
import { choiceOption, flag, listOption, optionalOperand, requiredOperand, valueOption } from "../options.js";
import { renderPlan } from "../render/plan.js";
import { renderResult } from "../render/result.js";

export const branchOption = valueOption("The branch to land on (default: the one checked out)");

export const allowOption = listOption("Land this file or folder even if it looks suspicious; repeatable");

export const landFlags = {
  message: { ...listOption("The commit message; several make paragraphs"), alias: "m" },
  check: listOption("One more shell command that must pass; repeatable"),
  "skip-checks": flag("Run no checks; git hooks still run"),
  "no-verify": flag("Skip the repository's commit hooks"),
  "dry-run": flag("Do everything except landing, and show the diff"),
  keep: flag("On failure, keep branch mfc/<planId> and its worktree"),
  branch: branchOption,
  dirty: choiceOption(dirtyModeSchema.options, "What to do with uncommitted edits in a file that changes"),
  push: valueOption("Build on this remote's branch, and land there too"),
  local: flag("Land on the local branch only, whatever .mfcrc says"),
} as const;

const inputFlags = {
  format: choiceOption(inputFormatSchema.options, "Read the input as this format only"),
  "allow-placeholders": flag('Accept comments that look like "... rest unchanged ..."'),
  "ignore-code-blocks": flag("Leave out a reply's code blocks that are not changes"),
} as const;

export function landOptions(args: InferredOptionTypes<typeof landFlags>, { signal }: Invocation): LandOptions {
  const { keep, branch, dirty, push, local } = args;
  return {
    signal,
    message: args.message?.join("\n\n"),
    checks: args.check,
    skipChecks: args["skip-checks"],
    noVerify: args["no-verify"],
    dryRun: args["dry-run"],
    keep,
    branch,
    dirty,
    push,
    local,
  };
}

export async function landAndReport(
  invocation: Invocation,
  landing: (repository: Repository) => Promise<ExecutionResult>,
): Promise<number> {
  const repository = await invocation.open();
  let plan: ChangePlan | undefined;
  repository.on("plan:executing", (event) => (plan = event.plan));
  const result = await landing(repository);
  invocation.terminal.print(result, (style) => renderResult(result, plan, style), { isFailure: !!result.error });
  return result.error ? EXIT_CODES[result.error.code] : 0;
}

export const applyCommand = defineCommand({
  name: "apply",
  describe: "Check and land a plan, a diff or a chat reply",
  operands: { input: { ...requiredOperand("A file, - for standard input, or the id of a logged plan"), nargs: 1 } },
  options: {
    ...landFlags,
    ...inputFlags,
    fix: valueOption("Apply the input on top of this failed plan, and land both"),
  },
  run: (args, invocation) =>
    landAndReport(invocation, async (repository) => {
      const { input, format, allowPlaceholders, ignoreCodeBlocks, fix } = args;
      const options = { ...landOptions(args, invocation), format, allowPlaceholders, ignoreCodeBlocks, fix };
      const isId = /^\w[\w-]*$/.test(input) && findFile(input, invocation) === undefined;
      if (!isId) return repository.apply(await readInput(input, invocation), options);
      return repository.applyById(input, options).catch((error: unknown) => {
        if (!(error instanceof MfcError) || error.code !== "UNKNOWN_PLAN") throw error;
        throw new MfcError(error.code, `${input} is neither a file nor a logged plan.`, { hint: error.hint });
      });
    }),
});

export const runCommand = defineCommand({
  name: "run",
  describe: "Run a command, given after --, and land what it changes",
  options: { allow: allowOption, ...landFlags },
  check: (args) => args["--"] !== undefined || "Give the command after --: run -- COMMAND",
  run: (args, invocation) =>
    landAndReport(invocation, (repository) => {
      const stdio = { input: 0, output: invocation.terminal.shareWithCommand() };
      return repository.run(args["--"] ?? [], { ...landOptions(args, invocation), allow: args.allow, stdio });
    }),
});

const requirementFlags = {
  describe: valueOption("Work out the files from this requirement, instead of reading an input"),
  feature: valueOption("The requirement's id"),
  area: listOption("database, api or ui; repeatable (default: inferred)"),
  criterion: listOption("What must hold when the feature is done; repeatable"),
  touch: listOption("A file that the requirement's plan must include; repeatable"),
  choose: flag("Let the generator choose a requirement's files among the best candidates"),
} as const;

export const planCommand = defineCommand({
  name: "plan",
  describe: "Validate and log a plan, or make one from a requirement",
  operands: { input: { ...optionalOperand("A plan or a requirement: a file, or - for standard input"), nargs: 1 } },
  options: { ...requirementFlags, branch: branchOption, ...inputFlags },
  check({ input, describe, feature, area, criterion }) {
    if (describe === undefined && (feature ?? area ?? criterion) !== undefined)
      return "--feature, --area and --criterion need --describe.";
    return (input === undefined) !== (describe === undefined) || "Give either an input or --describe.";
  },
  async run(args, invocation) {
    const { input, describe: description = "", branch, format, allowPlaceholders, ignoreCodeBlocks, choose } = args;
    const { terminal, signal } = invocation;
    const repository = await invocation.open();
    const source =
      input === undefined
        ? { id: args.feature, description, passCriteria: args.criterion, affectedAreas: args.area }
        : await readInput(input, invocation);
    const touch = args.touch?.map((name) => pathArgument(name, repository.root));
    const plan = await repository.plan(source, {
      branch,
      format,
      allowPlaceholders,
      ignoreCodeBlocks,
      touch,
      choose,
      signal,
    });
    const error = plan.validationResult.valid ? undefined : (await repository.show(plan.id)).error;
    terminal.print({ ...plan, error }, (style) => renderPlan(plan, error, style), { isFailure: !!error });
    return error ? EXIT_CODES[error.code] : 0;
  },
});
