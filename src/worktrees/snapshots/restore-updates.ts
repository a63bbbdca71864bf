import { listSome, required } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { readRepoState } from "../../engine/repo/state.js";
import { DiskView, isDiskFile } from "../../git/checkout/disk.js";
import { modeOnDisk } from "../../git/checkout/path-status.js";
import type { CheckoutUpdates } from "../../git/landing/land.js";
import type { TargetState } from "../../git/refs/target.js";
import { MODE, sameEntry } from "../../model/entry.js";
import type { Problem } from "../../model/errors/error-report.js";
import { refusal, refuseIfAny } from "../../model/errors/errors.js";
import { fileTooLarge } from "../../model/limits.js";
import type { Manifest } from "../../store/snapshot-store.js";
import { sha256 } from "../../system/plain-files.js";
import { entriesIn, type WantedFile } from "./wanted-state.js";

/**
 * The updates that give a checkout the `wanted` files and leave its index alone. `kept` is from a snapshot of its
 * present state.
 */
export async function updatesFor(
  context: Context,
  at: TargetState,
  wanted: Map<string, WantedFile>,
  kept: Manifest,
): Promise<CheckoutUpdates> {
  const { repository, session } = context;
  const { statuses, converter, checkout } = await readRepoState(context, at, [...wanted.keys()]);
  const stored = [...wanted].flatMap(([path, file]) => {
    const { head, edited } = required(statuses.get(path));
    return file && "stored" in file && (edited || !sameEntry(head, file.stored)) ? { path, entry: file.stored } : [];
  });
  const checkedOut = await converter.toDisk(stored);
  const bytesOf = new Map(stored.map(({ path }, position) => [path, checkedOut[position]]));
  const inSnapshot = entriesIn(kept);

  const result: CheckoutUpdates = { updates: [], overwritten: new Set(), statuses };
  for (const [path, file] of wanted) {
    const { head, index, disk, edited, sparse } = required(statuses.get(path));
    const bytes = file && ("bytes" in file ? file.bytes : bytesOf.get(path));
    const mode = file && ("bytes" in file ? file.mode : file.stored.mode);
    if (file && bytes === null) throw refusal([fileTooLarge(path)]);
    if (bytes === undefined || head?.mode === MODE.submodule || (sparse && file && "stored" in file)) continue;
    const isThere = isDiskFile(disk);
    if (
      bytes
        ? isThere &&
          disk.hash === sha256(bytes) &&
          modeOnDisk(session, disk, { mode: required(mode ?? undefined), id: "" }) === mode
        : !isThere
    )
      continue;
    const isLink = mode === MODE.link && session.settings.isOn("core.symlinks", true);
    result.updates.push({
      path,
      index: index?.unmerged ? head : index && { mode: index.mode, id: index.id },
      disk: bytes && { bytes, executable: mode === MODE.executable, isLink },
    });
    // The snapshot lacks this version, because the file is ignored, is too large, or was saved a moment ago.
    if (isThere && edited && inSnapshot.get(path)?.id !== disk.blobId) result.overwritten.add(path);
  }

  const removed = new Set(result.updates.flatMap(({ path, disk }) => (disk ? [] : path)));
  const view = new DiskView(required(checkout ?? undefined).root, repository.objectFormat);
  refuseIfAny(
    result.updates.flatMap(({ path, disk: written }): Problem | [] => {
      const { disk } = required(statuses.get(path));
      const others =
        disk.kind === "blocked"
          ? [disk.by]
          : disk.kind === "folder"
            ? view.contents(path).files
            : disk.kind === "special"
              ? [path]
              : [];
      const inTheWay = others.filter((other) => !removed.has(other));
      if (!written || inTheWay.length === 0) return [];
      const message = `${path} cannot be put back, since ${listSome(inTheWay)} is in the way.`;
      return { code: "FILE_IN_THE_WAY", file: path, message, hint: "Move that elsewhere, then try again." };
    }),
  );
  return result;
}
