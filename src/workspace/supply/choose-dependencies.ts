// Chooses the checkout whose dependencies a folder gets, and says whether they match the folder's manifests.
import path from "node:path";
import type { Checkout } from "../../git/repository.js";
import type { GitSession } from "../../git/session.js";
import { isRegular, type EntryChange } from "../../model/entry.js";
import { Cache } from "../../store/cache.js";
import { lstatIfReadable } from "../../system/copy-tree.js";
import { partsOf } from "../../system/mirror.js";
import { sha256 } from "../../system/plain-files.js";
import { textOf } from "../languages/project-files.js";
import { findDependencies, installStamp, type Originals } from "./dependencies.js";
import { essenceOf, isLockfile, isManifest, needsNoInstall, unmetBy } from "./manifests.js";
import type { TrackedFiles } from "./tracked-files.js";

const MOST_REMEMBERED = 100;

export interface Dependencies {
  /** The dependencies of another checkout, if they match the manifests and the usual ones do not. */
  instead?: Originals;
  /** Why the dependencies that the folder gets do not match its manifests. */
  unsuited?: string;
  /** A hash that changes when the manifests or the usual checkout's dependencies do. */
  key: string;
}

interface Need {
  root: string;
  tracked: TrackedFiles;
  /** What the folder gets unless another checkout's dependencies suit it better. */
  usual: Originals | undefined;
  others: Checkout[];
  /** Why the usual dependencies will not do, if the caller already knows. */
  knownReason?: string;
}

export async function chooseDependencies(stateDir: string, need: Need): Promise<Dependencies> {
  const { root, tracked, usual, others, knownReason } = need;
  const stamp = usual && [usual.checkout.root, installStamp(usual.checkout.root, usual.paths)];
  const key = sha256(JSON.stringify([tracked.manifestsKey, stamp]));
  if (!usual) return { key, unsuited: "there is no checkout to copy them from" };
  const { manifests } = tracked;
  // Once a new manifest has landed, the checkout has it too, and only this record shows that nobody has installed there
  // since. The record also saves looking at each package again while they match.
  const cache = new Cache<[string, string | undefined][]>(stateDir, "installs", 1);
  const known = new Map(cache.read());
  const unsuited = knownReason ?? (known.has(key) ? known.get(key) : whyUnsuited(usual.checkout.root, root, manifests));
  if (unsuited === knownReason && (!known.has(key) || known.get(key) !== unsuited))
    cache.write([...known.set(key, unsuited)].slice(-MOST_REMEMBERED));
  if (unsuited === undefined) return { key };

  for (const checkout of others) {
    if (checkout.root === usual.checkout.root || whyUnsuited(checkout.root, root, manifests)) continue;
    const paths = await findDependencies(checkout, []);
    if (paths.length > 0) return { key, instead: { checkout, paths } };
  }
  return { key, unsuited };
}

/**
 * Why the dependencies in `checkout` are not those that the `manifests` in `root` ask for. It looks at the packages
 * themselves too, because the checkout may have been updated since the last install.
 */
export function whyUnsuited(
  checkout: string,
  root: string,
  manifests: string[],
  { countsMissing = true } = {},
): string | undefined {
  for (const file of manifests.filter((one) => !needsNoInstall(one))) {
    const text = textOf(root, file);
    if (essenceOf(file, text) !== essenceOf(file, textOf(checkout, file)))
      return `${file} is not the same in ${checkout}`;
    const unmet = unmetBy(checkout, file, text).find(({ isMissing }) => countsMissing || !isMissing);
    if (unmet) return `${checkout} lacks ${unmet.wanted}, which ${file} asks for`;
  }
  return undefined;
}

/** Whether one of the `manifests` in a checkout was written after all of its dependencies. */
export function isInstalledBefore({ checkout: { root }, paths }: Originals, manifests: string[]): boolean {
  const latest = (files: string[]): number =>
    files.reduce((time, file) => Math.max(time, lstatIfReadable(path.join(root, file))?.mtimeMs ?? 0), 0);
  return latest(manifests.filter((file) => !needsNoInstall(file))) > latest(partsOf(root, paths));
}

/** The manifests among `all` the changes that now ask for other dependencies. */
export async function changedManifests(
  { objects }: GitSession,
  all: EntryChange[],
  setup: string | undefined,
): Promise<string[]> {
  const changes = all.filter((change) => isManifest(change.path, setup));
  const isNew = async ({ path: file, before, after }: EntryChange): Promise<boolean> => {
    if (isLockfile(file) || !before || !after || !isRegular(before.mode) || !isRegular(after.mode)) return true;
    const texts = await Promise.all([before, after].map(({ id }) => objects.reader.read(id)));
    return new Set(texts.map((text) => essenceOf(file, text.toString()))).size > 1;
  };
  const verdicts = await Promise.all(changes.map(isNew));
  return changes.flatMap((change, at) => (verdicts[at] ? change.path : []));
}
