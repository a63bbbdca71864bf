import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { isWithin, splitPath } from "../../base/paths.js";
import type { WorktreeConfig } from "../../model/config.js";
import { copyTree, ifReadable, lstatIfReadable, readLinkIfReadable } from "../../system/copy-tree.js";
import { listFolder, makeParent, removeTree, sha256, writeNew } from "../../system/files.js";
import { Redirects } from "../../system/redirects.js";
import { DiskView } from "../../git/checkout/disk.js";
import { commandEnvironment } from "../../git/exec/environment.js";
import { nulTerminated, type Git } from "../../git/exec/git.js";
import { MANAGER_FILES } from "../../git/hooks.js";
import { Snapshot } from "../../git/objects/snapshot.js";
import { allCheckouts } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import type { GitSession } from "../../git/session.js";
import { copyRules, redirectsInto, sourcesOf } from "./copy-rules.js";
import { findDependencies, isVirtualEnvironment, listUntracked, untrackedMatching } from "./dependencies.js";
import { redirectEnvironment, sharesCargoOutput } from "./environment.js";
import { outdate, outlastSecond, safeOutput } from "./kept-output.js";
import { Loans, type LoanState, type SetupRun, type WantedSetup } from "./loans.js";
import { OWN_FOLDER } from "../location.js";
import { findNeighbours, linkNeighbours, type Neighbours } from "./neighbours.js";
import { activeEnvironments, snapshotWarnings, pythonSettings } from "../languages/python.js";
import { surveyFiles, type Survey } from "./survey.js";

const CARGO_TARGET = `../${OWN_FOLDER}/cargo-target`;

/** A checkout's untracked paths, and those of them that it lends. */
export interface Offer {
  untracked: string[];
  offered: string[];
}

export interface EquipmentState {
  loans: LoanState;
  offered: string[];
  safeOutput: string[];
  savedAt: number;
}

export interface Place {
  root: string;
  git: Git;
  /** How many folders above `root` are the slot's own. */
  depth: number;
  /** The index as it was checked out, which no command has touched. */
  index: string;
  /** The top of each of the repository's checkouts, the main one first. */
  checkouts: string[];
}

export function checkoutRoots({ repository, settings }: GitSession): string[] {
  return allCheckouts(repository, settings).map(({ root }) => root);
}

/**
 * All that a worktree needs besides its commit's files, so that a command does there what it does in the checkout, but
 * on the commit's code: dependencies, neighbours, kept build output, and an environment that does not lead back.
 */
export class Equipment {
  readonly loans: Loans;
  /** What the checkout had to lend the last time. */
  offered: string[];
  /** For commands. */
  env: NodeJS.ProcessEnv;
  redirects = new Redirects([]);
  /** What earlier commands have built. */
  keptOutput: string[] = [];
  private untracked: string[] = [];
  private safeOutput: string[];
  private surveyed: Promise<Survey> | undefined;
  /** Tracked links that lead into a checkout, each with its real target and the one that it has here. */
  private readonly links = new Map<string, [committed: string, here: string]>();

  constructor(
    private readonly session: GitSession,
    private readonly config: WorktreeConfig,
    readonly place: Place,
    private readonly state?: EquipmentState,
  ) {
    this.loans = new Loans(place.root, state?.loans);
    this.offered = state?.offered ?? [];
    this.safeOutput = state?.safeOutput ?? [];
    this.env = commandEnvironment(place.git.env);
  }

  /** The paths in the worktree that are copies, or were installed. */
  get lent(): string[] {
    return this.loans.paths.filter((file) => !file.startsWith("../"));
  }

  /** Writes a file beside the worktree, and gives its path. */
  writeOwn(name: string, text: string): string {
    const file = path.join(this.ownFolder, name);
    removeTree(file);
    writeNew(file, text);
    return file;
  }

  save(): EquipmentState {
    return { loans: this.loans.state, offered: this.offered, safeOutput: this.safeOutput, savedAt: Date.now() };
  }

  async findOffer(source: Checkout | null): Promise<Offer> {
    if (!source) return { untracked: [], offered: [] };
    const environments = activeEnvironments(source.git.env).filter((folder) => isWithin(folder, source.root));
    const named = [...MANAGER_FILES, ...environments.map((folder) => path.relative(source.root, folder))];
    const listing = listUntracked(source.git);
    return {
      offered: await findDependencies(source, this.config.copy ?? [], named, listing),
      untracked: await listing,
    };
  }

