// Sees every step by which mfc changes something: a call that writes to the disk, or that sets a child to work.
import childProcess from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import { sha256 } from "../../scripts/lib/sandbox.mjs";

const require = createRequire(import.meta.url);
const native = require("fs-native-extensions/binding.js");

const always = () => true;
const isThere = (file) => fs.existsSync(file);
const isMissing = (file) => !isThere(file);
const creates = (flags) => (typeof flags === "number" ? (flags & fs.constants.O_CREAT) !== 0 : /[wa]/.test(flags));

/** Each call, and whether given arguments make it change anything. */
const WRITES = {
  appendFileSync: always,
  chmodSync: always,
  chownSync: always,
  copyFileSync: always,
  fsync: always,
  fsyncSync: always,
  ftruncateSync: always,
  linkSync: always,
  mkdirSync: isMissing,
  mkdtempSync: always,
  openSync: (file, flags = "r") => creates(flags) && isMissing(file),
  renameSync: isThere,
  rmdirSync: isThere,
  rmSync: isThere,
  symlinkSync: always,
  unlinkSync: isThere,
  utimesSync: always,
  writeFileSync: always,
  writeSync: (fd) => fd > 2,
};

/** The event log, the bytecode, heartbeats and other repositories' worktrees decide nothing, and differ from run to run. */
function isIncidental([call, file = ""], root) {
  const home = /\.cache\/mfc\/[^/]+-([\da-f]{12})/.exec(file)?.[1];
  if (home) return !sha256(`${root}/.git`).startsWith(home);
  // Whether two of a snapshot's objects share a folder is chance.
  if (call === "mkdir" && /mfc\/private-.*\/objects\/\w\w$/.test(file)) return true;
  return /mfc\/(events|compiled)/.test(file) || (call === "utimes" && /mfc\/(queue|runs)\//.test(file));
}

/**
 * Calls `onStep` with a name such as "link .git/mfc/landing/token .git/index.lock" before each write, which fails if
 * that throws. It also calls it just after a child has been started ("git update-ref"), and on both sides of
 * telling git something about a ref ("tell git to commit", "git commit"). Gives the function that stops watching.
 * With "nodegit" as `writer`, each object that it writes is a step too; it is not loaded otherwise, which is slow.
 */
export function watchSteps(root, onStep, writer) {
  const undo = [];
  let isWatching = true;
  const wrap = (owner, name, wrapper) => {
    const original = owner[name];
    undo.push(() => (owner[name] = original));
    owner[name] = function (...args) {
      const proceed = () => original.apply(this ?? owner, args);
      if (!isWatching || undo.length === 0) return proceed();
      // Node builds some of these calls from others.
      isWatching = false;
      try {
        return wrapper(args, proceed);
      } finally {
        isWatching = true;
      }
    };
  };
  const announce = (owner, name, changes) =>
    wrap(owner, name, (args, proceed) => {
      const paths = args.slice(0, /rename|link|copy|swap/.test(name) ? 2 : 1).filter((arg) => typeof arg === "string");
      const words = [name.replace(/Sync$/, ""), ...paths.map((file) => file.replace(`${root}/`, ""))];
      if (changes(...args) && !isIncidental(words, root)) onStep(words.join(" "));
      return proceed();
    });

  for (const [name, changes] of Object.entries(WRITES)) announce(fs, name, changes);
  announce(native, "swapSync", always);
  if (writer === "nodegit") {
    const { Blob, Treebuilder } = require("nodegit/build/Release/nodegit.node");
    wrap(Blob, "createFromBuffer", (_, proceed) => (onStep("nodegit blob"), proceed()));
    wrap(Treebuilder.prototype, "write", (_, proceed) => (onStep("nodegit tree"), proceed()));
  }
  wrap(childProcess, "spawn", ([program, args], proceed) => {
    const child = proceed();
    const command = args.find((arg, at) => arg !== "-c" && args[at - 1] !== "-c");
    if (command === "update-ref" && args.includes("--stdin")) {
      wrap(child.stdin, "write", ([text], send) => {
        const word = text.trim().split("\n").at(-1);
        onStep(`tell git to ${word}`);
        const result = send();
        onStep(`git ${word}`);
        return result;
      });
    }
    onStep(program === "git" ? `git ${command}` : program);
    return child;
  });
  return () => undo.splice(0).forEach((restore) => restore());
}
