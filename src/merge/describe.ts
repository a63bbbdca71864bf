// Says where a merge conflicts, and with which commit of the target.

import { clip, splitLines, withoutEnding } from "../base/text.js";
import type { Git } from "../git/exec/git.js";
import type { Problem } from "../model/errors/error-report.js";
import type { Conflict } from "./conflict.js";
import { withMarkers } from "./markers.js";
import type { ConflictPlace } from "./merge-file.js";

export interface ConflictSetting {
  /** The target's commit, whose history has the changes that the work collides with. */
  tip: string | null;
  names: { ours: string; theirs: string };
  /** Whether the user's files now hold the markers. If not, line numbers refer to the user's own version. */
  isMarked?: boolean;
}

/** Each place that is shown costs a search of the history. Every file is named, however many there are. */
const MOST_PLACES = 20;
const MOST_PLACES_IN_A_FILE = 5;
const MOST_LINES = 12;
const MOST_CHARACTERS = 200;

/** Gives a problem for each place that conflicts, or one for a file that has no places. Only a lockfile gets a hint. */
export async function describeConflicts(git: Git, conflicts: Conflict[], setting: ConflictSetting): Promise<Problem[]> {
  const { tip, names, isMarked } = setting;
  const problems: Problem[] = [];
  for (const { file, places, deletedBy, lockfile } of conflicts) {
    const room = Math.min(MOST_PLACES - problems.length, MOST_PLACES_IN_A_FILE);
    const shown = lockfile ? [] : places.slice(0, Math.max(room, 0));
    for (const place of shown.length > 0 ? shown : [undefined]) {
      const line = isMarked ? place?.line : place?.theirLine;
      const commit = room > 0 && tip !== null ? await collidingCommit(git, tip, file, place) : "";
      const more = place && place === shown.at(-1) ? places.length - shown.length : 0;
      const message = [
        `${names.theirs} conflicts with ${names.ours} in ${file}${line === undefined ? "" : `, at line ${line}`}.`,
        commit && `It collides with ${commit}.`,
        deletedBy && `${names[deletedBy]} deleted the file, and the other side changed it.`,
        lockfile?.reason,
        more > 0 && `The file has ${more} more such ${more === 1 ? "place" : "places"}.`,
      ];
      problems.push({
        code: "MERGE_CONFLICT",
        file,
        line,
        message: message.filter(Boolean).join(" "),
        detail: place ? excerpt(place, names) : lockfile?.output,
        hint: lockfile?.hint,
      });
    }
  }
  return problems;
}

function excerpt({ base, ours, theirs }: ConflictPlace, names: ConflictSetting["names"]): string {
  const some = (text: string): string[] => {
    const lines = splitLines(text).map((line) => clip(withoutEnding(line), MOST_CHARACTERS));
    const left = lines.length - MOST_LINES;
    return left > 1 ? [...lines.slice(0, MOST_LINES), `… [${left} more lines]`] : lines;
  };
  return withMarkers({ base: some(base), ours: some(ours), theirs: some(theirs) }, names, "").join("\n");
}

/**
 * The latest commit that added or removed the longest line that the target changed here, or else the latest that
 * changed the file.
 */
async function collidingCommit(git: Git, tip: string, file: string, place?: ConflictPlace): Promise<string> {
  const log = ["log", "-1", "--no-show-signature", "--no-patch", "--encoding=UTF-8", '--format=%h "%s"'];
  const latest = (...search: string[]): Promise<string> =>
    git.text([...log, ...search, tip, "--", `:(literal)${file}`]);
  const only = (text: string, other: string): string[] => {
    const others = new Set(splitLines(other));
    return splitLines(text).filter((line) => !others.has(line) && line.trim() !== "" && !line.includes("\0"));
  };
  const added = place ? only(place.ours, place.base) : [];
  const changed = place && added.length === 0 ? only(place.base, place.ours) : added;
  const [telling] = changed.toSorted((a, b) => b.length - a.length);
  return (telling && (await latest(`-S${telling.slice(0, MOST_CHARACTERS)}`))) || latest();
}
