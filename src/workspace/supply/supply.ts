import path from "node:path";
import { unique } from "../../base/collections.js";
import { ancestorsOf, isWithin, outermost } from "../../base/paths.js";
import { DiskView } from "../../git/checkout/disk.js";
import { commandEnvironment } from "../../git/exec/environment.js";
import type { Git } from "../../git/exec/git.js";
import { CommitFiles } from "../../git/objects/commit-files.js";
import { allCheckouts } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import type { GitSession } from "../../git/session.js";
import { lstatIfReadable } from "../../system/copy-tree.js";
import { listFolder, removeTree } from "../../system/plain-files.js";
import { Redirects } from "../../system/redirects.js";
import type { PackageChange, SuppliedFolder } from "../languages/language.js";
import { LANGUAGES } from "../languages/languages.js";
import { pathsIn } from "../languages/project-files.js";
import { Copies, type CopiesState, type WantedSetup } from "./copies.js";
import { copyRules, redirectsInto, sourcesOf } from "./copy-rules.js";
import type { Originals } from "./dependencies.js";
import { redirectEnvironment } from "./environment.js";
import type { TrackedFiles } from "./tracked-files.js";

export interface Folder extends Pick<SuppliedFolder, "root" | "own" | "top"> {
  git: Git;
}

export interface SupplyRequest {
  /** The tree that the folder holds. */
  tree: string;
  tracked: TrackedFiles;
  /** If two of these have the same path, the first one is copied. */
  originals: Originals[];
  /** The checkout whose settings for tools such as Go and Poetry apply. */
  source: Checkout | null;
  /** The untracked paths of `source`. A mention of one is not redirected unless the folder has that path too. */
  untracked?: string[];
  /** Build output that stays as it is. */
  kept?: string[];
  setup?: WantedSetup;
  /** The roots of checkouts that this repository does not list. Paths into them are redirected too. */
  otherCheckouts?: string[];
}

export function checkoutRoots({ repository, settings }: GitSession): string[] {
  return allCheckouts(repository, settings).map(({ root }) => root);
}

/**
 * What a folder needs besides its commit's files, so that a command works as in a checkout but on the commit's code.
 * That is copies of the dependencies, and an environment whose paths do not lead back to the checkout.
 */
export class Supply {
  readonly copies: Copies;
  /** The environment for commands. */
  env: NodeJS.ProcessEnv;
  redirects = new Redirects([]);
  /** Whether commands will read code that is neither in the folder nor copied. */
  readsOutside = false;
  /** Why the dependencies are not those that the manifests ask for, if that is known. */
  unsuited: string | undefined;
  /** What to compare with the packages that a check loads, if anything. */
  packageChange: PackageChange | undefined;

  constructor(
    private readonly session: GitSession,
    private readonly folder: Folder,
    state?: CopiesState,
  ) {
    this.copies = new Copies(folder.root, state);
    this.env = commandEnvironment(folder.git.env);
  }

  /** The paths in the folder that are copies, or were installed. */
  get paths(): string[] {
    return this.copies.paths.filter((file) => !file.startsWith("../"));
  }

