import path from "node:path";
import { unique } from "../../base/collections.js";
import { ancestorsOf } from "../../base/paths.js";
import type { Checkout } from "../repository.js";

const DEPENDENCY_FOLDERS = new Set(["node_modules"]);

const MANIFESTS =
  /^(package(-lock)?\.json|npm-shrinkwrap\.json|yarn\.lock|pnpm-(lock|workspace)\.yaml|bun\.lockb?|requirements.*\.txt|pyproject\.toml|(poetry|uv|Pipfile|Gemfile|composer|Cargo)\.lock|Pipfile|Gemfile|composer\.json|Cargo\.toml|go\.(mod|sum))$/;

/** Whether a change to `file` may change which dependencies should be installed. */
export function isManifest(file: string): boolean {
  return MANIFESTS.test(path.posix.basename(file));
}

function fromTop(glob: string): string {
  return glob.replace(/^\.?\//, "").replace(/\/+$/, "");
}

/** What `findDependencies` finds, as lines of a .gitignore. */
export function dependencyPatterns(globs: string[]): string[] {
  return [...DEPENDENCY_FOLDERS, ...globs.map((glob) => `/${fromTop(glob)}`)];
}

/** The untracked paths that a worktree needs from the checkout: every node_modules, and whatever `globs` match. */
export async function findDependencies(checkout: Checkout, globs: string[]): Promise<string[]> {
  const untracked = async (specs: string[]): Promise<string[]> => {
    const listed = await checkout.git.fields(["ls-files", "-z", "--others", "--directory", "--", ...specs]);
    return listed.map((file) => file.replace(/\/$/, ""));
  };
  const specs = globs.flatMap((glob) => {
    const pattern = fromTop(glob);
    return [`:(glob)${pattern}`, `:(glob)${pattern}/`];
  });
  const [all, wanted] = await Promise.all([untracked([]), specs.length > 0 ? untracked(specs) : []]);
  const found = new Set([...all.filter((file) => DEPENDENCY_FOLDERS.has(path.posix.basename(file))), ...wanted]);
  return unique(found).filter((file) => !ancestorsOf(file).some((folder) => found.has(folder)));
}

/** What the checkout has that no commit will: its ignored files and folders, and its dependencies. */
export async function findIgnored(checkout: Checkout): Promise<string[]> {
  const rules = ["--exclude-standard", ...[...DEPENDENCY_FOLDERS].map((name) => `--exclude=${name}`)];
  const listed = await checkout.git.fields(["ls-files", "-z", "--others", "--ignored", "--directory", ...rules]);
  return listed.map((file) => file.replace(/\/$/, ""));
}
