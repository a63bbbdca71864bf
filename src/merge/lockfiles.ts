// Decides whether a lockfile that conflicts can be regenerated, and says what to do if not.

import fs from "node:fs";
import path from "node:path";
import { listSome } from "../base/collections.js";
import { splitPath } from "../base/paths.js";
import { shellWords, toLf } from "../base/text.js";
import { compareTrees } from "../git/objects/diff.js";
import type { GitSession } from "../git/session.js";
import { LANGUAGES } from "../workspace/languages/languages.js";
import type { Conflict, MergePlace } from "./conflict.js";
import { contestedPackages } from "./pins.js";
import { regenerate, type LockfileConflict } from "./regenerate.js";

/** The lockfiles of tools that mfc does not know. They too are never merged as text. */
const OTHER_LOCKFILES = /[.-]lock(\.json|\.ya?ml|\.hcl|b|file)?$|(^|\/)(go\.work\.sum|Package\.resolved)$/;

interface MergeSoFar {
  /** The target's commit. */
  ours: string;
  unresolved: string[];
  /** The tree as git's merge left it. */
  gitTree: string;
  /** Writes the tree with everything that has been resolved so far. */
  tree: () => Promise<string>;
}

type Outcome = Buffer | NonNullable<Conflict["lockfile"]>;

/** A plan is drafted again for each new base, and usually needs the same lockfile again. */
const regenerated = new WeakMap<GitSession, Map<string, Buffer>>();

export function isLockfile(file: string): boolean {
  return OTHER_LOCKFILES.test(file) || LANGUAGES.some(({ lockfiles }) => lockfiles.test(file));
}

/** Gives the lockfile's new content, or the reason why it cannot be regenerated. */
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
  // The tool runs before any check or review of the work, so the work must not be able to tell it what to run.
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
