import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import path from "node:path";
import { ifReadable, type CopyRules } from "../../system/copy-tree.js";
import { Redirects, type Mention, type Redirect } from "../../system/redirects.js";
import type { Checkout } from "../../git/repository.js";
import { isTracked } from "./dependencies.js";

const LARGEST_TEXT = 32 * 2 ** 20;
/** In a longer text, looking every path up on the disk would be slow, so only a folder's real path is looked for. */
const LONGEST_SEARCHED = 100_000;

/** A package's own files are too many to read. What installers write about the project lies beside them. */
const IN_A_PACKAGE = /\/(?:node_modules|site-packages)\/(?!\.bin\/)[^/]+\/(?!direct_url\.json$|.*\.bin\/[^/]+$)/;
const INSTALLED = /\/(?:node_modules|site-packages)(?:\/|$)/;
const PLUG_AND_PLAY = /\/\.pnp\.(?:c?js|data\.json)$/;

/** Under these rules, a link or a text that leads into a redirected folder leads into its stand-in. `accepts` may keep a path as it is, except in an installed package, which could then load the wrong code. */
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
      if (PLUG_AND_PLAY.test(source)) return movePackageMap(text, path.dirname(source), path.dirname(copy), redirects);
      if (size > LONGEST_SEARCHED && !redirects.pairs.some(([from]) => text.includes(from))) return undefined;
      const changed = redirects.apply(text, INSTALLED.test(copy) ? undefined : accepts);
      return changed === text ? undefined : keepRunnable(text, changed);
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

/** A `#!` line cannot hold a path with a space, so such a Python script starts through the shell, as pip has it. */
function keepRunnable(before: string, after: string): string {
  const hadNoSpace = /^#!\S+\/python[\d.]*\n/.test(before);
  return hadNoSpace ? after.replace(/^#!(.* .*)\n/, `#!/bin/sh\n'''exec' "$1" "$0" "$@"\n' '''\n`) : after;
}

/** Yarn gives each package's place from the project, even in its global cache. A virtual path has a count for `../`. */
function movePackageMap(text: string, from: string, to: string, redirects: Redirects): string {
  const moved = (base: string, way: string): string =>
    path.relative(path.join(to, base), redirects.apply(path.join(from, base, way)));
  return text.replace(/(?<="packageLocation": *")[^"]+/g, (place) => {
    const [, base, name, ups, rest = ""] = /^(.*)(\/__virtual__\/[^/]+)\/(\d+)\/(.*)$/.exec(place) ?? [];
    if (base === undefined) return place.startsWith("../") ? `${moved(".", place)}/` : place;
    const [, steps = "", down] = /^((?:\.\.\/)*)(.*)$/.exec(`${moved(base, "../".repeat(Number(ups)) + rest)}/`) ?? [];
    return `${base}${name}/${steps.length / 3}/${down === "/" ? "" : down}`;
  });
}
