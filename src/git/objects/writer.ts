import type { Tree, TreeItem } from "./commit-files.js";

export type WriterName = "nodegit" | "git";

/** Stores objects exactly as given. Both implementations produce the same ids. */
export interface ObjectWriter {
  readonly name: WriterName;
  writeBlobs(contents: Buffer[]): Promise<string[]>;
  /** Writes `base` with the named items set or, for `null`, removed. */
  writeTree(base: { id: string | null; items: Tree }, changes: Map<string, TreeItem | null>): Promise<string>;
  close(): Promise<void>;
}
