import fs from "node:fs";
import path from "node:path";
import { tolerate } from "../system/files.js";
import { SET_GROUP_ID, shareFolder } from "../system/shared-files.js";
import { IndexReader } from "./checkout/index-reader.js";
import { ObjectStore } from "./objects/object-store.js";
import type { GitRepository } from "./repository.js";
import { GitSettings } from "./settings.js";
import { gitVersion, type GitVersion } from "./exec/version.js";

/** What one operation shares across its git calls. */
export interface GitSession {
  repository: GitRepository;
  settings: GitSettings;
  objects: ObjectStore;
  indexes: IndexReader;
  version(): Promise<GitVersion>;
  /** Makes a new, empty folder, which is removed after the operation. */
  scratch(): string;
}

export async function openSession(repository: GitRepository, scratchRoot: () => string): Promise<GitSession> {
  const settings = await GitSettings.read(repository.git);
  const shared = settings.sharedFolderMode;
  // Someone who may only read the repository can still list its plans.
  if (shared !== 0) tolerate(["EACCES", "EROFS"], () => shareFolder(repository.stateDir, shared | SET_GROUP_ID));
  let version: Promise<GitVersion> | undefined;
  return {
    repository,
    settings,
    objects: new ObjectStore(repository, settings),
    indexes: new IndexReader(),
    version: () => (version ??= gitVersion(repository.git)),
    scratch: () => newFolderIn(scratchRoot()),
  };
}

/** The same session, with its temporary files in `folder`. */
export function withScratch(session: GitSession, folder: string): GitSession {
  return { ...session, scratch: () => newFolderIn(folder) };
}

function newFolderIn(parent: string): string {
  fs.mkdirSync(parent, { recursive: true });
  return fs.mkdtempSync(parent + path.sep);
}
