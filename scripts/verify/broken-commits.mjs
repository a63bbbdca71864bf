// Real commits that change TypeScript sources, and ways to break them.
import { lastCommits } from "./history.mjs";

/** Each breaks a file, or gives it back unchanged if it finds nothing to break. `null` deletes it. */
export const BREAKAGES = {
  "a renamed export": (text) => text.replace(/^(export (?:const|function|class|type|interface) \w+)/m, "$1Renamed"),
  "a new parameter": (text) =>
    text.replace(/^(export (?:const \w+ = (?:async )?|(?:async )?function \w+)\()/m, "$1extra: symbol, "),
  "another type": (text) => text.replace(/: string\b/, ": number"),
  "a dropped export": (text) => text.replace(/^export (?=const|function|class|type \w|interface)/m, ""),
  "a deleted file": () => null,
};

/** The newest such commits, oldest first, each with the `sources` that it modifies. */
export function sourceCommits(repo, count) {
  const sourcesOf = ({ parent, commit }) =>
    repo
      .git("diff", "--name-only", "--diff-filter=M", parent, commit)
      .split("\n")
      .filter((file) => /(?<!\.(?:test|spec|d))\.tsx?$/.test(file));
  const steps = lastCommits(repo, count * 4).map((step) => ({ ...step, sources: sourcesOf(step) }));
  return steps.filter(({ sources }) => sources.length > 0).slice(-count);
}
