import fs from "node:fs";
import path from "node:path";
import type { Problem } from "../../model/errors/errors.js";
import { globMatcher } from "../../base/globs.js";
import { ancestorsOf, isWithin } from "../../base/paths.js";
import { touchedPathsOf, type FileChange } from "../../model/plan.js";
import { pathFault, tidyPath } from "../../plan/path-rules.js";
import { tolerate } from "../../system/files.js";
import type { ConfiguredContext, Context } from "./context.js";

/** A path as git spells it. One outside `root` stays absolute, or begins with `..`. */
export function repositoryPath(root: string, given: string): string {
  const tidy = tidyPath(given);
  if (!path.isAbsolute(tidy) || tidy.includes("\0")) return tidy;
  // The checkout may be reached through a link, as /tmp is on macOS.
  const leadsToRoot = (folder: string): boolean =>
    folder === root ||
    tolerate(["ENOENT", "ENOTDIR", "EACCES", "ELOOP", "ENAMETOOLONG"], () => fs.realpathSync(folder || "/")) === root;
  const top = [...ancestorsOf(tidy), tidy].find(leadsToRoot);
  return top === undefined ? tidy : tidyPath(tidy.slice(top.length + 1));
}

/** A path given as an argument, which is relative to the current folder. */
export function argumentPath(context: Context, given: string): string {
  return repositoryPath(context.root, context.repository.checkout ? path.resolve(context.cwd, given) : given);
}

export function withRepositoryPaths(root: string, file: FileChange): FileChange {
  const { from, dependencies } = file;
  return {
    ...file,
    path: repositoryPath(root, file.path),
    ...(from !== undefined && { from: repositoryPath(root, from) }),
    ...(dependencies && { dependencies: dependencies.map((dependency) => repositoryPath(root, dependency)) }),
  };
}

export function invalidPath(file: string, fault: string, hint?: string): Problem {
  const shown = /^[^\s\p{C}]{1,200}$/u.test(file) ? file : JSON.stringify(file.slice(0, 200));
  const usual = "Give a path inside the checkout, relative to the repository's root.";
  return { code: "INVALID_PATH", file, message: `The path ${shown} ${fault}.`, hint: hint ?? usual };
}

export function throughLinkProblem(file: string, link: string): Problem {
  return invalidPath(file, `leads through the symbolic link ${link}`, "Give the file's real path.");
}

/** Why a tidy path cannot be one of the repository's files, if it cannot. */
export function pathProblem({ repository, root }: Context, file: string): Problem | undefined {
  const inGitFolder = repository.checkout && isWithin(path.join(root, file), repository.commonDir);
  const fault = pathFault(file) ?? (inGitFolder ? "is inside the git folder" : undefined);
  return fault === undefined ? undefined : invalidPath(file, fault);
}

/** Finds what is wrong with a change's paths, as far as their text tells. */
export function pathValidator(context: ConfiguredContext): (file: FileChange) => Problem[] {
  const { config, session, namesCommands } = context;
  const isProtected = globMatcher(config.protect ?? [], { ignoreCase: session.settings.isOn("core.ignorecase") });
  return (file) => {
    const invalid = [file.path, ...(file.from === undefined ? [] : [file.from])].flatMap(
      (name) => pathProblem(context, name) ?? [],
    );
    if (file.symlink !== undefined && /(^|\/)\.gitmodules$/i.test(file.path)) {
      invalid.push(invalidPath(file.path, "cannot be a link", "Git refuses to check one out. Make it a file."));
    }
    if (invalid.length > 0) return invalid;
    return touchedPathsOf(file).flatMap((name) => {
      if (namesCommands?.(name)) return commandFile(name);
      return isProtected(name) ? protectedPath(name) : [];
    });
  };
}

function commandFile(file: string): Problem {
  const message = `${file} decides which commands run here, so it may not be changed in this way.`;
  return { code: "COMMANDS_REFUSED", file, message, hint: "Leave it out, and ask the user to make that change." };
}

function protectedPath(file: string): Problem {
  const hint = 'Leave it out of the change, or change "protect" in .mfcrc.';
  return { code: "PROTECTED_PATH", file, message: `${file} is protected.`, hint };
}
