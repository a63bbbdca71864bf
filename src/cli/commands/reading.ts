import { planStatusSchema } from "../../model/results.js";
import { defineCommand } from "../command.js";
import { pathArgument } from "../input.js";
import { choiceOption, countOption, flag, listOperand, requiredOperand, valueOption } from "../options.js";
import { renderLog, renderRecord } from "../render/log.js";
import { inline } from "../render/text.js";
import { branchOption } from "./changing.js";

export const logCommand = defineCommand({
  name: "log",
  describe: "List the landings and plans, newest first",
  options: {
    feature: valueOption("Only those with this feature id"),
    status: choiceOption(planStatusSchema.options, "Only those with this status"),
    since: valueOption('Only those since a date, or an age such as "2 days ago"'),
    file: valueOption("Only those that touch this file or folder"),
    worktree: valueOption("Only those with this worktree's work"),
    session: valueOption("Only those with the work of this agent session"),
    unchecked: flag("Print only the commits of a batch that were not checked by themselves, for `git bisect skip`"),
    limit: { ...countOption("-n", "At most this many"), alias: "n" },
  },
  async run({ feature, status, since, file, worktree, session, unchecked, limit }, { open, terminal, signal }) {
    const repository = await open();
    const path = file === undefined ? undefined : pathArgument(file, repository.root);
    const records = await repository.log({
      feature,
      status,
      since,
      file: path,
      worktree,
      session,
      unchecked,
      limit,
      signal,
    });
    terminal.print(records, (style) =>
      unchecked ? records.map(({ commit }) => commit).join("\n") : renderLog(records, style),
    );
  },
});

export const showCommand = defineCommand({
  name: "show",
  describe: "Show one landing or plan, with its checks' output",
  operands: { id: requiredOperand("An id from `log`, or the start of one") },
  options: { diff: flag("Show its change as a patch too") },
  async run({ id, diff }, { open, terminal, signal }) {
    const record = await (await open()).show(id, { diff, signal });
    terminal.print(record, (style) => renderRecord(record, style));
  },
});

export const hashCommand = defineCommand({
  name: "hash",
  describe: "Print the hashes that expectedHash takes",
  operands: { paths: listOperand() },
  options: { branch: branchOption },
  check: (args) => args.paths.length > 0 || "Name at least one file.",
  async run({ paths: names, branch }, { open, terminal, signal }) {
    const repository = await open();
    const resolved = (name: string): string => pathArgument(name, repository.root);
    const hashes = await repository.hash(names.map(resolved), { branch, signal });
    const pairs = names.map((name) => [name, hashes[resolved(name)]] as const);
    terminal.print(Object.fromEntries(pairs), () => pairs.map(([name, hash]) => `${hash}  ${inline(name)}`).join("\n"));
  },
});
