import type { ArgumentsCamelCase, InferredOptionTypes, Options } from "yargs";
import type { Repository } from "../index.js";
import type { Operand, Option } from "./options.js";
import type { Terminal } from "./terminal.js";

/** What a command gets besides its arguments. */
export interface Invocation {
  terminal: Terminal;
  signal: AbortSignal;
  /** The folder named with -C, or the current one. */
  folder: string;
  /** Opens the repository, with its progress and warnings going to the terminal. */
  open: () => Promise<Repository>;
}

type OperandTable = Record<string, Operand>;
type OptionTable = Record<string, Option>;
type Arguments<Table extends Record<string, Options>> = ArgumentsCamelCase<InferredOptionTypes<Table>> & {
  "--"?: string[];
};

/** A command as plain data, which the parser, the help and shell completion all read. */
export interface Command<Operands extends OperandTable = OperandTable, Flags extends OptionTable = OptionTable> {
  name: string;
  describe: string;
  /** In the order in which they are typed. */
  operands?: Operands;
  options?: Flags;
  /** Printed at the end of the command's help. */
  epilogue?: string;
  /** Returns the message for a usage error, or `true` if the arguments fit together. */
  check?(args: Arguments<Operands & Flags>): string | true;
  /** Returns the exit status. Returning nothing means 0. */
  run(args: Arguments<Operands & Flags>, invocation: Invocation): Promise<number | void> | number | void;
}

export interface ParsedCommand {
  command: Command;
  args: Arguments<{}> & { repo?: string[] };
}

/** Infers the type of `args` from the operands and options. List the result in command-list.ts. */
export function defineCommand<Operands extends OperandTable = {}, Flags extends OptionTable = {}>(
  command: Command<Operands, Flags>,
): Command {
  return command as Command;
}
