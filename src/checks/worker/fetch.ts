// Fetches everything that a worker needs to check out a commit. It asks only for what it lacks.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { getOrCreate, listSome, unique } from "../../base/collections.js";
import { joinPath } from "../../base/paths.js";
import { PLAIN_INDEX } from "../../git/checkout/index-file.js";
import { lineTerminated, nulTerminated, type Git } from "../../git/exec/git.js";
import { checkoutAt } from "../../git/repository.js";
import type { GitSession } from "../../git/session.js";
import { MODE } from "../../model/entry.js";
import { MfcError } from "../../model/errors/errors.js";
import { forEachChunk, lstat, makeParent, removeTree, writeNew } from "../../system/plain-files.js";
import type { Originals } from "../../workspace/supply/dependencies.js";
import type { Open, Start } from "../remote/protocol.js";
import { ask, receiveFiles, receivePack, type WorkerChannel } from "./receive.js";
import type { Store } from "./store.js";

interface Fetching {
  start: Start;
  store: Store;
  channel: WorkerChannel;
  session: GitSession;
  /** A folder that gets a `.git` file at the path of each submodule that the user has. */
  submodules: string;
}

/** The repository itself, or one of its submodules. */
interface Part {
  submodule?: string;
  tree: string;
}

interface Listed {
  mode: string;
  id: string;
  path: string;
}

/** Fetches the commit, and returns the worker's copies of the files that `runner.copy` names. */
export async function fetchCommit(fetching: Fetching, { head, base, tree, copies }: Open): Promise<Originals[]> {
  const { start, store, channel, session } = fetching;
  const { git, gitDir } = store.repository;
  const commits = unique([head ?? [], base ?? []].flat());
  const held = store.held();
  const hasPublished = held.publishedKey === start.publishedKey;
  const tips = unique([...held.tips, ...(hasPublished ? [] : Object.values(held.published))]);
  store.noteHistory(commits, await receivePack(channel, git, { wants: "history", tips, hasPublished }));
  removeTree(fetching.submodules);
  await fetchMissing(fetching, commits);
  if (head !== null) await fetchForCheckout(fetching, { tree });

  const originals: Originals[] = [];
  for (const [file, key] of copies) {
    const root = store.placeOfCopy(key);
    if (!lstat(root)) {
      const partial = session.scratch();
      await receiveFiles(channel, partial, { wants: "copy", path: file });
      makeParent(root);
      fs.renameSync(partial, root);
    }
    originals.push({ checkout: checkoutAt(git, root, gitDir), paths: [file] });
  }
  return originals;
}

/**
 * Fetches the objects that the trees of `commits` still lack. A partial clone's history leaves some out, and a
 * submodule's history is not sent at all.
 */
async function fetchMissing({ store, channel }: Fetching, commits: string[], submodule?: string): Promise<void> {
  const { git } = store.repository;
  for (let last = ""; ;) {
    const ids = await missingFrom(git, commits);
    if (ids.length === 0) return;
    if (ids.join() === last) throw new MfcError("GIT_FAILED", `These objects did not arrive: ${listSome(ids)}.`);
    last = ids.join();
    await receivePack(channel, git, { wants: "objects", submodule, ids });
  }
}

/** Call this again after each fetch: the objects inside a missing tree only show once that tree has arrived. */
async function missingFrom(git: Git, commits: string[]): Promise<string[]> {
  const missingAmong = async (ids: string[]): Promise<string[]> => {
    const found = await git.text(["cat-file", "--batch-check"], { input: lineTerminated(ids) });
    return found.match(/^\w+(?= missing$)/gm) ?? [];
  };
  const absent = await missingAmong(commits);
  if (absent.length > 0 || commits.length === 0) return absent;
  const texts = await git.text(["cat-file", "--batch"], { input: lineTerminated(commits) });
  const trees = unique(Array.from(texts.matchAll(/^\w+ commit \d+\ntree (\w+)$/gm), ([, id = ""]) => id));
  const absentTrees = await missingAmong(trees);
  if (absentTrees.length > 0) return absentTrees;
  const listed = await git.text(["rev-list", "--objects", "--quiet", "--missing=print", ...trees]);
  return listed.match(/(?<=^\?)\w+/gm) ?? [];
}

