import nodePath from "node:path";
import { ancestorsOf } from "../../base/paths.js";
import { changesOf, type Condition } from "./file-commands.js";
import type { Scanner } from "./scanner.js";
import type { Folder, Lookup } from "./section.js";
import { commandsOn, isRelativePath, operandsOf, type Command } from "./shell-line.js";

export const SHELL_LANGUAGE = /^(?:(?:ba|z|da|k|fi|pw)?sh|(?:power)?shell|cmd|console|terminal)\b/i;
/** Where output or prose may stand too, only a line that begins like this is taken for commands. */
const COMMAND_START =
  /^\s*(?:\$ |\(?(?:cd|pushd|popd|mkdir|cat|tee|echo|printf|sed|perl|rm|mv|cp|ln|touch|chmod|git|patch|apply_patch)\b|\)\s*$)/;
const LONGEST_PATH = 4096;
const BRANCHING = /^(?:if|for|while|until|case|function|\{|ssh)$/;
const ONLY_PREPARES = /^(?:cd|pushd|popd|mkdir|set|)$/;
/** A command that a tool's tag or a sentence asks to have run. */
const QUOTED_COMMAND = /<command>(.*?)(?:<\/command>|$)|\b(?:[Rr]un|[Ee]xecute):? `([^`]+)`/;
/** The places of a machine where no project lives. */
const ELSEWHERE = /^(?:\/(?:tmp|var|etc|dev|usr|private)\/|(?:~|\$HOME)\/\.|\$TMPDIR\/)/;
const SCRIPTED_WRITE = /\.write(?:_text|_bytes|lines)?\(|\b(?:writeFile|unlink|rename)(?:Sync)?\(/;

/** Follows the shell commands around a reply's changes, which are never run: where they lead, and what they would do. */
export class Shell {
  /** Where `cd` has led, the latest last. Each is relative to where the commands began. */
  private folders: Folder[] = [];
  private subshells: number[] = [];
  private readonly made = new Set<string>();
  /** As in `git -C web apply <<EOF`. */
  private folderOfHeredoc: Folder | undefined;
  /** Where the commands of an earlier code block ended. */
  private earlier: Folder | undefined;
  private lastLine: number | undefined;
  private unrun: number[] = [];
  private script = { hasHeredoc: false, hasChange: false };
  /** From here on, the commands may be skipped, repeated or run somewhere else. */
  isBranching = false;

  constructor(
    private readonly scanner: Scanner,
    private readonly tidy: Lookup["tidy"],
  ) {}

  /** The commands on the scanner's line, if it is one of commands. */
  commands(): Command[] {
    const { fence, heredoc } = this.scanner;
    const info = fence?.info ?? "";
    const mayBeOther = /^(?:|te?xt|console|terminal)$/i.test(info);
    let line = this.scanner.line().slice(0, 2000);
    if (heredoc !== undefined || !(mayBeOther ? COMMAND_START.test(line) : SHELL_LANGUAGE.test(info))) return [];
    for (let at = this.scanner.at + 1; line.endsWith("\\") && line.length < 2000; at += 1) {
      line = `${line.slice(0, -1)} ${this.scanner.line(at).slice(0, 2000)}`;
    }
    return commandsOn(line);
  }

  isElsewhere(path: string): boolean {
    return ELSEWHERE.test(this.tidy(this.resolve(path)));
  }

  /** A change has just been read from these commands. */
  changed(): void {
    this.script.hasChange = this.script.hasHeredoc;
  }

  /** Takes note of the scanner's line. `reading` is the command on it that is read as a change. */
  follow(commands = this.commands(), reading?: Command): void {
    const { scanner } = this;
    if (scanner.heredoc !== undefined && SCRIPTED_WRITE.test(scanner.line())) this.refuse();
    const quoted = QUOTED_COMMAND.exec(scanner.line().slice(0, 2000))?.slice(1).join("");
    for (const command of quoted && commands.length === 0 ? commandsOn(quoted) : []) this.suspect(command);
    for (const command of commands) {
      const [name = ""] = command.words;
      this.lastLine = scanner.at;
      this.isBranching ||= BRANCHING.test(name);
      this.script.hasHeredoc ||= command.heredoc !== undefined;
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
    for (const at of this.script.hasHeredoc ? new Set(this.unrun) : []) {
      this.scanner.warnings.push(`The command at line ${at + 1} was not run.`);
    }
    this.earlier = this.folders.at(-1) ?? this.earlier;
    [this.folders, this.subshells, this.unrun] = [[], [], []];
    this.script = { hasHeredoc: false, hasChange: false };
    this.folderOfHeredoc = undefined;
    this.isBranching = false;
  }

  private resolve(path: string): string {
    const from = isRelativePath(path) ? (this.folders.at(-1)?.path ?? "") : "";
    return nodePath.posix.join(from, path).slice(0, LONGEST_PATH);
  }

  private move({ after, words }: Command): void {
    const enter = (given: string): Folder => {
      const path = this.resolve(given).replace(/(?<=.)\/$/, "");
      return { path, at: this.scanner.at, isNew: this.made.has(path) };
    };
    if (after?.endsWith("(")) this.subshells.push(this.folders.length);
    if (after === ")") this.folders.splice(this.subshells.pop() ?? Infinity);
    const [name = "", first] = words;
    const operands = operandsOf(words);
    for (const path of name === "mkdir" ? operands : []) {
      for (const folder of ancestorsOf(`${this.resolve(path)}/`)) this.made.add(folder);
    }
    if (name === "popd" || (name === "cd" && first === "-")) this.folders.pop();
    // "cd into the project" is prose.
    else if (/^(?:cd|pushd)$/.test(name) && (operands.length < 2 || this.scanner.fence))
      this.folders.push(enter(operands.join(" ") || "~"));
    const option = /^(?:git\0-C\0|patch\0(?:.*\0)?-d\0?|.*\0--directory[=\0])([^\0]+)/.exec(words.join("\0"))?.[1];
    if (name !== "") this.folderOfHeredoc = option === undefined ? undefined : enter(option);
  }

  private suspect(command: Command): void {
    const { script } = this;
    const [name = "", option = "", inner = ""] = command.words;
    if (/^\w*sh$/.test(name) && /^-\w*c$/.test(option)) return commandsOn(inner).forEach((one) => this.suspect(one));
    // A folder that mfc cannot see may be the root.
    const place = (path: string): string | undefined =>
      this.isElsewhere(path) ? undefined : isRelativePath(this.tidy(this.resolve(path))) ? this.resolve(path) : path;
    for (const holds of changesOf(command, { place, isInScript: () => script.hasChange })) this.refuse(holds);
  }

  private refuse(holds?: Condition): void {
    const hint = "Send what it does as a diff or a plan, or leave it out. `git mfc run` lands what a command changes.";
    this.scanner.noteProblem({ message: "this command would change files, and mfc does not run it", hint, holds });
  }
}
