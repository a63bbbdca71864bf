import { defineCommand } from "../command.js";
import { runGuard } from "../guard.js";

/** Used for the help, and when `guard` has options. bin.cts runs a plain `guard` without loading the parser. */
export const guardCommand = defineCommand({
  name: "guard",
  describe: "Stop Claude Code from overwriting a file that has changed",
  run: (_args, { folder }) => runGuard(folder),
});
