import path from "node:path";
import { listSome } from "../base/collections.js";
import { judgeOutput } from "../formats/tasks/expected-output.js";
import { MfcError, type ErrorCode } from "../model/errors/errors.js";
import { LIMITS } from "../model/limits.js";
import type { CheckResult } from "../model/results.js";
import { describeEnd, runCommand, succeeded, type CommandOptions } from "../system/command.js";
import { rewrittenFiles } from "../workspace/capture.js";
import type { Workspace } from "../workspace/workspace.js";
import { causeOfFailure } from "./failure-cause.js";
import type { CommandOwner } from "./owner.js";

export interface WorkspaceCommand {
  kind: keyof typeof KINDS;
  name: string;
  /** As it is shown and logged. */
  command: string;
  argv: string[];
  timeoutSeconds?: number;
  env?: NodeJS.ProcessEnv;
  input?: string;
  /** What it must print, or how it must end. */
  expected?: string;
  stdio?: CommandOptions["stdio"];
  /** Where in the workspace it runs; by default, at the top. */
  folder?: string;
}

const KINDS = {
  check: {
    code: "CHECK_FAILED",
    title: (name: string): string => `The check "${name}"`,
    hint: "Fix what it reports, and try again. With --keep, the failed result stays for you to look at.",
  },
  hook: {
    code: "HOOK_FAILED",
    title: (name: string): string => `The ${name} hook`,
    hint: "Fix what it reports, or skip the hooks with --no-verify.",
  },
  command: {
    code: "COMMAND_FAILED",
    title: (name: string): string => `The command "${name}"`,
    hint: "Fix it and run it again. It gets no shell: for a pipe or a &&, use sh -c '…'.",
  },
  setup: {
    code: "SETUP_FAILED",
    title: (): string => "The worktree's set-up command",
    hint: "Fix the manifests that the change touches, or worktree.setup in .mfcrc.",
  },
} satisfies Record<string, { code: ErrorCode; title: (name: string) => string; hint: string }>;

const DETAIL_LINES = 40;
const DETAIL_LENGTH = 8000;

/** The variables that tell a check or a hook which plan it runs for. */
export function planEnvironment({ planId, target }: CommandOwner): NodeJS.ProcessEnv {
  return { MFC_PLAN_ID: planId, MFC_BRANCH: target.name };
}

/** Runs a check, a hook, the set-up or the user's command, logs its result, and throws unless it succeeded in time. */
export async function runInWorkspace(owner: CommandOwner, workspace: Workspace, spec: WorkspaceCommand): Promise<void> {
  const { emit, signal } = owner.context;
  const { name, command } = spec;
  const { planId } = owner;
  emit({ type: "check:started", planId, name, command });
  const distrustOutput = workspace.kept.watch();
  const result = await runCommand(spec.argv, {
    cwd: path.resolve(workspace.root, spec.folder ?? ""),
    env: { ...workspace.env, ...planEnvironment(owner), ...spec.env },
    timeoutSeconds: spec.timeoutSeconds ?? (spec.kind === "command" ? undefined : LIMITS.checkSeconds),
    stdio: spec.stdio,
    input: spec.input,
    keepsStdout: spec.expected !== undefined,
    lock: workspace.lock,
    signal,
    onOutput: (text) => emit({ type: "check:output", planId, name, text }),
  }).catch(async (error: unknown) => {
    await distrustOutput();
    throw error;
  });
  const { exitCode, durationMs, output, timedOut } = result;
  const verdict =
    spec.expected === undefined
      ? undefined
      : judgeOutput(spec.expected, { exitCode, stdout: result.stdout.toString() });
  if (verdict?.isUnderstood === false)
    owner.report.warn(`Only the exit status of "${name}" was checked, not "${spec.expected}".`);
  const status = timedOut ? "timed_out" : (verdict?.passed ?? succeeded(result)) ? "passed" : "failed";
  const end = succeeded(result)
    ? `did not give what was expected (${verdict?.reason ?? spec.expected})`
    : describeEnd(result);
  owner.report.addCheck({ name, command, status, exitCode, durationMs, output } satisfies CheckResult);
  workspace.assertIntact(spec.kind === "command" ? "COMMAND_FAILED" : undefined);
  if (status === "passed") return;

  await distrustOutput();
  const { code, title, hint } = KINDS[spec.kind];
  const overran = timedOut && spec.kind === "check";
  const cause = timedOut ? undefined : await causeOfFailure(workspace, result);
  const problem = {
    code: overran ? "CHECK_TIMED_OUT" : code,
    message: `${title(name)} ${end}.`,
    detail: output.trimEnd().slice(-DETAIL_LENGTH).split("\n").slice(-DETAIL_LINES).join("\n"),
    hint: overran ? "If it only needs longer, raise its timeoutSeconds in .mfcrc." : (cause ?? hint),
  } as const;
  throw new MfcError(problem.code, problem.message, {
    hint: problem.hint,
    problems: [problem],
    hasGeneralHint: !overran && cause === undefined,
  });
}

/** Warns of tracked files that the last command changed. */
export async function noticeRewrites(
  owner: CommandOwner,
  workspace: Workspace,
  who: string,
  { except = [] }: { except?: string[] } = {},
): Promise<void> {
  const expected = new Set(except);
  const rewritten = (await rewrittenFiles(workspace)).filter((file) => !expected.has(file));
  if (rewritten.length > 0)
    owner.report.warn(`${who} rewrote ${listSome(rewritten)}. The commit does not have that change.`);
}
