import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openRepository, StaleWriteError } from "git-mfc";
import { inProject } from "../../scripts/lib/project.mjs";
import { isolateEnvironment, makeTemporaryFolder, Sandbox } from "../../scripts/lib/sandbox.mjs";
import { shareBytecode } from "./bytecode.js";
import { afterTest, isFullRun, test } from "./suite.js";

export { sha256 } from "../../scripts/lib/sandbox.mjs";
export { isFullRun, test };

/** The environment as it was, for the few tests that need npm's settings or an outside program. */
export const outerEnvironment = { ...process.env };
export const home = isolateEnvironment();
/** What the files of one run share. There is none for a file that is started without the runner. */
export const sharedFolder = outerEnvironment.MFC_TEST_SHARED;
if (sharedFolder) shareBytecode(path.join(sharedFolder, "bytecode"), home);

export const has = (program) => spawnSync("sh", ["-c", 'command -v "$0"', program]).status === 0;

export const create = (file, content, more) => ({ path: file, operation: "create", content, ...more });
export const rewrite = (file, content, more) => ({ path: file, operation: "modify", content, ...more });
export const edit = (file, search, replace, more) => ({
  path: file,
  operation: "modify",
  edits: [{ search, replace }],
  ...more,
});
export const remove = (file, more) => ({ path: file, operation: "delete", ...more });
export const move = (from, file, more) => ({ path: file, operation: "rename", from, ...more });
export const plan = (...files) => ({ featureId: "T-1", files });

export const START = { "a.txt": "alpha\n", "b.txt": "beta\n" };
export const SIMPLE = plan(edit("a.txt", "alpha", "ALPHA"));
export const NINE_LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

export class Repo extends Sandbox {
  /** A path beside the repository, for what a check or a hook reports. */
  beside(name) {
    return path.join(path.dirname(this.root), name);
  }

  /** The lines that checks or hooks have appended to a file beside the repository. */
  noted(name) {
    return this.read(`../${name}`)?.trimEnd().split("\n") ?? [];
  }

  open() {
    return openRepository(this.root);
  }

  async apply(source, options) {
    return (await this.open()).apply(source, options);
  }

  /** Applies a plan that must land, and leave nothing behind. */
  async lands(source, options) {
    const result = await this.apply(source, options);
    assert.equal(result.status, "completed", JSON.stringify(result.error));
    assert.ok(result.commit, "no commit was made");
    assert.deepEqual(this.leftovers(), []);
    return result;
  }

  /** Applies a plan that must fail with `code`, and proves that nothing changed. Gives the result or the stale error. */
  refuses(code, source, options) {
    return this.staysPut(code, () => this.apply(source, options));
  }

  async staysPut(code, action) {
    const before = [this.snapshot(), this.leftovers()];
    const result = await action().catch((error) => (error instanceof StaleWriteError ? error : { error }));
    assert.equal(result.code ?? result.error?.code, code, result.error?.stack ?? JSON.stringify(result));
    assert.deepEqual([this.snapshot(), this.leftovers()], before);
    return result;
  }

  clone(name, ...options) {
    this.git("clone", "-q", ...options, `file://${this.root}`, this.beside(name));
    return new Repo(this.beside(name));
  }
}

export function scratchFolder() {
  const folder = makeTemporaryFolder();
  afterTest(() => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

/** Until the test ends. */
export function setVariable(name, value) {
  const old = process.env[name];
  process.env[name] = value;
  afterTest(() => (old === undefined ? delete process.env[name] : (process.env[name] = old)));
}

let writerOfTest;

/** A repository that is removed when the test ends. `$BOX` is the folder that holds it. */
export function makeRepo(files = START, initArguments = []) {
  process.env.BOX = scratchFolder();
  const repo = new Repo(Sandbox.create(path.join(process.env.BOX, "repo"), files, initArguments).root);
  if (writerOfTest) {
    repo.git("config", "mfc.objectWriter", writerOfTest.name);
    writerOfTest.repos.push(repo);
  }
  return repo;
}

export const NODEGIT_BINARY = inProject("node_modules/nodegit/build/Release/nodegit.node");
/** Set-up goes on without it where it does not compile. */
export const HAS_NODEGIT = fs.existsSync(NODEGIT_BINARY);

/** Runs a test once with each object writer, and requires that they end with the same object ids. */
export function testBothWriters(title, body) {
  if (!HAS_NODEGIT) test.given(false, "nodegit")(`${title} (nodegit as the writer)`, body);
  test(title, async () => {
    const trees = [];
    for (const name of HAS_NODEGIT ? ["nodegit", "git"] : ["git"]) {
      writerOfTest = { name, repos: [] };
      const { repos } = writerOfTest;
      try {
        await body();
      } finally {
        writerOfTest = undefined;
      }
      assert.equal((await (await repos[0].open()).doctor()).objectWriter, name);
      for (const repo of repos) repo.git("fsck", "--strict", "--no-dangling");
      trees.push(repos.map((repo) => repo.git("log", "--all", "--topo-order", "--format=%T")));
    }
    assert.deepEqual(trees[0], trees.at(-1));
  });
}

export async function until(condition, what = condition.toString()) {
  for (let tries = 0; tries < 6000; tries += 1) {
    if (await condition()) return;
    await sleep(10);
  }
  assert.fail(`never happened: ${what}`);
}

export function isAlive(pid) {
  const state = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
  return state !== "" && !state.startsWith("Z");
}

/** Shell that notes its arrival beside the repository, then waits until the test calls `repo.write({"../go": ""})`. */
export const WAIT_FOR_GO = 'echo "$$" >> "$BOX/waiting"; while [ ! -e "$BOX/go" ]; do sleep 0.02; done';
