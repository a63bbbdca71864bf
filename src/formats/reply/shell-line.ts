import parse from "shell-quote/parse.js";

/** One simple command. Nothing in it is expanded: a variable is still `$NAME`. */
export interface Command {
  /** The operator before it, such as `&&` or `(`. */
  after: string | undefined;
  /** The command's name, and then its arguments. */
  words: string[];
  /** Where its output goes. */
  outputs: { path: string; appends: boolean }[];
  /** The word that ends its heredoc. */
  heredoc?: string;
}

/**
 * Splits a line into words and operators. A `$` prompt is dropped, and so are arrows such as `->`, which are not
 * redirections.
 */
function entriesOf(line: string): parse.ParseEntry[] {
  try {
    return parse(line.replace(/^\s*\$ | [-=]> /g, " "), (name) => `$${name}`);
  } catch {
    return [];
  }
}

/** The commands on a line. A bracket that opens or closes a subshell begins a command, which may have no words. */
export function commandsOn(line: string): Command[] {
  let command: Command = { after: undefined, words: [], outputs: [] };
  const commands = [command];
  let redirect: string | undefined;
  for (const entry of entriesOf(line)) {
    const word = typeof entry === "string" ? entry : "pattern" in entry ? entry.pattern : undefined;
    if (word !== undefined) {
      if (redirect === undefined) command.words.push(word);
      else if (/^<<-?$/.test(redirect)) command.heredoc = word;
      else if (/>\|?$/.test(redirect)) command.outputs.push({ path: word, appends: redirect.endsWith(">>") });
      redirect = undefined;
    } else if (typeof entry === "object" && "op" in entry) {
      if (/[<>](?!\()/.test(entry.op)) redirect = entry.op;
      else commands.push((command = { after: entry.op, words: [], outputs: [] }));
    }
  }
  const hasHeredoc = commands.some(({ heredoc }) => heredoc !== undefined);
  for (const { words, outputs } of commands) {
    if (words[0] === "sudo") words.shift();
    if (words[0] !== "tee") continue;
    const appends = words.includes("-a") || words.includes("--append");
    outputs.push(...operandsOf(words).map((path) => ({ path, appends })));
    if (hasHeredoc) words.splice(0, Infinity, "cat");
  }
  for (const one of commands) one.outputs = one.outputs.filter(({ path }) => !path.startsWith("/dev/"));
  return commands;
}

/** The arguments that are not options. */
export function operandsOf(words: string[]): string[] {
  return words.slice(1).filter((word) => !word.startsWith("-"));
}

/** Whether a path starts from the current folder, and not from `/`, `~` or a variable. */
export function isRelativePath(path: string): boolean {
  return !/^[~/$]/.test(path);
}
