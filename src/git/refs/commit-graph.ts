import { required } from "../../base/collections.js";
import { Git } from "../exec/git.js";

/** Some commits, merges too, each with its parents. Parents come before their children. */
export type CommitGraph = Map<string, string[]>;

/** The commits of `tips` that none of `known` has. */
export async function graphLacking(git: Git, known: string[], ...tips: string[]): Promise<CommitGraph> {
  const input = [...tips, ...known.map((commit) => `^${commit}`)].join("\n");
  const listed = await git.text(["rev-list", "--parents", "--topo-order", "--reverse", "--ignore-missing", "--stdin"], {
    input,
  });
  return new Map(
    listed
      .split("\n")
      .filter(Boolean)
      .map((line) => {
        const [commit = "", ...parents] = line.split(" ");
        return [commit, parents];
      }),
  );
}

/** Those of `tips` that are in the graph, with their ancestors there. */
export function reachableIn(graph: CommitGraph, tips: Iterable<string>): Set<string> {
  const found = new Set([...tips].filter((commit) => graph.has(commit)));
  for (const commit of found)
    for (const parent of required(graph.get(commit))) if (graph.has(parent)) found.add(parent);
  return found;
}

/** Those of `commits` that are not a parent of another one of them. */
export function tipsAmong(graph: CommitGraph, commits: Set<string>): string[] {
  const parents = new Set([...commits].flatMap((commit) => graph.get(commit) ?? []));
  return [...commits].filter((commit) => !parents.has(commit));
}

export function hasMerges(graph: CommitGraph): boolean {
  return [...graph.values()].some((parents) => parents.length > 1);
}
