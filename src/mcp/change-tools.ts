import type { CallToolResult, ToolAnnotations } from "@modelcontextprotocol/server";
import * as z from "zod";
import { MfcError, type ExecutionResult, type LandOptions, type PlanSource } from "../index.js";
import { dirtyModeSchema } from "../model/config.js";
import { inputFormatSchema } from "../model/options.js";
import { checkSchema, filledLabel, planInputSchema } from "../model/plan.js";
import type { LandWorkOptions } from "../model/work-options.js";
import { summarisePlan, summariseResult } from "./summaries.js";
import { defineTool, reply, type Call, type Tool } from "./tool.js";

const COMMITS: ToolAnnotations = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: false,
};

const CHANGES = `A plan, or text: a unified diff, a "*** Begin Patch" patch, SEARCH/REPLACE blocks each under its file's \
path, or a plan in JSON or YAML. Example of a plan: {"files": [{"path": "src/a.ts", "operation": "modify", "edits": \
[{"search": "old()", "replace": "next()"}]}, {"path": "src/b.ts", "operation": "create", "content": "…"}]}. Each \
"search" must match exactly one place. "refactors" move a file or rename a symbol in TypeScript or JavaScript, and \
update every import.`;

/** Accepts any value: the library is more lenient than the plan's schema, and reports every problem itself. */
const changes = z.custom<PlanSource>((value) => value !== undefined, "is required");

const reading = {
  format: inputFormatSchema.optional().describe("Only needed if the text's format is detected wrongly."),
  allowPlaceholders: z.boolean().optional().describe('Accept new comments that look like "... rest unchanged".'),
  ignoreCodeBlocks: z.boolean().optional().describe("Leave out a reply's code blocks that are only examples."),
};
const landing = {
  message: filledLabel.optional().describe("The commit message."),
  dryRun: z.boolean().optional().describe("Run the checks and return the diff, but change nothing."),
};
const commands = {
  checks: z.array(checkSchema).optional().describe("Shell commands that must pass, besides the project's checks."),
  skipChecks: z.boolean().optional().describe("Run no checks and no type check. Git hooks still run."),
};

function listedChanges(allowCommands: boolean): z.ZodType {
  const { featureId, message, files, refactors, base, checks } = planInputSchema.shape;
  const plan = z.object({ featureId, message, files, refactors, base, ...(allowCommands && { checks }) });
  return z.union([plan, z.string()]).describe(CHANGES);
}

function replyWithResult(result: ExecutionResult, { hashes }: Call): CallToolResult {
  for (const [file, hash] of Object.entries(result.hashes ?? {})) {
    if (hash === null) hashes.delete(file);
    else hashes.set(file, hash);
  }
  return reply(summariseResult(result), result.error !== undefined);
}

function commandsRefused(hint: string): MfcError {
  return new MfcError("COMMANDS_REFUSED", "This server was started without --allow-commands.", { hint });
}