  /** The untracked paths that the sweep must leave, besides those on offer, when the files `changed`. */
  async staying(changed: string[]): Promise<string[]> {
    const kept = await this.findKept();
    if (kept.length > 0 && this.state) await outlastSecond(this.state.savedAt);
    // Cargo does not remove what an older build script wrote.
    const isOutdated = changed.some((file) => splitPath(file)[1] === "build.rs");
    if (isOutdated) removeTree(this.path(CARGO_TARGET));
    const isPlain = (file: string): boolean => lstatIfReadable(this.path(file))?.isSymbolicLink() === false;
    this.keptOutput = [...kept, ...(isOutdated ? [] : this.safeOutput)].filter(isPlain);
    return [...this.keptOutput, ...this.loans.installedPaths];
  }

  /** Says that the files have been set anew. */
  begin({ offered, untracked }: Offer): void {
    this.offered = offered;
    this.untracked = untracked;
    this.surveyed = undefined;
    this.links.clear();
  }

  survey(): Promise<Survey> {
    return (this.surveyed ??= surveyFiles(this.place.git, this.place.root));
  }

  async findNeighbours(source: Checkout | null): Promise<Neighbours> {
    const checkouts = source ? [source.root, this.place.checkouts[0] ?? source.root] : [];
    return findNeighbours(this.place.root, await this.survey(), checkouts);
  }

  /** Gives warnings. */
  async bring(
    { tree, source }: { tree: string; source: Checkout | null },
    neighbours: Neighbours,
    setup: WantedSetup | undefined,
  ): Promise<string[]> {
    const { root, git, depth, checkouts } = this.place;
    const survey = await this.survey();
    linkNeighbours(root, depth, neighbours.links);
    this.safeOutput = safeOutput(root, survey.manifests);

    const free = await this.free([...this.offered, ...this.keptOutput, ...this.loans.installedPaths], tree);
    const lendable = this.offered.filter((file) => free.has(file));
    const sources = source ? await sourcesOf(source, lendable) : new Map<string, string>();
    this.addEnvironments(sources, survey.hasPython ? activeEnvironments(git.env) : []);
    this.redirects = redirectsInto(root, { checkouts, commonDir: this.session.repository.commonDir }, sources);
    this.keptOutput = this.keptOutput.filter((file) => free.has(file) && lstatIfReadable(this.path(file)));
    const kept = this.keptOutput;
    // As in a variable, the path of an untracked place that the worktree lacks stays.
    const rules = copyRules(this.redirects, ({ redirected }) => {
      const holdsIt = (folder: string): boolean => isWithin(path.relative(root, redirected), folder);
      const leadsToLent = lendable.some((file) => isWithin(this.path(file), redirected));
      return (
        !this.untracked.some(holdsIt) ||
        leadsToLent ||
        [...lendable, ...kept].some(holdsIt) ||
        !!lstatIfReadable(redirected)
      );
    });
    const changed = this.loans.bring({ tree, sources, rules, kept, setup, free });
    // A copy looks old, so no build tool would notice that it has changed.
    if (changed.some((part) => !rules.keepsTime(this.path(part)))) outdate(root, [...kept, CARGO_TARGET]);

    for (const file of survey.links) {
      const committed = readLinkIfReadable(this.path(file));
      const here = committed && path.isAbsolute(committed) && this.redirects.apply(committed);
      if (here && here !== committed) this.links.set(file, [committed, here]);
    }
    await this.redirectLinks();
    const { env, warnings } = await redirectEnvironment(git, this.redirects);
    this.env = { ...env, ...this.languageSettings(env, survey) };
    const environments = [...sources.keys()].map((file) => this.path(file)).filter(isVirtualEnvironment);
    return [...warnings, ...environments.flatMap((folder) => snapshotWarnings(folder, root))];
  }

  isRedirected(file: string): boolean {
    return this.links.has(file);
  }

  /** Git is told not to look at them, so that no command sees a change, or stages one. */
  async redirectLinks(): Promise<void> {
    if (this.links.size === 0) return;
    for (const [file, [committed, here]] of this.links) this.relink(file, committed, here);
    const input = nulTerminated([...this.links.keys()]);
    await this.place.git.text(["update-index", "--assume-unchanged", "-z", "--stdin"], { input });
  }

  restoreLinks(): void {
    for (const [file, [committed, here]] of this.links) this.relink(file, here, committed);
  }

