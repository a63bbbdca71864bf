// Git commands that are running in this repository. Some do their work in steps, with no lock in between.
import { isWithin } from "../../base/paths.js";
import { bestEffort } from "../../system/files.js";
import { currentFolderOf, listProcesses, type ListedProcess } from "../../system/process-list.js";
import { findCheckout } from "../find-checkout.js";
import { isOwnCall } from "./git.js";
import type { GitRepository } from "../repository.js";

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

function commandOf({ name, args }: ListedProcess): string[] {
  const start = args.findIndex((arg, at) => !arg.startsWith("-") && !OPTIONS_WITH_VALUE.includes(args[at - 1] ?? ""));
  return name === "git" && start !== -1 && args[start] !== "mfc" ? args.slice(start) : [];
}

/** Those whose name matches `names`. */
export async function runningCommands(repository: GitRepository, names: RegExp): Promise<RunningCommand[]> {
  const all = await listProcesses("git");
  const found: RunningCommand[] = [];
  for (const one of all) {
    const [name, ...args] = commandOf(one);
    const folder = name !== undefined && names.test(name) ? await currentFolderOf(one.pid) : undefined;
    if (name === undefined || folder === undefined) continue;
    const isHere =
      isWithin(folder, repository.commonDir) ||
      bestEffort(() => findCheckout(folder))?.stateDir === repository.stateDir;
    const isWaiting = all.some((child) => child.parent === one.pid && commandOf(child).length === 0);
    if (isHere) found.push({ pid: one.pid, name, args, folder, isWaiting, isOwn: isOwnCall(one.args) });
  }
  return found;
}
