// Has a lockfile's own tool write it again for the merged manifests.

import fs from "node:fs";
import path from "node:path";
import { listSome } from "../base/collections.js";
import { splitPath } from "../base/paths.js";
import { clipStart, shellWords, toLf } from "../base/text.js";
import { PLAIN_INDEX } from "../git/checkout/index-file.js";
import { commandEnvironment } from "../git/exec/environment.js";
import { compareTrees } from "../git/objects/diff.js";
import type { Sides } from "../git/objects/merge.js";
import type { GitSession } from "../git/session.js";
import { describeEnd, runCommand, succeeded } from "../system/command.js";
import { removeTree } from "../system/files.js";
import { LANGUAGES } from "../workspace/languages/languages.js";
import type { LockfileRecipe } from "../workspace/languages/lockfile.js";
import { has, textOf } from "../workspace/languages/project-files.js";
import type { Conflict, MergePlace } from "./conflict.js";
import { contestedPackages, movedPackages } from "./pins.js";

const TOOL_SECONDS = 180;
const MOST_OUTPUT = 2000;
/** The lockfiles of tools that mfc does not know. They too are never merged as text. */
const OTHER_LOCKFILES = /[.-]lock(\.json|\.ya?ml|\.hcl|b|file)?$|(^|\/)(go\.work\.sum|Package\.resolved)$/;

export interface LockfileConflict {
  file: string;
  versions: Sides<Buffer>;
  /** With git's markers. */
  marked: Buffer;
}

interface MergeSoFar {
  /** The target's commit. */
  ours: string;
  unresolved: string[];
  /** As git left it. */
  gitTree: string;
  /** Stores it with all that has been resolved. */
  tree: () => Promise<string>;
}

type Outcome = Buffer | NonNullable<Conflict["lockfile"]>;

/** A plan is drafted again for each new base, mostly with the same result. */
const regenerated = new WeakMap<GitSession, Map<string, Buffer>>();

export function isLockfile(file: string): boolean {
  return OTHER_LOCKFILES.test(file) || LANGUAGES.some(({ lockfiles }) => lockfiles.test(file));
}

/** Gives the new content, or why there is none. */
export async function resolveLockfile(
  place: MergePlace,
  conflict: LockfileConflict,
  { ours: target, unresolved, gitTree, tree }: MergeSoFar,
): Promise<Outcome> {
  const [folder, name] = splitPath(conflict.file);
  const language = LANGUAGES.find(({ relock }) => relock && Object.hasOwn(relock, name));
  const recipe = language?.relock?.[name];
  const keepOneSide = `Do not merge ${conflict.file} by hand. Keep its lines from ${place.names?.ours ?? "the target"}, and then`;
  if (!language || !recipe)
    return { reason: "mfc does not know this lockfile's tool.", hint: `${keepOneSide} update it with its tool.` };

  const { base, ours, theirs } = conflict.versions;
  const texts = { base: toLf(base.toString()), ours: toLf(ours.toString()), theirs: toLf(theirs.toString()) };
  const command = recipe.command(texts.ours);
  const run = `run \`${shellWords(command)}\`${folder === "" ? "" : ` in ${folder}`}`;
  const hint = recipe.draft
    ? `${keepOneSide} ${run}.`
    : `Do not merge ${conflict.file} by hand. Leave the markers in it, and ${run}.`;
  const isManifest = (file: string): boolean => language.manifests.test(file) || splitPath(file)[1] === recipe.manifest;
  const manifests = unresolved.filter(
    (file) => isManifest(file) && !isLockfile(file) && `/${file}`.startsWith(path.posix.join("/", folder, "/")),
  );
  if (manifests.length > 0)
    return { reason: `It can be regenerated only once ${listSome(manifests)} has merged.`, hint };
  const contested = recipe.pinnedIn ? [] : contestedPackages(recipe, texts);
  if (contested.length > 0)
    return { reason: `The two sides moved ${listSome(contested)} to different versions.`, hint };
  // The tool runs before anything has judged the work, so the work may not tell it what to run.
  const { changes } = await compareTrees(place.session.repository, target, gitTree);
  const settings = changes.map((change) => change.path).filter((file) => recipe.settings?.test(file));
  if (settings.length > 0) return { reason: `Its tool is not run for work that changes ${listSome(settings)}.`, hint };
  const [tool = ""] = command;
  const folders = place.git.env["PATH"]?.split(path.delimiter) ?? [];
  if (!folders.some((one) => fs.existsSync(path.join(one, tool))))
    return { reason: `It cannot be regenerated, since ${tool} is not on PATH.`, hint };
  if (place.lockfiles === "foresee") return theirs;

  const known = regenerated.get(place.session) ?? new Map<string, Buffer>();
  const merged = await tree();
  const key = `${merged} ${conflict.file}`;
  const outcome = known.get(key) ?? (await regenerate(place, merged, conflict, recipe, texts));
  if (!Buffer.isBuffer(outcome)) return { ...outcome, hint };
  regenerated.set(place.session, known.set(key, outcome));
  return outcome;
}

