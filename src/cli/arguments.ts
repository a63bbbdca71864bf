import type { Argv } from "yargs";
import { MfcError } from "../model/errors/errors.js";
import { VERSION } from "../model/version.js";
import type { Command, ParsedCommand } from "./command.js";
import { buildCommand } from "./commands/building.js";
import { applyCommand, planCommand, runCommand } from "./commands/changing.js";
import { completionCommand } from "./commands/completion.js";
import { guardCommand } from "./commands/guard.js";
import { hooksCommand } from "./commands/hooks.js";
import { impactCommand } from "./commands/impact.js";
import { mcpCommand } from "./commands/mcp.js";
import { hashCommand, logCommand, showCommand } from "./commands/reading.js";
import { moveCommand, renameCommand } from "./commands/refactoring.js";
import { serveCommand } from "./commands/serve.js";
import { diffCommand, removeCommand, restoreCommand, snapshotsCommand, whyCommand } from "./commands/snapshots.js";
import { turnCommand } from "./commands/turn.js";
import { undoCommand } from "./commands/undo.js";
import { doctorCommand, gcCommand, initCommand, recoverCommand, schemaCommand } from "./commands/upkeep.js";
import { waitCommand } from "./commands/waiting.js";
import { workerCommand } from "./commands/worker.js";
import { cancelCommand, landCommand, startCommand, statusCommand, syncCommand } from "./commands/worktrees.js";
import { commonOptions } from "./options.js";
import { PARSER_CONFIGURATION, parseSimpleArguments } from "./simple-arguments.js";
import type { Terminal } from "./terminal.js";

export const COMMANDS: Command[] = [
  startCommand,
  landCommand,
  waitCommand,
  statusCommand,
  syncCommand,
  diffCommand,
  removeCommand,
  snapshotsCommand,
  restoreCommand,
  whyCommand,
  cancelCommand,
  applyCommand,
  planCommand,
  runCommand,
  moveCommand,
  renameCommand,
  undoCommand,
  impactCommand,
  buildCommand,
  logCommand,
  showCommand,
  hashCommand,
  mcpCommand,
  serveCommand,
  workerCommand,
  initCommand,
  guardCommand,
  turnCommand,
  hooksCommand,
  doctorCommand,
  recoverCommand,
  gcCommand,
  schemaCommand,
  completionCommand(() => COMMANDS),
];

const LONG_FORMS = new Map(Object.entries({ "-m": "--message", "-n": "--limit", "-C": "--repo" }));

/** yargs would strip the quotes from `--check='"a" && "b"'`, read `-mText` as five flags, and refuse `-m "- one"`. */
export function protectValues(args: string[]): string[] {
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

/** No argument can hold this. In front of an operand, it keeps the parser from seeing an option there. */
const LITERAL = "\0";

/** Makes operands of the words after `--`. A command that takes any number of words reads those itself. */
function protectOperands(words: string[]): string[] {
  const end = words.indexOf("--");
  const name = words.find((word, at) => !word.startsWith("-") && words[at - 1] !== "--repo");
  const command = COMMANDS.find((one) => one.name === name);
  const operands = Object.values(command?.operands ?? {});
  if (end === -1 || operands.length === 0 || operands.some(({ array }) => array) || name === "completion") return words;
  const rest = words.slice(end + 1).map((word) => (/^(-|help$)/.test(word) ? LITERAL + word : word));
  return [...words.slice(0, end), ...rest];
}

function restoreOperands({ command, args }: ParsedCommand): void {
  for (const name of Object.keys(command.operands ?? {})) {
    const value = args[name];
    if (typeof value === "string") args[name] = value.replace(LITERAL, "");
  }
}

/** For example `build <tasks> [operands..]`. */
function usageOf({ name, operands = {} }: Command): string {
  const words = Object.entries(operands).map(([key, { demandOption, array }]) =>
    demandOption ? `<${key}>` : `[${key}${array ? ".." : ""}]`,
  );
  return [name, ...words].join(" ");
}

function declareArguments(parser: Argv, command: Command): Argv {
  for (const [name, operand] of Object.entries(command.operands ?? {})) {
    parser.positional(name, operand);
    if (operand.nargs) parser.nargs(name, operand.nargs);
  }
  if (command.epilogue) parser.epilogue(command.epilogue);
  return parser.options(command.options ?? {}).check((args) => command.check?.(args) ?? true);
}

export async function parseWithYargs(
  words: string[],
  print: (text: string) => void,
): Promise<ParsedCommand | undefined> {
  const { default: yargs } = await import("yargs");
  let parsed: ParsedCommand | undefined;
  const parser = yargs()
    .scriptName("git mfc")
    .usage("Land a multi-file change as one checked commit, or change nothing.\n\nUsage: $0 <command> [options]")
    .parserConfiguration(PARSER_CONFIGURATION)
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
      throw new MfcError("USAGE", (message || error.message).replace(/\s*\n\s*/g, " ").replaceAll(LITERAL, ""), {
        hint,
      });
    });
  for (const command of COMMANDS) {
    const builder = (inner: Argv): Argv => declareArguments(inner, command);
    parser.command(usageOf(command), command.describe, builder, (args) => void (parsed = { command, args }));
  }
  await parser.parseAsync(words, {}, (_error, _args, output) => (output === "" ? undefined : print(output)));
  return parsed;
}

/** Returns `undefined` if the arguments asked only for the help or the version, which it has then printed. */
export async function parseArguments(given: string[], terminal: Terminal): Promise<ParsedCommand | undefined> {
  const print = (text: string): void => terminal.print({ text }, () => text);
  const words = given.length === 0 ? ["--help"] : protectOperands(protectValues(given));
  if (words.join() === "--version") return (print(VERSION), undefined);
  let parsed: ParsedCommand | undefined;
  try {
    parsed = parseSimpleArguments(words, COMMANDS);
  } catch {
    // An option refused its value. yargs will report that as a usage error.
  }
  parsed ??= await parseWithYargs(words, print);
  if (parsed) restoreOperands(parsed);
  return parsed;
}
