import path from "node:path";
import type { Context } from "../../engine/repo/context.js";
import { patchOf } from "../../git/objects/diff.js";
import { MfcError } from "../../model/errors/errors.js";
import type { SnapshotDiff } from "../../model/snapshots.js";
import { dayFolders, objectsIn, type StoredSnapshot } from "../../store/snapshot-store.js";
import { findSnapshot, manifestOf } from "./find.js";

/**
 * The diff of a snapshot against the snapshot `since`, or else against its own commit. Its worktree may be gone. The
 * trees are written to a temporary folder, so that nothing from a snapshot gets into the repository.
 */
export async function diffSnapshot(context: Context, id: string, since: string | undefined): Promise<SnapshotDiff> {
  const { repository, session } = context;
  const snapshot = findSnapshot(context, id);
  const earlier = since === undefined ? undefined : findSnapshot(context, since);
  if (earlier && earlier.worktree !== snapshot.worktree)
    throw new MfcError("UNUSABLE_SNAPSHOT", `Snapshots ${earlier.id} and ${snapshot.id} are of different worktrees.`, {
      hint: "`git mfc snapshots NAME` lists a worktree's.",
    });
  const sources = [repository.commonDir, ...dayFolders(repository.stateDir, snapshot.worktree)].map(objectsIn);
  const git = repository.git.with({
    settings: ["core.splitIndex=false", "core.sparseCheckout=false", "core.fsmonitor=false"],
    env: {
      GIT_INDEX_FILE: path.join(session.scratch(), "index"),
      GIT_OBJECT_DIRECTORY: session.scratch(),
      GIT_ALTERNATE_OBJECT_DIRECTORIES: sources.map((folder) => JSON.stringify(folder)).join(path.delimiter),
    },
  });
  const treeOf = async (head: string | null, saved?: StoredSnapshot): Promise<string> => {
    await git.text(["read-tree", head ?? "--empty"]);
    const { files = [] } = saved ? await manifestOf(context, saved) : {};
    const none = { mode: "0", id: "0".repeat(snapshot.manifest.length) };
    const lines = files.map(({ path: file, entry }) => `${(entry ?? none).mode} ${(entry ?? none).id}\t${file}\0`);
    await git.text(["update-index", "-z", "--index-info"], { input: lines.join("") });
    return git.text(["write-tree", "--missing-ok"]);
  };
  const from = await treeOf((earlier ?? snapshot).head, earlier);
  return { diff: await patchOf({ ...repository, git }, from, await treeOf(snapshot.head, snapshot)) };
}
