import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import type { Checkout } from "../../git/repository.js";
import { ifReadable, type CopyRules } from "../../system/copy-tree.js";
import { Redirects, type Mention, type Redirect } from "../../system/redirects.js";
import { LANGUAGES } from "../languages/languages.js";
import { isTracked } from "./dependencies.js";

const LARGEST_TEXT = 32 * 2 ** 20;
/**
 * Looking up every path of a longer text on the disk would be slow, so it is first searched for the folders' real
 * paths.
 */
const LONGEST_SEARCHED = 100_000;

const PACKAGES = LANGUAGES.flatMap(({ packageFolder }) => packageFolder ?? []).join("|");
const INSTALLED = new RegExp(`/(?:${PACKAGES})(?:/|$)`);
/**
 * A package's own files are too many to read, so they are copied unchanged. The exceptions are the files in which
 * installers mention the project. One is the list of files to uninstall, through which an installer would delete the
 * originals.
 */
const IN_A_PACKAGE = new RegExp(`/(?:${PACKAGES})/(?!\\.bin/)[^/]+/(?!(?:direct_url\\.json|RECORD)$|.*\\.bin/[^/]+$)`);

/**
 * Rules for copying that apply `redirects` to each link, and to each path in a text. `accepts` may refuse to redirect a
 * path, except in an installed package, which could then load the wrong code.
 */
export function copyRules(redirects: Redirects, accepts?: (mention: Mention) => boolean): CopyRules {
  return {
    redirect: (target, copy) => redirects.apply(target, INSTALLED.test(copy) ? undefined : accepts),
    // Anything else may be build output that was made from other sources, so it must not look up to date.
    keepsTime: (copy) => INSTALLED.test(copy),
    rewrite(source, copy, size) {
      if (size > LARGEST_TEXT || IN_A_PACKAGE.test(copy)) return undefined;
      const bytes = fs.readFileSync(source);
      if (bytes.includes(0) || !isUtf8(bytes)) return undefined;
      const text = bytes.toString();
      const [special] = LANGUAGES.flatMap(
        (language) => language.rewriteCopy?.({ source, copy, text }, redirects) ?? [],
      );
      if (special !== undefined) return special;
      if (size > LONGEST_SEARCHED && !redirects.pairs.some(([from]) => text.includes(from))) return undefined;
      const changed = redirects.apply(text, INSTALLED.test(copy) ? undefined : accepts);
      return changed === text ? undefined : changed;
    },
  };
}

/**
 * Gives the original to copy for each of `paths` in a checkout. A link is followed, so that no command can write to the
 * user's files through the copy. A link to tracked files stays a link, since the folder has its own version of those.
 */
export async function sourcesOf({ root, git }: Checkout, paths: string[]): Promise<Map<string, string>> {
  const sources = new Map<string, string>();
  for (const file of paths) {
    const given = path.join(root, file);
    const real = ifReadable(() => fs.realpathSync(given));
    if (real !== undefined) sources.set(file, real !== given && (await isTracked(git, root, real)) ? given : real);
  }
  return sources;
}

/**
 * Redirects each of `checkouts` to `root`, and each of `sources` that lies outside them to its copy. Paths into git's
 * folder are left alone.
 */
export function redirectsInto(
  root: string,
  { checkouts, commonDir }: { checkouts: string[]; commonDir: string },
  sources: Map<string, string>,
): Redirects {
  const elsewhere = [...sources].filter(([file, source]) => !checkouts.includes(source.slice(0, -file.length - 1)));
  return new Redirects([
    [root, root],
    [commonDir, commonDir],
    ...checkouts.map((checkout): Redirect => [checkout, root]),
    ...elsewhere.map(([file, source]): Redirect => [source, path.join(root, file)]),
  ]);
}
