import nodePath from "node:path";
import { isWithin } from "../../base/paths.js";
import type { Doubt, Scanner } from "./scanner.js";
import type { Folder, Lookup } from "./section.js";
import { commandsOn, operandsOf, type Command } from "./shell-line.js";

export const SHELL_LANGUAGE = /^(?:(?:ba|z|da|k|fi)?sh|shell|console|terminal)\b/i;
/** Outside a shell's code block, only a line that begins like this is taken for commands. */
const COMMAND_START =
  /^\s*(?:\$ |\(?(?:cd|pushd|popd|mkdir|cat|tee|echo|printf|sed|perl|rm|mv|cp|chmod|git|patch|apply_patch)\b|\)\s*$)/;
const BRANCHING = /^(?:if|for|while|until|case|function|\{)$/;
const ONLY_PREPARES = /^(?:cd|pushd|popd|mkdir|set|)$/;
const CHANGES_FILES = /^git (?:rm|mv) |(?:^| )(?:g?sed|perl) (?:.* )?(?:-[a-zA-Z]{0,3}i|--in-place)/;
const CHANGES_ITS_OPERANDS = /^(?:rm|unlink|mv|truncate|chmod)$/;
const WRITES_TEXT = /^(?:cat|echo|printf)$/;
const SCRIPTED_WRITE = /\.write(?:_text|_bytes|lines)?\(|\bwriteFile(?:Sync)?\(/;

/** Follows the shell commands around a reply's changes, which are never run: where they lead, and what they would do. */
export class Shell {
  /** Where `cd` has led, the latest last. Each is relative to where the commands began. */
  private folders: Folder[] = [];
  private subshells: number[] = [];
  private made: string[] = [];
  /** As in `git -C web apply <<EOF`. */
  private folderOfHeredoc: Folder | undefined;
  /** Where the commands of an earlier code block ended. */
  private earlier: Folder | undefined;
  private lastLine: number | undefined;
  private unrun: number[] = [];
  private hasHeredoc = false;
  /** The commands may be skipped or repeated from here on. */
  isBranching = false;

  constructor(
    private readonly scanner: Scanner,
    private readonly tidy: Lookup["tidy"],
  ) {}

  /** The commands on the scanner's line, if it is one of commands. */
  commands(): Command[] {
    const { fence, heredoc } = this.scanner;
    const line = this.scanner.line().slice(0, 2000);
    const isCommand = fence?.info ? SHELL_LANGUAGE.test(fence.info) : COMMAND_START.test(line);
    return isCommand && heredoc === undefined ? commandsOn(line) : [];
  }

  isOutside(path: string): boolean {
    return /^[~/]/.test(this.tidy(this.resolve(path)));
  }

  /** Takes note of the scanner's line. `reading` is the command on it that is read as a change. */
  follow(commands = this.commands(), reading?: Command): void {
    const { scanner } = this;
    if (scanner.heredoc !== undefined && SCRIPTED_WRITE.test(scanner.line())) this.refuse();
    for (const command of commands) {
      const [name = ""] = command.words;
      this.lastLine = scanner.at;
      this.isBranching ||= BRANCHING.test(name);
      this.hasHeredoc ||= command.heredoc !== undefined;
      this.move(command);
      if (command === reading || ONLY_PREPARES.test(name)) continue;
      if (command.heredoc === undefined) this.unrun.push(scanner.at);
      this.suspect(command);
    }
  }

  /** The folder that a change at the scanner's position is made in, if a command chose one. */
  folder(isCommand = this.scanner.heredoc !== undefined): Folder | undefined {
    const { scanner } = this;
    if (!isCommand && !scanner.fence && this.lastLine !== scanner.at - 1) return undefined;
    const folder = this.folderOfHeredoc ?? this.folders.at(-1);
    if (folder || !isCommand || !this.earlier) return folder;
    const hint = "Put the commands in one code block, or begin each with its own cd.";
    throw scanner.error(`the cd of line ${this.earlier.at + 1} may or may not still hold here`, hint);
  }

  /** A code block begins or ends. Each has a shell of its own. */
  reset(): void {
    for (const at of this.hasHeredoc ? new Set(this.unrun) : []) {
      this.scanner.warnings.push(`The command at line ${at + 1} was not run.`);
    }
    this.earlier = this.folders.at(-1) ?? this.earlier;
    [this.folders, this.subshells, this.made, this.unrun] = [[], [], [], []];
    this.folderOfHeredoc = undefined;
    this.isBranching = this.hasHeredoc = false;
  }

  private resolve(path: string): string {
    return nodePath.posix.normalize(
      /^[~/$]/.test(path) ? path : nodePath.posix.join(this.folders.at(-1)?.path ?? "", path),
    );
  }

  private move({ after, words }: Command): void {
    const enter = (given: string): Folder => {
      const path = this.resolve(given).replace(/(?<=.)\/$/, "");
      return { path, at: this.scanner.at, isNew: this.made.some((made) => isWithin(made, path)) };
    };
    if (after?.endsWith("(")) this.subshells.push(this.folders.length);
    if (after === ")") this.folders.splice(this.subshells.pop() ?? Infinity);
    const [name = "", first] = words;
    if (name === "mkdir") this.made.push(...operandsOf(words).map((path) => this.resolve(path)));
    else if (name === "popd" || (name === "cd" && first === "-")) this.folders.pop();
    else if (name === "cd" || name === "pushd") this.folders.push(enter(operandsOf(words)[0] ?? "~"));
    const option = /^(?:git\0-C\0|patch\0(?:.*\0)?-d\0?|.*\0--directory[=\0])([^\0]+)/.exec(words.join("\0"))?.[1];
    if (name !== "") this.folderOfHeredoc = option === undefined ? undefined : enter(option);
  }

  private suspect({ words, outputs }: Command): void {
    const [name = ""] = words;
    const inside = (paths: string[]): string[] =>
      paths.filter((path) => !this.isOutside(path)).map((path) => this.resolve(path));
    const written = inside(outputs.map(({ path }) => path));
    const operands = operandsOf(words);
    if (CHANGES_FILES.test(words.join(" ")) && inside(operands.slice(-1)).length > 0) return this.refuse();
    if (WRITES_TEXT.test(name) && written.length > 0) return this.refuse();
    const changed = inside(CHANGES_ITS_OPERANDS.test(name) ? operands : name === "cp" ? operands.slice(-1) : []);
    for (const path of [...written, ...changed]) {
      // `rm src/*.js` changes src.
      const [folder = path] = /^[^*?]*(?=\/[^/]*[*?])/.exec(path) ?? [];
      this.refuse(async (known) => (await known.isTracked(folder)) || (name === "mv" && known.isChanged(path)));
    }
  }

  private refuse(holds?: Doubt["holds"]): void {
    const hint = "Send what it does as a diff or a plan, or leave it out. `git mfc run` lands what a command changes.";
    this.scanner.doubt({ message: "this command would change files, and mfc does not run it", hint, holds });
  }
}
