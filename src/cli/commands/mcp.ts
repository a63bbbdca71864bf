import { defineCommand } from "../command.js";
import { flag } from "../options.js";

export const mcpCommand = defineCommand({
  name: "mcp",
  describe: "Serve a coding agent over the Model Context Protocol",
  options: { "allow-commands": flag("Let the agent add or skip checks, and change .mfcrc and git hooks") },
  async run({ allowCommands = false }, { folder, signal }) {
    const { serve } = await import("../../mcp/serve.js");
    const log = (message: string): void => void process.stderr.write(`mfc: ${message}\n`);
    await serve({ folder, allowCommands, input: process.stdin, output: process.stdout, log, signal });
    signal.throwIfAborted();
  },
});
