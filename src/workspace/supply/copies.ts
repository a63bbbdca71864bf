import path from "node:path";
import { unique } from "../../base/collections.js";
import { isWithin, outermost } from "../../base/paths.js";
import type { CopyRules } from "../../system/copy-tree.js";
import { intactParts, mirror, partsOf, signature, type MirrorState } from "../../system/mirror.js";
import { removeTree, sha256 } from "../../system/plain-files.js";

/** What one run of the set-up command has added to the copied dependencies, or changed in them. */
export interface Installation {
  /** A hash of the command, the manifests and the checkout's own dependencies. */
  key: string;
  /** The paths of the dependencies after the run. */
  paths: string[];
  /** The signature of each part of the dependencies that the run added or changed. */
  parts: Record<string, string>;
  /** The signature of every other untracked path that the run left. */
  output: Record<string, string>;
  /** If the run may have built something from the sources, its result is valid only for these trees. */
  trees?: string[];
}

export interface CopiesState {
  copies: MirrorState;
  installation?: Installation;
}

/**
 * The set-up that a tree needs. With `needsOutput`, the tree also needs the files that it writes outside the
 * dependencies.
 */
export interface WantedSetup {
  key: string;
  needsOutput: boolean;
}

export interface SetupRun {
  key: string;
  tree: string;
  readsSources: boolean;
}

interface Copying {
  tree: string;
  /** Maps each copy's path, from the folder's top, to its original. */
  sources: Map<string, string>;
  rules: CopyRules;
  /** Build output that stays as it is, even among the copies. */
  kept: string[];
  setup: WantedSetup | undefined;
  /** Those of `installedPaths` that no tracked file is in the way of. */
  free: Set<string>;
}

/** A folder's copies of the checkout's dependencies, with what the set-up command has changed in them. */
export class Copies {
  /** The copies' paths, from the folder's top. */
  paths: string[] = [];
  private intact: MirrorState | undefined;

  constructor(
    private readonly root: string,
    readonly state: CopiesState = { copies: {} },
  ) {}

  get isInstalled(): boolean {
    return this.state.installation !== undefined;
  }

  /** A hash that changes whenever the content of the copies does. */
  get key(): string {
    const originals = Object.entries(this.state.copies).map(([part, [source, original]]) =>
      [part, source, original].join(),
    );
    return sha256(JSON.stringify([originals.toSorted(), this.state.installation?.key]));
  }

  /** What the set-up command left. A sweep must spare it, because `bring` decides whether it is still valid. */
  get installedPaths(): string[] {
    const { paths = [], output = {} } = this.state.installation ?? {};
    return [...paths, ...Object.keys(output)].filter((file) => !file.startsWith("../"));
  }

  /** Finds out which copies are intact, which is the slow half of the next `bring`. Call it while waiting for git. */
  lookAhead(isWanted: boolean): void {
    this.intact = isWanted ? intactParts(this.root, this.state.copies) : undefined;
  }

  /** Makes the copies. Gives the parts whose originals were added, removed or changed. */
  bring(copying: Copying): string[] {
    const { root, state } = this;
    const { sources, rules, kept } = copying;
    const [before, installed] = [state.copies, this.installedPaths];
    state.installation = this.reusableInstallation(copying);
    const { paths = [], parts = {}, output = {} } = state.installation ?? {};
    const all = new Map([...paths.map((file) => [file, undefined] as const), ...sources]);
    for (const file of installed) {
      if (copying.free.has(file) && !all.has(file) && !(file in output)) removeTree(path.join(root, file));
    }
    const intact = this.intact ?? intactParts(root, before);
    state.copies = mirror({ root, sources: all, rules, intact, spared: [...kept, ...Object.keys(parts)] });
    this.intact = undefined;
    this.paths = [...all.keys()];
    const copied = Object.keys({ ...before, ...state.copies }).filter(
      (part) => !kept.some((one) => isWithin(part, one)),
    );
    return copied.filter((part) => before[part]?.[1] !== state.copies[part]?.[1]);
  }

  /** Records what the set-up command has just done. `dependencies` and `untracked` are what the folder has now. */
  noteInstallation({ key, tree, readsSources }: SetupRun, dependencies: string[], untracked: string[]): void {
    const { root, state } = this;
    const paths = outermost([...this.paths, ...dependencies]);
    const signed = (parts: string[]): [string, string][] =>
      parts.map((part) => [part, signature(path.join(root, part))]);
    const all = signed(unique([...Object.keys(state.copies), ...partsOf(root, paths)]));
    const changed = all.filter(([part, now]) => state.copies[part]?.[2] !== now);
    const output = untracked.filter((file) => !paths.some((other) => isWithin(file, other) || isWithin(other, file)));
    for (const [part] of changed) delete state.copies[part];
    state.installation = {
      key,
      paths,
      parts: Object.fromEntries(changed),
      output: Object.fromEntries(signed(output)),
      trees: readsSources || output.length > 0 ? [tree] : undefined,
    };
    this.paths = paths;
  }

  /**
   * Lets the present set-up count for `tree` too, which is the same change after a hook or a formatter has tidied it.
   */
  holdFor(tree: string): void {
    const { trees } = this.state.installation ?? {};
    if (trees?.length && !trees.includes(tree)) trees.push(tree);
  }

  private reusableInstallation({ tree, setup, free }: Copying): Installation | undefined {
    const old = this.state.installation;
    if (!old || old.key !== setup?.key || !this.installedPaths.every((file) => free.has(file))) return undefined;
    const isWhole = (parts: Record<string, string>): boolean =>
      Object.entries(parts).every(([part, known]) => signature(path.join(this.root, part)) === known);
    if (!isWhole(old.parts)) return undefined;
    if (old.trees?.includes(tree) !== false && isWhole(old.output)) return old;
    return setup.needsOutput ? undefined : { ...old, output: {}, trees: [] };
  }
}
