// A worker's bare copy of one repository. It is a cache, which the workers of one machine share.
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { unique } from "../../base/collections.js";
import { Git, lineTerminated } from "../../git/exec/git.js";
import type { GitRepository } from "../../git/repository.js";
import { MfcError } from "../../model/errors/errors.js";
import { Cache } from "../../store/cache.js";
import { FileLock } from "../../system/lock.js";
import { listFolder, removeOlder, removeTree, replaceFile } from "../../system/plain-files.js";
import { cacheFolders, makeFirstUsable } from "../../workspace/location.js";
import type { Start } from "../remote/protocol.js";

const DAY_MS = 24 * 3_600_000;
const UNUSED_MS = 30 * DAY_MS;
const MOST_TIPS = 32;
const MOST_PACKS = 50;

/** The commits and refs that the store is known to have, each with its whole history. */
interface StoreContents extends Pick<Start, "depthKey" | "publishedKey" | "branches"> {
  /** Commits, the latest first. */
  tips: string[];
  published: Record<string, string>;
}

export class Store {
  readonly repository: GitRepository;
  private readonly folder: string;
  private readonly contents: Cache<StoreContents>;

  /** `own` is the worker's environment, and `env` the one for git and for commands. */
  constructor(
    private readonly start: Start,
    own: NodeJS.ProcessEnv,
    env: NodeJS.ProcessEnv,
  ) {
    const places = cacheFolders(own, "worker");
    const home = makeFirstUsable(places);
    if (home === undefined) {
      const hint = "Set XDG_CACHE_HOME for the worker to a folder that it can write to.";
      throw new MfcError("IO_ERROR", `Cannot make a private folder in ${places.join(" or ")}.`, { hint });
    }
    // The nodes of a cluster may share a home folder, and cannot all use the same installed packages.
    this.folder = path.join(home, `${start.repositoryId}-${process.platform}-${process.arch}`);
    const gitDir = path.join(this.folder, `${start.project}.git`);
    const stateDir = path.join(gitDir, "mfc");
    const git = new Git(env, { cwd: gitDir, gitDir });
    this.repository = { checkout: null, gitDir, commonDir: gitDir, stateDir, objectFormat: start.objectFormat, git };
    this.contents = new Cache(stateDir, "holdings", 1);
    fs.mkdirSync(stateDir, { recursive: true });
    touch(this.folder);
    removeOlder(home, UNUSED_MS);
  }

  /** A new path for a folder on the store's disk. A folder that a killed worker has left is removed after a week. */
  placeForScratch(): string {
    const parent = path.join(this.folder, "scratch");
    removeOlder(parent, 7 * DAY_MS);
    return path.join(parent, randomUUID());
  }

  /** The path of the copy with this key, whether or not it exists yet. A copy is removed a day after its last use. */
  placeOfCopy(key: string): string {
    const place = path.join(this.folder, "copies", key);
    if (fs.existsSync(place)) touch(place);
    return place;
  }

  /** Workers take turns to receive, so that the second need not fetch what the first already has. */
  async whileLocked<T>(signal: AbortSignal, receive: () => Promise<T>): Promise<T> {
    const lock = await FileLock.acquire(path.join(this.folder, "receiving"), () => {}, signal);
    try {
      const result = await receive();
      await this.tidy();
      return result;
    } catch (error) {
      if (signal.aborted || !(error instanceof MfcError) || error.code !== "GIT_FAILED") throw error;
      // The store may be damaged, so the next try fetches everything again.
      this.contents.remove();
      const hint = `Remove ${this.folder}, which is only a cache, then try again.`;
      throw new MfcError(error.code, error.message, { hint });
    } finally {
      lock.release();
    }
  }

