import fs from "node:fs";
import path from "node:path";
import { required, unique } from "../base/collections.js";
import type { WorktreeConfig } from "../model/config.js";
import { MfcError, type ErrorCode } from "../model/errors/errors.js";
import { ifPresent, linkOrCopy, listFolder, lstat, readText, removeTree, writeNew } from "../system/files.js";
import { PLAIN_INDEX } from "../git/checkout/index-file.js";
import { nulTerminated, type Git } from "../git/exec/git.js";
import { isAttributesFile } from "../git/objects/filters.js";
import type { Checkout } from "../git/repository.js";
import type { GitSession } from "../git/session.js";
import { captureTree } from "./capture.js";
import { checkoutRoots, Equipment, type EquipmentState, type Offer } from "./supply/equipment.js";
import { linkEncryptionKeys } from "../git/checkout/git-crypt.js";
import type { WantedSetup } from "./supply/loans.js";
import { prepareHome, worktreeHomes } from "./location.js";
import { linkSiblings } from "./supply/neighbours.js";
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
  readonly gitDir: string;
  /** All that it has besides the commit's files. */
  equipment: Equipment;
  private readonly slot: Slot;
  private readonly home: string;
  private readonly conversions: string;
  /** The tree that the files were last set to, while they can be trusted. */
  private tree: string | undefined;
  private shown: WorktreeContent | undefined;
  private seal: Seal | undefined;
  private swept: Swept | undefined;

  constructor(
    private readonly session: GitSession,
    private readonly config: WorktreeConfig & { concurrency?: number },
    private readonly signal: AbortSignal | undefined,
  ) {
    const { repository, settings } = session;
    this.home = prepareHome(repository, config.directory);
    evictOrphans(this.home);
    this.slot = takeSlot(repository);
    this.gitDir = path.join(this.slot.folder, "git");
    this.conversions = JSON.stringify([
      settings.matching(/^(filter\.|lfs\.(fetch|skip)|core\.(autocrlf|eol|symlinks|attributesfile)$)/),
      readText(path.join(repository.commonDir, "info/attributes")),
      Object.entries(repository.git.env).filter(([name]) => name.startsWith("GIT_LFS_SKIP")),
    ]);
    try {
      const { root, depth = 1, warm } = readState(this.slot.folder) ?? {};
      this.equipment = this.equipmentAt(depth, warm?.equipment);
      if (root === this.root && warm?.conversions === this.conversions) ({ tree: this.tree, swept: this.swept } = warm);
      writeState(this.slot.folder, { root: this.root });
    } catch (error) {
      this.slot.lock.release();
      throw error;
    }
  }

  /** It may change until `equip` has run. */
  get root(): string {
    return this.equipment.place.root;
  }

  get git(): Git {
    return this.equipment.place.git;
  }

  /** The checkout that lends its dependencies. */
  get source(): Checkout | null {
    return this.shown?.source ?? null;
  }

  /** No other worktree of the repository that is in use has this number. */
  get number(): number {
    return this.slot.number;
  }

  /** Commands inherit this, so that one that outlives its plan keeps the next plan out. */
  get lock(): number {
    return this.slot.lock.fd;
  }

  /** Sets the files, and equips the worktree if commands are to run. Gives warnings. */
  async show(content: WorktreeContent): Promise<string[]> {
    const warnings = await this.setFiles(content);
    return content.copiesDependencies === false ? warnings : [...warnings, ...(await this.equip())];
  }

  /** Sets HEAD, the index and the files. Gives warnings. */
  async setFiles(content: WorktreeContent): Promise<string[]> {
    const previous = this.tree;
    this.assertIntact();
    this.tree = undefined;
    const offer = this.equipment.findOffer(content.source);
    offer.catch(() => {});
    this.shown = content;
    this.seal ??= Seal.find(this.root);
    if (previous === undefined || !(await this.reuse(previous, content, offer).catch(() => false))) {
      this.empty();
      await this.checkOut(content);
    }
    this.equipment.begin(await offer);
    const warnings = await this.fillSubmodules(content, { cleans: true });
    this.assertIntact();
    this.tree = content.tree;
    return warnings;
  }

  /** Brings what commands need around the files that were just set. Gives warnings. */
  async equip(setup?: WantedSetup): Promise<string[]> {
    const content = required(this.shown);
    const neighbours = await this.equipment.findNeighbours(content.source);
    if (neighbours.depth > this.equipment.place.depth) {
      this.assertIntact();
      this.equipment = this.equipmentAt(neighbours.depth);
      this.seal?.close();
      [this.seal, this.tree] = [undefined, undefined];
      await this.setFiles(content);
    }
    this.tree = undefined;
    const warnings = await this.equipment.bring(content, neighbours, setup);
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
    await this.equipment.redirectLinks();
  }

  /** The tree that the index holds now, after whatever a hook staged. */
  stagedTree(): Promise<string> {
    return this.git.text(["write-tree"]);
  }

  /** The tree that was shown, with these of its files as they are now, whatever a command has done to the index. */
  async treeWith(files: string[]): Promise<string> {
    const git = this.git.with({ index: this.spareIndex() });
    const input = nulTerminated(files.filter((file) => !this.equipment.isRedirected(file)));
    await git.text(["update-index", "--remove", "-z", "--stdin"], { input });
    return git.text(["write-tree"]).finally(() => this.assertIntact());
  }

  /** The tree that the files make up now. What was lent or kept is not part of it. */
  async capture(): Promise<string> {
    this.assertIntact();
    const { objectFormat } = this.session.repository;
    this.equipment.restoreLinks();
    return captureTree(this.git, this.root, objectFormat, [
      ...this.equipment.lent,
      ...this.equipment.keptOutput,
    ]).finally(() => this.assertIntact());
  }

  /** Tracked files that differ from what `show` wrote. */
  async rewrittenFiles(): Promise<string[]> {
    const list = async (command: string, index: string): Promise<string[]> => {
      const args = [command, "-z", "--name-only", "--no-ext-diff", "--ignore-submodules"];
      return (await this.git.with({ index }).fields(args)).filter((file) => !this.equipment.isRedirected(file));
    };
    if ((await list("diff-files", this.pristineIndex)).length === 0) return [];
    // That also lists a file that was only touched. `diff` does not, but it would mark that file as sound in its index.
    return list("diff", this.spareIndex());
  }

  /** Turns the files into an ordinary worktree on a new branch at `commit`, and gives its path. */
  async keepAs(branch: string, commit: string): Promise<string> {
    const { repository } = this.session;
    fs.mkdirSync(path.join(this.home, "kept"), { recursive: true });
    const root = fs.mkdtempSync(path.join(this.home, "kept", `${path.posix.basename(branch)}-`));
    await repository.git.text(["worktree", "add", "--quiet", "--no-checkout", "-b", branch, root, commit]);
    linkSiblings(root, await this.equipment.findNeighbours(this.source));
    this.tree = undefined;
    this.equipment.restoreLinks();
    for (const name of listFolder(this.root)) {
      if (name !== ".git") fs.renameSync(path.join(this.root, name), path.join(root, name));
    }
    this.equipment.handOver(root);
    const git = this.git.at({ cwd: root });
    linkEncryptionKeys(repository.commonDir, await git.text(["rev-parse", "--absolute-git-dir"]));
    await git.text(["reset", "--quiet"]);
    return root;
  }

  release(): void {
    const { root, tree, conversions, swept, equipment } = this;
    try {
      if (
        tree !== undefined &&
        this.slot.number < Math.max(WARM_SLOTS, this.config.concurrency ?? 0) &&
        this.config.reuse !== false
      ) {
        const warm = { tree, conversions, swept, equipment: equipment.save() };
        writeState(this.slot.folder, { root, depth: equipment.place.depth, warm });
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

  private spareIndex(): string {
    const spare = path.join(this.slot.folder, "spare-index");
    removeTree(spare);
    linkOrCopy(this.pristineIndex, spare);
    return spare;
  }

  private equipmentAt(depth: number, state?: EquipmentState): Equipment {
    const { session, gitDir, signal } = this;
    const checkouts = checkoutRoots(session);
    const root = rootFor(session.repository, this.home, this.slot, checkouts[0] ?? "", depth);
    const git = session.repository.git.at({
      cwd: root,
      gitDir,
      workTree: root,
      settings: SETTINGS,
      locks: [this.lock],
      signal,
    });
    return new Equipment(session, this.config, { root, git, depth, index: this.pristineIndex, checkouts }, state);
  }

  private async fillSubmodules({ source }: WorktreeContent, { cleans }: { cleans: boolean }): Promise<string[]> {
    const { git, root, lock } = this;
    const indexes = path.join(this.slot.folder, "submodules");
    const sources = unique([source?.root ?? [], this.equipment.place.checkouts].flat());
    return fillSubmodules({ git, root, sources, indexes, lock, cleans });
  }

  private empty(): void {
    emptySlot(this.slot, [this.home]);
    this.equipment = this.equipmentAt(this.equipment.place.depth);
    this.swept = undefined;
    writeState(this.slot.folder, { root: this.root });
    fs.mkdirSync(this.root, { recursive: true });
    const old = this.seal;
    this.seal = Seal.make(this.root);
    old?.close();
  }

  private async reuse(previous: string, content: WorktreeContent, offer: Promise<Offer>): Promise<boolean> {
    if (!this.seal || !lstat(this.pristineIndex) || fs.realpathSync(this.root) !== this.root) return false;
    const { repository, objects } = this.session;
    const { tree } = content;
    // Git does not rewrite a file when only the rules for writing it have changed.
    const changed =
      previous === tree ? [] : await repository.git.fields(["diff-tree", "-r", "-z", "--name-only", previous, tree]);
    if (changed.some(isAttributesFile)) return false;
    const staying = await this.equipment.staying(changed);
    const reset = async (lent: string[]): Promise<void> => {
      const spared = [...lent, ...staying];
      this.swept = await sweep({ reader: objects.reader, root: this.root, tree, spared, last: this.swept });
      await this.checkOut(content, () => this.equipment.loans.lookAhead(content.copiesDependencies !== false));
    };
    // Finding what there is to lend takes as long as all this, and the answer seldom changes.
    const last = this.equipment.offered;
    await reset(last);
    const now = (await offer).offered;
    if (last.some((file) => !now.includes(file))) await reset(now);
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
    linkEncryptionKeys(repository.commonDir, this.gitDir);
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
}
