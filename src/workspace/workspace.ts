import fs from "node:fs";
import path from "node:path";
import { required, unique } from "../base/collections.js";
import type { Git } from "../git/exec/git.js";
import { compareTrees } from "../git/objects/diff.js";
import { isAttributesFile } from "../git/objects/filters.js";
import type { Checkout } from "../git/repository.js";
import type { GitSession } from "../git/session.js";
import type { ErrorCode } from "../model/errors/codes.js";
import { lstat, removeTree } from "../system/plain-files.js";
import { checkOut, conversionsOf, type Content } from "./check-out.js";
import { FolderMark, removedWhileInUse } from "./folder-mark.js";
import { folderAt } from "./folder.js";
import { moveToWorktree } from "./keep.js";
import { KeptOutput } from "./kept-output.js";
import { prepareHome, usualPlace, workspaceHomes } from "./location.js";
import { clearAbove, makeTemporary, removeTemporary } from "./own-files.js";
import { emptySlot, evictOrphans, takeSlot, type Slot } from "./pool.js";
import { staysWarm, type WorkspaceSettings } from "./settings.js";
import { readState, writeState, type WorkspaceState } from "./state.js";
import { fillSubmodules } from "./submodules.js";
import type { WantedSetup } from "./supply/copies.js";
import { findOriginals, type Originals } from "./supply/dependencies.js";
import { findNeighbours, linkNeighbours, type Neighbours } from "./supply/neighbours.js";
import { checkoutRoots, Supply, type Folder } from "./supply/supply.js";
import { readTrackedFiles, type TrackedFiles } from "./supply/tracked-files.js";
import { sweep, type Swept } from "./sweep.js";
import { TrackedLinks } from "./tracked-links.js";

/** The files that a workspace was last set to, with what was found out about them. */
interface CheckedOut extends Content {
  /** The checkout that the dependencies and submodules come from. */
  source: Checkout | null;
  originals?: Awaited<ReturnType<typeof findOriginals>>;
  tracked?: Promise<TrackedFiles>;
}

/**
 * A folder outside the checkout where checks and hooks run. Git does not list it. Its files stay for the next run, but
 * only as a cache: `setFiles` makes them exactly the wanted tree, whatever the last run's commands did.
 */
export class Workspace {
  readonly gitDir: string;
  /** The settings under which git writes the files. */
  readonly conversions: string;
  /** These three are replaced whenever `root` moves, which it may until `supplyFiles` has run. */
  folder!: Folder;
  supply!: Supply;
  kept!: KeptOutput;
  /** The untracked paths that were last copied from the checkout. */
  originals: string[] = [];
  /** Whether commands will read files that are neither in the commit nor copied. */
  readsOutside = false;
  links: TrackedLinks | undefined;
  private readonly slot: Slot;
  private readonly home: string;
  private depth = 1;
  /** Copies whose originals are outside the checkout, such as Poetry's environment. */
  private extraCopies: string[] = [];
  /** The tree that the files were last set to, while they can be trusted. */
  private tree: string | undefined;
  private checkedOut: CheckedOut | undefined;
  private mark: FolderMark | undefined;
  private swept: Swept | undefined;
  private temporary: string | undefined;

  constructor(
    private readonly session: GitSession,
    private readonly config: WorkspaceSettings,
    private readonly signal: AbortSignal | undefined,
  ) {
    const { repository } = session;
    this.home = prepareHome(repository, config.directory);
    this.conversions = conversionsOf(session);
    evictOrphans(this.home);
    this.slot = takeSlot(repository);
    this.gitDir = path.join(this.slot.folder, "git");
    try {
      const { root, depth = 1, warm } = readState(this.slot.folder) ?? {};
      this.moveTo(depth, warm);
      if (root === this.root && warm?.conversions === this.conversions)
        ({ tree: this.tree, swept: this.swept, originals: this.originals, extraCopies: this.extraCopies } = warm);
      writeState(this.slot.folder, { root: this.root });
    } catch (error) {
      this.slot.lock.release();
      throw error;
    }
  }

  get root(): string {
    return this.folder.root;
  }

  get git(): Git {
    return this.folder.git;
  }

  /** The checkout that the dependencies come from, and the paths that are copied from it. */
  get source(): Originals | undefined {
    return this.checkedOut?.originals;
  }