/** The tools that log a plan or land one. */
export function changeTools(allowCommands: boolean): Tool[] {
  const safetyOptions = ({
    hashes,
    signal,
  }: Call): Pick<LandOptions, "expectedHashes" | "refuseCommands" | "signal"> => ({
    expectedHashes: Object.fromEntries(hashes),
    refuseCommands: !allowCommands,
    signal,
  });
  const withSafetyOptions = <Options extends LandOptions>(options: Options, call: Call): Options => {
    if (allowCommands || !(options.skipChecks || options.checks?.length))
      return { ...options, ...safetyOptions(call), unattended: true };
    throw commandsRefused('Leave out "checks" and "skipChecks". The project\'s own checks always run.');
  };
  const listedCommands = allowCommands ? commands : {};
  const listed = listedChanges(allowCommands);
  const applying = {
    planId: filledLabel
      .optional()
      .describe("In place of changes: the id from plan_changes or from a dry run. Give the message again."),
    fix: filledLabel
      .optional()
      .describe('The planId of a change that failed. "changes" is then only the correction, on top of its files.'),
    dirty: dirtyModeSchema
      .optional()
      .describe('For a file with uncommitted edits: "include" commits them too, "merge" leaves them uncommitted.'),
    ...landing,
    ...reading,
  };
  const undoing = {
    planId: filledLabel.optional().describe("Default: the latest change that has not been undone, whoever made it."),
    ...landing,
  };

  const apply = defineTool({
    name: "apply_changes",
    title: "Apply changes as one commit",
    description: `Create, edit, rename and delete any number of files as one git commit. The project's checks (such \
as its tests and type check) run on the result first; if an edit does not fit or a check fails, nothing changes and the \
error says why. Send all related edits in one call, since each call must pass the checks by itself. If a file has changed \
since you read it with read_files, the error is STALE_FILE: read it again and rework the change. Your own changes need \
no new read.${allowCommands ? "" : " You cannot add or skip checks, or change .mfcrc (their configuration) or git hooks."}`,
    annotations: COMMITS,
    input: z.strictObject({ changes: changes.optional(), ...applying, ...commands }),
    listedInput: z.strictObject({ changes: listed.optional(), ...applying, ...listedCommands }),
    async run({ changes: source, planId, ...rest }, call) {
      const { repository } = call;
      const options = withSafetyOptions(rest, call);
      if (planId === undefined && source !== undefined)
        return replyWithResult(await repository.apply(source, options), call);
      if (planId !== undefined && source === undefined)
        return replyWithResult(await repository.applyById(planId, options), call);
      throw new MfcError("USAGE", 'Give either "changes" or "planId".');
    },
  });

  const plan = defineTool({
    name: "plan_changes",
    title: "Validate changes",
    description: `Validate a change and save it as a plan, without running checks or changing a file. Returns its \
planId, its files in order, and warnings such as edits that do not fit or files that you may have forgotten. This step \
is optional: apply_changes validates too.`,
    annotations: { ...COMMITS, destructiveHint: false },
    input: z.strictObject({ changes, ...reading }),
    listedInput: z.strictObject({ changes: listed, ...reading }),
    async run({ changes: source, ...options }, call) {
      const planned = await call.repository.plan(source, { ...options, ...safetyOptions(call) });
      return reply(summarisePlan(planned), !planned.validationResult.valid);
    },
  });

  const undo = defineTool({
    name: "undo_plan",
    title: "Undo a change",
    description: `Reverse a committed change with one new commit, keeping later work. It is checked like any change, \
and nothing changes if it conflicts. Give the planId that apply_changes returned.`,
    annotations: COMMITS,
    input: z.strictObject({ ...undoing, ...commands }),
    listedInput: z.strictObject({ ...undoing, ...listedCommands }),
    run: async ({ planId, ...options }, call) =>
      replyWithResult(await call.repository.undo(planId, withSafetyOptions(options, call)), call),
  });
  const landingWork = {
    source: filledLabel
      .optional()
      .describe("A branch, a worktree's folder or a commit. Default: the worktree that you work in."),
    only: z.array(filledLabel).optional().describe("Of the uncommitted work, only these files and folders."),
    pr: z.literal(true).optional().describe("Open or update a pull request, if the user has asked for one."),
    ...landing,
  };
  const autoMerge = {
    autoMerge: z.literal(true).optional().describe("Like pr, and the forge merges the request once its rules are met."),
  };
  const land = defineTool({
    name: "land_changes",
    title: "Land your edits as one commit",
    description: `Commit what you have changed with your own tools, committed or not, to the project's branch. It is merged \
with that branch and checked first; after a conflict or a failed check nothing has changed, so fix your files and call \
this again. In the checkout of that branch itself, where the user may have edits too, you must name your files in "only".`,
    annotations: { ...COMMITS, openWorldHint: true },
    input: z.strictObject({ ...landingWork, ...commands, ...autoMerge }),
    listedInput: z.strictObject({ ...landingWork, ...listedCommands, ...(allowCommands && autoMerge) }),
    async run({ source, ...given }, call) {
      if (given.autoMerge && !allowCommands)
        throw commandsRefused('Leave out "autoMerge". A person merges the request, unless .mfcrc says otherwise.');
      const { expectedHashes: _hashes, ...options }: LandWorkOptions & LandOptions = withSafetyOptions(given, call);
      return replyWithResult(await call.repository.land(source, options), call);
    },
  });
  return [apply, land, plan, undo];
}
