import fs from "node:fs";
import path from "node:path";
import type { WorktreeConfig } from "../../model/config.js";
import { MfcError, type ErrorCode } from "../../model/errors/errors.js";
import { ifPresent, linkOrCopy, listFolder, lstat, readText, removeTree, writeNew } from "../../system/files.js";
import { intactParts, mirror, type MirrorState } from "../../system/mirror.js";
import { DiskView } from "../checkout/disk.js";
import { PLAIN_INDEX } from "../checkout/index-file.js";
import { Git } from "../exec/git.js";
import { isAttributesFile } from "../objects/filters.js";
import { Snapshot } from "../objects/snapshot.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";
import { captureTree } from "./capture.js";
import { findDependencies } from "./dependencies.js";
import { prepareHome, worktreeHomes } from "./location.js";
import { emptySlot, evictOrphans, rootFor, takeSlot, type Slot } from "./pool.js";
import { Seal } from "./seal.js";
import { readState, writeState } from "./state.js";
import { fillSubmodules } from "./submodules.js";
import { sweep, type Swept } from "./sweep.js";

// Whatever the user's settings, git must notice every file that a check changed.
const SETTINGS = [...PLAIN_INDEX, "core.bare=false", "core.trustctime=true", "core.checkStat=default"];

/** More worktrees than this, or than the queue checks at once, exist only while they are in use. */
const WARM_SLOTS = 4;

export interface WorktreeContent {
  /** What HEAD points at; `null` before the first commit. */
  head: string | null;
  /** What the index and the files hold. */
  tree: string;
  /** The checkout that lends its dependencies and submodules. */
  source: Checkout | null;
  /** False where no command will run, which saves copying the dependencies. */
  copiesDependencies?: boolean;
}

/**
 * A place outside the checkout where checks and hooks run. Git does not list it. Its files stay for the next plan,
 * but only as a cache: `show` makes them exactly the wanted tree, whatever the last plan's commands did.
 */
export class Worktree {
  readonly root: string;
  readonly gitDir: string;
  readonly git: Git;
  private readonly slot: Slot;
  private readonly home: string;
  private readonly conversions: string;
  /** The tree that the files were last set to, while they can be trusted. */
  private tree: string | undefined;
  private shown: WorktreeContent | undefined;
  private seal: Seal | undefined;
  private copies: MirrorState = {};
  private lent: string[] = [];
  /** What the checkout had to lend the last time. */
  private spared: string[] = [];
  private swept: Swept | undefined;

  constructor(
    private readonly session: GitSession,
    private readonly config: WorktreeConfig & { concurrency?: number },
    signal: AbortSignal | undefined,
  ) {
    const { repository, settings } = session;
    this.home = prepareHome(repository, config.directory);
    evictOrphans(this.home);
    this.slot = takeSlot(repository);
    this.root = rootFor(repository, this.home, this.slot);
    this.gitDir = path.join(this.slot.folder, "git");
    const place = { cwd: this.root, gitDir: this.gitDir, workTree: this.root };
    this.git = session.repository.git.at({ ...place, settings: SETTINGS, locks: [this.lock], signal });
    this.conversions = JSON.stringify([
      settings.matching(/^(filter\.|core\.(autocrlf|eol|symlinks|attributesfile)$)/),
      readText(path.join(repository.commonDir, "info/attributes")),
    ]);
    try {
      const { root, warm } = readState(this.slot.folder) ?? {};
      if (root === this.root && warm?.conversions === this.conversions)
        ({ tree: this.tree, copies: this.copies, spared: this.spared = [], swept: this.swept } = warm);
      writeState(this.slot.folder, { root: this.root });
    } catch (error) {
      this.slot.lock.release();
      throw error;
    }
  }

  /** Commands inherit this, so that one that outlives its plan keeps the next plan out. */
  get lock(): number {
    return this.slot.lock.fd;
  }