  /** The environment of a check or a hook, with an empty temporary folder and a number that no other run has. */
  get env(): NodeJS.ProcessEnv {
    this.temporary ??= makeTemporary(this.slotFiles, this.git.env);
    return { ...this.supply.env, TMPDIR: this.temporary, MFC_SLOT: String(this.slot.number) };
  }

  /** Commands inherit this descriptor, so that a command that outlives its run keeps the next run out. */
  get lock(): number {
    return this.slot.lock.fd;
  }

  tracked(): Promise<TrackedFiles> {
    return (required(this.checkedOut).tracked ??= readTrackedFiles(this.git, this.root, this.config.setup));
  }

  /** Sets HEAD, the index and the files. Gives warnings. */
  async setFiles(content: Content, source: Checkout | null, { willSupply = true } = {}): Promise<string[]> {
    const previous = this.tree;
    this.assertIntact();
    const checkedOut: CheckedOut = { head: content.head, tree: content.tree, source };
    [this.tree, this.links, this.temporary, this.checkedOut] = [undefined, undefined, undefined, checkedOut];
    const finding = Promise.resolve(source ? findOriginals(source, this.config) : undefined);
    finding.catch(() => {});
    this.mark ??= FolderMark.find(this.root);
    if (previous === undefined || !(await this.reuse(previous, content, finding, willSupply).catch(() => false))) {
      this.empty();
      await this.checkOut(content);
    }
    checkedOut.originals = await finding;
    this.originals = checkedOut.originals?.paths ?? [];
    const warnings = await this.fillSubmodules({ cleans: true });
    this.assertIntact();
    this.tree = content.tree;
    return warnings;
  }

  /** Adds the dependencies and the environment to the files that were just set. Gives warnings. */
  async supplyFiles({ setup, instead }: { setup?: WantedSetup; instead?: Originals } = {}): Promise<string[]> {
    const { source, ...content } = required(this.checkedOut);
    const neighbours = await this.findNeighbours();
    if (neighbours.depth > this.depth) {
      this.assertIntact();
      this.moveTo(neighbours.depth);
      this.mark?.close();
      [this.mark, this.tree] = [undefined, undefined];
      await this.setFiles(content, source);
    }
    this.tree = undefined;
    clearAbove(this.root, this.home, this.slotFiles);
    linkNeighbours(this.root, neighbours);
    const [tracked, usual] = [await this.tracked(), this.checkedOut?.originals];
    this.kept.noteManifests(tracked.manifests);
    const originals = [instead ?? [], usual ?? [], this.config.received?.originals ?? []].flat();
    const request = { tree: content.tree, tracked, source, originals, untracked: usual?.untracked, setup };
    const around = { kept: this.kept.paths, otherCheckouts: this.config.received?.checkouts };
    const { warnings, hasChanged } = await this.supply.bring({ ...request, ...around });
    for (const file of this.extraCopies) {
      const isOutdated = !this.supply.paths.includes(file) && (await this.supply.free([file], content.tree)).has(file);
      if (isOutdated) removeTree(path.join(this.root, file));
    }
    this.extraCopies = this.supply.paths.filter((file) => !this.originals.includes(file));
    if (hasChanged) this.kept.outdateAll();
    this.links = new TrackedLinks(this.folder, tracked.links, this.supply.redirects);
    await this.links.redirect();
    this.readsOutside = this.supply.readsOutside || neighbours.links.size > 0 || this.links.leadOutside;
    this.assertIntact();
    this.tree = content.tree;
    return warnings;
  }

  /**
   * Throws if the folder was removed or replaced since it was filled, because commands may then have seen other files.
   */
  assertIntact(code: ErrorCode = "IO_ERROR"): void {
    if (!this.mark || this.mark.isIntact) return;
    this.tree = undefined;
    throw removedWhileInUse(code, this.root);
  }

  /** Reverts what a command did to HEAD, the index and the tracked files. Its untracked output stays. */
  async restoreTracked(): Promise<void> {
    await this.checkOut(required(this.checkedOut));
    await this.fillSubmodules({ cleans: false });
    await this.links?.redirect();
  }

  /** Turns the files into an ordinary worktree on a new branch at `commit`, and gives its path. */
  async keepAs(branch: string, commit: string): Promise<string> {
    const files = { root: this.root, copied: this.supply.paths, neighbours: await this.findNeighbours() };
    this.tree = undefined;
    this.links?.restore();
    // The user may edit these files, so they must leave the cache folder, which anyone may clear.
    const place =
      this.config.directory === undefined
        ? usualPlace(this.session, branch)
        : path.join(this.home, "kept", path.posix.basename(branch));
    return moveToWorktree(this.session.repository, { place, branch, commit }, files);
  }

