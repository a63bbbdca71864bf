// A neighbour is a dependency outside the repository that is named by a relative path, such as `path = "../store"`. The
// workspace gets a link to each neighbour at the same relative path.
import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../../base/paths.js";
import { lstatIfReadable, readLinkIfReadable } from "../../system/copy-tree.js";
import { readIfReadable } from "../../system/project-files.js";
import { OWN_FOLDER } from "../location.js";
import { essenceOf, isLockfile, isManifest } from "./manifests.js";
import type { TrackedFiles } from "./tracked-files.js";

const PATH_UPWARDS = /(?<![\w./-])(?:\.\/)?\.\.\/[^\s"'`,;)]+/g;
const PATH_UPWARDS_IN_JSON = /(?<="(?:\w+:)?)\.\.\/[^\s"]+(?=")/g;

export interface Neighbours {
  /** The most `../` steps that any of the paths takes from the repository's top, and at least 1. */
  depth: number;
  /** Maps each relative path, such as `../store`, to the real folder. */
  links: Map<string, string>;
}

/**
 * Finds the neighbours that the manifests and links in `root` name. It looks beside each of `checkouts`, whose last is
 * the main checkout.
 */
export function findNeighbours(
  root: string,
  { manifests, links }: Pick<TrackedFiles, "manifests" | "links">,
  checkouts: string[],
): Neighbours {
  const found: Neighbours = { depth: 1, links: new Map() };
  const main = checkouts.at(-1);
  if (main === undefined) return found;
  const besideCheckout = (place: string): string | undefined =>
    checkouts.map((checkout) => path.resolve(checkout, place)).find((file) => fs.existsSync(file));
  const reach = (from: string, way: string): string[] => {
    const spelt = path.join(path.dirname(from), way);
    const ups = (/^(\.\.\/)*/.exec(spelt)?.[0].length ?? 0) / 3;
    if (ups === 0 || ups >= main.split("/").length || besideCheckout(spelt) === undefined) return [];
    found.depth = Math.max(found.depth, ups);
    const place = path.relative(main, path.resolve(main, spelt));
    // Link the outermost folder, since a package may take its settings from a folder above it.
    const top = /^(?:\.\.\/)+(?!\.\.$)[^/]+/.exec(place)?.[0];
    const real = top && besideCheckout(top);
    if (!top || !real) return [];
    found.links.set(top, real);
    return [top, place];
  };

  for (const link of links) {
    const target = readLinkIfReadable(`${root}/${link}`);
    if (target && !path.isAbsolute(target)) reach(link, target);
  }
  const pending = new Set(
    manifests.filter((file) => isManifest(file) && !isLockfile(file) && !file.includes("patches/")),
  );
  for (const manifest of pending) {
    // A manifest that git ignores, such as go.work, has not been copied yet.
    const isHere = !manifest.startsWith("../") && fs.existsSync(path.join(root, manifest));
    const file = isHere ? path.join(root, manifest) : besideCheckout(manifest);
    // Paths in scripts are skipped, because a check that wrote through such a link would write into the user's folder.
    const pattern = manifest.endsWith(".json") ? PATH_UPWARDS_IN_JSON : PATH_UPWARDS;
    for (const [way] of essenceOf(manifest, readIfReadable(file ?? "") ?? "").matchAll(pattern)) {
      // A neighbour has neighbours of its own.
      for (const folder of reach(manifest, way)) pending.add(`${folder}/${path.basename(manifest)}`);
    }
  }
  return found;
}

/** Makes the links for a workspace. The folders above it are mfc's own, so whatever is in a link's way is removed. */
export function linkNeighbours(root: string, { links }: Neighbours): void {
  for (const [place, real] of links) {
    if (isWithin(root, path.join(root, place)) || place === `../${OWN_FOLDER}`) continue;
    fs.rmSync(path.join(root, place), { recursive: true, force: true });
    fs.symlinkSync(real, path.join(root, place));
  }
}

/**
 * Makes the links for a worktree. mfc owns only the folder that holds the worktrees, so it links only `../NAME`, and
 * replaces nothing.
 */
export function linkSiblings(root: string, { links }: Neighbours): void {
  for (const [place, real] of links) {
    if (!place.startsWith("../../") && !lstatIfReadable(path.join(root, place)))
      fs.symlinkSync(real, path.join(root, place));
  }
}
