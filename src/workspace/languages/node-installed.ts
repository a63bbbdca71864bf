// What a package.json names, and what a node_modules folder holds.
import path from "node:path";
import { membersOf } from "../../base/json-object.js";
import { ancestorsOf, joinPath } from "../../base/paths.js";
import { lstatIfReadable } from "../../system/copy-tree.js";
import type { InstalledPackage, PackageSearch } from "./language.js";
import { parseJson, pathsIn, textOf } from "./project-files.js";

const KINDS = ["dependencies", "optionalDependencies", "peerDependencies"];

/** The package's own name is among them, since a monorepo links its packages whether or not anything asks for them. */
export function namesInPackage(name: string, text: string): string[] | undefined {
  const parsed = name === "package.json" ? parseJson(text) : {};
  if (parsed === undefined) return undefined;
  const fields = membersOf(parsed);
  const asked = [...KINDS, "devDependencies"].flatMap((kind) => Object.keys(membersOf(fields[kind])));
  return typeof fields["name"] === "string" ? [fields["name"], ...asked] : asked;
}

/** Each place where code in `folder` would look for a node_modules, nearest first. */
export function moduleFolders(root: string, folder: string): string[] {
  return ["", ...ancestorsOf(joinPath(folder, "package.json"))]
    .map((one) => path.join(root, one, "node_modules"))
    .toReversed();
}

/** The packages in each node_modules that code in `folder` can import from. */
export function installedModules({ root, folder, copies }: PackageSearch): InstalledPackage[] {
  return moduleFolders(root, folder)
    .filter((modules) => copies.includes(modules))
    .flatMap((modules) =>
      packagesIn(modules).map((place) => ({
        name: path.relative(modules, place),
        needs: () => needsOf(place),
        files: () => [place],
      })),
    );
}

/** Nothing behind a link is listed, because the link may lead out of the workspace. */
function packagesIn(modules: string): string[] {
  if (!isFolder(modules)) return [];
  return pathsIn(modules).flatMap((place) => (path.basename(place).startsWith("@") ? packagesIn(place) : place));
}

/** What the package needs, and what the packages that are nested in it need. */
function needsOf(place: string): string[] {
  const fields = membersOf(parseJson(textOf(place, "package.json")));
  const isOptionalPeer = (kind: string, name: string): boolean =>
    kind === "peerDependencies" && !!membersOf(membersOf(fields["peerDependenciesMeta"])[name])["optional"];
  const own = KINDS.flatMap((kind) => Object.keys(membersOf(fields[kind])).filter((one) => !isOptionalPeer(kind, one)));
  return isFolder(place) ? [...own, ...packagesIn(path.join(place, "node_modules")).flatMap(needsOf)] : own;
}

function isFolder(place: string): boolean {
  return lstatIfReadable(place)?.isDirectory() ?? false;
}
