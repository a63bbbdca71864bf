// The object database of one day's snapshots. A hook writes blobs itself, since starting git would cost more.

import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { askGit } from "../../git/uncommitted-files.js";
import { objectsIn } from "../../store/snapshot-store.js";
import { listFolder, lstat, makeParent, replaceFile } from "../../system/plain-files.js";

export class DayObjects {
  private readonly folder: string;

  constructor(
    day: string,
    private readonly place: { root: string; env: NodeJS.ProcessEnv; objectFormat: string; repositoryObjects: string },
  ) {
    this.folder = objectsIn(day);
    fs.mkdirSync(path.join(this.folder, "pack"), { recursive: true });
  }

  writeBlob(bytes: Buffer): string {
    const object = Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]);
    const id = createHash(this.place.objectFormat).update(object).digest("hex");
    const file = this.looseFile(id);
    // A power cut can leave an empty file.
    if (lstat(file)?.size) return id;
    makeParent(file);
    // Git names its temporary objects like this. If a kill leaves one behind, it is removed with the day's folder.
    const partial = path.join(this.folder, `tmp_obj_${randomUUID()}`);
    replaceFile(file, process.getBuiltinModule("node:zlib").deflateSync(object, { level: 1 }), { partial });
    return id;
  }

  /** Copies the objects that are reachable from `head` but not from `known`. Returns false if git failed. */
  keepCommits(head: string, known: string[]): boolean {
    const { root, env } = this.place;
    const selection = ["--objects", "--missing=allow-any", "--ignore-missing", head, "--not", ...known, "--"];
    const input = askGit(root, env, ["rev-list", ...selection]);
    if (!input) return input !== undefined;
    // Git writes a temporary pack in its object directory and then renames it, so that directory must be this folder.
    const variables = {
      GIT_OBJECT_DIRECTORY: this.folder,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(this.place.repositoryObjects),
    };
    return this.pack(input, variables);
  }

  /** Packs the loose blobs, so that versions of one file are stored as deltas. */
  compact(): void {
    const ids = listFolder(this.folder)
      .filter((name) => name.length === 2)
      .flatMap((start) => listFolder(path.join(this.folder, start)).map((rest) => start + rest))
      .filter((id) => /^[\da-f]+$/.test(id));
    if (!this.pack(ids.map((id) => `${id}\n`).join(""), { GIT_OBJECT_DIRECTORY: this.folder })) return;
    for (const id of ids) fs.rmSync(this.looseFile(id), { force: true });
  }

  private pack(input: string, variables: NodeJS.ProcessEnv): boolean {
    const args = ["pack-objects", "-q", "--delta-base-offset", path.join(this.folder, "pack/pack")];
    return askGit(this.place.root, this.place.env, args, { input, variables }) !== undefined;
  }

  private looseFile(id: string): string {
    return path.join(this.folder, id.slice(0, 2), id.slice(2));
  }
}
