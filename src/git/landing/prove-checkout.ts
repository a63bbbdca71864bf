import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../../base/paths.js";
import type { GitSession } from "../session.js";
import { belongsTo, recordedRoot } from "../refs/target.js";
import { landingFolder, type Journal } from "./journal.js";

/**
 * A stored journal, with its checkout where that is now. The worktree may have been moved since, and a copy of the
 * repository carries a journal that names the original's. If no folder proves to be the one, `isLost` says so, and
 * the journal keeps no path outside the git folder.
 */
export function withProvenCheckout({ repository, settings }: GitSession, journal: Journal): Journal {
  if (!journal.checkout) return journal;
  const absolute = (relative: string): string => path.resolve(repository.commonDir, relative);
  const relative = (place: string): string => path.relative(repository.commonDir, place);
  const [gitDir, staging] = [absolute(journal.gitDir), absolute(journal.checkout.staging)];
  const places = [absolute(journal.checkout.root), recordedRoot(repository, settings, gitDir)];
  // The current checkout comes last, since a copy of a linked worktree names the same git folder as the original.
  const found = [...places, repository.checkout?.root ?? []].flat().find((place) => belongsTo(place, gitDir));
  const root = found && fs.realpathSync(found);
  const usual = path.join(landingFolder(repository), "files");
  const isBeside = root && !isWithin(staging, landingFolder(repository));
  const moved = { staging: relative(isBeside ? path.join(root, path.basename(staging)) : usual) };
  return {
    ...journal,
    checkout: { ...journal.checkout, ...moved, ...(root ? { root: relative(root) } : { isLost: true }) },
  };
}
