import { shellWords } from "../../base/text.js";
import type { Execution } from "../../engine/execution/execution.js";
import { graphLacking } from "../../git/refs/commit-graph.js";
import { commitsLacking } from "../../git/refs/history.js";
import { MfcError } from "../../model/errors/errors.js";
import { unlandedCommits } from "../measure/landed-commits.js";
import type { WorkToLand } from "../plan-for-base.js";
import { isLasting } from "../targets/overview.js";
import type { Route } from "../targets/route.js";
import type { Proposing } from "./choose.js";

/** Refuses work that is built on unpushed commits of the local target. With `again`, they count as part of the work. */
export async function withoutUnpushed(
  { context, report }: Execution,
  { source, route, work, again }: WorkToLand,
  { tip, base, proposal: { remote } }: Proposing,
): Promise<Route> {
  const { git } = context.repository;
  const { target, overview, record } = route;
  const local = overview.local.get(target.name)?.tip;
  if (local === undefined || local === tip || work.head === null) return route;
  const beyond = await graphLacking(git, [tip, local], work.head);
  const inherited = (await commitsLacking(git, [tip], work.head)).filter(({ commit }) => !beyond.has(commit));
  const unlanded = new Set(inherited.length === 0 ? [] : await unlandedCommits(context, work.head, tip));
  const unpushed = inherited.filter(({ commit }) => unlanded.has(commit));
  const last = unpushed.at(-1);
  if (!last) return route;

  const count = unpushed.length === 1 ? "a commit" : `${unpushed.length} commits`;
  const fact = `${count} from your ${target.name} that ${remote}/${base} lacks, such as "${last.message.split("\n")[0]}"`;
  const lasts = isLasting(overview, target.name);
  if (again && lasts) {
    report.warn(`The request also has ${fact}.`);
    return { ...route, isLongLived: true, record: record && { ...record, forkPoint: undefined } };
  }
  const rebase = ["git", "rebase", "--autostash", "--onto", `${remote}/${base}`, last.commit.slice(0, 12)];
  const first = lasts
    ? "To put that in this request too, add --again."
    : `Run \`${shellWords(["git", "mfc", "land", target.name, "--pr"])}\` first.`;
  throw new MfcError("UNPUSHED_COMMITS", `${source.name} has ${fact}.`, {
    hint: `${first} To leave it out, run \`${shellWords([...rebase, ...(source.checkout ? [] : [source.name])])}\`.`,
  });
}
