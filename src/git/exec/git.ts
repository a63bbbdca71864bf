import { MfcError, systemCode, type ErrorCode } from "../../model/errors/errors.js";
import { Dialogue } from "../../system/dialogue.js";
import { lstat } from "../../system/files.js";
import { runProcess, startProcess, type ProcessEnd, type ProcessOptions } from "../../system/process.js";
import type { ProcessResult, RunningProcess } from "../../system/process.js";
import { gitEnvironment } from "./environment.js";

export interface GitOptions extends Omit<ProcessOptions, "env"> {
  gitDir?: string;
  workTree?: string;
  index?: string;
  /** `name=value` settings for every call. */
  settings?: string[];
  /**
   * Whether the repository's hooks run. By default they do not, because mfc's own housekeeping should not trigger them.
   */
  hooks?: boolean;
  /** More variables for every call. */
  env?: Record<string, string>;
}

interface CallOptions {
  input?: Uint8Array | string;
  env?: Record<string, string>;
}

export const INSTALL_GIT = "Install git 2.34 or later, and put it on PATH.";

// None of these daemons may start from a call of ours, since it would inherit our locks.
const NO_DAEMONS = ["core.fsmonitor=", "gc.auto=0", "maintenance.auto=false"];
// Writing a copy of a split index must not remove the shared half that the real one still needs.
const NO_EXPIRY = "splitIndex.sharedIndexExpire=never";
// Newer versions of git also take hooks from the configuration.
const NO_HOOKS = [
  "core.hooksPath=/dev/null",
  ...["post-checkout", "post-index-change", "reference-transaction"].map((event) => `hook.${event}.enabled=false`),
];

/** The git program with a fixed folder and options. Arguments are always a list. */
export class Git {
  constructor(
    /** The environment of whoever opened the repository. */
    readonly env: NodeJS.ProcessEnv,
    private readonly place: GitOptions,
  ) {}

  /** Git with the same environment, but with none of this one's folders, settings or locks. */
  at(place: GitOptions): Git {
    return new Git(this.env, place);
  }

  with(changes: Partial<GitOptions>): Git {
    return new Git(this.env, { ...this.place, ...changes });
  }

  /** Adds to the settings that it already has. */
  withSettings(...settings: string[]): Git {
    return this.with({ settings: [...(this.place.settings ?? []), ...settings] });
  }

  /** Adds to the locks that it already inherits. */
  withLock(fd: number): Git {
    return this.with({ locks: [...(this.place.locks ?? []), fd] });
  }

  /** Runs git and leaves the exit status to the caller. */
  async attempt(args: string[], options: CallOptions = {}): Promise<ProcessResult> {
    try {
      return await runProcess("git", this.argv(args), { ...this.options(options.env), input: options.input });
    } catch (error) {
      if (systemCode(error) !== "ENOENT" || !lstat(this.place.cwd)) throw error;
      throw new MfcError("GIT_UNAVAILABLE", "The git program was not found.", { hint: INSTALL_GIT });
    }
  }

  async bytes(args: string[], options?: CallOptions): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.status !== 0) throw gitFailure(args, result);
    return result.stdout;
  }

  /** The output without its last newline. */
  async text(args: string[], options?: CallOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, "");
  }

  /** For a query that answers "there is none" with exit status 1. */
  async lookup(args: string[]): Promise<string | null> {
    const result = await this.attempt(args);
    if (result.status !== 0 && result.status !== 1) throw gitFailure(args, result);
    return result.status === 0 ? result.stdout.toString().replace(/\n$/, "") : null;
  }

  /** The NUL-separated fields of a `-z` command. */
  async fields(args: string[], options?: CallOptions): Promise<string[]> {
    return (await this.bytes(args, options)).toString().split("\0").slice(0, -1);
  }

  /** Starts a command that answers on its output as questions arrive on its input. */
  converse(args: string[]): Dialogue {
    return new Dialogue(this.start(args), (end) => gitFailure(args, end));
  }

  /** For input or output that is too large to hold in memory. */
  start(args: string[]): RunningProcess {
    return startProcess("git", this.argv(args), this.options());
  }

  private argv(args: string[]): string[] {
    const { hooks, settings = [] } = this.place;
    const all = [...NO_DAEMONS, NO_EXPIRY, ...(hooks ? [] : NO_HOOKS), ...settings];
    return [...all.flatMap((setting) => ["-c", setting]), ...args];
  }

  private options(extra?: Record<string, string>): ProcessOptions {
    const { cwd, gitDir, workTree, index, locks, detached, signal } = this.place;
    const location = { GIT_DIR: gitDir, GIT_WORK_TREE: workTree, GIT_INDEX_FILE: index };
    const env = { ...gitEnvironment(this.env), ...location, ...this.place.env, ...extra };
    return { cwd, env, locks, detached, signal };
  }
}

/** Tells mfc's own calls from others, by their arguments. */
export function isOwnCall(args: string[]): boolean {
  return args.includes(NO_EXPIRY);
}

export function nulTerminated(items: string[]): string {
  return items.map((item) => `${item}\0`).join("");
}

export function lineTerminated(items: string[]): string {
  return items.map((item) => `${item}\n`).join("");
}

/** With more paths than this, listing everything is faster, and the paths may not fit on the command line. */
const MOST_PATHSPECS = 200;

/** Arguments that limit a command to `paths`, or `undefined` if there are too many. */
export function pathspecs(paths: string[]): string[] | undefined {
  return paths.length > MOST_PATHSPECS ? undefined : ["--", ...paths.map((path) => `:(literal)${path}`)];
}

const CAUSES: [RegExp, ErrorCode, string][] = [
  [
    /No space left|quota exceeded|Out of diskspace|unable to write file|couldn.t write/i,
    "IO_ERROR",
    "The disk is full. Free some space, then try again.",
  ],
  [/\bfilter\b|would be replaced by|failed to encode|BOM is/, "FILTER_FAILED", "Fix the filter or the attribute."],
  [/Permission denied|insufficient permission|Read-only/i, "IO_ERROR", "Make that path writable, then try again."],
];

export function gitFailure(args: string[], end: ProcessEnd): MfcError {
  const said = end.stderr.trim() || (end.status === null ? "it was killed" : `exit status ${end.status}`);
  const [, code, hint] = CAUSES.find(([pattern]) => pattern.test(said)) ?? [];
  return new MfcError(code ?? "GIT_FAILED", `git ${args[0]} failed: ${said}`, {
    hint: hint ?? "Fix what git reports, then try again. `git fsck` checks the repository.",
  });
}
