import fs from "node:fs";
import path from "node:path";
import { getOrCreate } from "../base/collections.js";
import { ancestorsOf, isWithin, splitPath } from "../base/paths.js";
import { decodeText } from "../base/text.js";
import { bestEffort } from "../system/plain-files.js";

/** Describes one state of a project, whose files come from several places. It can be sent to another thread. */
export interface ViewSpec {
  /**
   * The folder in which the project appears to be. It is the user's checkout, so that files outside the repository are
   * found.
   */
  root: string;
  /** The folder that really holds its tracked files. */
  tree: string;
  /** Ignored paths, such as node_modules and generated code, which are read from `root` itself. */
  borrowed: string[];
  /** Texts that replace the tree's files, by repository path. `null` means that the file is deleted. */
  overrides: Map<string, string | null>;
  /** Symbolic links that replace whatever the tree has at their paths, each with its target. */
  links?: Map<string, string>;
}

interface Found {
  /** The path in the view, with symbolic links resolved. */
  real: string;
  isFolder: boolean;
}

function isInDependencies(file: string): boolean {
  return /(?:^|\/)node_modules(?:\/|$)/.test(file);
}

/**
 * A file system for the compiler. Links are followed inside it, so a link to a monorepo's package leads to the view's
 * code, and not to the checkout's.
 */
export class FileView {
  readonly root: string;
  private readonly borrowed: Set<string>;
  /** For each folder, the names that come from overrides, links and borrowed paths. */
  private readonly extraNames = new Map<string, Set<string>>();
  private readonly madeFolders = new Set<string>();
  private readonly found = new Map<string, Found | undefined>();
  private listing: string[] | undefined;
  private packages: Map<string, string> | undefined;

  constructor(readonly spec: ViewSpec) {
    this.root = spec.root;
    this.borrowed = new Set(spec.borrowed);
    const added = [...spec.overrides].flatMap(([file, text]) => (text === null ? [] : file));
    for (const file of [...added, ...spec.borrowed, ...(spec.links?.keys() ?? [])]) {
      for (const folder of ancestorsOf(file)) this.madeFolders.add(folder);
      for (const [folder, name] of [...ancestorsOf(file), file].map(splitPath)) {
        getOrCreate(this.extraNames, folder, () => new Set()).add(name);
      }
    }
  }

  with(overrides: Iterable<[string, string | null]>): FileView {
    return new FileView({ ...this.spec, overrides: new Map([...this.spec.overrides, ...overrides]) });
  }

  absolute(file: string): string {
    return path.join(this.root, file);
  }

  /** The file's repository path, or `undefined` outside the project. */
  relative(file: string): string | undefined {
    return isWithin(file, this.root) ? file.slice(this.root.length + 1) : undefined;
  }

  readonly fileExists = (file: string): boolean => this.locate(file)?.isFolder === false;
  readonly directoryExists = (folder: string): boolean => this.locate(folder)?.isFolder === true;

  /** Works for a missing file too, as far as its folders exist. */
  readonly realpath = (file: string): string =>
    this.locate(file)?.real ?? path.join(this.realpath(path.dirname(path.resolve(file))), path.basename(file));

  readonly readFile = (file: string): string | undefined => {
    const found = this.locate(file);
    if (!found || found.isFolder) return undefined;
    const override = this.spec.overrides.get(this.relative(found.real) ?? "");
    return override ?? bestEffort(() => decodeText(fs.readFileSync(this.pathOnDisk(found.real))).text);
  };

  readonly entries = (folder: string): { files: string[]; directories: string[] } => {
    const real = this.realpath(folder);
    const inside = this.relative(real);
    const places = new Set([this.pathOnDisk(real), ...(this.isBorrowed(real) ? [real] : [])]);
    const listed = [...places].flatMap((place) => bestEffort(() => fs.readdirSync(place)) ?? []);
    const names = [
      ...new Set([...listed, ...((inside !== undefined && this.extraNames.get(inside)) || [])]),
    ].toSorted();
    return {
      files: names.filter((name) => this.fileExists(`${real}/${name}`)),
      directories: names.filter((name) => this.directoryExists(`${real}/${name}`)),
    };
  };

  /** Whether the file is read from the user's checkout, and so is in no commit. */
  isBorrowed(file: string): boolean {
    const inside = this.relative(file);
    return inside !== undefined && [inside, ...ancestorsOf(inside)].some((step) => this.borrowed.has(step));
  }

