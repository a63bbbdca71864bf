import fs from "node:fs";
import path from "node:path";
import { required, unique } from "../../base/collections.js";
import { isRegular, MODE, type Entry } from "../../model/entry.js";
import { refuseIfAny, type Problem } from "../../model/errors/errors.js";
import { LIMITS } from "../../model/limits.js";
import { ancestorsOf, joinPath } from "../../base/paths.js";
import { listFolder, lstat, sha256, tolerate, writeNew } from "../../system/files.js";
import { examine, isDiskFile } from "../checkout/disk.js";
import { Git, nulTerminated } from "../exec/git.js";
import { PLAIN_INDEX, readIndex, updateIndex } from "../checkout/index-file.js";
import type { CommitFiles } from "./commit-files.js";
import type { Checkout } from "../repository.js";
import type { GitSession } from "../session.js";

const ATTRIBUTES_FILE = ".gitattributes";
const CONVERTING_ATTRIBUTES = ["text", "crlf", "eol", "ident", "filter", "working-tree-encoding"];

export function isAttributesFile(file: string): boolean {
  return path.posix.basename(file) === ATTRIBUTES_FILE;
}

/** Where a path's .gitattributes files come from: the plan's own first, then the checkout, then the commit. */
interface AttributeSources {
  planned?: Map<string, Buffer | null>;
  checkout: Checkout | null;
  snapshot: CommitFiles;
}

interface StoredFile {
  path: string;
  entry: Entry;
}

export interface NewFile {
  path: string;
  bytes: Buffer;
  /** No conversion applies: the bytes are a link's target, or already in their stored form. */
  isLiteral: boolean;
  /** Git leaves CRLF alone under `text=auto` in a file that was committed with it. */
  previous: Entry | null;
  /** What the plan wrote into it as text. That is in UTF-8, unless the file starts with a UTF-16 byte order mark. */
  texts: string[];
}

interface ScratchTree {
  root: string;
  git: Git;
  /** The paths whose bytes git may convert. */
  converted: Set<string>;
  /** Each `working-tree-encoding`, by path. */
  encodings: Map<string, string>;
}

/** Git would read the plan's text in another encoding than it was written in, and store nonsense. */
function misencoded({ path: file, bytes, texts }: NewFile, encoding: string | undefined): Problem | undefined {
  if (encoding === undefined || texts.length === 0 || /^utf-?8$/i.test(encoding)) return undefined;
  const fits = /^(utf-?(16|32)|ucs)/i.test(encoding)
    ? bytes.length === 0 || (encoding.includes("16") && ["fffe", "feff"].includes(bytes.toString("hex", 0, 2)))
    : texts.every((text) => Buffer.byteLength(text) === text.length);
  if (fits) return undefined;
  const message = `${file} has the working-tree-encoding ${encoding}, in which mfc cannot write this text.`;
  return { code: "ENCODING_MISMATCH", file, message, hint: 'Give the exact bytes as "contentBase64".' };
}

/**
 * Converts between a file as the user sees it and as git stores it: line endings, encodings, filters and LFS. Git does
 * the converting, in a scratch work tree. Paths without such a rule are not written there.
 */
export class Converter {
  constructor(
    private readonly session: GitSession,
    private readonly sources: AttributeSources,
  ) {}

  /** The bytes that a checkout would write for each entry; `null` for those past the size limit. */
  async toDisk(files: StoredFile[]): Promise<(Buffer | null)[]> {
    const written = await this.checkOut(files);
    return Promise.all(
      files.map(async ({ path: file, entry }) => {
        const copy = written.get(file);
        if (copy !== undefined) return fs.statSync(copy).size > LIMITS.fileBytes ? null : fs.readFileSync(copy);
        return entry.mode === MODE.submodule
          ? Buffer.from(entry.id)
          : this.session.objects.reader.readIfSmall(entry.id);
      }),
    );
  }

  /** The SHA-256 of those bytes, at any size. */
  async hashesOnDisk(files: StoredFile[]): Promise<string[]> {
    const written = await this.checkOut(files);
    return Promise.all(
      files.map(async ({ path: file, entry }) => {
        const copy = written.get(file);
        const state = copy === undefined ? undefined : examine(copy, this.session.repository.objectFormat);
        if (state && isDiskFile(state)) return state.hash;
        return entry.mode === MODE.submodule ? sha256(entry.id) : this.session.objects.reader.sha256(entry.id);
      }),
    );
  }

