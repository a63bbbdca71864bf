import { MfcError } from "../../model/errors/errors.js";
import { INSTALL_GIT, type Git } from "./git.js";

export interface GitVersion {
  /** As git prints it, such as `2.39.5 (Apple Git-154)`. */
  text: string;
  isAtLeast(major: number, minor: number, patch?: number): boolean;
}

export async function gitVersion(git: Git): Promise<GitVersion> {
  const text = (await git.text(["version"])).replace("git version ", "");
  const rank = ([major = 0, minor = 0, patch = 0]: (number | undefined)[]): number => major * 1e6 + minor * 1e3 + patch;
  const own = rank(text.split(".").map((part) => Number.parseInt(part) || 0));
  return { text, isAtLeast: (...wanted) => own >= rank(wanted) };
}

/**
 * Before 2.33.1, `git update-ref --stdin` does not flush its answers, so a landing would wait for ever while it holds
 * git's locks.
 */
export function refuseOldGit(version: GitVersion): void {
  if (version.isAtLeast(2, 33, 1)) return;
  throw new MfcError("GIT_UNAVAILABLE", `git ${version.text} is too old to land a change.`, { hint: INSTALL_GIT });
}
