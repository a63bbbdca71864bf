import yargs from "yargs";
import { MfcError } from "../model/errors/errors.js";
import { VERSION } from "../model/version.js";
import type { Chosen, Command } from "./command.js";
import { commonOptions } from "./options.js";
import { buildCommand } from "./commands/building.js";
import { applyCommand, planCommand, runCommand, undoCommand } from "./commands/changing.js";
import { completionCommand } from "./commands/completion.js";
import { guardCommand } from "./commands/guard.js";
import { hooksCommand } from "./commands/hooks.js";
import { impactCommand } from "./commands/impact.js";
import { mcpCommand } from "./commands/mcp.js";
import { hashCommand, logCommand, showCommand } from "./commands/reading.js";
import { serveCommand } from "./commands/serve.js";
import { doctorCommand, gcCommand, initCommand, recoverCommand, schemaCommand } from "./commands/upkeep.js";
import type { Terminal } from "./terminal.js";

const COMMANDS: Command[] = [
  applyCommand,
  planCommand,
  runCommand,
  undoCommand,
  impactCommand,
  buildCommand,
  logCommand,
  showCommand,
  hashCommand,
  mcpCommand,
  serveCommand,
  initCommand,
  guardCommand,
  hooksCommand,
  doctorCommand,
  recoverCommand,
  gcCommand,
  schemaCommand,
  completionCommand(() => COMMANDS),
];

const LONG_FORMS = new Map(Object.entries({ "-m": "--message", "-n": "--limit", "-C": "--repo" }));

/** yargs would strip the quotes from `--check='"a" && "b"'`, read `-mText` as five flags, and refuse `-m "- one"`. */
function protectValues(args: string[]): string[] {
  const rest = [...args];
  const protectedArgs: string[] = [];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === "--") return [...protectedArgs, arg, ...rest];
    const joined = /^(--[\w-]+)=(.*)$/s.exec(arg) ?? /^(-[mnC])=?(.+)$/s.exec(arg);
    const takesText = /^(-[mnC]|--(check|message|describe|criterion))$/.test(arg);
    const [given = arg, value] = joined?.slice(1) ?? [arg, takesText ? rest.shift() : undefined];
    const name = LONG_FORMS.get(given) ?? given;
    if (value === undefined) protectedArgs.push(name);
    else protectedArgs.push(...(/^(["']|$)/.test(value) ? [name, value] : [`${name}=${value}`]));
  }
  return protectedArgs;
}

/** After each command, yargs lays out its help in case the handler asks for it. None does, and it is slow. */
function skipHelpCache(parser: object): void {
  const internals = parser as { getInternalMethods(): { getUsageInstance(): { cacheHelpMessage: () => void } } };
  internals.getInternalMethods().getUsageInstance().cacheHelpMessage = (): void => {};
}

/** Gives `undefined` when all there was to do was to print help or the version. */
export async function parseArguments(args: string[], terminal: Terminal): Promise<Chosen | undefined> {
  let chosen: Chosen | undefined;
  const parser = yargs()
    .scriptName("git mfc")
    .usage("Land a multi-file change as one checked commit, or change nothing.\n\nUsage: $0 <command> [options]")
    .parserConfiguration({
      "boolean-negation": false,
      "dot-notation": false,
      "greedy-arrays": false,
      "nargs-eats-options": true,
      "parse-numbers": false,
      "parse-positional-numbers": false,
      "populate--": true,
    })
    .detectLocale(false)
    .options(commonOptions)
    .version(VERSION)
    .alias("help", "h")
    .wrap(Math.min(process.stdout.columns ?? 100, 110))
    .strict()
    .recommendCommands()
    .demandCommand(1, "Name a command.")
    .exitProcess(false)
    .fail((message, error) => {
      const hint = "`git mfc help` lists the commands, and `git mfc COMMAND -h` their options.";
      throw new MfcError("USAGE", (message || error.message).replace(/\s*\n\s*/g, " "), { hint });
    });
  skipHelpCache(parser);
  for (const command of COMMANDS) command(parser, (one) => (chosen = one));
  await parser.parseAsync(args.length === 0 ? ["--help"] : protectValues(args), {}, (_error, _args, output) => {
    if (output !== "") terminal.print({ text: output }, () => output);
  });
  return chosen;
}
