import fs from "node:fs";
import path from "node:path";
import { tolerate } from "../system/files.js";
import { gitEnvironment } from "./exec/environment.js";
import type { Git } from "./exec/git.js";
import type { GitSettings } from "./settings.js";

export const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"] as const;
export type HookName = (typeof COMMIT_HOOKS)[number] | "pre-push" | "post-merge";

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
  static async environment(git: Git): Promise<Record<string, string>> {
    const helpers = await git.text(["--exec-path"]);
    const { PATH, GIT_CONFIG_PARAMETERS, GIT_CONFIG_COUNT } = gitEnvironment(git.env);
    return {
      GIT_EXEC_PATH: helpers,
      GIT_PREFIX: "",
      PATH: [helpers, ...(PATH ? [PATH] : [])].join(path.delimiter),
      ...(GIT_CONFIG_PARAMETERS && { GIT_CONFIG_PARAMETERS }),
      ...(GIT_CONFIG_COUNT && { GIT_CONFIG_COUNT }),
    };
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
