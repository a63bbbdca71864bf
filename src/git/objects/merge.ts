import fs from "node:fs";
import path from "node:path";
import { isRegular, sameEntry, type Entry, type Mode } from "../../model/entry.js";
import type { GitSession } from "../session.js";

export interface Sides<Value> {
  base: Value;
  ours: Value;
  theirs: Value;
}

export const CONFLICT = Symbol("conflict");
export type Merged<Value> = Value | typeof CONFLICT;

/** The result when at most one side changed, or both changed alike. */
function pick<Value>({ base, ours, theirs }: Sides<Value>, same: (a: Value, b: Value) => boolean): Merged<Value> {
  if (same(base, ours) || same(ours, theirs)) return theirs;
  return same(base, theirs) ? ours : CONFLICT;
}

export function mergeModes(sides: Sides<Mode>): Merged<Mode> {
  return pick(sides, (a, b) => a === b);
}

/** Git's three-way merge of text. Conflict markers never come out of it. */
export async function mergeBytes(session: GitSession, sides: Sides<Buffer>): Promise<Merged<Buffer>> {
  const plain = pick(sides, (a, b) => a.equals(b));
  if (plain !== CONFLICT) return plain;
  const folder = session.scratch();
  const files = (["ours", "base", "theirs"] as const).map((side) => {
    fs.writeFileSync(path.join(folder, side), sides[side]);
    return path.join(folder, side);
  });
  const { status, stdout } = await session.repository.git.attempt(["merge-file", "--stdout", "--quiet", ...files]);
  return status === 0 ? stdout : CONFLICT;
}

/** Merges three stored versions of a path, and stores the result. */
export async function mergeEntries(session: GitSession, sides: Sides<Entry | null>): Promise<Merged<Entry | null>> {
  const plain = pick(sides, sameEntry);
  const { base, ours, theirs } = sides;
  if (plain !== CONFLICT || !base || !ours || !theirs) return plain;
  const mode = mergeModes({ base: base.mode, ours: ours.mode, theirs: theirs.mode });
  if (mode === CONFLICT || ![base, ours, theirs].every((entry) => isRegular(entry.mode))) return CONFLICT;
  const read = (entry: Entry): Promise<Buffer> => session.objects.reader.read(entry.id);
  const bytes = await mergeBytes(session, {
    base: await read(base),
    ours: await read(ours),
    theirs: await read(theirs),
  });
  if (bytes === CONFLICT) return CONFLICT;
  const [id = ""] = await (await session.objects.writer()).writeBlobs([bytes]);
  return { mode, id };
}
