import path from "node:path";
import type { Options } from "yargs";
import { homeFolder } from "../../system/user-cache.js";
import type { Command } from "../command.js";
import { commonOptions, flag } from "../options.js";

/** A command line, as far as the cursor. */
export interface CommandLine {
  command: Command | undefined;
  /** The options that may be given here, by their long names. */
  options: Map<string, Options>;
  /** The words that are not options. A known command's name is not among them. */
  operands: string[];
  /** The value of each -C, whether it was given to git or to mfc. */
  folders: string[];
  /** The option whose value is being typed. */
  valueOf: string | undefined;
  isAfterDoubleDash: boolean;
  /** The word at the cursor, without any `--option=`. */
  typed: string;
}

const GLOBAL_OPTIONS = {
  ...commonOptions,
  help: { ...flag("Show help"), alias: "h" },
  version: flag("Show the version"),
};
const GIT_VALUE_OPTION = /^(-[Cc]|--(git-dir|work-tree|namespace))$/;
const WORD = /(?:\\.?|'[^']*'?|"(?:\\.?|[^"\\])*"?|[^\s\\'"])+/gs;
const QUOTED = /\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"/gs;

/** Splits as a shell does, but expands nothing. The last word is empty after a space, and keeps a quote left open. */
export function splitWords(line: string): string[] {
  const words = `${line}\0`.match(WORD) ?? [];
  return words.map((word) =>
    word.replace(/\0$/, "").replace(QUOTED, (_all, escaped?: string, single?: string, double: string = "") => {
      return escaped ?? single ?? double.replace(/\\([\\"$`])/g, "$1");
    }),
  );
}

/** Takes `mfc`, or all of `git [OPTIONS] mfc`, off the front. Returns the values of git's -C options. */
function takeProgram(words: string[]): string[] {
  const folders: string[] = [];
  if (path.basename(words.shift() ?? "") !== "git") return folders;
  for (let word = words.shift(); word?.startsWith("-"); word = words.shift()) {
    const value = GIT_VALUE_OPTION.test(word) ? words.shift() : undefined;
    if (word === "-C" && value !== undefined) folders.push(value);
  }
  return folders;
}

function optionsOf(command: Command | undefined): Map<string, Options> {
  const options = Object.entries<Options>({ ...command?.options, ...GLOBAL_OPTIONS });
  return new Map(options.filter(([, { hidden }]) => !hidden));
}

/** `words` begin with the program's name, and end with the word at the cursor. */
export function readCommandLine(words: string[], commands: Command[]): CommandLine {
  const before = words.slice(0, -1);
  const line: CommandLine = {
    command: undefined,
    options: optionsOf(undefined),
    operands: [],
    folders: takeProgram(before),
    valueOf: undefined,
    isAfterDoubleDash: false,
    typed: words.at(-1) ?? "",
  };
  /** Records whether the option takes a value. Returns the value if it is in the same word, as in `--branch=main`. */
  const startOption = (word: string): string | undefined => {
    const [, given, value] = /^(--[^=]+)(?:=(.*))?$/s.exec(word) ?? /^(-\w)=?(.+)?$/s.exec(word) ?? [];
    const [name, option] =
      [...line.options].find(([long, { alias }]) => given === `--${long}` || given === `-${String(alias)}`) ?? [];
    line.valueOf = option?.type === "boolean" ? undefined : name;
    return value;
  };
  const endOption = (value: string | undefined): void => {
    if (value === undefined) return;
    if (line.valueOf === "repo") line.folders.push(value);
    line.valueOf = undefined;
  };
  for (const word of before) {
    if (line.valueOf !== undefined) endOption(word);
    else if (line.isAfterDoubleDash || word === "--") line.isAfterDoubleDash = true;
    else if (/^-./.test(word)) endOption(startOption(word));
    else if (line.command || line.operands.length > 0) line.operands.push(word);
    else {
      line.command = commands.find(({ name }) => name === word);
      line.options = optionsOf(line.command);
      if (!line.command) line.operands.push(word);
    }
  }
  if (line.valueOf === undefined && !line.isAfterDoubleDash && /^--[^=]+=/.test(line.typed))
    line.typed = startOption(line.typed) ?? "";
  return { ...line, folders: line.folders.map((folder) => folder.replace(/^~(?=\/|$)/, () => homeFolder() ?? "~")) };
}
