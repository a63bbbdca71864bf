import { planJsonSchema } from "../../index.js";
import { defineCommand } from "../command.js";
import { countOption, flag } from "../options.js";
import { renderDoctor, renderInit, renderRecovery } from "../render/upkeep.js";
import { plural } from "../render/text.js";

export const initCommand = defineCommand({
  name: "init",
  describe: "Write a .mfcrc with the checks that the project has",
  async run(_args, { open, terminal, signal }) {
    const result = await (await open()).init({ signal });
    terminal.print(result, (style) => renderInit(result, style));
  },
});

export const doctorCommand = defineCommand({
  name: "doctor",
  describe: "Report the set-up, and what would stop a landing",
  options: { checks: flag("Run the checks on the unchanged tip, in a workspace") },
  async run({ checks }, { open, terminal, signal }) {
    const report = await (await open()).doctor({ checks, signal });
    terminal.print(report, (style) => renderDoctor(report, style));
    return report.checkRun?.passed === false ? 1 : 0;
  },
});

export const recoverCommand = defineCommand({
  name: "recover",
  describe: "Finish or put back a landing that was killed",
  async run(_args, { open, terminal, signal }) {
    const report = await (await open()).recover({ signal });
    terminal.print(report, (style) => renderRecovery(report, style));
  },
});

export const gcCommand = defineCommand({
  name: "gc",
  describe: "Remove cached workspaces and old records",
  options: { "keep-days": countOption("--keep-days", "Keep records this long (default: 90)") },
  async run({ keepDays }, { open, terminal, signal }) {
    const result = await (await open()).gc({ keepDays, signal });
    const { worktreesRemoved, plansRemoved, buildsRemoved } = result;
    terminal.print(
      result,
      () =>
        `Removed ${plural(worktreesRemoved, "cached workspace")} and ${plural(plansRemoved + buildsRemoved, "old record")}.`,
    );
  },
});

export const schemaCommand = defineCommand({
  name: "schema",
  describe: "Print the JSON Schema of a plan",
  run(_args, { terminal }) {
    const schema = planJsonSchema();
    terminal.print(schema, () => JSON.stringify(schema, null, 2));
  },
});