  release(): void {
    const { root, tree, depth, conversions, swept, originals, extraCopies, slot, config } = this;
    try {
      if (tree !== undefined && staysWarm(slot.number, config)) {
        removeTemporary(this.slotFiles);
        const [copies, kept] = [this.supply.copies.state, this.kept.save()];
        const warm = { tree, conversions, swept, originals, extraCopies, copies, kept };
        writeState(slot.folder, { root, depth, warm });
      } else {
        emptySlot(slot, workspaceHomes(this.session.repository, config.directory));
      }
    } finally {
      this.mark?.close();
      slot.lock.leave();
    }
  }

  /** The path of a copy of the index as it was checked out, which no command touches. */
  get pristineIndex(): string {
    return path.join(this.slot.folder, "index");
  }

  private get slotFiles(): string {
    return path.join(this.home, String(this.slot.number));
  }

  private moveTo(depth: number, warm?: WorkspaceState["warm"]): void {
    const { session, gitDir, signal } = this;
    this.depth = depth;
    this.folder = folderAt(session, this.slotFiles, depth, { gitDir, locks: [this.lock], signal });
    this.supply = new Supply(session, this.folder, warm?.copies);
    // This git must still work after a check has broken the workspace's git folder, or the run was cancelled.
    const lister = this.git.with({
      gitDir: session.repository.commonDir,
      index: this.pristineIndex,
      signal: undefined,
    });
    this.kept = new KeptOutput({ ...this.folder, git: lister }, this.config.keep ?? [], warm?.kept);
  }

  private async findNeighbours(): Promise<Neighbours> {
    const { manifests, links } = await this.tracked();
    const top = this.source?.checkout.root;
    const checkouts = top === undefined ? [] : [top, checkoutRoots(this.session)[0] ?? top];
    return findNeighbours(this.root, { manifests: [...manifests, ...this.originals], links }, checkouts);
  }

  private fillSubmodules({ cleans }: { cleans: boolean }): Promise<string[]> {
    const { git, root, lock } = this;
    const sources = unique(
      [this.checkedOut?.source?.root ?? this.config.received?.submodules ?? [], checkoutRoots(this.session)].flat(),
    );
    return fillSubmodules({ git, root, sources, indexes: path.join(this.slot.folder, "submodules"), lock, cleans });
  }

  private checkOut(content: Content, meanwhile?: () => void): Promise<void> {
    const { root, git, gitDir, pristineIndex } = this;
    return checkOut(this.session, { root, git, gitDir, pristineIndex }, content, meanwhile);
  }

  private empty(): void {
    emptySlot(this.slot, [this.home]);
    this.moveTo(this.depth);
    this.swept = undefined;
    writeState(this.slot.folder, { root: this.root });
    fs.mkdirSync(this.root, { recursive: true });
    const old = this.mark;
    this.mark = FolderMark.make(this.root);
    old?.close();
  }

  private async reuse(
    previous: string,
    content: Content,
    finding: Promise<Originals | undefined>,
    willSupply: boolean,
  ): Promise<boolean> {
    if (!this.mark || !lstat(this.pristineIndex) || fs.realpathSync(this.root) !== this.root) return false;
    const { repository, objects } = this.session;
    const { tree } = content;
    const changes = previous === tree ? [] : (await compareTrees(repository, previous, tree)).changes;
    // Git does not rewrite a file when only the rules for writing it have changed.
    if (changes.some((change) => isAttributesFile(change.path))) return false;
    const { copies } = this.supply;
    const staying = [...(await this.kept.keepThrough(changes)), ...copies.installedPaths, ...this.extraCopies];
    const reset = async (copied: string[]): Promise<void> => {
      const spared = [...copied, ...staying];
      this.swept = await sweep({ reader: objects.reader, root: this.root, tree, spared, last: this.swept });
      await this.checkOut(content, () => copies.lookAhead(willSupply));
    };
    // Listing the checkout's dependencies takes as long as the reset, and the list seldom changes. So start with the
    // last list, and reset again if it has lost a path.
    await reset(this.originals);
    const now = (await finding)?.paths ?? [];
    if (this.originals.some((file) => !now.includes(file))) await reset(now);
    return true;
  }
}
