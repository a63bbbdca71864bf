import path from "node:path";
import { PLAIN_INDEX } from "../git/checkout/index-file.js";
import type { GitOptions } from "../git/exec/git.js";
import type { GitSession } from "../git/session.js";
import { OWN_FOLDER } from "./location.js";
import { rootFor } from "./pool.js";
import { checkoutRoots, type Folder } from "./supply/supply.js";

// Whatever the user's settings, git must notice every file that a check changed.
const SETTINGS = [...PLAIN_INDEX, "core.bare=false", "core.trustctime=true", "core.checkStat=default"];

/** Chooses the folder for a workspace's files, `depth` levels below `slotFiles`, and binds git to it. */
export function folderAt(
  session: GitSession,
  slotFiles: string,
  depth: number,
  place: Pick<GitOptions, "gitDir" | "locks" | "signal">,
): Folder {
  const { repository } = session;
  const root = rootFor(repository, slotFiles, checkoutRoots(session)[0] ?? "", depth);
  const git = repository.git.at({ ...place, cwd: root, workTree: root, settings: SETTINGS });
  return { root, git, top: path.dirname(root), own: path.join(root, "..", OWN_FOLDER) };
}
