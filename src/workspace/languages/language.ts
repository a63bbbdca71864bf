import type { Checkout } from "../../git/repository.js";
import type { Redirects } from "../../system/redirects.js";
import type { LockfileRecipe } from "./lockfile.js";

/** A workspace or a new worktree that holds a commit's files, and is being made ready for commands. */
export interface SuppliedFolder {
  root: string;
  /** A folder outside `root`, for the files that mfc writes for the commands. */
  own: string;
  /** The outermost folder that belongs to mfc. Commands may install anywhere in it. */
  top: string;
  /** The checkout that the dependencies came from. */
  source: Checkout | null;
  manifests: string[];
  hasFileEndingIn: (ending: string) => boolean;
  /** The absolute paths of what was copied. */
  copies: string[];
  env: NodeJS.ProcessEnv;
  redirects: Redirects;
}

/** A package that a manifest asks for, and that is missing or installed at another version. */
export interface Unmet {
  /** The package's name, with the version if the manifest gives one. */
  wanted: string;
  isMissing: boolean;
}

/** Compares a manifest in `folder` with what is installed in the checkout at `root`. */
export type FindUnmet = (root: string, folder: string, text: string) => Unmet[];

export interface InstalledPackage {
  name: string;
  /** The names of the packages that it needs. */
  needs: () => string[];
  /** The absolute paths that must go to uninstall it. */
  files: () => string[];
}

/** Where to look for the packages of a manifest in `folder`. `copies` has the absolute paths of all dependencies. */
export interface PackageSearch {
  root: string;
  folder: string;
  copies: string[];
}

/** The packages that a manifest used to ask for, and that no manifest of its language asks for now. */
export interface Dropped {
  manifest: string;
  names: string[];
}

/** How a change alters what a project asks for. */
export interface PackageChange {
  /** The earlier text of each manifest that it touches. */
  before: Map<string, string>;
  dropped: Dropped[];
}

export interface WrongPackage {
  why: string;
  /** What the user should do. */
  fix: string;
}

/**
 * What `init` writes for one language of a project. If .mfcrc has no set-up command, mfc falls back on this `setup`.
 */
export interface Suggestion {
  checks: { name: string; run: string }[];
  setup?: string;
}

/** All that mfc knows about a language and its tools. Paths are from the repository's top. */
export interface Language {
  /** The tracked files that decide what is installed: manifests, lockfiles, patches and the installer's settings. */
  manifests: RegExp;
  lockfiles: RegExp;
  /** How to regenerate a lockfile after a merge, for each lockfile's name. */
  relock?: Record<string, LockfileRecipe>;
  /** The build tool fetches what the manifests name, so nothing has to be installed first. */
  fetchesItself?: boolean;
  /** The manifests that describe an environment which mfc neither copies nor installs. */
  neverInstalled?: RegExp;
  /** The part of a manifest that affects what is installed. The default is all of its text. */
  essence?: (name: string, text: string) => string | undefined;
  /** Commands that install from the manifests, and read none of the sources. */
  plainInstall: RegExp;
  /** Whether installing may generate code from the sources. `essences` are those of all the manifests. */
  generates?: (essences: string[], hasFileEndingIn: SuppliedFolder["hasFileEndingIn"]) => boolean;

  /** Whether an untracked path of the checkout at `root` holds dependencies, whether or not git ignores it. */
  isInstalled?: (root: string, file: string) => boolean;
  /** Some projects commit these paths, so they count as dependencies only if git ignores them. */
  installedIfIgnored?: RegExp;
  /** The name of the folder whose entries are packages. */
  packageFolder?: string;
  /** For each manifest's name, or else its extension, how to find the packages that it asks for and that are not installed. */
  unmet?: Record<string, FindUnmet>;
  /** How to find the packages that a change has taken out of the manifests. */
  packages?: {
    /** Every package that the manifest of this name asks for, even as an option. `undefined` if it does not parse. */
    namesIn: (name: string, text: string) => string[] | undefined;
    /** `manifests` has the text of each manifest of the language. */
    installed: (search: PackageSearch, manifests: string[]) => InstalledPackage[];
  };
  /**
   * Describes a package that the commands so far have loaded, and that is not what the manifests ask for. This covers
   * environments that mfc cannot copy, or cannot know beforehand that a command will use.
   */
  wrongPackageUsed?: (
    folder: Pick<SuppliedFolder, "root" | "own" | "manifests">,
    before: PackageChange["before"],
    dropped: string[],
  ) => WrongPackage | undefined;
  /**
   * Dependencies that a listing of the checkout does not show. It maps each copy's path to the original's absolute
   * path.
   */
  installedElsewhere?: (folder: Omit<SuppliedFolder, "copies" | "redirects">) => Promise<Map<string, string>>;
  /** Gives the text for a copied file, if replacing its paths is not enough. */
  rewriteCopy?: (file: { source: string; copy: string; text: string }, redirects: Redirects) => string | undefined;

  /** Build output that is safe to keep from one run to the next, and the files whose change makes it unsafe. */
  output?: { find: (root: string, manifests: string[]) => string[]; outdatedBy: RegExp };
  /** Variables that keep the language's tools inside the folder. */
  settings?: (folder: SuppliedFolder) => NodeJS.ProcessEnv;
  /** Whether commands will read code that is neither in the folder nor copied. */
  readsOutside?: (folder: SuppliedFolder) => boolean;
  warnings?: (folder: SuppliedFolder) => string[];

  /** Gives `undefined` if the project at `root` does not use the language. */
  suggest?: (root: string) => Promise<Suggestion | undefined> | Suggestion | undefined;
}

/** The folder in `SuppliedFolder.own` for build output that would otherwise go to a shared folder. */
export const OUTPUT_FOLDER = "output";
