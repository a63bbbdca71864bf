import { decodeText } from "../../base/text.js";
import type { Mark } from "../../formats/mark.js";
import type { GitSession } from "../../git/session.js";
import { isRegular, type Entry, type EntryChange } from "../../model/entry.js";
import { addedMarks, conflictMarks } from "./marks.js";

/** The files to which `changes` add a conflict's markers. */
export async function filesWithMarkers({ objects }: GitSession, changes: EntryChange[]): Promise<string[]> {
  const marksOf = async (entry: Entry | null): Promise<Mark[]> => {
    const bytes = entry && isRegular(entry.mode) ? await objects.reader.readIfSmall(entry.id) : undefined;
    const { text = "" } = bytes ? decodeText(bytes) : {};
    return text.includes("\0") ? [] : conflictMarks(text);
  };
  const after = await Promise.all(changes.map((change) => marksOf(change.after)));
  if (after.flat().length === 0) return [];
  const before = await Promise.all(changes.map((change) => marksOf(change.before)));
  const added = addedMarks(before.map((marks, at) => ({ before: marks, after: after[at] ?? [] })));
  return changes.filter((_, at) => added[at]?.length).map(({ path }) => path);
}
