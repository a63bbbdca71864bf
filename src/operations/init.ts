import fs from "node:fs";
import path from "node:path";
import { readConfig, type Context } from "../engine/repo/context.js";
import { CONFIG_FILE } from "../formats/settings/config.js";
import type { Config } from "../model/config.js";
import { MfcError } from "../model/errors/errors.js";
import { lstat } from "../system/files.js";
import type { Suggestion } from "../workspace/languages/language.js";
import { setupOf, suggestionsFor } from "../workspace/languages/languages.js";
import { textOf } from "../workspace/languages/project-files.js";
import { connectedAgents, installCommand, likelyAgent } from "./hooks/connect-agent.js";
import { missingPrograms } from "./missing-programs.js";

export interface InitResult {
  path: string;
  /** False if there already was one, which is then left as it is. */
  created: boolean;
  config: Config;
  /** One for each command in the new file that cannot run on this machine. */
  warnings: string[];
  /** The command that connects the user's coding agent. Absent if one is connected. */
  connectAgent?: string;
}

/** Writes a .mfcrc with the checks that the project already has. */
export async function init(context: Context): Promise<InitResult> {
  const { repository, root } = context;
  if (!repository.checkout) {
    throw new MfcError("USAGE", "A bare repository has no place for .mfcrc.", { hint: "Run init in a checkout." });
  }
  const file = path.join(root, CONFIG_FILE);
  const connectAgent = connectedAgents(context).length > 0 ? undefined : installCommand(likelyAgent(context), true);
  if (lstat(file)) return { path: file, created: false, config: readConfig(root), warnings: [], connectAgent };
  const parts = await suggestionsFor(root);
  const found = parts.flatMap((part) => part.checks);
  const checks = (found.length > 0 ? found : makeChecks(root)).map(({ name, run }, at, all) => ({
    name: all.findIndex((other) => other.name === name) === at ? name : run,
    run,
  }));
  const setups = parts.flatMap((part) => part.setup ?? []);
  const setup = setupOf(parts);
  const config: Config = { checks, ...(setup !== undefined && { worktree: { setup } }) };
  const warnings = await missingPrograms(context, [...checks.map(({ run }) => run), ...setups]);
  fs.writeFileSync(file, `${JSON.stringify(config, null, 2)}\n`, { flag: "wx" });
  return { path: file, created: true, config, warnings, connectAgent };
}

function makeChecks(root: string): Suggestion["checks"] {
  const makefile = ["GNUmakefile", "makefile", "Makefile"].map((name) => textOf(root, name)).find(Boolean) ?? "";
  const goal = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(makefile));
  return goal === undefined ? [] : [{ name: "test", run: `make ${goal}` }];
}
