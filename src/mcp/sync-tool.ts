import * as z from "zod";
import { required } from "../base/collections.js";
import { MfcError } from "../model/errors/errors.js";
import { firstFew } from "./bounds.js";
import { defineTool, reply } from "./tool.js";

export const syncTool = defineTool({
  name: "sync_worktree",
  title: "Bring the target branch into this worktree",
  description: `Bring the branch that this worktree lands on into its files. Use it when landing fails with a conflict, or \
with a failure that you cannot reproduce. Conflicts are left as markers: resolve them, then land again.`,
  annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  input: z.strictObject({}),
  async run(_, { repository, signal }) {
    const { status, target, files, error, warnings } = required((await repository.sync([], { signal })).worktrees[0]);
    if (error && status === "left") throw new MfcError(error.code, error.message, error);
    const conflicts = firstFew(error?.problems, 20, ({ message, hint }) => [message, hint].filter(Boolean).join(" "));
    return reply({ status, target, files: firstFew(files, 50), conflicts, hint: error?.hint, warnings });
  },
});