  /** Sets HEAD, the index and the files, and brings the dependencies. Gives warnings. */
  async show(content: WorktreeContent): Promise<string[]> {
    const { source } = content;
    const previous = this.tree;
    this.assertIntact();
    this.tree = undefined;
    const wanted = source ? findDependencies(source, this.config.copy ?? []) : Promise.resolve([]);
    wanted.catch(() => {});
    const roots = source && content.copiesDependencies !== false ? { from: source.root, to: this.root } : undefined;
    let intact = new Set<string>();
    const meanwhile = (): void => {
      if (roots) intact = intactParts(roots, this.copies);
    };
    this.shown = content;
    this.seal ??= Seal.find(this.root);
    const reused =
      previous !== undefined && (await this.reuse(previous, content, wanted, meanwhile).catch(() => false));
    if (!reused) {
      this.empty();
      await this.checkOut(content);
    }
    this.spared = await wanted;

    const warnings = await this.fillSubmodules(content, { cleans: true });
    if (roots) {
      this.lent = await this.lendable(await wanted, content.tree);
      this.copies = mirror(roots, this.lent, this.copies, intact);
    }
    this.assertIntact();
    this.tree = content.tree;
    return warnings;
  }

  /** Throws if the folder is no longer the one that `show` filled. Whatever ran there then saw other files. */
  assertIntact(code: ErrorCode = "IO_ERROR"): void {
    if (!this.seal || this.seal.isIntact) return;
    this.tree = undefined;
    throw new MfcError(
      code,
      `The worktree ${this.root} was removed while it was in use, so its result is not trusted.`,
      {
        hint: "Try again. Neither a command nor a clean-up of the cache folder may remove it while mfc is running.",
      },
    );
  }

  /** Takes back what a command did to HEAD, the index and the tracked files. Its untracked output stays. */
  async restoreTracked(): Promise<void> {
    if (!this.shown) return;
    await this.checkOut(this.shown);
    await this.fillSubmodules(this.shown, { cleans: false });
  }

  /** The tree that the index holds now, after whatever a hook staged. */
  stagedTree(): Promise<string> {
    return this.git.text(["write-tree"]);
  }

  /** The tree that the files make up now. What was lent is not part of it. */
  async capture(): Promise<string> {
    this.assertIntact();
    const { objectFormat } = this.session.repository;
    return captureTree(this.git, this.root, objectFormat, this.lent).finally(() => this.assertIntact());
  }

  /** Tracked files that differ from what `show` wrote. */
  async rewrittenFiles(): Promise<string[]> {
    const list = (command: string, index: string): Promise<string[]> => {
      const args = [command, "-z", "--name-only", "--no-ext-diff", "--ignore-submodules"];
      return this.git.with({ index }).fields(args);
    };
    if ((await list("diff-files", this.pristineIndex)).length === 0) return [];
    // That also lists a file that was only touched. `diff` does not, but it would mark that file as sound in its index.
    const spare = path.join(this.slot.folder, "spare-index");
    removeTree(spare);
    linkOrCopy(this.pristineIndex, spare);
    return list("diff", spare);
  }

  /** Turns the files into an ordinary worktree on a new branch at `commit`, and gives its path. */
  async keepAs(branch: string, commit: string): Promise<string> {
    const { repository } = this.session;
    fs.mkdirSync(path.join(this.home, "kept"), { recursive: true });
    const root = fs.mkdtempSync(path.join(this.home, "kept", `${path.posix.basename(branch)}-`));
    await repository.git.text(["worktree", "add", "--quiet", "--no-checkout", "-b", branch, root, commit]);
    this.tree = undefined;
    for (const name of listFolder(this.root)) {
      if (name !== ".git") fs.renameSync(path.join(this.root, name), path.join(root, name));
    }
    await this.git.at({ cwd: root }).text(["reset", "--quiet"]);
    return root;
  }

  release(): void {
    const { tree, conversions, copies, spared, swept } = this;
    try {
      if (
        tree !== undefined &&
        this.slot.number < Math.max(WARM_SLOTS, this.config.concurrency ?? 0) &&
        this.config.reuse !== false
      ) {
        writeState(this.slot.folder, { root: this.root, warm: { tree, conversions, copies, spared, swept } });
      } else {
        emptySlot(this.slot, worktreeHomes(this.session.repository, this.config.directory));
      }
    } finally {
      this.seal?.close();
      this.slot.lock.leave();
    }
  }

  private get pristineIndex(): string {
    return path.join(this.slot.folder, "index");
  }

