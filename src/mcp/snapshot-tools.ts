import * as z from "zod";
import { MfcError } from "../model/errors/errors.js";
import { filledLabel } from "../model/plan.js";
import { firstFew } from "./bounds.js";
import { defineTool, READ_ONLY, reply, type Tool } from "./tool.js";

const listSnapshots = defineTool({
  name: "list_snapshots",
  title: "List snapshots of your files",
  description: `List the snapshots of this worktree's uncommitted files, newest first. One is taken at each prompt and \
before each shell command, if a file has changed. Use it when a command has destroyed work.`,
  annotations: READ_ONLY,
  input: z.strictObject({ limit: z.number().int().min(1).max(50).optional().describe("Default: 10.") }),
  async run({ limit = 10 }, { repository, signal }) {
    const { snapshots } = await repository.snapshots(undefined, { limit, signal });
    // Leave the prompts out, because they may belong to another session.
    return reply({
      snapshots: snapshots.map(({ id, time, reason, command, files, skipped }) => ({
        id,
        time,
        reason,
        command,
        files: firstFew(files, 10),
        skipped: firstFew(skipped, 10),
      })),
    });
  },
});

const restoreFiles = defineTool({
  name: "restore_files",
  title: "Put files back from a snapshot",
  description:
    "Put files back as a snapshot from list_snapshots has them. A new snapshot is taken first, so this can be undone.",
  annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  input: z.strictObject({ id: filledLabel, paths: z.array(filledLabel).min(1).describe("Files or folders.") }),
  async run({ id, paths }, { repository, signal }) {
    // An agent must not change the files of another worktree.
    const { snapshots } = await repository.snapshots(undefined, { signal });
    if (!snapshots.some((snapshot) => snapshot.id === id))
      throw new MfcError("UNKNOWN_SNAPSHOT", `This worktree has no snapshot ${id}.`, { hint: "Call list_snapshots." });
    const { before, files, warnings } = await repository.restore(id, { paths, signal });
    return reply({ before, files: firstFew(files, 10) ?? [], warnings });
  },
});

export const snapshotTools: Tool[] = [listSnapshots, restoreFiles];
