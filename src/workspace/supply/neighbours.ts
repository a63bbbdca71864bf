// Dependencies by path beside the repository, such as `path = "../store"`. A link beside the worktree leads to each.
import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../../base/paths.js";
import { lstatIfReadable, readLinkIfReadable } from "../../system/copy-tree.js";
import { readIfReadable } from "../../system/project-files.js";
import { OWN_FOLDER } from "../location.js";
import { essenceOf, isLockfile, isManifest } from "./manifests.js";
import type { TrackedFiles } from "./tracked-files.js";

const WAY_UP = /(?<![\w./-])(?:\.\/)?\.\.\/[^\s"'`,;)]+/g;
const WAY_UP_IN_JSON = /(?<="(?:\w+:)?)\.\.\/[^\s"]+(?=")/g;

export interface Neighbours {
  /** How many folders above the top the furthest way leads. */
  depth: number;
  /** For each place, such as `../store`, the real folder. */
  links: Map<string, string>;
}

/** What the manifests and links in `root` reach outside it. Each is looked for beside `checkouts`, the main one last. */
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
    // The outermost folder, since a package may take its settings from a workspace above it.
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
    // One that git ignores, such as go.work, has yet to be copied.
    const isHere = !manifest.startsWith("../") && fs.existsSync(path.join(root, manifest));
    const file = isHere ? path.join(root, manifest) : besideCheckout(manifest);
    // Not what a script names: a check that writes there would write into the user's folder.
    const pattern = manifest.endsWith(".json") ? WAY_UP_IN_JSON : WAY_UP;
    for (const [way] of essenceOf(manifest, readIfReadable(file ?? "") ?? "").matchAll(pattern)) {
      // A neighbour has neighbours of its own.
      for (const folder of reach(manifest, way)) pending.add(`${folder}/${path.basename(manifest)}`);
    }
  }
  return found;
}

/** Makes the links, in folders that are mfc's own and hold nothing else. */
export function linkNeighbours(root: string, { links }: Neighbours): void {
  for (const [place, real] of links) {
    if (isWithin(root, path.join(root, place)) || place === `../${OWN_FOLDER}`) continue;
    fs.rmSync(path.join(root, place), { recursive: true, force: true });
    fs.symlinkSync(real, path.join(root, place));
  }
}

/** For a worktree whose folder has other worktrees in it. Only that folder is mfc's, so only `../NAME` can be linked. */
export function linkSiblings(root: string, { links }: Neighbours): void {
  for (const [place, real] of links) {
    if (!place.startsWith("../../") && !lstatIfReadable(path.join(root, place)))
      fs.symlinkSync(real, path.join(root, place));
  }
}
