import path from "node:path";
import { ancestorsOf, isWithin } from "../../base/paths.js";
import { removeTree, writeNew } from "../../system/plain-files.js";
import type { Language, SuppliedFolder } from "./language.js";
import { mergeEntries, splitSides, type LockfileRecipe, type Pin } from "./lockfile.js";
import { has, textOf } from "./project-files.js";

/** A relative path in go.work, with or without quotes. */
const RELATIVE_PATH = /(?<=^|[\s(])(?:"(\.\.?(?:\/[^"]*)?)"|(\.\.?(?:\/[^\s)]*)?)(?=$|[\s)]))/gm;

/** go.sum has only checksums. The versions are those of go.mod. */
const GO_SUM: LockfileRecipe = {
  command: () => ["go", "mod", "tidy"],
  draft: (lockfile) => `${mergeEntries(splitSides(lockfile, /\n/), (line) => line).join("\n")}\n`,
  pinnedIn: "go.mod",
  pins: (text) =>
    [...text.matchAll(/^(?:require)?[ \t]+(\S+) (v\S+)/gm)].map(([, name = "", version = ""]): Pin => [name, version]),
};

export const go: Language = {
  manifests: /(?:^|\/)go\.(mod|sum|work)$/,
  lockfiles: /(?:^|\/)go\.sum$/,
  relock: { "go.sum": GO_SUM },
  fetchesItself: true,
  plainInstall: /^go mod download$/,
  installedIfIgnored: /(?:^|\/)go\.work(\.sum)?$/,
  settings,
  readsOutside: (folder) => outerWorkFile(folder) !== undefined,
  suggest(root) {
    // `./...` stops at the top of each module.
    if (has(root, "go.work")) return { checks: [{ name: "test", run: "go test $(go list -m -f '{{.Path}}/...')" }] };
    return has(root, "go.mod") ? { checks: [{ name: "test", run: "go test ./..." }] } : undefined;
  },
};

/** The go.work file outside the repository that Go would use in the checkout, if there is one. */
function outerWorkFile({ root, source, env, hasFileEndingIn }: SuppliedFolder): string | undefined {
  const named = env["GOWORK"];
  if (!source || !hasFileEndingIn("go.mod")) return undefined;
  if (named) return path.isAbsolute(named) && !isWithin(named, root) ? named : undefined;
  if (has(root, "go.work")) return undefined;
  return ancestorsOf(source.root)
    .map((folder) => `${folder}/go.work`)
    .findLast((file) => has(file));
}

/** An outer go.work names the checkout's modules, so the folder gets a copy that names its own. */
function settings(folder: SuppliedFolder): NodeJS.ProcessEnv {
  const file = outerWorkFile(folder);
  if (file === undefined) return {};
  const { own, redirects } = folder;
  const text = redirects
    .apply(textOf(file))
    .replace(RELATIVE_PATH, (_, quoted?: string, bare?: string) =>
      JSON.stringify(redirects.apply(path.resolve(path.dirname(file), quoted ?? bare ?? ""))),
    );
  const copy = path.join(own, "go", "go.work");
  removeTree(path.dirname(copy));
  writeNew(copy, text);
  writeNew(`${copy}.sum`, textOf(`${file}.sum`));
  return { GOWORK: copy };
}
