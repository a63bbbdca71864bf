import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import type { Checkout } from "../../git/repository.js";
import { ifReadable, type CopyRules } from "../../system/copy-tree.js";
import { Redirects, type Mention, type Redirect } from "../../system/redirects.js";
import { LANGUAGES } from "../languages/languages.js";
import { isTracked } from "./dependencies.js";

const LARGEST_TEXT = 32 * 2 ** 20;
/** In a longer text, looking every path up on the disk would be slow, so only a folder's real path is looked for. */
const LONGEST_SEARCHED = 100_000;

const PACKAGES = LANGUAGES.flatMap(({ packageFolder }) => packageFolder ?? []).join("|");
const INSTALLED = new RegExp(`/(?:${PACKAGES})(?:/|$)`);
/**
 * A package's own files are too many to read. What installers write about the project lies beside them. That includes
 * the list of files to uninstall, through which an installer would delete the originals.
 */
const IN_A_PACKAGE = new RegExp(`/(?:${PACKAGES})/(?!\\.bin/)[^/]+/(?!(?:direct_url\\.json|RECORD)$|.*\\.bin/[^/]+$)`);

/**
 * Under these rules, a link or a text that leads into a redirected folder leads into its stand-in. `accepts` may keep a
 * path as it is, except in an installed package, which could then load the wrong code.
 */
export function copyRules(redirects: Redirects, accepts?: (mention: Mention) => boolean): CopyRules {
  return {
    redirect: (target, copy) => redirects.apply(target, INSTALLED.test(copy) ? undefined : accepts),
    // Anything else may be build output, made from other sources than the worktree's.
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
 * What to copy for each of `paths` in a checkout. A link is followed, so that the copy is no way into the user's files,
 * unless it leads to tracked ones, which the worktree has itself.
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

/** Leads from each of `checkouts`, and from each of `sources` that lies elsewhere, into `root`. Git's folder stays. */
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