  /** Creates the repository without `git init`, which would follow the machine's templates and default formats. */
  setUp(): void {
    const { objectFormat, filters, conversions, attributes, target } = this.start;
    const { gitDir } = this.repository;
    for (const name of ["objects/pack", "refs", "info"]) fs.mkdirSync(path.join(gitDir, name), { recursive: true });
    const lfs = "clean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\nprocess = git-lfs filter-process";
    const config = [
      `[core]\nrepositoryFormatVersion = 1\nbare = true\n[gc]\nauto = 0\n[maintenance]\nauto = false`,
      // No ref leads to a commit that is being checked, so `git gc` may delete nothing.
      `[extensions]\nobjectFormat = ${objectFormat}\npreciousObjects = true`,
      // A workspace checks its files out again when a filter's settings change.
      `[filter "mfc"]\nconversions = ${conversions}`,
      // LFS reads only what was sent, and leaves the pointer of a file that the user's settings skip.
      `[lfs]\nurl = ${JSON.stringify(`file://${gitDir}`)}\nskipDownloadErrors = true\nstorage = lfs`,
      ...(filters.includes("lfs") ? [`[filter "lfs"]\n${lfs}\nrequired = true`] : []),
    ];
    this.write("config", `${config.join("\n")}\n`);
    this.write("HEAD", `ref: ${target.ref === "HEAD" ? "refs/heads/main" : target.ref}\n`);
    this.write("info/attributes", attributes);
  }

  held(): StoreContents {
    const { depthKey } = this.start;
    const known = this.contents.read();
    return known?.depthKey === depthKey ? known : { depthKey, publishedKey: "", tips: [], branches: {}, published: {} };
  }

  /** Records a history that has arrived, and makes its refs those of the repository. */
  noteHistory(commits: string[], news: { published?: Record<string, string>; shallow?: string }): void {
    const { depthKey, publishedKey } = this.start;
    const { gitDir } = this.repository;
    const old = this.held();
    const [branches, published] = [{ ...old.branches, ...this.start.branches }, news.published ?? old.published];
    if (news.shallow === "") removeTree(path.join(gitDir, "shallow"));
    else if (news.shallow !== undefined) this.write("shallow", news.shallow);
    const refs = Object.entries({ ...branches, ...published }).map(([ref, id]) => `${id} ${ref}\n`);
    this.write("packed-refs", refs.join(""));
    // A ref that an earlier check has written would hide the real one.
    for (const name of listFolder(path.join(gitDir, "refs"))) removeTree(path.join(gitDir, "refs", name));
    const tips = unique([...commits, ...Object.values(this.start.branches), ...old.tips]).slice(0, MOST_TIPS);
    this.contents.write({ depthKey, publishedKey, tips, branches, published });
  }

  private write(name: string, text: string): void {
    replaceFile(path.join(this.repository.gitDir, name), text);
  }

  private async tidy(): Promise<void> {
    const { git, gitDir } = this.repository;
    const packs = path.join(gitDir, "objects/pack");
    removeOlder(path.join(this.folder, "copies"), DAY_MS);
    for (const name of listFolder(packs)) if (name.startsWith("tmp_")) removeTree(path.join(packs, name));
    const all = listFolder(packs).filter((name) => name.endsWith(".pack"));
    if (all.length <= MOST_PACKS) return;
    // Joins the smaller packs into one, including unreachable objects. `git repack` would need every history to be
    // complete.
    const sizeOf = (name: string): number => fs.statSync(path.join(packs, name)).size;
    const small = all.toSorted((a, b) => sizeOf(a) - sizeOf(b)).slice(0, -5);
    const input = lineTerminated(small);
    const made = await git.text(["pack-objects", "--stdin-packs", "--quiet", path.join(packs, "pack")], { input });
    const replaced = small.map((name) => path.parse(name).name).filter((name) => !made.includes(name.slice(5)));
    for (const name of listFolder(packs))
      if (replaced.includes(path.parse(name).name)) removeTree(path.join(packs, name));
  }
}

function touch(file: string): void {
  const now = new Date();
  fs.utimesSync(file, now, now);
}
