import { isWithin } from "../../base/paths.js";
import { bestEffort } from "../../system/files.js";
import { currentFolderOf, listProcesses, type ListedProcess } from "../../system/process-list.js";
import { findCheckout } from "../find-checkout.js";
import type { GitRepository } from "../repository.js";
import { isOwnCall } from "./git.js";

// Git commands that are running in this repository. Some do their work in steps, with no lock in between.

export interface RunningCommand {
  pid: number;
  /** Such as `switch`. */
  name: string;
  args: string[];
  /** Git works from the top of its checkout. */
  folder: string;
  /** It waits for a hook or an editor, which may take any time and may be this very process. */
  isWaiting: boolean;
  /** Some mfc process started it. */
  isOwn: boolean;
}

const OPTIONS_WITH_VALUE = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"];

function commandOf(one: ListedProcess): string[] {
  const args = one.name === "git" ? one.args() : [];
  const start = args.findIndex((arg, at) => !arg.startsWith("-") && !OPTIONS_WITH_VALUE.includes(args[at - 1] ?? ""));
  return start !== -1 && args[start] !== "mfc" ? args.slice(start) : [];
}

/** The running git commands whose name matches `names`. */
export async function runningCommands(repository: GitRepository, names: RegExp): Promise<RunningCommand[]> {
  const all = await listProcesses();
  const found: RunningCommand[] = [];
  for (const one of all) {
    const [name, ...args] = commandOf(one);
    const folder = name !== undefined && names.test(name) ? await currentFolderOf(one.pid) : undefined;
    if (name === undefined || folder === undefined) continue;
    const isHere =
      isWithin(folder, repository.commonDir) ||
      bestEffort(() => findCheckout(folder))?.stateDir === repository.stateDir;
    if (!isHere) continue;
    const children = all.filter((child) => child.parent === one.pid && commandOf(child).length === 0);
    const isWaiting = children.length > 0 && !(await areFilters(repository, children));
    found.push({ pid: one.pid, name, args, folder, isWaiting, isOwn: isOwnCall(one.args()) });
  }
  return found;
}

/** A long-running filter, such as LFS's, lives as long as git does, and git does not wait for it. */
async function areFilters({ git }: GitRepository, children: ListedProcess[]): Promise<boolean> {
  const { stdout } = await git.attempt(["config", "-z", "--get-regexp", String.raw`^filter\..*\.process$`]);
  const filters = stdout
    .toString()
    .split("\0")
    .flatMap((entry) => entry.split("\n")[1] || []);
  return children.every(({ name, args }) => filters.some((filter) => [name, ...args()].join(" ").includes(filter)));
}
