import type { BuildRecord } from "../../model/build.js";
import type { ErrorCode, ErrorReport } from "../../model/errors/errors.js";
import { branchOf } from "./summary.js";

function wayOut(record: BuildRecord, code: ErrorCode): string | undefined {
  const { name } = record.target;
  const isDetached = name === "HEAD";
  if (code === "BRANCH_MOVED" && isDetached) return "Run `git switch --detach`, then resume.";
  if (code === "UNCOMMITTED_CHANGES") return 'Commit or stash them, or set "dirty" in .mfcrc. Then resume.';
  if (code !== "MERGE_CONFLICT") return undefined;
  const back = isDetached ? "switch back" : `\`git switch ${name}\``;
  return `Resolve it with \`git rebase ${name} ${branchOf(record).name}\`, then ${back} and resume.`;
}

/** The engine's hints speak of a plan, and of options that `resume` does not take. */
export function withBuildHint(record: BuildRecord, error: ErrorReport): ErrorReport {
  const hint = wayOut(record, error.code);
  return hint === undefined ? error : { ...error, hint, problems: error.problems?.map((one) => ({ ...one, hint })) };
}
