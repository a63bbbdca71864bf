import nodePath from "node:path";
import { ancestorsOf } from "../../base/paths.js";
import { conditionsForChange, type Condition } from "./file-commands.js";
import type { Scanner } from "./scanner.js";
import type { Folder, Lookup } from "./section.js";
import { commandsOn, isRelativePath, operandsOf, type Command } from "./shell-line.js";

export const SHELL_LANGUAGE = /^(?:(?:ba|z|da|k|fi|pw)?sh|(?:power)?shell|cmd|console|terminal)\b/i;
/** In a block that may also hold output or prose, only a line that begins like this is read as commands. */
const COMMAND_START =
  /^\s*(?:\$ |\(?(?:cd|pushd|popd|mkdir|cat|tee|echo|printf|sed|perl|rm|mv|cp|ln|touch|chmod|git|patch|apply_patch)\b|\)\s*$)/;
const LONGEST_PATH = 4096;
const BRANCHING = /^(?:if|for|while|until|case|function|\{|ssh)$/;
const ONLY_PREPARES = /^(?:cd|pushd|popd|mkdir|set|)$/;
/** A command that a tool's tag or a sentence asks to have run. */
const QUOTED_COMMAND = /<command>(.*?)(?:<\/command>|$)|\b(?:[Rr]un|[Ee]xecute):? `([^`]+)`/;
/** The folders of a machine that hold no projects. */
const ELSEWHERE = /^(?:\/(?:tmp|var|etc|dev|usr|private)\/|(?:~|\$HOME)\/\.|\$TMPDIR\/)/;
const SCRIPTED_WRITE = /\.write(?:_text|_bytes|lines)?\(|\b(?:writeFile|unlink|rename)(?:Sync)?\(/;

/**
 * Follows the shell commands around a reply's changes, to learn which folder they lead to and which files they would
 * change. They are never run.
 */
export class Shell {
  /** The folders that `cd` has led to, the latest last. Each is relative to where the commands began. */
  private folders: Folder[] = [];
  private subshells: number[] = [];
  private readonly made = new Set<string>();
  /** The folder that a command's own option names, as in `git -C web apply <<EOF`. */
  private folderOfHeredoc: Folder | undefined;
  /** The folder in which the commands of an earlier code block ended. */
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

  /** The commands on the scanner's line, or none if the line is not shell code. */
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

  /** Call this when a change has just been read. */
  onChange(): void {
    this.script.hasChange = this.script.hasHeredoc;
  }

  /** Follows the commands on the scanner's line. `reading` is the one among them that is being read as a change. */
  follow(commands = this.commands(), reading?: Command): void {
    const { scanner } = this;
    if (scanner.heredoc !== undefined && SCRIPTED_WRITE.test(scanner.line())) this.noteProblem();
    const quoted = QUOTED_COMMAND.exec(scanner.line().slice(0, 2000))?.slice(1).join("");
    for (const command of quoted && commands.length === 0 ? commandsOn(quoted) : []) this.noteIfItChangesFiles(command);
    for (const command of commands) {
      const [name = ""] = command.words;
      this.lastLine = scanner.at;
      this.isBranching ||= BRANCHING.test(name);
      this.script.hasHeredoc ||= command.heredoc !== undefined;
      this.followFolders(command);
      if (command === reading || ONLY_PREPARES.test(name)) continue;
      if (command.heredoc === undefined) this.unrun.push(scanner.at);
      this.noteIfItChangesFiles(command);
    }
  }

  /** The folder that a change at the scanner's position is made in, if a command chose one. */
  folder(isCommand = this.scanner.heredoc !== undefined): Folder | undefined {
    const { scanner } = this;
    if (!isCommand && !scanner.fence && this.lastLine !== scanner.at - 1) return undefined;
    const folder = this.folderOfHeredoc ?? this.folders.at(-1);
    if (folder || !isCommand || !this.earlier) return folder;
    const hint = "Put the commands in one code block, or begin each with its own cd.";
    throw scanner.error(`the cd of line ${this.earlier.at + 1} may or may not still apply here`, hint);
  }

  /** Call this when a code block begins or ends. Each block is taken to run in a shell of its own. */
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

  private followFolders({ after, words }: Command): void {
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

  private noteIfItChangesFiles(command: Command): void {
    const { script } = this;
    const [name = "", option = "", inner = ""] = command.words;
    if (/^\w*sh$/.test(name) && /^-\w*c$/.test(option))
      return commandsOn(inner).forEach((one) => this.noteIfItChangesFiles(one));
    // An absolute path or a variable that mfc cannot resolve may stand for the repository's root.
    const toRepositoryPath = (path: string): string | undefined =>
      this.isElsewhere(path) ? undefined : isRelativePath(this.tidy(this.resolve(path))) ? this.resolve(path) : path;
    for (const applies of conditionsForChange(command, { toRepositoryPath, isInScript: () => script.hasChange }))
      this.noteProblem(applies);
  }

  private noteProblem(applies?: Condition): void {
    const hint = "Send what it does as a diff or a plan, or leave it out. `git mfc run` lands what a command changes.";
    this.scanner.noteProblem({ message: "this command would change files, and mfc does not run it", hint, applies });
  }
}
