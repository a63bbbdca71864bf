import type { ViewSpec } from "../../analysis/file-view.js";
import { canImport } from "../../analysis/specifiers.js";
import { readPatches } from "../../formats/read-patches.js";
import type { Checkout } from "../../git/repository.js";
import { findIgnored } from "../../workspace/supply/dependencies.js";
import type { Worktree } from "../../workspace/workspace.js";
import { MfcError } from "../../model/errors/errors.js";
import { lacksContent, sourcePathOf, vacatedPathOf, type FileChange } from "../../model/plan.js";
import { decodeText } from "../../base/text.js";
import type { BlobId } from "../../plan/edit/patches.js";
import { transform, type Version } from "../../plan/edit/transform.js";
import { blobIdIn } from "./blob-patch.js";
import type { Context } from "./context.js";

/** Whether the compiler would look inside such a file. Of any other, it matters only that it exists. */
export function isReadByCompiler(file: string): boolean {
  return canImport(file) || file.endsWith(".json");
}

/** The worktree's files as if they stood in the checkout, among the checkout's dependencies and generated code. */
export async function viewOfWorktree(worktree: Worktree, checkout: Checkout | null): Promise<ViewSpec> {
  const borrowed = checkout ? await findIgnored(checkout) : [];
  return { root: (checkout ?? worktree).root, tree: worktree.root, borrowed, overrides: new Map() };
}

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
  return (
    preview(
      [file],
      () => undefined,
      blobIdIn(context),
      () => true,
    ).texts.get(file.path) ?? ""
  );
}
