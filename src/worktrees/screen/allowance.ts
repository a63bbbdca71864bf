import path from "node:path";
import { shellWords } from "../../base/text.js";
import type { Context } from "../../engine/repo/context.js";
import { repositoryPath } from "../../engine/repo/paths.js";
import { HIDDEN } from "../../formats/credentials.js";
import type { Checkout } from "../../git/repository.js";
import { MfcError } from "../../model/errors/errors.js";
import type { LandWorkOptions } from "../../model/work-options.js";
import { realPath } from "../../system/files.js";

const MOST_PATHS_IN_A_COMMAND = 20;

/** The paths that `--allow` lets through, and how to allow more. */
export interface Allowance {
  /** Files and folders, from the repository's top. An empty string stands for the top itself. */
  paths: string[];
  /** Says how to land the same work with `files` allowed too. The text completes a sentence. */
  howToPass(files: string[]): string;
}

/**
 * Reads `--allow` for work in `checkout`. Its paths start from the current folder if that is in the checkout, and
 * otherwise from the top. `command` is the words after `git mfc` without the options, and may end with `--` and further
 * arguments.
 */
export function allowanceFor(
  { repository, cwd }: Context,
  checkout: Checkout | null,
  command: string[],
  options: LandWorkOptions,
): Allowance {
  const root = checkout?.root ?? repository.commonDir;
  const from = checkout?.gitDir === repository.gitDir ? realPath(cwd) : root;
  const paths = (options.allow ?? []).map((given) => {
    const absolute = path.resolve(from, given);
    const file = absolute === root ? "" : repositoryPath(root, absolute);
    if (!path.isAbsolute(file)) return file;
    throw new MfcError("INVALID_PATH", `${given} is outside ${root}.`, { hint: "Correct the path given to --allow." });
  });
  const end = command.includes("--") ? command.indexOf("--") : command.length;
  return {
    paths,
    howToPass(files) {
      if (files.length > MOST_PATHS_IN_A_COMMAND)
        return 'name each file or its folder with --allow, or add a glob to "allow" in .mfcrc';
      const more = files.map((file) => path.relative(from, path.join(root, file)) || ".");
      if (command.includes(HIDDEN)) return `run the same command with \`${shellWords(flagsOf({ allow: more }))}\``;
      const flags = flagsOf({ ...options, allow: [...(options.allow ?? []), ...more] });
      // The reader of a hook's message may be in any folder.
      return `run \`${shellWords(["cd", cwd])} && git mfc ${shellWords(command.toSpliced(end, 0, ...flags))}\``;
    },
  };
}

/** Turns the options back into command-line flags. */
function flagsOf({
  checks = [],
  allow,
  signal: _signal,
  refuseCommands: _refuse,
  unattended: _unattended,
  defaultMessage,
  message = defaultMessage,
  ...others
}: LandWorkOptions): string[] {
  const check = checks.map((one) => (typeof one === "string" ? one : one.run));
  return Object.entries({ ...others, message, check, allow }).flatMap(([key, given]) => {
    const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return [given].flat().flatMap((value) => {
      if (typeof value !== "string") return value === true ? [flag] : [];
      return value.startsWith("-") ? [`${flag}=${value}`] : [flag, value];
    });
  });
}
