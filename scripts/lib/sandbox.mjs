// Real git repositories in a temporary folder, with a home of their own. For the tests and the scripts alike.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { cliPath } from "./project.mjs";

export const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

export function makeTemporaryFolder() {
  return fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "mfc-sandbox-")));
}

/** Replaces this process's environment with one that has none of the user's settings or credentials. */
export function isolateEnvironment() {
  const home = makeTemporaryFolder();
  process.on("exit", () => fs.rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  const settings =
    "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";
  fs.writeFileSync(path.join(home, ".gitconfig"), settings);
  fs.mkdirSync(path.join(home, "bin"));
  fs.symlinkSync(cliPath, path.join(home, "bin/git-mfc"));
  // A link, because Node's own folder may also hold a git, which would hide the one that PATH chooses.
  fs.symlinkSync(process.execPath, path.join(home, "bin/node"));
  const PATH = [path.join(home, "bin"), process.env.PATH].join(path.delimiter);
  const kept = ["TMPDIR", "TERM", "NO_COLOR"].flatMap((name) =>
    name in process.env ? [[name, process.env[name]]] : [],
  );
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, Object.fromEntries(kept), { HOME: home, PATH, LANG: "C.UTF-8", GIT_CONFIG_NOSYSTEM: "1" });
  return home;
}

export class Sandbox {
  constructor(root) {
    this.root = root;
  }

  /** A new repository with `files` as its first commit; with none, the branch is unborn. */
  static create(root, files = {}, initArguments = []) {
    fs.mkdirSync(root, { recursive: true });
    const sandbox = new Sandbox(root);
    sandbox.git("init", "-q", "--template=", ...initArguments);
    if (Object.keys(files).length > 0) sandbox.commit(files, "start");
    return sandbox;
  }

  path(name) {
    return path.join(this.root, name);
  }

  git(...args) {
    return execFileSync("git", args, { cwd: this.root, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 30 }).trimEnd();
  }

  /** `null` removes a file. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      if (content === null) {
        fs.rmSync(this.path(name));
      } else {
        fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
        fs.writeFileSync(this.path(name), content);
      }
    }
  }

  script(name, body) {
    this.write({ [name]: `#!/bin/sh\n${body}\n` });
    fs.chmodSync(this.path(name), 0o755);
  }

  commit(files = {}, message = "more") {
    this.write(files);
    this.git("add", "-A");
    this.git("commit", "-q", "--no-verify", "-m", message);
  }

  /** `null` if there is no such file. */
  read(name, encoding = "utf8") {
    return fs.existsSync(this.path(name)) ? fs.readFileSync(this.path(name), encoding) : null;
  }

  /** A file's stored bytes, such as `HEAD:a.txt`, or `:a.txt` for the index. */
  blob(name, encoding = "utf8") {
    return execFileSync("git", ["cat-file", "blob", name], { cwd: this.root, encoding, stdio: "pipe" });
  }

  /** Whether a sparse index has one entry for the whole folder. `git ls-files --sparse` would need git 2.35. */
  isCollapsed(folder) {
    return fs.readFileSync(this.path(".git/index")).includes(`${folder}/\0`);
  }

  head() {
    return this.git("rev-parse", "HEAD");
  }

  status() {
    return this.git("status", "--porcelain");
  }

  /** Every file and folder of the checkout, with its mode and content. */
  files(folder = "") {
    const names = fs.readdirSync(this.path(folder)).filter((name) => name !== ".git");
    return names.toSorted().flatMap((name) => {
      const file = path.join(folder, name);
      const stat = fs.lstatSync(this.path(file));
      if (stat.isDirectory()) return [`${file}/`, ...this.files(file)];
      const content = stat.isSymbolicLink()
        ? fs.readlinkSync(this.path(file))
        : stat.isFile() && sha256(fs.readFileSync(this.path(file)));
      return `${file} ${stat.mode.toString(8)} ${content}`;
    });
  }

  /** All that a plan which does not land must leave as it was. */
  snapshot() {
    return {
      files: this.files(),
      refs: this.git("for-each-ref"),
      index: this.git("ls-files", "--stage", "-v"),
      worktrees: this.git("worktree", "list", "--porcelain"),
    };
  }

  /** Locks, journals and claims under .git, of which a finished command leaves none. */
  leftovers() {
    const isPlain = fs.existsSync(this.path(".git/objects"));
    const common = isPlain ? this.path(".git") : this.git("rev-parse", "--path-format=absolute", "--git-common-dir");
    const pattern = /\.(lock|partial)$|^mfc\/(landing|running\/.)|^refs\/mfc\/(?!sources$)./;
    return fs.readdirSync(common, { recursive: true }).filter((name) => pattern.test(name));
  }

  /** Runs the program to its end. An object as `input` is sent as JSON. */
  mfc(args, { input, cwd = ".", env, node = [] } = {}) {
    const { status, signal, stdout, stderr } = spawnSync(process.execPath, [...node, cliPath, ...args], {
      cwd: path.resolve(this.root, cwd),
      env: { ...process.env, ...env },
      input: asInput(input),
      encoding: "utf8",
      maxBuffer: 1 << 30,
    });
    return outcome({ status, signal, stdout, stderr });
  }

  /** Starts the program in a process group of its own. */
  start(args, { input, env, node = [] } = {}) {
    const options = { cwd: this.root, env: { ...process.env, ...env }, detached: true };
    const child = spawn(process.execPath, [...node, cliPath, ...args], options);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (output[name] += chunk));
    child.stdin.on("error", () => {}).end(asInput(input));
    const ended = new Promise((resolve) =>
      child.on("close", (status, signal) => resolve(outcome({ status, signal, ...output }))),
    );
    return { pid: child.pid, ended };
  }
}

function asInput(input) {
  return input === undefined || typeof input === "string" || Buffer.isBuffer(input) ? input : JSON.stringify(input);
}

function outcome(fields) {
  return Object.defineProperty(fields, "json", { get: () => JSON.parse(fields.stdout) });
}
