import { defineCommand } from "../command.js";
import { optionalOperand } from "../options.js";
import { landAndReport, landFlags, landOptions } from "./changing.js";

export const undoCommand = defineCommand({
  name: "undo",
  describe: "Reverse a plan with a new checked commit, keeping later work",
  operands: { id: optionalOperand("Default: the latest plan that still stands") },
  options: landFlags,
  run: (args, invocation) =>
    landAndReport(invocation, (repository) => repository.undo(args.id, landOptions(args, invocation))),
});
