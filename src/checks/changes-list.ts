// The file that MFC_CHANGED_FILES names. A check that reads it may hold a rule for each change, such as that it touches the
// changelog, and so cannot judge a batch. Its command need not say so: a script that it calls may do the reading.
import fs from "node:fs";
import { nulTerminated } from "../git/exec/git.js";
import type { GitRepository } from "../git/repository.js";
import { Cache } from "../store/cache.js";
import { lstat } from "../system/plain-files.js";
import { writeOwn } from "../workspace/own-files.js";
import type { Workspace } from "../workspace/workspace.js";

const VARIABLE = "MFC_CHANGED_FILES";
const MOST_REMEMBERED = 100;
/** Older than the file, so that even a disk that seldom records a read records the first. */
const NEVER_READ = new Date(86_400_000);

type Repository = Pick<GitRepository, "stateDir">;

export class ChangesList {
  readonly file: string;

  constructor(
    private readonly workspace: Workspace,
    paths: string[],
  ) {
    this.file = writeOwn(workspace.folder, "changed-files", nulTerminated(paths));
    fs.utimesSync(this.file, NEVER_READ, new Date());
  }

  /**
   * On a disk that records no reads, it is `undefined` unless the caller `mustKnow`. The list then counts as read if a
   * tracked file names the variable.
   */
  async wasRead({ mustKnow }: { mustKnow: boolean }): Promise<boolean | undefined> {
    const showsRead = (): boolean => lstat(this.file)?.atimeMs !== NEVER_READ.getTime();
    if (showsRead()) return true;
    fs.readFileSync(this.file);
    if (showsRead()) return false;
    if (!mustKnow) return undefined;
    const { git, pristineIndex: index } = this.workspace;
    const search = ["grep", "--cached", "-qIF", VARIABLE, "--", ":!*.md", ":!.mfcrc"];
    return (await git.with({ index }).lookup(search)) !== null;
  }
}

export function namesChangesList({ run }: { run: string }): boolean {
  return run.includes(VARIABLE);
}

function readersOf({ stateDir }: Repository): Cache<string[]> {
  return new Cache(stateDir, "changes-list-readers", 1);
}

/** Going by its command, and by what it did the last time. */
export function readsChangesList(repository: Repository, check: { run: string }): boolean {
  return namesChangesList(check) || (readersOf(repository).read()?.includes(check.run) ?? false);
}

export function noteReading(repository: Repository, { run }: { run: string }, hasRead: boolean): void {
  const known = readersOf(repository).read() ?? [];
  if (known.includes(run) === hasRead) return;
  readersOf(repository).write(hasRead ? [...known, run].slice(-MOST_REMEMBERED) : known.filter((one) => one !== run));
}
