import type { Git } from "./exec/git.js";

/** The repository's git configuration, read once. Names are as `git config --list` prints them. */
export class GitSettings {
  private constructor(private readonly all: [name: string, value: string][]) {}

  static async read(git: Git): Promise<GitSettings> {
    // Hooks are turned on, because the list would otherwise include the core.hooksPath with which mfc turns them off.
    const fields = await git.with({ hooks: true }).fields(["config", "-z", "--list"]);
    return new GitSettings(
      fields.map((field) => {
        const end = field.indexOf("\n");
        return end === -1 ? [field, "true"] : [field.slice(0, end), field.slice(end + 1)];
      }),
    );
  }

  get(name: string): string | undefined {
    return this.all.findLast(([key]) => key === name)?.[1];
  }

  /** True for any value but git's spellings of false. */
  isOn(name: string, fallback = false): boolean {
    const value = this.get(name);
    return value === undefined ? fallback : !/^(false|no|off|0|)$/i.test(value);
  }

  matching(pattern: RegExp): [name: string, value: string][] {
    return this.all.filter(([key]) => pattern.test(key));
  }

  get isPartialClone(): boolean {
    return this.matching(/^(extensions\.partialclone|remote\..+\.promisor)$/).some(([name]) => this.isOn(name));
  }

  /** The permissions that core.sharedRepository gives the group and others on a folder; 0 if it gives none. */
  get sharedFolderMode(): number {
    const value = this.get("core.sharedrepository")?.toLowerCase() ?? "umask";
    if (value === "umask" || !this.isOn("core.sharedrepository")) return 0;
    const named = /^(all|world|everybody|0*2)$/.test(value) ? 0o064 : 0o060;
    const bits = /^0?[0-7]{3}$/.test(value) && Number(value) > 2 ? Number.parseInt(value, 8) & 0o066 : named;
    return bits | ((bits & 0o044) >> 2);
  }

  get usesReftable(): boolean {
    return this.get("extensions.refstorage") === "reftable";
  }
}
