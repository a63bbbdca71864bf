// The file that MFC_CHANGED_FILES names. A check that reads it may enforce a rule for each change, such as that every
// change touches the changelog, so it cannot be run on a batch. Its command may not show this, because a script that it
// calls can do the reading.
import fs from "node:fs";
import { nulTerminated } from "../git/exec/git.js";
import type { GitRepository } from "../git/repository.js";
import { Cache } from "../store/cache.js";
import { lstat } from "../system/plain-files.js";
import { writeOwn } from "../workspace/own-files.js";
import type { Workspace } from "../workspace/workspace.js";

const VARIABLE = "MFC_CHANGED_FILES";
const MOST_REMEMBERED = 100;
/**
 * The access time that the file starts with. It is older than the file, so that a disk mounted with `relatime` still
 * records the first read.
 */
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
   * Whether the check read the file. On a disk that records no access times, the answer is `undefined`, unless the
   * caller `mustKnow`. In that case the list counts as read if a tracked file mentions the variable.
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

/** Whether the check reads the list, judging by its command and by what it did in its last run. */
export function readsChangesList(repository: Repository, check: { run: string }): boolean {
  return namesChangesList(check) || (readersOf(repository).read()?.includes(check.run) ?? false);
}

export function noteReading(repository: Repository, { run }: { run: string }, hasRead: boolean): void {
  const known = readersOf(repository).read() ?? [];
  if (known.includes(run) === hasRead) return;
  readersOf(repository).write(hasRead ? [...known, run].slice(-MOST_REMEMBERED) : known.filter((one) => one !== run));
}