  /** Whether the file is the repository's own, and neither a dependency nor generated. */
  isOwn(file: string): boolean {
    const inside = this.relative(file);
    if (inside === undefined || isInDependencies(inside)) return false;
    return (
      typeof this.spec.overrides.get(inside) === "string" || !this.isBorrowed(file) || this.pathOnDisk(file) !== file
    );
  }

  ownFiles(): string[] {
    if (this.listing) return this.listing;
    const files: string[] = [];
    const folders = [this.root];
    const isPlain = (file: string): boolean => this.isOwn(file) && this.realpath(file) === file;
    for (const folder of folders) {
      const entries = this.entries(folder);
      for (const name of entries.files) if (isPlain(`${folder}/${name}`)) files.push(`${folder}/${name}`);
      for (const name of entries.directories)
        if (name !== ".git" && isPlain(`${folder}/${name}`)) folders.push(`${folder}/${name}`);
    }
    return (this.listing = files);
  }

  private pathOnDisk(file: string): string {
    const inside = this.relative(file);
    if (inside === undefined) return file;
    const inTree = path.join(this.spec.tree, inside);
    return this.isBorrowed(file) && (isInDependencies(inside) || !fs.existsSync(inTree)) ? file : inTree;
  }

  private locate(file: string): Found | undefined {
    if (this.found.has(file)) return this.found.get(file);
    // Stored first, so that a symlink loop ends as "not found".
    this.found.set(file, undefined);
    const found = this.locateUncached(file);
    this.found.set(file, found);
    return found;
  }

  private locateUncached(file: string): Found | undefined {
    if (file === "/" || file === this.root) return { real: file, isFolder: true };
    if (path.resolve(file) !== file) return this.locate(path.resolve(file));
    const parent = this.locate(path.dirname(file));
    if (!parent?.isFolder) return undefined;
    const real = path.join(parent.real, path.basename(file));
    if (real !== file) return this.locate(real);

    const inside = this.relative(file) ?? "";
    const link = this.spec.links?.get(inside);
    if (link !== undefined) return this.locate(path.resolve(parent.real, link));
    const override = this.spec.overrides.get(inside);
    if (typeof override === "string" || this.madeFolders.has(inside))
      return { real, isFolder: typeof override !== "string" };
    if (override === null) return undefined;
    const onDisk = this.pathOnDisk(file);
    const stat = bestEffort(() => fs.lstatSync(onDisk, { throwIfNoEntry: false }));
    if (stat?.isSymbolicLink()) return this.locate(path.resolve(parent.real, fs.readlinkSync(onDisk)));
    if (stat) return stat.isFile() || stat.isDirectory() ? { real, isFolder: stat.isDirectory() } : undefined;
    return this.workspaceLink(inside);
  }

  /** Finds a monorepo's package by its name, even before an install has linked it into node_modules. */
  private workspaceLink(file: string): Found | undefined {
    const [match, name = ""] = /^node_modules(?:\/(@[^/]+(?:\/[^/]+)?|[^/]+))?$/.exec(file) ?? [];
    if (match === undefined) return undefined;
    const packages = (this.packages ??= this.workspacePackages());
    const folder = packages.get(name);
    if (folder !== undefined) return { real: folder, isFolder: true };
    const isScope = [...packages.keys()].some((other) => name === "" || other.startsWith(`${name}/`));
    return isScope ? { real: this.absolute(file), isFolder: true } : undefined;
  }

  private workspacePackages(): Map<string, string> {
    const top = this.absolute("package.json");
    const hasWorkspaces =
      /"workspaces"\s*:/.test(this.readFile(top) ?? "") || this.fileExists(this.absolute("pnpm-workspace.yaml"));
    const manifests = hasWorkspaces
      ? this.ownFiles().filter((file) => file !== top && file.endsWith("/package.json"))
      : [];
    // If two packages have the same name, the one nearest the root wins.
    return new Map(
      manifests.toReversed().flatMap((file) => {
        const name = bestEffort(() => (JSON.parse(this.readFile(file) ?? "") as { name?: unknown }).name);
        return typeof name === "string" ? [[name, path.dirname(file)] as const] : [];
      }),
    );
  }
}
