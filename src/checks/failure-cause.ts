// Explains a command that failed because the workspace lacks something. Editing the change would not fix that.
import fs from "node:fs";
import path from "node:path";
import { stripVTControlCharacters } from "node:util";
import { isWithin } from "../base/paths.js";
import type { Checkout } from "../git/repository.js";
import type { CommandResult } from "../system/command.js";
import { listIfReadable } from "../system/copy-tree.js";
import { findIgnored, installedFolderOf } from "../workspace/supply/dependencies.js";
import type { Workspace } from "../workspace/workspace.js";

const SAYS_MISSING =
  /no such|not found|n[o']t (find|open|load|read|access|resolve|import|stat|cd|exist)|missing|ENOENT|failed to (find|open|load|read|resolve)|unable to|no module named|no rule to make/i;
/** How sh, bash, zsh, env and make report a missing command. */
const NO_COMMAND =
  /([^\s:'‘’]+)['’]?: (?:(?:command )?not found|No such file or directory)$|command not found: (\S+)$/gim;
const NOT_FOUND_STATUS = /\b(Error|code|status) 127\b/;
/** A path, a dotted name, or a word that is quoted, follows `cd to` or precedes a colon. */
const NAMED = /[\w@.~+-]*[/.][\w@./~+-]*\w|(?<=['"‘`]|cd to )[\w-]+|[\w-]+(?=: )/g;
const LINES_READ = 400;

/** Gives a hint that names the cause, if the output shows one. */
export async function causeOfFailure(
  { root, source: originals, supply }: Workspace,
  { exitCode, output }: CommandResult,
): Promise<string | undefined> {
  const complaints = complaintsIn(output);
  if (complaints.length === 0) return undefined;

  if (supply.unsuited !== undefined && originals)
    return `It ran with dependencies that do not match: ${supply.unsuited}. Install them there, or set worktree.setup in .mfcrc.`;
  const source = originals?.checkout ?? null;
  const needed = source
    ? await ignoredAndNamed(source, complaints, (file) => resolves(path.join(root, file)))
    : undefined;
  if (needed !== undefined) {
    return `It names ${needed}, which your checkout has and the workspace lacks, since git ignores it. Build it in the check, or add ${JSON.stringify(needed)} to worktree.copy in .mfcrc.`;
  }
  const [, first, second] = [...complaints.join("\n").matchAll(NO_COMMAND)].at(-1) ?? [];
  const program = first ?? second;
  if (program === undefined || (exitCode !== 127 && !NOT_FOUND_STATUS.test(output))) return undefined;
  const shown = isWithin(program, root) ? path.relative(root, program) : program;
  return `The command \`${shown}\` does not exist. Install it, or correct what calls it.`;
}

/** Like `causeOfFailure`, for a command on a worker, which was sent only the `copies` from the checkout `source`. */
export async function causeOnWorker(source: Checkout, copies: string[], output: string): Promise<string | undefined> {
  const isThere = (file: string): boolean =>
    copies.some((copy) => isWithin(file, copy)) || installedFolderOf(source.root, file) !== undefined;
  const needed = await ignoredAndNamed(source, complaintsIn(output), isThere);
  if (needed === undefined) return undefined;
  return `It names ${needed}, which git ignores, so no worker is sent it. Build it in the check, or add ${JSON.stringify(needed)} to runner.copy in .mfcrc.`;
}

function complaintsIn(output: string): string[] {
  const lines = stripVTControlCharacters(output).split(/\r?\n/).slice(-LINES_READ);
  return lines.map((line) => line.slice(0, 2000)).filter((line) => SAYS_MISSING.test(line));
}

/** An ignored path of the checkout that the `complaints` name, and that the command did not have. */
async function ignoredAndNamed(
  source: Checkout,
  complaints: string[],
  isThere: (file: string) => boolean,
): Promise<string | undefined> {
  const names = complaints.flatMap((line) => line.match(NAMED) ?? []);
  const ignored = names.length > 0 ? await findIgnored(source).catch(() => []) : [];
  const lacks = (file: string): boolean => resolves(path.join(source.root, file)) && !isThere(file);
  return ignored.find((entry) => names.some((name) => meanings(name, entry).some(lacks)));
}

/** The paths at or under the ignored `entry` that `name` may mean, whichever folder `name` is relative to. */
function meanings(name: string, entry: string): string[] {
  const [folder, last] = [path.posix.dirname(entry), path.posix.basename(entry)];
  const steps = name.split("/");
  const paths = steps.flatMap((step, at) => (step === last ? [[entry, ...steps.slice(at + 1)].join("/")] : []));
  // An import leaves out the extension, and in Python it has dots in place of slashes.
  const stem = `${path.posix.basename(folder)}.${path.posix.parse(last).name}`;
  const isImport = name === stem || name.endsWith(`.${stem}`) || name.endsWith(`/${path.posix.parse(last).name}`);
  return isImport && paths.length === 0 ? [entry] : paths;
}

function resolves(file: string): boolean {
  const stem = `${path.basename(file)}.`;
  return (
    fs.existsSync(file) ||
    listIfReadable(path.dirname(file)).some((name) => name.startsWith(stem) && !/\.(example|sample)$/.test(name))
  );
}
