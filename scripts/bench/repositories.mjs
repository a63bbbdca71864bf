// Where the repositories come from. A source has a `size`, and `open(name)` gives that checkout of it, as new.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { gitBytes } from "../verify/history.mjs";
import { Sandbox } from "../lib/sandbox.mjs";

/** Set last, so a repository that has it is complete. */
const START = "refs/bench/start";
/** The other side runs no checks of the repository's, so mfc must not either. */
const SETTINGS = { ".mfcrc": '{ "typecheck": false }\n' };
const FILES_IN_FOLDER = 20;

export function trackedFiles(repo) {
  return repo.git("ls-files", "-z").split("\0").slice(0, -1);
}

/** Packs the objects, and dates the files back so that git trusts its index. */
export function age(repo) {
  const past = new Date(Date.now() - 3_600_000);
  for (const file of trackedFiles(repo)) fs.lutimesSync(repo.path(file), past, past);
  repo.git("update-index", "-q", "--refresh");
  repo.git("repack", "-adq");
}

function opener(folder, make) {
  return (name = "main") => {
    const repo = new Sandbox(path.join(folder, name));
    if (!fs.existsSync(repo.path(`.git/${START}`))) {
      fs.rmSync(repo.root, { recursive: true, force: true });
      fs.mkdirSync(repo.root, { recursive: true });
      make(repo);
      repo.write({ ".git/info/exclude": "node_modules/\n" });
      age(repo);
      repo.git("update-ref", START, "HEAD");
    }
    for (const state of [".git/mfc", ".git/hooks", ".git/logs"])
      fs.rmSync(repo.path(state), { recursive: true, force: true });
    repo.git("reset", "-q", "--hard", START);
    repo.git("worktree", "prune");
    repo.git("prune");
    return repo;
  };
}

/** About 1 kB each, in folders three deep. */
function* filesOf(size) {
  yield* Object.entries(SETTINGS);
  for (let index = 1; index < size; index++) {
    const folder = Math.floor(index / FILES_IN_FOLDER);
    const lines = Array.from(
      { length: 10 + (index % 31) },
      (_, line) => `export const value${line} = compute(${index}, "${((index + 1) * (line + 7919)).toString(36)}");\n`,
    );
    yield [`packages/p${Math.floor(folder / 50)}/m${folder % 50}/file${index}.js`, lines.join("")];
  }
}

export function generated(size, store) {
  const make = (repo) => {
    Sandbox.create(repo.root);
    const entries = [...filesOf(size)].map(([file, text]) => `M 100644 inline ${file}\ndata ${text.length}\n${text}\n`);
    const input = `commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 5\nstart\n${entries.join("")}`;
    execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.root, input });
    repo.git("reset", "-q", "--hard");
  };
  return { size, open: opener(path.join(store, `mfc-bench-${size}`), make) };
}

/** `undefined` unless `original` is a repository with a commit. It is only read. */
export function given(original, folder) {
  const listing = gitBytes({ root: original }, ["ls-tree", "-r", "--full-tree", "HEAD"]);
  const make = (repo) => {
    const common = new Sandbox(original).git("rev-parse", "--path-format=absolute", "--git-common-dir");
    repo.git("clone", "-q", "--no-hardlinks", "--template=", common, ".");
    repo.git("remote", "remove", "origin");
    repo.git("checkout", "-q", "-B", "main", new Sandbox(original).head());
    repo.write(SETTINGS);
    repo.git("add", "-f", ...Object.keys(SETTINGS));
    repo.git("commit", "-q", "--allow-empty", "-m", "Set up the benchmark");
  };
  const openClean = opener(path.join(folder, "given"), make);
  const open = ({ withDependencies } = {}) => {
    const repo = openClean();
    // The benchmark's own settings turn the type check off.
    if (withDependencies) repo.commit({ ".mfcrc": `{} // ${Date.now()}\n` });
    if (withDependencies && !fs.existsSync(repo.path("node_modules"))) {
      fs.cpSync(path.join(original, "node_modules"), repo.path("node_modules"), {
        recursive: true,
        verbatimSymlinks: true,
      });
    }
    return repo;
  };
  return listing && { size: listing.toString().split("\n").length - 1, open };
}
