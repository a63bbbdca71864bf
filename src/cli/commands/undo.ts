import { defineCommand } from "../command.js";
import { listOperand, valueOption } from "../options.js";
import { landAndReport, landFlags, landOptions } from "./changing.js";

export const undoCommand = defineCommand({
  name: "undo",
  describe: "Reverse a landing with a new checked commit",
  operands: { ids: listOperand("Default: the latest landing that has not been undone") },
  options: {
    worktree: valueOption("Undo everything that this worktree has landed"),
    session: valueOption("Undo everything that this agent session has landed"),
    ...landFlags,
  },
  run: (args, invocation) =>
    landAndReport(invocation, (repository) => {
      const { ids, worktree, session } = args;
      return repository.undo(ids, { ...landOptions(args, invocation), worktree, session });
    }),
});
