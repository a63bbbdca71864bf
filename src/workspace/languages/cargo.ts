import path from "node:path";
import { unique } from "../../base/collections.js";
import { ancestorsOf, isWithin, joinPath, splitPath } from "../../base/paths.js";
import { OUTPUT_FOLDER, type Language, type SuppliedFolder } from "./language.js";
import { PACKAGE_TABLES } from "./lockfile.js";
import { has, textOf, tomlValue } from "./project-files.js";

/**
 * Cargo's two settings for where it writes, each with its variables. The first variable overrides every other source.
 */
const FOLDERS = {
  "target-dir": ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"],
  "build-dir": ["CARGO_BUILD_BUILD_DIR"],
};

export const cargo: Language = {
  manifests: /(?:^|\/)Cargo\.(toml|lock)$/,
  lockfiles: /(?:^|\/)Cargo\.lock$/,
  relock: {
    "Cargo.lock": {
      ...PACKAGE_TABLES,
      command: () => ["cargo", "update", "--workspace"],
      settings: /(?:^|\/)(\.cargo\/config|rust-toolchain)(\.toml)?$/,
    },
  },
  fetchesItself: true,
  plainInstall: /^cargo fetch( -\S+)*$/,
  // Cargo knows which sources its output came from, but does not remove what an older build script wrote.
  output: { find: targetFolders, outdatedBy: /(?:^|\/)build\.rs$/ },
  settings,
  suggest(root) {
    const manifest = textOf(root, "Cargo.toml");
    // If the workspace's top is a package too, a plain `cargo test` leaves out the other members.
    const run = tomlValue(manifest, "workspace") ? "cargo test --workspace" : "cargo test";
    return manifest ? { checks: [{ name: "test", run }] } : undefined;
  },
};

function packageFolders(manifests: string[]): string[] {
  return manifests.map(splitPath).flatMap(([folder, name]) => (name === "Cargo.toml" ? folder : []));
}

/** Maven also writes to `target`, and its output is not safe to keep. */
function targetFolders(root: string, manifests: string[]): string[] {
  return packageFolders(manifests).flatMap((folder) =>
    has(root, folder, "pom.xml") ? [] : joinPath(folder, "target"),
  );
}

/**
 * Gives the folder its own output directory in place of a shared one. Cargo cannot tell two copies of a project apart
 * there, so each would run the other's code.
 */
function settings({ root, own, manifests, env }: SuppliedFolder): NodeJS.ProcessEnv {
  const packages = packageFolders(manifests).map((folder) => path.join(root, folder));
  if (packages.length === 0) return {};
  const homes = unique([
    ...packages.flatMap((folder) => [...ancestorsOf(folder), folder]).map((folder) => `${folder}/.cargo`),
    env["CARGO_HOME"] ?? `${env["HOME"]}/.cargo`,
  ]);
  const files = homes.flatMap((home) => ["config.toml", "config"].map((name) => ({ home, text: textOf(home, name) })));
  const isShared = (from: string, value: unknown): boolean =>
    typeof value === "string" &&
    (value.startsWith("{cargo-cache-home}") ||
      !isWithin(path.resolve(from, value.replace("{workspace-root}", root)), root));
  return Object.fromEntries(
    Object.entries(FOLDERS).flatMap(([key, names]) => {
      const named = names.map((name) => env[name]).find(Boolean);
      const shares = named
        ? isShared(root, named)
        : files.some(({ home, text }) => isShared(path.dirname(home), tomlValue(text, "build", key)));
      return shares ? [[names[0], path.join(own, OUTPUT_FOLDER, `cargo-${key}`)]] : [];
    }),
  ) as NodeJS.ProcessEnv;
}
