import { MfcError, serveWorker } from "../../index.js";
import { defineCommand } from "../command.js";

export const workerCommand = defineCommand({
  name: "worker",
  describe: "Run checks for another machine",
  epilogue: "You do not type this. mfc adds it to the command in `runner` of .mfcrc, or in `git config mfc.runner`.",
  async run(_args, { signal }) {
    const { stdin, stdout } = process;
    if (stdin.isTTY) {
      // A terminal echoes what it is sent, and cuts long lines off.
      throw new MfcError("USAGE", "A worker talks to mfc through pipes, and this one has a terminal.", {
        hint: "mfc starts it for you, with `runner` in .mfcrc. Leave -t or --pty out of that command.",
      });
    }
    await serveWorker({ input: stdin, output: stdout, signal });
    signal.throwIfAborted();
  },
});
