// One plan with every kind of change, a checkout full of unrelated work, and the only two states that it may end in.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { makeTemporaryFolder, Sandbox } from "./sandbox.mjs";

export const COMMITTED = {
  ".gitignore": "*.log\n",
  "src/modified.txt": "old\n",
  "gone/deleted.txt": "deleted\n",
  "from.txt": "moved\n",
  "run.sh": "echo\n",
  "to-folder": "a file\n",
  "to-file/inner.txt": "in a folder\n",
  "staged.txt": "committed\n",
  "src/unstaged.txt": "committed\n",
};

export const PLAN = {
  featureId: "CRASH",
  files: [
    { path: "new/created.txt", operation: "create", content: "created\n" },
    { path: "src/modified.txt", operation: "modify", content: "new\n" },
    { path: "gone/deleted.txt", operation: "delete" },
    { path: "src/to.txt", operation: "rename", from: "from.txt" },
    { path: "run.sh", operation: "modify", executable: true },
    { path: "to-folder", operation: "delete" },
    { path: "to-folder/inner.txt", operation: "create", content: "now in a folder\n" },
    { path: "to-file/inner.txt", operation: "delete" },
    { path: "to-file", operation: "create", content: "now a file\n" },
  ],
};

/** The plan's change without mfc, so that the expected state does not depend on the code under test. */
export function commitByHand(repo) {
  repo.git("rm", "-q", "gone/deleted.txt", "from.txt", "to-folder", "to-file/inner.txt");
  const written = PLAN.files.filter((file) => file.content).map((file) => [file.path, file.content]);
  repo.write({ ...Object.fromEntries(written), "src/to.txt": "moved\n" });
  fs.chmodSync(repo.path("run.sh"), 0o755);
  repo.commit({}, "by hand");
}

function addUserWork(repo) {
  repo.write({ "staged.txt": "staged\n", "added.txt": "added\n" });
  repo.git("add", "staged.txt", "added.txt");
  repo.write({ "staged.txt": "staged\nmore\n", "src/unstaged.txt": "mine\n", "src/notes": "u\n", "src/a.log": "i\n" });
}

/** Keeps hard links and times, since recovery takes both as evidence. */
export function copyTree(from, to, linked = new Map()) {
  const stat = fs.lstatSync(from);
  if (stat.isDirectory()) {
    fs.mkdirSync(to, stat.mode);
    for (const name of fs.readdirSync(from)) copyTree(path.join(from, name), path.join(to, name), linked);
  } else if (linked.has(stat.ino)) {
    fs.linkSync(linked.get(stat.ino), to);
  } else {
    fs.writeFileSync(to, fs.readFileSync(from), { mode: stat.mode });
    fs.utimesSync(to, stat.atime, stat.mtime);
    linked.set(stat.ino, to);
  }
}

/** Straight from the disk, because `log` would recover first. */
export function readRecords(commonDir) {
  const folder = path.join(commonDir, "mfc/plans");
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.toSorted().map((name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")));
}

export class Scene extends Sandbox {
  /** Builds the start in a temporary folder. Work on copies of it. */
  static prepare(initArguments = []) {
    const folder = makeTemporaryFolder();
    process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
    const start = new Scene(Sandbox.create(path.join(folder, "start"), COMMITTED, initArguments).root);
    const landed = start.copyTo(path.join(folder, "landed"));
    commitByHand(landed);
    [start, landed].forEach(addUserWork);
    start.endings = { absent: start.state(), landed: landed.state() };
    return start;
  }

  copyTo(root) {
    copyTree(this.root, root);
    return Object.assign(new Scene(root), { endings: this.endings });
  }

  /** Free of the repository's place and of the new commit's id, which differ from copy to copy. */
  state() {
    return {
      files: this.files(),
      index: this.git("ls-files", "--stage", "-v"),
      refs: this.git("for-each-ref", "--format=%(HEAD) %(refname) %(tree) %(parent)"),
      hasWorktrees: fs.existsSync(this.path(".git/worktrees")),
    };
  }

  records() {
    return readRecords(this.path(".git"));
  }

  /** "landed" or "absent". Throws for any other state, for anything left over, and for a record that disagrees. */
  verdict() {
    const state = this.state();
    const verdict = isDeepStrictEqual(state.refs, this.endings.absent.refs) ? "absent" : "landed";
    assert.deepEqual(state, this.endings[verdict]);
    assert.deepEqual(this.leftovers(), []);
    const claimed = this.records()
      .filter(({ status, commit }) => commit || status === "executing" || status === "completed")
      .map(({ status, commit, planId }) => `${status} ${commit} ${planId}`);
    const format = "--format=completed %H %(trailers:key=Change-Plan,valueonly)";
    assert.deepEqual(claimed, verdict === "landed" ? [this.git("log", "-1", format)] : []);
    return verdict;
  }
}