/** Runs the tool in a temporary copy of the tree, and takes nothing from there but the lockfile. */
async function regenerate(
  { session, git, signal }: MergePlace,
  tree: string,
  { file, versions, marked }: LockfileConflict,
  recipe: LockfileRecipe,
  texts: Sides<string>,
): Promise<Buffer | { reason: string; output?: string }> {
  const scratch = session.scratch();
  const [root, index] = [path.join(scratch, "tree"), path.join(scratch, "index")];
  const [folder] = splitPath(file);
  try {
    fs.mkdirSync(root);
    const copy = git.with({ cwd: root, workTree: root, index, settings: [...PLAIN_INDEX, "core.bare=false"], signal });
    await copy.text(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree], {
      env: { GIT_LFS_SKIP_SMUDGE: "1" },
    });
    fs.writeFileSync(path.join(root, file), recipe.draft?.(texts) ?? toLf(marked.toString()));
    writeSettings(session, root, folder, recipe);
    const manifest = recipe.pinnedIn && textOf(root, folder, recipe.pinnedIn);

    const command = recipe.command(texts.ours);
    const env = { ...commandEnvironment(git.env), ...recipe.env };
    const result = await runCommand(command, {
      cwd: path.join(root, folder),
      env,
      signal,
      timeoutSeconds: TOOL_SECONDS,
    });
    const [name, output] = [`\`${shellWords(command)}\``, clipStart(result.output.trim(), MOST_OUTPUT)];
    if (!succeeded(result)) return { reason: `${name} ${describeEnd(result)}.`, output };
    const text = toLf(textOf(root, file));
    if (text === "" || /^<{7} /m.test(text)) return { reason: `${name} did not write it.`, output };
    const moved = manifest
      ? movedPackages(
          recipe,
          { base: manifest, ours: manifest, theirs: manifest },
          textOf(root, folder, recipe.pinnedIn ?? ""),
        )
      : movedPackages(recipe, texts, text);
    if (moved.length > 0) return { reason: `${name} would also change ${listSome(moved)}.` };
    return Buffer.from(versions.ours.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
  } finally {
    removeTree(scratch);
  }
}

function writeSettings({ repository }: GitSession, root: string, folder: string, recipe: LockfileRecipe): void {
  const write = (name: string, text: string): void => {
    // What is there may be a link, which must not be written through.
    fs.rmSync(path.join(root, folder, name), { force: true });
    fs.writeFileSync(path.join(root, folder, name), text, { mode: 0o600 });
  };
  const { localSettings, addedSettings: [name, line] = [] } = recipe;
  const local = localSettings && repository.checkout ? textOf(repository.checkout.root, folder, localSettings) : "";
  if (localSettings && local !== "" && !has(root, folder, localSettings)) write(localSettings, local);
  if (name) write(name, `${textOf(root, folder, name)}\n${line}\n`);
}
