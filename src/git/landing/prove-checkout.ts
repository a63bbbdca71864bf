import fs from "node:fs";
import path from "node:path";
import { isWithin } from "../../base/paths.js";
import type { GitSession } from "../session.js";
import { belongsTo, recordedRoot } from "../refs/target.js";
import { landingFolder, type Journal } from "./journal.js";

/**
 * Returns a stored journal with the present path of its checkout. The worktree may have been moved, and the journal in
 * a copied repository still names the original's checkout. If no folder is provably the right one, `isLost` is set, and
 * the staging folder is taken to be the one inside the git folder.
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
