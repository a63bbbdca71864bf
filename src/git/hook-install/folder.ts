import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../../base/paths.js";
import { ifPresent, realPath } from "../../system/files.js";
import { Hooks, isHuskyFolder } from "../hooks.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";

/** Where a checkout's hooks are written. */
export interface HookFolder {
  path: string;
  /** The folder that git runs hooks from. It is another one only with husky. */
  entry: string;
  /** husky regenerates `entry`, whose stubs run the scripts of the folder above with `sh -e`. */
  isHusky: boolean;
  /**
   * Where the folder is. With `global`, a global setting makes other repositories use it too. With `outside`, they
   * might.
   */
  reach: "git" | "checkout" | "outside" | "global";
}

export async function findHookFolder({ repository, settings }: GitSession, checkout: Checkout): Promise<HookFolder> {
  const entry = realPath((await Hooks.find(checkout.git, repository.commonDir, settings)).folder);
  const isHusky = isHuskyFolder(entry);
  const query = ["config", "--show-scope", "--get", "core.hooksPath"];
  const [scope = "local", value = ""] = (await checkout.git.with({ hooks: true }).lookup(query))?.split("\t") ?? [];
  const place = isWithin(entry, repository.commonDir) ? "git" : isWithin(entry, checkout.root) ? "checkout" : "outside";
  const isGlobal = ["global", "system"].includes(scope) && (place === "outside" || /^[/~]/.test(value));
  return { path: isHusky ? path.dirname(entry) : entry, entry, isHusky, reach: isGlobal ? "global" : place };
}

/** Whether hooks are turned off by a core.hooksPath that is not a folder, such as /dev/null. */
export function isSwitchedOff(folder: HookFolder): boolean {
  return ifPresent(() => fs.statSync(folder.entry))?.isDirectory() === false;
}
