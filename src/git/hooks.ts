import fs from "node:fs";
import path from "node:path";
import { unique } from "../base/collections.js";
import { lstat, realPath, tolerate } from "../system/files.js";
import { readIfReadable } from "../system/project-files.js";
import { gitEnvironment } from "./exec/environment.js";
import type { Git } from "./exec/git.js";
import type { GitSettings } from "./settings.js";

export const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
export type HookName = (typeof COMMIT_HOOKS)[number] | "pre-push" | "post-merge" | "post-checkout";

/** The files that hook managers read from the checkout, wherever the hook that starts them is. */
export const MANAGER_FILES = [
  ".husky",
  ".lefthook",
  ".lefthook-local",
  ".pre-commit-config.yaml",
  "prek.toml",
  ".overcommit.yml",
  ".local-overcommit.yml",
  ...["lefthook", ".lefthook", ".config/lefthook"]
    .flatMap((name) => [name, `${name}-local`])
    .flatMap((name) => ["yml", "yaml", "toml", "json", "jsonc"].map((extension) => `${name}.${extension}`)),
];

const OWN_BLOCK = /^# >>> mfc pre-commit:[^]*?^# <<< mfc$/m;

/** Whether `folder` holds husky's stubs, each of which runs the script of its name in the folder above. */
export function isHuskyFolder(folder: string): boolean {
  if (path.basename(folder) !== "_") return false;
  return lstat(folder) ? lstat(path.join(folder, "h")) !== undefined : folder.endsWith("/.husky/_");
}

/** The repository's hooks as one checkout sees them, made to run from any folder. */
export class Hooks {
  private constructor(
    readonly folder: string,
    private readonly settings: GitSettings,
  ) {}

  static async find(git: Git, commonDir: string, settings: GitSettings): Promise<Hooks> {
    const isUsual = settings.get("core.hookspath") === undefined && !settings.isOn("extensions.worktreeconfig");
    if (isUsual) return new Hooks(path.join(commonDir, "hooks"), settings);
    // A relative core.hooksPath, like husky's, names a folder that only the user's checkout has.
    const folder = await git.with({ hooks: true }).text(["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
    return new Hooks(folder, settings);
  }

  /** What git adds to the environment of every hook. */
  static async environment(git: Git, { PATH }: NodeJS.ProcessEnv = git.env): Promise<Record<string, string>> {
    const helpers = await git.text(["--exec-path"]);
    const { GIT_CONFIG_PARAMETERS, GIT_CONFIG_COUNT } = gitEnvironment(git.env);
    return {
      GIT_EXEC_PATH: helpers,
      GIT_PREFIX: "",
      PATH: [helpers, ...(PATH ? [PATH] : [])].join(path.delimiter),
      ...(GIT_CONFIG_PARAMETERS && { GIT_CONFIG_PARAMETERS }),
      ...(GIT_CONFIG_COUNT && { GIT_CONFIG_COUNT }),
    };
  }

  /** Where the user's own scripts are. */
  get scriptFolder(): string {
    const folder = realPath(this.folder);
    return isHuskyFolder(folder) ? path.dirname(folder) : folder;
  }

  /** The same hooks, in a copy of their folder. */
  movedTo(folder: string): Hooks {
    return new Hooks(folder, this.settings);
  }

  /** The files that make up a hook, the one that git starts first. */
  filesOf(name: HookName): string[] {
    return unique([this.folder, this.scriptFolder].map((folder) => path.join(folder, name))).filter((file) =>
      fs.existsSync(file),
    );
  }

  /**
   * Whether the hook would do anything for one of mfc's commits. mfc's own block does nothing then, and neither does a
   * husky stub without a script.
   */
  hasWork(name: HookName): boolean {
    const command = this.command(name);
    if (command?.length !== 1) return command !== undefined;
    const script = path.join(this.scriptFolder, name);
    const text = readIfReadable(script);
    if (text === undefined) return lstat(script) !== undefined;
    return !OWN_BLOCK.test(text) || /^\s*[^\s#]/m.test(text.replace(OWN_BLOCK, ""));
  }

  /** The program and first arguments that run a hook; `undefined` if there is none. */
  command(name: HookName): string[] | undefined {
    // Newer versions of git also take hooks from the configuration, and only git knows their order.
    if (this.settings.matching(/^hook\..+\.event$/).some(([, event]) => event === name)) {
      return ["git", "-c", `core.hooksPath=${this.folder}`, "hook", "run", "--ignore-missing", name, "--"];
    }
    const file = path.join(this.folder, name);
    const runnable = tolerate(["ENOENT", "ENOTDIR", "EACCES"], () => (fs.accessSync(file, fs.constants.X_OK), true));
    return runnable ? [file] : undefined;
  }
}
