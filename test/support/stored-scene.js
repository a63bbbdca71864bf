// Repositories as one JSON text, and back. It keeps what recovery takes as evidence: modes, hard links and lock files.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

const PLACE = "{{BOX}}";
/** Objects are stored apart. The rest is not part of any format: caches, and what the test tools leave. */
const LEFT_OUT = /^(steps|calls)$|\/\.git\/(objects|mfc\/(cache|worktrees|events))$|\/\.git\/(.*\/)?COMMIT_EDITMSG$/;
const REFLOGS = /\/\.git\/(.*\/)?logs$/;
const INDEX = /\/\.git\/(.*\/)?index$/;

const gitIn = (box, args, { input, index } = {}) =>
  execFileSync("git", args, {
    cwd: path.join(box, "repo"),
    env: { ...process.env, ...(index && { GIT_INDEX_FILE: index }) },
    encoding: "utf8",
    input,
  });

/** `box` holds the repository `repo`, and any linked worktrees. */
export function storeScene(box, { withReflogs = false } = {}) {
  const objects = {};
  for (const line of gitIn(box, ["cat-file", "--batch-all-objects", "--batch-check"]).trimEnd().split("\n")) {
    const [id, type] = line.split(" ");
    (objects[type] ??= {})[id] = gitIn(box, ["cat-file", "-p", id]);
  }
  const files = {};
  const firstNames = new Map();
  const visit = (name) => {
    if (LEFT_OUT.test(name) || (!withReflogs && REFLOGS.test(name))) return;
    const file = path.join(box, name);
    const stat = fs.lstatSync(file);
    if (stat.isDirectory()) {
      const children = fs.readdirSync(file).toSorted();
      if (children.length === 0) files[name] = { folder: true };
      for (const child of children) visit(path.join(name, child));
    } else if (firstNames.has(stat.ino)) {
      files[name] = { sameAs: firstNames.get(stat.ino) };
    } else {
      firstNames.set(stat.ino, name);
      const text = fs.readFileSync(file, "utf8");
      if (INDEX.test(name)) files[name] = { index: gitIn(box, ["ls-files", "--stage"], { index: file }) };
      else files[name] = stat.mode & 0o100 ? { program: text } : text;
    }
  };
  visit("");
  return `${JSON.stringify({ files, objects }, null, 2).replaceAll(box, PLACE)}\n`;
}

export function restoreScene(text, box) {
  const { files, objects } = JSON.parse(text.replaceAll(PLACE, box));
  const now = new Date();
  for (const [name, stored] of Object.entries(files)) {
    const file = path.join(box, name);
    fs.mkdirSync(stored.folder ? file : path.dirname(file), { recursive: true });
    if (typeof stored !== "string" && !stored.program) continue;
    fs.writeFileSync(file, stored.program ?? stored, { mode: stored.program ? 0o755 : 0o644 });
    // The locks of one ref transaction are known by their times.
    fs.utimesSync(file, now, now);
  }
  fs.mkdirSync(path.join(box, "repo/.git/objects"));
  for (const [type, contents] of Object.entries(objects)) {
    const args = type === "tree" ? ["mktree", "--missing"] : ["hash-object", "-w", "-t", type, "--stdin"];
    for (const [id, input] of Object.entries(contents)) assert.equal(gitIn(box, args, { input }).trim(), id);
  }
  for (const [name, { index, sameAs }] of Object.entries(files)) {
    const file = path.join(box, name);
    if (index) {
      // Under another name, since a scene may hold the index's lock.
      gitIn(box, ["update-index", "--index-info"], { input: index, index: `${file}.new` });
      fs.renameSync(`${file}.new`, file);
    }
    if (sameAs) fs.linkSync(path.join(box, sameAs), file);
  }
}
