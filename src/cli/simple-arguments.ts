import parse from "yargs-parser";
import type { Command, ParsedCommand } from "./command.js";
import { commonOptions, type Operand, type Option } from "./options.js";

export const PARSER_CONFIGURATION = {
  "boolean-negation": false,
  "dot-notation": false,
  "greedy-arrays": false,
  "nargs-eats-options": true,
  "parse-numbers": false,
  "parse-positional-numbers": false,
  "populate--": true,
};

/** The operands that yargs treats specially. */
export const SPECIAL_OPERAND = /^(-|help$|$)/;

/**
 * Parses a correct command line with yargs's parser alone. The rest of yargs, which lays out help, takes 47 ms to load,
 * and a whole `log` takes only 125 ms. Returns `undefined` or throws if the line needs all of yargs. A test checks that
 * both ways agree.
 */
export function parseSimpleArguments(words: string[], commands: Command[]): ParsedCommand | undefined {
  const name = words.find((word) => !/^--(json$|repo=)/.test(word));
  const command = commands.find((one) => one.name === name);
  if (!command) return undefined;
  const declared = new Map(Object.entries<Option>({ ...commonOptions, ...command.options }));
  const keys = (test: (option: Option) => unknown): string[] =>
    [...declared].flatMap(([key, option]) => (test(option) ? key : []));
  const { argv, error } = parse.detailed(words, {
    configuration: { ...PARSER_CONFIGURATION, "camel-case-expansion": false },
    string: keys(({ type }) => type === "string"),
    boolean: keys(({ type }) => type === "boolean"),
    array: keys(({ array }) => array),
    narg: Object.fromEntries(keys(({ nargs }) => nargs).map((key) => [key, 1])),
  });
  const { _: positionals, "--": rest, ...values } = argv;
  if (error || positionals.shift() !== name || Object.keys(values).some((key) => !declared.has(key))) return undefined;

  const args: ParsedCommand["args"] = { $0: "", _: [], "--": rest?.map(String) };
  const accept = (key: string, value: unknown, { choices }: Operand | Option): boolean => {
    args[key] = args[parse.camelCase(key)] = value;
    return value === undefined || !choices || choices.includes(value as string);
  };
  for (const [key, option] of declared) {
    if (!accept(key, key in values && option.coerce ? option.coerce(values[key]) : values[key], option))
      return undefined;
  }
  for (const [key, operand] of Object.entries(command.operands ?? {})) {
    const given = positionals.splice(0, operand.array ? Infinity : 1).map(String);
    const isSpecial = given.some((word) => SPECIAL_OPERAND.test(word) && !(word === "-" && operand.nargs));
    if (isSpecial || (operand.demandOption && given.length === 0)) return undefined;
    if (!accept(key, operand.array ? given : given[0], operand)) return undefined;
  }
  return positionals.length === 0 && (command.check?.(args) ?? true) === true ? { command, args } : undefined;
}
