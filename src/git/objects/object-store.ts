import { createHash, type Hash } from "node:crypto";
import { getOrCreate } from "../../base/collections.js";
import type { GitRepository } from "../repository.js";
import type { GitSettings } from "../settings.js";
import { chooseWriter, type WriterChoice } from "./choose-writer.js";
import { emptyTree } from "./diff.js";
import { ObjectReader } from "./reader.js";
import { CommitFiles } from "./commit-files.js";
import type { ObjectWriter } from "./writer.js";

/** A hash that gives a blob's id once it has been fed the blob's `size` bytes. */
export function blobHasher(objectFormat: string, size: number): Hash {
  return createHash(objectFormat).update(`blob ${size}\0`);
}

/** The object database for the length of one operation. Nothing is started or loaded until it is needed. */
export class ObjectStore {
  readonly reader: ObjectReader;
  private readonly opened = new Map<string | null, CommitFiles>();
  private choice: Promise<WriterChoice> | undefined;

  constructor(
    private readonly repository: GitRepository,
    private readonly settings: GitSettings,
  ) {
    this.reader = new ObjectReader(repository.git);
  }

  at(commit: string | null): CommitFiles {
    return getOrCreate(this.opened, commit, () => new CommitFiles(this.reader, commit));
  }

  /** The empty tree stands for no commit. */
  async treeOf(commit: string | null): Promise<string> {
    return (await this.at(commit).treeId("")) ?? emptyTree(this.repository);
  }

  writerChoice(): Promise<WriterChoice> {
    return (this.choice ??= chooseWriter(this.repository, this.settings));
  }

  async writer(): Promise<ObjectWriter> {
    return (await this.writerChoice()).writer;
  }

  async close(): Promise<void> {
    const choice = await this.choice?.catch(() => undefined);
    await Promise.all([this.reader.close(), choice?.writer.close()]);
  }
}
