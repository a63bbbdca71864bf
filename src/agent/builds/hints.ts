import type { BuildRecord } from "../../model/build.js";
import { isCheckFailure } from "../../model/errors/codes.js";
import { MfcError, type ErrorReport } from "../../model/errors/errors.js";
import { branchOf } from "./summary.js";

export function wrongState(record: BuildRecord, what: string, hint: string): MfcError {
  return new MfcError("BUILD_STATE", `Build ${record.id} ${what}.`, { hint });
}

export function ownFixHint({ target }: BuildRecord): string {
  return `If you fix it yourself, commit that on ${target.name} and resume: the build then validates your fix first.`;
}

function nextStep(record: BuildRecord, { code, hint, hasGeneralHint }: ErrorReport): string | undefined {
  const { name } = record.target;
  const isDetached = name === "HEAD";
  if (isCheckFailure({ code }))
    return code === "TYPE_ERROR" || hasGeneralHint ? ownFixHint(record) : `${hint} ${ownFixHint(record)}`;
  if (code === "BRANCH_MOVED" && isDetached) return "Run `git switch --detach`, then resume.";
  if (code === "UNCOMMITTED_CHANGES") return 'Commit or stash them, or set "dirty" in .mfcrc. Then resume.';
  if (code !== "MERGE_CONFLICT") return undefined;
  const back = isDetached ? "switch back" : `\`git switch ${name}\``;
  return `Resolve it with \`git rebase ${name} ${branchOf(record).name}\`, then ${back} and resume.`;
}

/** Replaces the engine's hint, which speaks of a plan and of options that `resume` does not take. */
export function withBuildHint(record: BuildRecord, error: ErrorReport): ErrorReport {
  const hint = nextStep(record, error);
  return hint === undefined ? error : { ...error, hint, problems: error.problems?.map((one) => ({ ...one, hint })) };
}
