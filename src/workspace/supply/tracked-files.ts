import path from "node:path";
import type { Git } from "../../git/exec/git.js";
import { MODE } from "../../model/entry.js";
import { sha256 } from "../../system/plain-files.js";
import { readIfReadable } from "../../system/project-files.js";
import { LANGUAGES } from "../languages/languages.js";
import { essenceOf, isLockfile, isManifest } from "./manifests.js";

/** What the tracked files say about the dependencies and the environment that commands need. */
export interface TrackedFiles {
  manifests: string[];
  /** A hash that is the same for trees that need the same dependencies. */
  manifestsKey: string;
  /** Whether an install may generate code from the sources, as a postinstall script does. */
  generates: boolean;
  links: string[];
  hasFileEndingIn: (ending: string) => boolean;
}

export async function readTrackedFiles(git: Git, root: string, setup: string | undefined): Promise<TrackedFiles> {
  const listed = await git.text(["ls-files", "-z", "--stage"]);
  const [manifests, essences, links]: [string[], string[], string[]] = [[], [], []];
  for (const [, mode, id = "", file = ""] of listed.matchAll(/(\d+) (\w+) \d\t([^\0]+)\0/g)) {
    if (mode === MODE.link) links.push(file);
    else if (isManifest(file, setup)) {
      manifests.push(file);
      essences.push(file, isLockfile(file) ? id : essenceOf(file, readIfReadable(path.join(root, file)) ?? id));
    }
  }
  const hasFileEndingIn = (ending: string): boolean => listed.includes(`${ending}\0`);
  const generates = LANGUAGES.some((language) => language.generates?.(essences, hasFileEndingIn));
  return { generates, manifests, manifestsKey: sha256(essences.join("\0")), links, hasFileEndingIn };
}
