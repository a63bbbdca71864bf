// The start of a case, and what the checkout must look like without the operation's change and with it.
import fs from "node:fs";
import path from "node:path";
import { COMMITTED, copyTree } from "../../lib/crash-scene.mjs";
import { makeTemporaryFolder, Sandbox } from "../../lib/sandbox.mjs";
import { readHistory } from "./history.mjs";
import { LAST_PATH } from "./operations.mjs";
import { addBranches, addWork, isMine, TRACKED } from "./work.mjs";

/** A line of a listing for each file and index entry that is not the user's. */
export function viewOf(repo) {
  const index = repo.git("ls-files", "--stage", "-v").split("\n");
  return { files: filesOf(repo), index: index.filter((line) => !isMine(line)) };
}

export const filesOf = (repo) => repo.files().filter((line) => !isMine(line));

function makeRepository(folder, kind, change) {
  const files = { ...COMMITTED, ...TRACKED, [LAST_PATH]: "old\n", "zone/other.txt": "other\n" };
  const repo = Sandbox.create(path.join(folder, "repo"), files, kind.initArguments);
  addBranches(repo);
  change?.(repo);
  return kind.arrange?.(repo) ?? repo;
}

export class SoakScene {
  constructor(folder, kind, operation) {
    const landed = makeRepository(path.join(folder, "landed"), kind, operation.byHand);
    this.folder = path.join(folder, "start");
    const start = makeRepository(this.folder, kind);
    addWork(start);
    operation.prepare?.(start);
    fs.mkdirSync(path.join(this.folder, "repo/.git/mfc"), { recursive: true });
    this.checkout = path.basename(start.root);
    this.endings = { absent: viewOf(start), landed: viewOf(landed) };
    this.change = readHistory(landed, "main")[0].changes;
    this.refs = readRefs(start);
  }

  /** A copy in a new temporary `folder`: the main repository, and the checkout in which mfc and the user work. */
  copy(writer) {
    const folder = makeTemporaryFolder();
    for (const name of fs.readdirSync(this.folder)) copyTree(path.join(this.folder, name), path.join(folder, name));
    const main = new Sandbox(path.join(folder, "repo"));
    const linked = fs.existsSync(main.path(".git/worktrees")) ? fs.readdirSync(main.path(".git/worktrees")) : [];
    for (const link of linked.flatMap((name) => [`.git/worktrees/${name}/gitdir`, `../${name}/.git`])) {
      main.write({ [link]: main.read(link).replace(this.folder, folder) });
    }
    fs.appendFileSync(main.path(".git/config"), `[mfc]\n\tobjectWriter = ${writer}\n`);
    return { folder, main, repo: new Sandbox(path.join(folder, this.checkout)) };
  }
}

/** Each ref's commit, and as `HEAD` the branch that is checked out. */
export function readRefs(repo) {
  const rows = repo.git("for-each-ref", "--format=%(refname:short) %(objectname) %(HEAD)").split("\n");
  // A source that has landed and not yet moved keeps its ref until the next `land`.
  const refs = rows.filter((row) => !row.startsWith("mfc/sources/")).map((row) => row.split(" "));
  return { ...Object.fromEntries(refs), HEAD: refs.find((ref) => ref[2] === "*")?.[0] };
}
