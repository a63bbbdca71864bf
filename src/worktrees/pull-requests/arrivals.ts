import type { Context } from "../../engine/repo/context.js";
import { reachableIn, type CommitGraph } from "../../git/refs/commit-graph.js";
import { isAncestor } from "../../git/refs/refs.js";
import type { Arrival } from "../measure/arrival.js";
import { readProposals } from "./proposals.js";

/**
 * The merges of pull requests that have brought commits of `graph` to `tip`, newest first. They come from the forge's
 * answers, because comparing lines would miss a squash in which a reviewer has rewritten some.
 */
export async function mergedRequests({ repository }: Context, graph: CommitGraph, tip: string): Promise<Arrival[]> {
  const merges = readProposals(repository).flatMap(({ answer }) => answer?.merged ?? []);
  const found: Arrival[] = [];
  for (const { commit, brings } of merges.toReversed()) {
    const brought = reachableIn(graph, brings);
    // A request may have been merged into its parent's branch, and have reached `tip` with the parent's merge.
    const carriers = new Set(brought.size > 0 ? [commit] : []);
    for (const carrier of carriers) {
      if (await isAncestor(repository.git, carrier, tip)) {
        found.push({ commit: carrier, before: `${carrier}~`, brought, notes: [] });
        break;
      }
      for (const later of merges) if (later.brings.includes(carrier)) carriers.add(later.commit);
    }
  }
  return found;
}
