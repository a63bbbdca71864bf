import type { Options, PositionalOptions } from "yargs";

/** The part of yargs's settings that simple-arguments.ts understands too. Use the functions below to make one. */
export type Option = Pick<Options, "describe" | "alias" | "hidden" | "array" | "nargs" | "choices" | "coerce"> & {
  type: "string" | "boolean";
  default?: never;
};

/** A positional argument. `nargs: 1` lets it be a lone `-`, which yargs would otherwise drop. */
export type Operand = PositionalOptions & { nargs?: 1 };

export function optionalOperand(describe: string): { describe: string; type: "string" } {
  return { describe, type: "string" };
}

export function requiredOperand(describe: string): { describe: string; type: "string"; demandOption: true } {
  return { describe, type: "string", demandOption: true };
}

/** Takes all the remaining words, so it must come last. */
export function listOperand(describe?: string): { describe?: string; type: "string"; array: true; default: string[] } {
  return { describe, type: "string", array: true, default: [] };
}

export interface TextOption {
  describe: string;
  type: "string";
  nargs: 1;
}

/** If the option is given twice, the last value wins. */
type SingleOption<Value> = TextOption & { coerce: (given: string | string[]) => Value };

function single<Value>(describe: string, parse: (text: string) => Value): SingleOption<Value> {
  return { describe, type: "string", nargs: 1, coerce: (given) => parse([given].flat().at(-1) ?? "") };
}

export function valueOption(describe: string): SingleOption<string> {
  return single(describe, (text) => text);
}

export function countOption(name: string, describe: string): SingleOption<number> {
  return single(describe, (text) => {
    if (/^\d{1,9}$/.test(text)) return Number(text);
    throw new Error(`${name} takes a whole number, not "${text}"`);
  });
}

export function choiceOption<const Choice extends string>(
  choices: readonly Choice[],
  describe: string,
): SingleOption<Choice> & { choices: readonly Choice[] } {
  // yargs checks the value against `choices` afterwards.
  return { ...single(describe, (text) => text as Choice), choices };
}

/** Takes one value each time it is given. */
export function listOption(describe: string): TextOption & { array: true } {
  return { describe, type: "string", nargs: 1, array: true };
}

export function flag(describe: string): { describe: string; type: "boolean" } {
  return { describe, type: "boolean" };
}

/** Every command takes these. */
export const commonOptions = {
  repo: { ...listOption("Work in the repository that holds this folder"), alias: "C" },
  json: flag("Print exactly one JSON document"),
};