async function fetchForCheckout(fetching: Fetching, part: Part): Promise<void> {
  const { store, channel, submodules } = fetching;
  const { git, gitDir } = store.repository;
  const listed = (await git.fields(["ls-tree", "-r", "-z", part.tree])).map((line): Listed => {
    const [, mode = "", id = "", file = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(line) ?? [];
    return { mode, id, path: file };
  });
  await fetchFiltered(fetching, part, listed);
  if (!listed.some((entry) => entry.path === ".gitmodules")) return;
  for (const { id: commit, path: file } of listed.filter(({ mode }) => mode === MODE.submodule)) {
    const submodule = joinPath(part.submodule ?? "", file);
    const { has } = await ask(channel, { wants: "submodule", submodule, commit });
    if (has !== "nothing") writeNew(path.join(submodules, submodule, ".git"), `gitdir: ${gitDir}\n`);
    if (has !== "commit") continue;
    await fetchMissing(fetching, [commit], submodule);
    await fetchForCheckout(fetching, { submodule, tree: commit });
  }
}

/**
 * Fetches LFS files, and refuses any other filter. Only the user has such a filter's program and keys, and without it
 * the files would be wrong.
 */
async function fetchFiltered(fetching: Fetching, part: Part, listed: Listed[]): Promise<void> {
  const { start, store, session } = fetching;
  const hasRules = start.attributes !== "" || listed.some((entry) => entry.path.endsWith(".gitattributes"));
  if (start.filters.length === 0 || !hasRules) return;
  const root = session.scratch();
  const place = { cwd: root, workTree: root, index: path.join(root, "index") };
  const git = store.repository.git.with(place).withSettings(...PLAIN_INDEX);
  const files = listed.filter(({ mode }) => mode !== MODE.link && mode !== MODE.submodule);
  await git.text(["read-tree", part.tree]);
  const input = nulTerminated(files.map((entry) => entry.path));
  const answers = await git.fields(["check-attr", "--cached", "-z", "--stdin", "filter"], { input });
  const byFilter = new Map<string, Listed[]>();
  for (const [at, entry] of files.entries()) getOrCreate(byFilter, answers[3 * at + 2] ?? "", () => []).push(entry);

  for (const [filter, entries] of [...byFilter].filter(([name]) => start.filters.includes(name))) {
    const names = listSome(entries.map((entry) => joinPath(part.submodule ?? "", entry.path)));
    if (filter !== "lfs") {
      const hint = "Run the checks here, with `git config mfc.runner false`.";
      throw new MfcError("RUNNER_FAILED", `Only your machine has the filter "${filter}" for ${names}.`, { hint });
    }
    if ((await git.attempt(["lfs", "version"])).status !== 0)
      throw new MfcError("RUNNER_FAILED", `It lacks git-lfs, for ${names}.`, { hint: "Install git-lfs there." });
    await fetchLfs(fetching, part, entries);
  }
}

async function fetchLfs({ store, channel, session }: Fetching, part: Part, entries: Listed[]): Promise<void> {
  const objects = path.join(store.repository.gitDir, "lfs/objects");
  const placeOf = (id: string): string => path.join(objects, id.slice(0, 2), id.slice(2, 4), id);
  const lacking = new Map<string, string>();
  const pointers = await Promise.all(entries.map(({ id }) => session.objects.reader.readIfSmall(id)));
  for (const [at, entry] of entries.entries()) {
    const [, id] =
      /^version .*\n(?:.*\n)*?oid sha256:([\da-f]{64})\r?$/m.exec(pointers[at]?.toString("utf8", 0, 1024) ?? "") ?? [];
    if (id !== undefined && !lstat(placeOf(id))) lacking.set(id, entry.path);
  }
  if (lacking.size === 0) return;
  const root = session.scratch();
  await receiveFiles(channel, root, { wants: "lfs", ...part, paths: [...lacking.values()] });
  for (const [id, file] of lacking) {
    const hash = createHash("sha256");
    forEachChunk(path.join(root, file), (chunk) => hash.update(chunk));
    // A different hash means that the file is only the pointer, because the user's settings skip its download.
    if (hash.digest("hex") !== id) continue;
    makeParent(placeOf(id));
    fs.renameSync(path.join(root, file), placeOf(id));
  }
}
