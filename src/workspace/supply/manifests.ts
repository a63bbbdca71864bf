import path from "node:path";
import { splitPath } from "../../base/paths.js";
import { withoutBom } from "../../base/text.js";
import type { Language, Unmet } from "../languages/language.js";
import { LANGUAGES } from "../languages/languages.js";

export function languageOf(manifest: string): Language | undefined {
  return LANGUAGES.find(({ manifests }) => manifests.test(manifest));
}

/**
 * Whether a change to `file` may change what should be installed. That includes a file that the `setup` command names.
 */
export function isManifest(file: string, setup = ""): boolean {
  const isNamed =
    setup.includes(file) && setup.split(/[\s"'=;&|<>()]+/).some((word) => word.replace(/^\.\//, "") === file);
  return isNamed || languageOf(file) !== undefined;
}

/** Whether the build tool itself fetches what this manifest names. */
export function fetchesItself(manifest: string): boolean {
  return languageOf(manifest)?.fetchesItself ?? false;
}

/** Whether the copied dependencies and the usual install have nothing to do with this manifest. */
export function needsNoInstall(manifest: string): boolean {
  return fetchesItself(manifest) || (languageOf(manifest)?.neverInstalled?.test(manifest) ?? false);
}

export function isLockfile(manifest: string): boolean {
  return languageOf(manifest)?.lockfiles.test(manifest) ?? false;
}

/**
 * The part of a manifest that affects what is installed. Two versions with the same essence need the same dependencies.
 */
export function essenceOf(manifest: string, text: string): string {
  const plain = withoutBom(text);
  return languageOf(manifest)?.essence?.(splitPath(manifest)[1], plain) ?? plain;
}

/** The packages that a manifest asks for, and that the checkout at `root` lacks or has at another version. */
export function unmetBy(root: string, manifest: string, text: string): Unmet[] {
  const [folder, name] = splitPath(manifest);
  const finders = languageOf(manifest)?.unmet ?? {};
  return (finders[name] ?? finders[path.extname(name)])?.(root, folder, text) ?? [];
}

/** Whether a set-up command does no more than install from the manifests. */
export function isPlainInstall(command: string): boolean {
  const harmless = /^((echo|mkdir|touch) [^$`<|]*(\$\w+[^$`<|]*)*|)$/;
  const patterns = [harmless, ...LANGUAGES.map(({ plainInstall }) => plainInstall)];
  return command.split(/&&|;|\n/).every((step) => patterns.some((pattern) => pattern.test(step.trim())));
}