  private async fillSubmodules({ source }: WorktreeContent, { cleans }: { cleans: boolean }): Promise<string[]> {
    const { git, root, lock } = this;
    const indexes = path.join(this.slot.folder, "submodules");
    return source ? fillSubmodules({ git, root, source: source.root, indexes, lock, cleans }) : [];
  }

  private empty(): void {
    emptySlot(this.slot, [this.home]);
    this.copies = {};
    this.swept = undefined;
    writeState(this.slot.folder, { root: this.root });
    fs.mkdirSync(this.root, { recursive: true });
    const old = this.seal;
    this.seal = Seal.make(this.root);
    old?.close();
  }

  private async reuse(
    previous: string,
    content: WorktreeContent,
    wanted: Promise<string[]>,
    meanwhile: () => void,
  ): Promise<boolean> {
    if (!this.seal || !lstat(this.pristineIndex) || fs.realpathSync(this.root) !== this.root) return false;
    const { repository, objects } = this.session;
    const { tree } = content;
    // Git does not rewrite a file when only the rules for writing it have changed.
    const changed =
      previous === tree ? [] : await repository.git.fields(["diff-tree", "-r", "-z", "--name-only", previous, tree]);
    if (changed.some(isAttributesFile)) return false;
    const reset = async (spared: string[]): Promise<void> => {
      this.swept = await sweep({ reader: objects.reader, root: this.root, tree, spared, last: this.swept });
      await this.checkOut(content, meanwhile);
    };
    // Finding what there is to lend takes as long as all this, and the answer seldom changes.
    await reset(this.spared);
    const spared = await wanted;
    if (this.spared.some((file) => !spared.includes(file))) await reset(spared);
    return true;
  }

  /** Rebuilds the git folder too, since a check may have left anything there. `meanwhile` runs beside git. */
  private async checkOut({ head, tree }: WorktreeContent, meanwhile?: () => void): Promise<void> {
    const { repository, settings, objects } = this.session;
    const inGitDir = (name: string): string => path.join(this.gitDir, name);
    for (const leftover of [this.gitDir, path.join(this.root, ".git")]) removeTree(leftover);
    writeNew(path.join(this.root, ".git"), `gitdir: ${this.gitDir}\n`);
    writeNew(inGitDir("commondir"), `${repository.commonDir}\n`);
    writeNew(inGitDir("config.worktree"), `[core]\n\tbare = false\n\tworktree = ${JSON.stringify(this.root)}\n`);
    const unborn = "refs/heads/mfc/unborn";
    if (settings.usesReftable) {
      writeNew(inGitDir("HEAD"), "ref: refs/heads/.invalid\n");
      writeNew(inGitDir("reftable/tables.list"), "");
      await this.git.text(head ? ["update-ref", "--no-deref", "HEAD", head] : ["symbolic-ref", "HEAD", unborn]);
    } else {
      writeNew(inGitDir("HEAD"), `${head ?? `ref: ${unborn}`}\n`);
    }
    ifPresent(() => fs.renameSync(this.pristineIndex, inGitDir("index")));
    // Only the first looks at the files on several threads, but not every git can keep a configured hook out of it.
    const isQuick = settings.matching(/^hook\./).length === 0 && (await objects.at(head).treeId("")) === tree;
    const [command, ...rest] = isQuick ? ["checkout", "-fq"] : ["read-tree", "--reset", "-u", tree];
    const writing = this.git.text([command, "--no-recurse-submodules", ...rest]);
    try {
      meanwhile?.();
    } finally {
      await writing;
    }
    // A copy, with its time: a check may write to the index in place.
    const { atime, mtime } = fs.statSync(inGitDir("index"));
    fs.copyFileSync(inGitDir("index"), this.pristineIndex);
    fs.utimesSync(this.pristineIndex, atime, mtime);
  }

  /** Leaves out a path that the tree itself has, or that could be reached only through one of its links. */
  private async lendable(paths: string[], tree: string): Promise<string[]> {
    const view = new DiskView(this.root, this.session.repository.objectFormat);
    const files = Snapshot.ofTree(this.session.objects.reader, tree);
    const isTracked = await Promise.all(paths.map((file) => files.exists(file)));
    return paths.filter((file, at) => view.approach(file)?.kind !== "blocked" && !isTracked[at]);
  }
}
