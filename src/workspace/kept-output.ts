// Build output that stays in a workspace between runs. Git gives each file that it rewrites a new time, so a build tool
// notices what it must build again.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MODE, type EntryChange } from "../model/entry.js";
import { ifReadable, listIfReadable, LONG_AGO, lstatIfReadable } from "../system/copy-tree.js";
import { removeTree } from "../system/plain-files.js";
import { OUTPUT_FOLDER } from "./languages/language.js";
import { LANGUAGES } from "./languages/languages.js";
import { writeOwn } from "./own-files.js";
import { untrackedMatching } from "./supply/dependencies.js";
import type { Folder } from "./supply/supply.js";

export interface KeptState {
  /** The output that is kept without a setting, because its build tool can be trusted to update it. */
  automatic: string[];
  savedAt: number;
}

export class KeptOutput {
  /** What earlier commands have built, as paths from the workspace's top. */
  paths: string[] = [];
  private automatic: string[];

  /** `folder.git` lists the workspace's untracked files, and `globs` are those of `worktree.keep`. */
  constructor(
    private readonly folder: Folder,
    private readonly globs: string[],
    private readonly state?: KeptState,
  ) {
    this.automatic = state?.automatic ?? [];
  }

  save(): KeptState {
    return { automatic: this.automatic, savedAt: Date.now() };
  }

  /** Gives the output that may stay when the tracked files undergo `changes`. */
  async keepThrough(changes: EntryChange[]): Promise<string[]> {
    // A build tool that compares times notices neither a link with a new target nor a deleted source.
    const relinks = changes.some(({ before, after }) => before && [before.mode, after?.mode].includes(MODE.link));
    const asked = relinks || changes.some(({ after }) => !after) ? [] : await this.findAsked();
    if (asked.length > 0 && this.state) await outlastSecond(this.state.savedAt);
    const outdates = (change: EntryChange): boolean =>
      LANGUAGES.some(({ output }) => output?.outdatedBy.test(change.path));
    const isOutdated = relinks || changes.some(outdates);
    if (isOutdated) removeTree(path.join(this.folder.own, OUTPUT_FOLDER));
    const isPlain = (file: string): boolean =>
      lstatIfReadable(path.join(this.folder.root, file))?.isSymbolicLink() === false;
    return (this.paths = [...asked, ...(isOutdated ? [] : this.automatic)].filter(isPlain));
  }

  noteManifests(manifests: string[]): void {
    this.automatic = LANGUAGES.flatMap(({ output }) => output?.find(this.folder.root, manifests) ?? []);
  }

  /** The output that would be kept if the run ended now. */
  async findAll(): Promise<string[]> {
    return [...(await this.findAsked()), ...this.automatic];
  }

  /**
   * Forces a rebuild after a copied file has changed. A copy has an old time, so no build tool would notice by itself.
   */
  outdateAll(): void {
    const { root, own } = this.folder;
    outdate(root, [...this.paths, path.relative(root, path.join(own, OUTPUT_FOLDER))]);
  }

  /**
   * Call this before a command, and call its result if the command fails. A failed build may leave output that is newer
   * than its sources, which the next build would take for finished.
   */
  watch(): () => Promise<void> {
    if (this.globs.length === 0) return async () => {};
    const since = lstatIfReadable(writeOwn(this.folder, "clock", ""))?.ctimeMs;
    return async () => outdate(this.folder.root, await this.findAsked(), since);
  }

  private findAsked(): Promise<string[]> {
    return untrackedMatching(this.folder.git, this.globs);
  }
}

/**
 * Makes the files under `paths` that have changed `since` that time look older than any source, so that they are
 * rebuilt.
 */
function outdate(root: string, paths: string[], since = 0): void {
  const pending = paths.map((file) => path.join(root, file));
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const [file, stat] = [next, lstatIfReadable(next)];
    if (stat && stat.ctimeMs >= since) ifReadable(() => fs.lutimesSync(file, LONG_AGO, LONG_AGO));
    if (stat?.isDirectory()) for (const name of listIfReadable(file)) pending.push(`${file}/${name}`);
  }
}

/** On macOS, make compares whole seconds. It would miss a source that changes in the second in which it was built. */
async function outlastSecond(lastWrite: number): Promise<void> {
  const left = 1000 - (lastWrite % 1000) - (Date.now() - lastWrite);
  if (process.platform === "darwin" && left > 0 && left <= 1000) await sleep(left + 10);
}
