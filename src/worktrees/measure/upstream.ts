import type { Context } from "../../engine/repo/context.js";
import { isAncestor } from "../../git/refs/refs.js";
import { MfcError } from "../../model/errors/errors.js";
import type { Taken } from "../take.js";
import { unlandedCommits } from "./landed-commits.js";

/**
 * Gives the fetched tip of the target's upstream, if that has commits of the source that the target lacks. Those must
 * reach the target unchanged, since a squash of them would make it diverge from its upstream.
 */
export async function upstreamAhead(
  context: Context,
  { route, work: { head } }: Taken,
  tip: string | null,
): Promise<string | undefined> {
  const { git } = context.repository;
  const { local, remote } = route.overview;
  const upstream = remote.get(local.get(route.target.name)?.upstream ?? "");
  if (upstream === undefined || route.isOwn || head === null || tip === null || head === tip) return undefined;
  if (await isAncestor(git, upstream, tip)) return undefined;
  const [here, there] = await Promise.all([
    unlandedCommits(context, head, tip),
    unlandedCommits(context, head, upstream),
  ]);
  const lacking = new Set(there);
  return here.some((commit) => !lacking.has(commit)) ? upstream : undefined;
}

export function divergedRefusal({ source, route: { target } }: Taken): MfcError {
  const message = `${source.name} has commits that are on the upstream of ${target.name}, and ${target.name} has diverged from that upstream.`;
  return new MfcError("INHERITED_COMMITS", message, {
    hint: `Run \`git pull --rebase\` on ${target.name}, then land again.`,
  });
}
