import { blobHasher } from "../../git/objects/object-store.js";
import { MODE, type Entry } from "../../model/entry.js";
import type { Patch } from "../../model/patch.js";
import type { FileChange } from "../../model/plan.js";
import { applyProven, type BlobId } from "../../plan/edit/patches.js";
import { modeAfter, type Version } from "../../plan/edit/transform.js";
import type { Context } from "./context.js";

export function blobIdIn({ repository }: Context): BlobId {
  return (bytes) => blobHasher(repository.objectFormat, bytes.length).update(bytes).digest("hex");
}

/**
 * A diff that git made describes the stored bytes, which can differ from those on disk because of line endings and
 * filters. If the diff's blob ids prove that it was made from exactly this blob, it is applied to the stored bytes,
 * with no conversion.
 */
export async function patchStored(
  context: Context,
  change: FileChange,
  patches: Patch[],
  previous: Entry | null,
): Promise<Version | undefined> {
  const [first] = patches;
  if (first?.kind !== "diff" || !first.ids || previous?.mode === MODE.submodule) return undefined;
  if (!(previous?.id ?? "0".repeat(64)).startsWith(first.ids.before)) return undefined;
  const stored = previous ? await context.session.objects.reader.readIfSmall(previous.id) : Buffer.of();
  const bytes = stored && applyProven(stored, patches, blobIdIn(context));
  return bytes ? { bytes, mode: modeAfter(change, previous?.mode, patches) } : undefined;
}