  /** Stores each file as `git add` would, and gives the blob ids. */
  async toBlobs(files: NewFile[]): Promise<string[]> {
    const [scratchTree, writer] = await Promise.all([
      this.scratchTree(files.filter((file) => !file.isLiteral)),
      this.session.objects.writer(),
    ]);
    refuseIfAny(files.flatMap((file) => misencoded(file, scratchTree.encodings.get(file.path)) ?? []));
    const plain = files.filter((file) => !scratchTree.converted.has(file.path));
    const converted = files.filter((file) => scratchTree.converted.has(file.path));
    const plainIds = await writer.writeBlobs(plain.map((file) => file.bytes));
    const ids = new Map(plain.map((file, index) => [file.path, required(plainIds[index])]));
    if (converted.length > 0) {
      const known = converted.filter((file) => isRegular(file.previous?.mode));
      const entries = known.map((file) => ({ path: file.path, entry: file.previous }));
      await updateIndex(scratchTree.git, this.session.repository.objectFormat, entries);
      for (const file of converted) {
        fs.rmSync(path.join(scratchTree.root, file.path), { force: true });
        writeNew(path.join(scratchTree.root, file.path), file.bytes);
      }
      const input = nulTerminated(converted.map((file) => file.path));
      await scratchTree.git.text(["update-index", "--add", "-z", "--stdin"], { input });
      for (const [file, entry] of await readIndex(scratchTree.git)) ids.set(file, entry.id);
    }
    return files.map((file) => required(ids.get(file.path)));
  }

  /** Writes out the files that git converts, and gives the place of each. */
  private async checkOut(files: StoredFile[]): Promise<Map<string, string>> {
    const { root, git, converted } = await this.scratchTree(files.filter(({ entry }) => isRegular(entry.mode)));
    const output = path.join(root, "../out/");
    if (converted.size > 0) {
      const wanted = files.filter((file) => converted.has(file.path));
      await updateIndex(git, this.session.repository.objectFormat, wanted);
      await git.text(["checkout-index", "--all", `--prefix=${output}`]);
    }
    return new Map([...converted].map((file) => [file, output + file]));
  }

  /** A scratch work tree that holds the attribute files that bear on `files`. */
  private async scratchTree(files: { path: string }[]): Promise<ScratchTree> {
    const { repository, settings } = this.session;
    if (files.length === 0) return { root: "", git: repository.git, converted: new Set(), encodings: new Map() };
    const scratch = this.session.scratch();
    const root = path.join(scratch, "tree");
    fs.mkdirSync(root);
    const gitDir = (this.sources.checkout ?? repository).gitDir;
    const index = path.join(scratch, "index");
    const git = repository.git.at({
      cwd: root,
      gitDir,
      workTree: root,
      index,
      settings: [...PLAIN_INDEX, "core.bare=false"],
    });

    const paths = files.map((file) => file.path);
    const folders = ["", ...unique(paths.flatMap(ancestorsOf))];
    await Promise.all(
      folders.map(async (folder) => {
        const file = joinPath(folder, ATTRIBUTES_FILE);
        const rules = await this.attributesFile(file);
        if (rules) writeNew(path.join(root, file), rules);
      }),
    );
    const input = nulTerminated(paths);
    const fields = await git.fields(["check-attr", "-z", "--stdin", ...CONVERTING_ATTRIBUTES], { input });
    const converted = new Set(settings.isOn("core.autocrlf") ? paths : []);
    const encodings = new Map<string, string>();
    let filtered = false;
    for (let at = 0; at < fields.length; at += 3) {
      const [file = "", attribute, value = ""] = fields.slice(at, at + 3);
      if (value === "unspecified" || value === "unset") continue;
      converted.add(file);
      if (attribute === "working-tree-encoding" && value !== "") encodings.set(file, value);
      filtered ||= attribute === "filter";
    }
    if (filtered) this.linkNeighbours(root, folders, new Set([...paths, ...folders]));
    return { root, git, converted, encodings };
  }

  private async attributesFile(file: string): Promise<Buffer | null> {
    const { planned, checkout, snapshot } = this.sources;
    if (planned?.has(file)) return planned.get(file) ?? null;
    const onDisk = checkout && path.join(checkout.root, file);
    if (onDisk && lstat(onDisk)?.isFile()) return fs.readFileSync(onDisk);
    const entry = await snapshot.entry(file);
    return entry && isRegular(entry.mode) ? this.session.objects.reader.read(entry.id) : null;
  }

  /**
   * A filter may be a script in the checkout, or may read settings there. This links those paths into the scratch work
   * tree.
   */
  private linkNeighbours(root: string, folders: string[], taken: Set<string>): void {
    const checkout = this.sources.checkout ?? this.session.repository.checkout;
    if (!checkout) return;
    // All real folders come first: none may be reached through a link, even on a case-folding disk.
    for (const folder of folders) fs.mkdirSync(path.join(root, folder), { recursive: true });
    for (const folder of folders) {
      for (const name of listFolder(path.join(checkout.root, folder))) {
        const file = joinPath(folder, name);
        if (taken.has(file) || name === ".git" || name === ATTRIBUTES_FILE) continue;
        tolerate(["EEXIST"], () => fs.symlinkSync(path.join(checkout.root, file), path.join(root, file)));
      }
    }
  }
}
