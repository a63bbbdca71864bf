import path from "node:path";
import type { Context } from "../engine/repo/context.js";
import { MfcError } from "../model/errors/errors.js";
import type { LandWorkOptions } from "../model/work-options.js";
import { pathFault } from "../plan/path-rules.js";
import { lstat, realPath } from "../system/plain-files.js";
import type { Source } from "./source.js";

/**
 * The paths of `--only`, from the source's top. The user gives them from the current folder, if that is in the source.
 */
export async function chosenPaths(
  context: Context,
  { checkout, head, name }: Source,
  { only, committed }: LandWorkOptions,
): Promise<string[] | undefined> {
  if (committed && only)
    throw new MfcError("USAGE", "--only chooses uncommitted files to land, but --committed lands none of them.", {
      hint: "Give one of them.",
    });
  if (committed || !only) return committed ? [] : undefined;
  if (!checkout)
    throw new MfcError("USAGE", `${name} has no worktree, so there is nothing for --only to choose.`, {
      hint: "Leave it out.",
    });
  const from = checkout.gitDir === context.repository.gitDir ? realPath(context.cwd) : checkout.root;
  const paths = only.map((given) => pathFromTop(checkout.root, from, given));
  for (const [at, file] of paths.entries()) {
    const isInside = file === "." || pathFault(file) === undefined;
    if (isInside && (lstat(path.join(checkout.root, file)) || (await context.session.objects.at(head).exists(file))))
      continue;
    throw new MfcError("INVALID_PATH", `There is no ${only[at]} in ${checkout.root}.`, {
      hint: "Correct the path given to --only.",
    });
  }
  return paths;
}

/** Turns a path that the user typed in the folder `from` into one from `root`. A link at its end is not followed. */
export function pathFromTop(root: string, from: string, given: string): string {
  const absolute = path.resolve(from, given);
  return path.relative(root, path.join(realPath(path.dirname(absolute)), path.basename(absolute))) || ".";
}
