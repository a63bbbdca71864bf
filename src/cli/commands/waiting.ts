import { EXIT_CODES } from "../../model/errors/codes.js";
import { defineCommand } from "../command.js";
import { listOperand } from "../options.js";
import { renderResult } from "../render/result.js";
import type { Style } from "../render/text.js";

export const waitCommand = defineCommand({
  name: "wait",
  describe: "Wait for background landings, and show their results",
  operands: { ids: listOperand("Default: the background landings that nobody has waited for") },
  async run({ ids }, { open, terminal, signal }) {
    const waited = await (await open()).wait(ids, { signal });
    const { results } = waited;
    const error = results.find((result) => result.error)?.error;
    const text = (style: Style): string =>
      results
        .map(
          (result) => `${style.paint("bold", `Landing ${result.planId}`)}\n${renderResult(result, undefined, style)}`,
        )
        .join("\n\n") || "No landing is under way in the background.";
    terminal.print(waited, text, { isFailure: error !== undefined });
    return error ? EXIT_CODES[error.code] : 0;
  },
});