  /**
   * Makes the copies and the environment. Gives warnings, and whether a copied file that a build may read has changed.
   */
  async bring(request: SupplyRequest): Promise<{ warnings: string[]; hasChanged: boolean }> {
    const { root, git, own } = this.folder;
    const { tree, tracked, source, setup, untracked = [] } = request;
    const checkouts = [...checkoutRoots(this.session), ...(request.otherCheckouts ?? [])];
    const described = { ...this.folder, ...tracked, source, env: commandEnvironment(git.env) };
    const wanted = await this.sourcesFor(request.originals, checkouts);
    for (const language of LANGUAGES) {
      for (const [file, real] of (await language.installedElsewhere?.(described)) ?? [])
        if (this.needsCopy(file, real, wanted, checkouts)) wanted.set(file, real);
    }
    const free = await this.free([...wanted.keys(), ...(request.kept ?? []), ...this.copies.installedPaths], tree);
    const sources = new Map([...wanted].filter(([file]) => free.has(file)));
    for (const file of pathsIn(own)) {
      if (path.basename(file).startsWith("env-") && !sources.has(path.relative(root, file))) removeTree(file);
    }

    const redirects = redirectsInto(root, { checkouts, commonDir: this.session.repository.commonDir }, sources);
    const kept = request.kept?.filter((file) => free.has(file) && lstatIfReadable(path.join(root, file))) ?? [];
    const copies = [...sources.keys()].map((file) => path.join(root, file));
    const rules = copyRules(redirects, ({ redirected }) => {
      const holdsIt = (folder: string): boolean => isWithin(path.relative(root, redirected), folder);
      const isSupplied =
        copies.some((copy) => isWithin(copy, redirected)) || [...sources.keys(), ...kept].some(holdsIt);
      return isSupplied || !untracked.some(holdsIt) || !!lstatIfReadable(redirected);
    });
    const changed = this.copies.bring({ tree, sources, rules, kept, setup, free });

    const { env, warnings } = await redirectEnvironment(git, redirects);
    const supplied = { ...described, copies, env, redirects };
    this.redirects = redirects;
    this.env = LANGUAGES.reduce((all, language) => ({ ...all, ...language.settings?.(supplied) }), env);
    this.readsOutside = LANGUAGES.some((language) => language.readsOutside?.(supplied));
    return {
      warnings: [...warnings, ...LANGUAGES.flatMap((language) => language.warnings?.(supplied) ?? [])],
      hasChanged: changed.some((part) => !rules.keepsTime(path.join(root, part))),
    };
  }

  private async sourcesFor(originals: Originals[], checkouts: string[]): Promise<Map<string, string>> {
    const sources = new Map<string, string>();
    for (const { checkout, paths } of originals) {
      // If a folder holds a worktree, as .claude may, that worktree is not copied.
      const split = (file: string): string[] => {
        const folder = path.join(checkout.root, file);
        if (checkouts.includes(folder)) return [];
        const holdsWorktree = checkouts.some((one) => isWithin(one, folder));
        return holdsWorktree ? listFolder(folder).flatMap((name) => split(`${file}/${name}`)) : [file];
      };
      const isNew = (file: string): boolean => ![file, ...ancestorsOf(file)].some((step) => sources.has(step));
      for (const entry of await sourcesOf(checkout, outermost(paths.flatMap(split).filter(isNew))))
        sources.set(...entry);
    }
    return sources;
  }

  /**
   * No copy is made if another copy covers `real`, if `real` holds the project, or if `file` is outside mfc's folders.
   */
  private needsCopy(file: string, real: string, sources: Map<string, string>, checkouts: string[]): boolean {
    const { root, top } = this.folder;
    const places = [file, ...checkouts.flatMap((one) => (isWithin(real, one) ? path.relative(one, real) : []))];
    return (
      isWithin(path.join(root, file), top) &&
      ![root, ...checkouts].some((one) => isWithin(one, real)) &&
      ![...sources].some(([other, source]) => isWithin(real, source) || places.includes(other))
    );
  }

  /**
   * Gives the paths at which a copy may be made: those that `tree` does not have, and that lead through none of its
   * links.
   */
  async free(given: string[], tree: string): Promise<Set<string>> {
    const paths = unique(given);
    const view = new DiskView(this.folder.root, this.session.repository.objectFormat);
    const files = CommitFiles.ofTree(this.session.objects.reader, tree);
    const isFree = async (file: string): Promise<boolean> =>
      file.startsWith("../") || (view.approach(file)?.kind !== "blocked" && !(await files.exists(file)));
    const answers = await Promise.all(paths.map(isFree));
    return new Set(paths.filter((_, at) => answers[at]));
  }
}
