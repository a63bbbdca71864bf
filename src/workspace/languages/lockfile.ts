// How a lockfile is regenerated after a merge, and helpers that several lockfile formats share.

import { membersOf } from "../../base/json-object.js";
import type { Sides } from "../../git/objects/merge.js";
import { tomlValue } from "./project-files.js";

/** A package and the version that a lockfile fixes for it. The version of the lockfile's format counts as a pin too. */
export type Pin = [name: string, version: string];

export interface LockfileRecipe {
  /**
   * The command that updates the lockfile to match the manifests. It changes as few versions as it can, and runs no
   * install script.
   */
  command: (lockfile: string) => string[];
  /** The name of a manifest that the lockfile is made from, if that manifest belongs to another `Language`. */
  manifest?: string;
  env?: Record<string, string>;
  /** The text that the tool starts from. Without this, it gets git's markers and resolves them itself. */
  draft?: (lockfile: Sides<string>) => string;
  pins: (text: string) => Pin[];
  /** The file beside the lockfile that fixes the versions, if the lockfile does not. */
  pinnedIn?: string;
  /** The paths that can make the tool run a program, or send a token elsewhere. */
  settings?: RegExp;
  /** A file of the tool's settings that is often kept out of git, since it names a private registry. */
  localSettings?: string;
  /** A line to add to a settings file, in the temporary copy where the tool runs. */
  addedSettings?: [file: string, line: string];
}

export const FORMAT = "the lockfile's format";

/**
 * Gives our entries, after applying what their side added, changed or removed. If both sides changed an entry, ours
 * stays and the tool corrects it. Starting from our file alone would move their new packages to the newest versions.
 */
export function mergeEntries({ base, ours, theirs }: Sides<string[]>, keyOf: (entry: string) => string): string[] {
  const [before, after] = [base, theirs].map((all) => new Map(all.map((entry) => [keyOf(entry), entry])));
  const ourKeys = new Set(ours.map(keyOf));
  return [
    ...ours.flatMap((entry) => (before?.get(keyOf(entry)) === entry ? (after?.get(keyOf(entry)) ?? []) : entry)),
    ...theirs.filter((entry) => !ourKeys.has(keyOf(entry)) && !before?.has(keyOf(entry))),
  ];
}

export function splitSides({ base, ours, theirs }: Sides<string>, at: RegExp): Sides<string[]> {
  const split = (text: string): string[] => text.split(at).flatMap((entry) => entry.trim() || []);
  return { base: split(base), ours: split(ours), theirs: split(theirs) };
}

const PACKAGE_TABLE = /^(?=\[\[package\]\]|\[metadata\])/m;

function tablePin(table: string): Pin | undefined {
  const [found] = [tomlValue(table, "package")].flat();
  if (!table.startsWith("[[package]]")) return undefined;
  const { name, version, source } = membersOf(found);
  const text = (value: unknown): string => (typeof value === "string" ? value : "");
  // Cargo and uv end a git source's address with its commit, and Poetry has a key for that.
  const { git = source, resolved_reference: resolved } = membersOf(source);
  const commit = /#(\w+)$/.exec(text(git))?.[1] ?? text(resolved);
  return [text(name), [text(version), commit].filter(Boolean).join(" at ")];
}

/** For Cargo, uv and Poetry, whose lockfiles are TOML with a `[[package]]` table for each package. */
export const PACKAGE_TABLES: Pick<LockfileRecipe, "draft" | "pins"> = {
  draft(lockfile) {
    const keyOf = (table: string): string => tablePin(table)?.join(" ") ?? String(table.startsWith("[metadata]"));
    return `${mergeEntries(splitSides(lockfile, PACKAGE_TABLE), keyOf).join("\n\n")}\n`;
  },
  pins: (text) => [
    [FORMAT, /^version = (\d+)/m.exec(text)?.[1] ?? ""],
    ...text
      .split(PACKAGE_TABLE)
      .map(tablePin)
      .filter((pin) => pin !== undefined),
  ],
};
