import type { InstalledPackage } from "./language.js";

/** The `installed` packages that have one of the `names`, except those that a package which stays needs. */
export function unneeded(installed: InstalledPackage[], names: string[]): InstalledPackage[] {
  let going = installed.filter(({ name }) => names.includes(name));
  let staying = installed.filter(({ name }) => !names.includes(name));
  while (going.length > 0 && staying.length > 0) {
    const needed = new Set(staying.flatMap(({ needs }) => needs()));
    staying = going.filter(({ name }) => needed.has(name));
    going = going.filter(({ name }) => !needed.has(name));
  }
  return going;
}
