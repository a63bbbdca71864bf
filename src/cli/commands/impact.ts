import { defineCommand } from "../command.js";
import { pathArgument } from "../input.js";
import { countOption, listOperand, listOption } from "../options.js";
import { renderImpact } from "../render/impact.js";

export const impactCommand = defineCommand({
  name: "impact",
  describe: "Rank the files that a change will probably touch",
  operands: { text: listOperand("The change, in words") },
  options: {
    touch: listOption("A file that is known to change; repeatable"),
    limit: { ...countOption("--limit", "At most this many (default 20)"), alias: "n" },
  },
  async run(args, { open, terminal, signal }) {
    const repository = await open();
    const text = args.text.join(" ");
    const touch = args.touch?.map((name) => pathArgument(name, repository.root));
    const result = await repository.impact(text, { touch, limit: args.limit, signal });
    terminal.print(result, (style) => renderImpact(result, style));
  },
});