  /** Records what the set-up command has just left, so that the next plan with the same `key` need not run it. */
  async noteInstallation(run: SetupRun): Promise<void> {
    const { root, git, index } = this.place;
    const here = { root, gitDir: "", git: git.with({ index }) };
    const [dependencies, untracked, kept] = await Promise.all([
      findDependencies(here, this.config.copy ?? []),
      listUntracked(here.git),
      this.findKept(),
    ]);
    const isOwn = (file: string): boolean => ![...kept, ...this.safeOutput].some((other) => isWithin(file, other));
    this.loans.noteInstallation(run, dependencies.filter(isOwn), untracked.filter(isOwn));
  }

  /**
   * Gives a function to call if the next command fails. A failed build step may leave output that is newer than its
   * sources, and so would pass the next time.
   */
  watchKept(): () => Promise<void> {
    if (!this.config.keep?.length) return async () => {};
    const since = lstatIfReadable(this.writeOwn("clock", ""))?.ctimeMs;
    return async () => outdate(this.place.root, await this.findKept(), since);
  }

  /** Makes the copies that have been moved to `root` lead into it, and no longer into this worktree. */
  handOver(root: string): void {
    const rules = copyRules(new Redirects([[this.place.root, root]]));
    for (const part of this.lent.map((file) => (splitPath(file)[1] === "node_modules" ? `${file}/.bin` : file))) {
      const moved = path.join(root, part);
      if (ifReadable(() => fs.realpathSync(moved)) !== moved) continue;
      makeParent(this.path(part));
      fs.renameSync(moved, this.path(part));
      copyTree(this.path(part), moved, rules);
    }
  }

  private findKept(): Promise<string[]> {
    const { git, index } = this.place;
    // A check may have broken the worktree's own git folder, or stopped the plan.
    const lister = git.with({ gitDir: this.session.repository.commonDir, index, signal: undefined });
    return untrackedMatching(lister, this.config.keep ?? []);
  }

  /** Copies the virtual environments that no other copy covers, so that no install can change the user's own. */
  private addEnvironments(sources: Map<string, string>, active: string[]): void {
    const { root, checkouts } = this.place;
    const twins = (folder: string): string[] =>
      checkouts.flatMap((top) => (isWithin(folder, top) ? path.relative(top, folder) : []));
    const isCovered = (folder: string): boolean =>
      [...sources].some(([file, source]) => isWithin(folder, source) || twins(folder).includes(file));
    for (const folder of active) {
      if (isCovered(folder) || [root, ...checkouts].some((top) => isWithin(top, folder))) continue;
      sources.set(`../${OWN_FOLDER}/env-${sha256(folder).slice(0, 8)}`, folder);
    }
    for (const name of listFolder(this.ownFolder)) {
      if (name.startsWith("env-") && !sources.has(`../${OWN_FOLDER}/${name}`)) removeTree(`${this.ownFolder}/${name}`);
    }
  }

  private languageSettings(env: NodeJS.ProcessEnv, { hasPython }: Survey): NodeJS.ProcessEnv {
    const { root } = this.place;
    const places = { root, folder: path.join(this.ownFolder, "python"), own: path.dirname(this.ownFolder) };
    return {
      ...(hasPython && pythonSettings(env, places, this.redirects)),
      ...(this.safeOutput.length > 0 && sharesCargoOutput(env, root) && { CARGO_TARGET_DIR: this.path(CARGO_TARGET) }),
    };
  }

  /** Leaves out a path that the tree itself has, or that could be reached only through one of its links. */
  private async free(given: string[], tree: string): Promise<Set<string>> {
    const paths = unique(given);
    const view = new DiskView(this.place.root, this.session.repository.objectFormat);
    const files = Snapshot.ofTree(this.session.objects.reader, tree);
    const isTracked = await Promise.all(paths.map((file) => files.exists(file)));
    return new Set(paths.filter((file, at) => view.approach(file)?.kind !== "blocked" && !isTracked[at]));
  }

  private relink(file: string, from: string, to: string): void {
    const link = this.path(file);
    const isPlain = ifReadable(() => fs.realpathSync(path.dirname(link))) === path.dirname(link);
    if (!isPlain || !lstatIfReadable(link)?.isSymbolicLink() || fs.readlinkSync(link) !== from) return;
    fs.unlinkSync(link);
    fs.symlinkSync(to, link);
  }

  private get ownFolder(): string {
    return path.join(this.place.root, "..", OWN_FOLDER);
  }

  private path(file: string): string {
    return path.join(this.place.root, file);
  }
}
