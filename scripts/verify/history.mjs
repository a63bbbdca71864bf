// A repository's past commits, each in the forms in which mfc takes a change.
import { spawnSync } from "node:child_process";
import { isUtf8 } from "node:buffer";
import path from "node:path";
import { Sandbox } from "../lib/sandbox.mjs";

/** A clone in `folder` that borrows the objects of `source`, which stays untouched. */
export function borrow(source, folder, { bare = false } = {}) {
  const root = path.join(folder, "clone");
  new Sandbox(folder).git("clone", "-q", "--shared", "--template=", bare ? "--bare" : "--no-checkout", source, root);
  return new Sandbox(root);
}

/** The newest commits that have exactly one parent, oldest first. */
export function lastCommits(repo, count) {
  const log = repo.git("log", "--min-parents=1", "--max-parents=1", `-n${count}`, "--reverse", "--format=%H %P %T");
  return log.split("\n").map((line) => {
    const [commit, parent, tree] = line.split(" ");
    return { commit, parent, tree };
  });
}

/** Git's output as bytes; `undefined` if it fails, as it does where a clone lacks an object. */
export function gitBytes(repo, args, options = {}) {
  const { status, stdout } = spawnSync("git", args, { cwd: repo.root, maxBuffer: 1 << 30, ...options });
  return status === 0 ? stdout : undefined;
}

export function asDiff(repo, { parent, commit }) {
  return gitBytes(repo, ["diff", "--binary", "-M", parent, commit]);
}

/** A JSON plan: text as `content` where that keeps its bytes, and the rest as `contentBase64`. */
export function asPlan(repo, { parent, commit }) {
  const fields = gitBytes(repo, ["diff-tree", "-r", "-z", "-M", parent, commit])?.toString().split("\0");
  const files = [];
  while (fields?.length > 1) {
    const [oldMode, mode, oldId, id, status] = fields.shift().slice(1).split(" ");
    const from = status[0] === "R" ? fields.shift() : undefined;
    const file = {
      path: fields.shift(),
      operation: { A: "create", D: "delete", R: "rename" }[status[0]] ?? "modify",
      from,
    };
    if (status === "D" || status === "R100") {
      files.push(oldMode === mode || status === "D" ? file : { ...file, executable: mode === "100755" });
    } else if (mode === "160000") {
      files.push({
        ...file,
        stored: { before: status === "A" ? null : { mode: oldMode, id: oldId }, after: { mode, id } },
      });
    } else {
      const [old, bytes] = [status === "A" ? Buffer.of() : blob(repo, oldId), blob(repo, id)];
      if (!old || !bytes) return undefined;
      const isPlain = [old, bytes].every(isUtf8) && !/\r|^\uFEFF/.test(old.toString());
      const text = isPlain ? { content: bytes.toString() } : { contentBase64: bytes.toString("base64") };
      files.push({
        ...file,
        ...(mode === "120000" ? { symlink: bytes.toString() } : { ...text, executable: mode === "100755" }),
      });
    }
  }
  return fields && JSON.stringify({ files });
}

function blob(repo, id) {
  return gitBytes(repo, ["cat-file", "blob", id]);
}
