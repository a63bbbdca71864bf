import type { Argv } from "yargs";
import { MfcError } from "../model/errors/errors.js";
import { VERSION } from "../model/version.js";
import type { Command, ParsedCommand } from "./command.js";
import { COMMANDS, helpText } from "./command-list.js";
import { commonOptions } from "./options.js";
import { PARSER_CONFIGURATION, parseSimpleArguments, SPECIAL_OPERAND } from "./simple-arguments.js";
import type { Terminal } from "./terminal.js";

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

/** No real argument can contain this. As a prefix, it stops the parser from reading an operand as an option. */
const LITERAL = "\0";

/** Marks the words after `--` as operands. `run` and `completion` read those words themselves. */
function protectOperands(words: string[]): string[] {
  const end = words.indexOf("--");
  const name = words.find((word, at) => !word.startsWith("-") && words[at - 1] !== "--repo");
  const command = COMMANDS.find((one) => one.name === name);
  if (end === -1 || !command?.operands || name === "completion") return words;
  const rest = words.slice(end + 1).map((word) => (SPECIAL_OPERAND.test(word) ? LITERAL + word : word));
  return [...words.slice(0, end), ...rest];
}

function restoreOperands({ command, args }: ParsedCommand): void {
  for (const name of Object.keys(command.operands ?? {})) {
    const value = args[name];
    if (typeof value === "string") args[name] = value.replace(LITERAL, "");
    if (Array.isArray(value)) args[name] = value.map((word: string) => word.replace(LITERAL, ""));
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
  const isAboutAll = !words.includes("--version") && !COMMANDS.some(({ name }) => words.includes(name));
  await parser.parseAsync(words, {}, (_error, _args, output) =>
    output === "" ? undefined : print(isAboutAll ? helpText() : output),
  );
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
