// The hints that say what to do about work that conflicts with its target.

import { shellWords } from "../base/text.js";
import type { Taken } from "./take.js";

export function syncHint({ source, route }: Taken): string {
  const branch = route.destination && route.record?.isChosen ? [] : ["--branch", route.target.name];
  const command = shellWords(["git", "mfc", "sync", source.branch ?? source.checkout?.root ?? source.name, ...branch]);
  return `Run \`${command}\`, which marks the places in the files. Then edit them, and land again.`;
}

interface GitWay {
  upstream: string;
  /** The last commit that is not the source's work. */
  after: string | undefined;
  how?: "merge" | "rebase";
  /** The subject for the commit that takes up the uncommitted work. */
  subject?: string;
}

/** The git commands that resolve a conflict which `sync` cannot handle. */
export function gitHint({ source, work }: Taken, way: GitWay): string {
  const { upstream, after, subject, how = after === undefined ? "merge" : "rebase" } = way;
  const steps = [
    source.checkout
      ? ["cd", source.checkout.root]
      : ["git", "switch", ...(source.key ? [] : ["--detach"]), source.name],
    ...(work.paths.length > 0
      ? [
          ["git", "add", "-A"],
          ["git", "commit", "-m", subject ?? `Work on ${source.name}`],
        ]
      : []),
    ["git", how, ...(after === undefined ? [upstream] : ["--onto", upstream, after.slice(0, 12)])],
  ];
  const ending = how === "merge" ? "`git commit --no-edit`" : "`git rebase --continue`";
  return `Run \`${steps.map(shellWords).join(" && ")}\`. Then fix the marked lines, \`git add\` the files, and run ${ending}.`;
}
