import path from "node:path";
import { MODE } from "../../model/entry.js";
import { sha256 } from "../../system/plain-files.js";
import { readIfReadable } from "../../system/project-files.js";
import type { Git } from "../../git/exec/git.js";
import { essenceOf, hasInstallScripts, isLockfile, isManifest } from "./manifests.js";

/** What the tracked files say about the surroundings that their commands need. */
export interface Survey {
  manifests: string[];
  /** The same for trees that need the same dependencies. */
  manifestsKey: string;
  /** Whether an install may generate code from the sources, as a postinstall script or Prisma does. */
  generates: boolean;
  links: string[];
  hasPython: boolean;
}

export async function surveyFiles(git: Git, root: string): Promise<Survey> {
  const listed = await git.text(["ls-files", "-z", "--stage"]);
  const [manifests, essences, links]: [string[], string[], string[]] = [[], [], []];
  for (const [, mode, id = "", file = ""] of listed.matchAll(/(\d+) (\w+) \d\t([^\0]+)\0/g)) {
    if (mode === MODE.link) links.push(file);
    else if (isManifest(file)) {
      manifests.push(file);
      essences.push(file, isLockfile(file) ? id : essenceOf(file, readIfReadable(path.join(root, file)) ?? id));
    }
  }
  const generates = essences.some(hasInstallScripts) || listed.includes(".prisma\0");
  return {
    generates,
    manifests,
    manifestsKey: sha256(essences.join("\0")),
    links,
    hasPython: listed.includes(".py\0"),
  };
}
