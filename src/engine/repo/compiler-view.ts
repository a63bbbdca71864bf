import { decodeText } from "../../base/text.js";
import { isReadByCompiler } from "../../checks/types/compiler-files.js";
import { readPatches } from "../../formats/read-patches.js";
import { MfcError } from "../../model/errors/errors.js";
import { lacksContent, sourcePathOf, vacatedPathOf, type FileChange } from "../../model/plan.js";
import type { BlobId } from "../../plan/edit/patches.js";
import { transform, type Version } from "../../plan/edit/transform.js";
import { blobIdIn } from "./blob-patch.js";
import type { Context } from "./context.js";

export interface Preview {
  /** `null` where the plan leaves no file. */
  texts: Map<string, string | null>;
  /** Why a change does not fit. Its file then keeps its old text. */
  misfits: MfcError[];
}

/** The text that each planned path will have, near enough to analyse. `read` gives a file as it is now. */
export function preview(
  files: FileChange[],
  read: (file: string) => Version | undefined,
  blobId: BlobId,
  isRead = isReadByCompiler,
): Preview {
  const found: Preview = {
    texts: new Map(files.flatMap((file) => vacatedPathOf(file) ?? []).map((file) => [file, null])),
    misfits: [],
  };
  for (const change of files.filter((file) => file.operation !== "delete")) {
    const source = isRead(change.path) ? sourcePathOf(change) : undefined;
    let version = (source === undefined ? undefined : read(source)) ?? null;
    try {
      const isKnown = isRead(change.path) && !lacksContent(change) && !change.stored;
      if (isKnown)
        version = transform(change, version, { patches: readPatches(change), blobId, allowPlaceholders: true });
    } catch (error) {
      if (!(error instanceof MfcError)) throw error;
      found.misfits.push(error);
    }
    found.texts.set(change.path, version ? decodeText(version.bytes).text : "");
  }
  return found;
}

/** The text of a file that a change creates. */
export async function previewText(context: Context, file: FileChange): Promise<string> {
  const id = file.stored?.after?.id;
  if (id !== undefined) return decodeText(await context.session.objects.reader.read(id)).text;
  return textAfter(context, file, undefined) ?? "";
}

/** The text that one change makes of the version `old`, whatever the kind of file. `null` if it deletes the file. */
export function textAfter(context: Context, change: FileChange, old: Version | undefined): string | null | undefined {
  const { texts } = preview(
    [change],
    () => old,
    blobIdIn(context),
    () => true,
  );
  return texts.get(change.path);
}
