import { defineCommand } from "../command.js";
import { runGuard } from "../guard.js";

/** Used for the help, and when `guard` has options. bin.cts runs a plain `guard` without loading the parser. */
export const guardCommand = defineCommand({
  name: "guard",
  describe: "The Claude Code hook: deny a write to a file that changed since it was read",
  run: (_args, { folder }) => runGuard(folder),
});
