import path from "node:path";
import { MfcError } from "../../index.js";
import { defineCommand, type Command } from "../command.js";
import { readCommandLine, splitWords } from "../completion/command-line.js";
import { SCRIPTS } from "../completion/scripts.js";
import { suggest, type Suggestions } from "../completion/suggest.js";
import { flag } from "../options.js";
import { inline } from "../render/text.js";

const SHELLS = [...SCRIPTS.keys()];

function renderSuggestions({ listing, folder, typed, candidates }: Suggestions): string {
  const rows = [[listing], [folder], [typed], ...candidates];
  return rows.map((row) => row.map(inline).join("\t")).join("\n");
}

/** `commands` is a function because the list that it returns includes this command. */
export function completionCommand(commands: () => Command[]): Command {
  return defineCommand({
    name: "completion",
    describe: "Print the script for shell completion",
    operands: { shell: { describe: "Default: the one in $SHELL", choices: SHELLS } },
    options: {
      "for-words": { ...flag("For the scripts: complete the last of the words after --"), hidden: true },
      "for-line": { ...flag("Like --for-words, for a line that the shell has not split"), hidden: true },
    },
    async run(args, { terminal }) {
      if (args.forWords || args.forLine) {
        const given = args["--"] ?? [];
        const line = readCommandLine(args.forLine ? splitWords(given.join(" ")) : given, commands());
        const suggestions = await suggest(line, commands());
        return terminal.print(suggestions, () => renderSuggestions(suggestions));
      }
      const shell = args.shell ?? path.basename(process.env["SHELL"] ?? "");
      const script = SCRIPTS.get(shell);
      if (script === undefined) {
        const message = shell === "" ? "$SHELL is not set." : `There is no completion for ${shell}.`;
        throw new MfcError("USAGE", message, { hint: `Name a shell: git mfc completion ${SHELLS.join(" | ")}` });
      }
      terminal.print({ shell, script }, () => script);
    },
  });
}
