import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import native from "fs-native-extensions";
import { openRepository } from "git-mfc";
import {
  AT,
  copyOf,
  crashedAt,
  currentWriter,
  PLAN,
  recoverQuietly,
  sample,
  sweep,
  testEachSetup,
} from "../support/crash.js";
import { home, test } from "../support/repo.js";
import { watchSteps } from "../support/steps.js";

const needsSpace = (name) => !/^(git|tell|rm|rmdir|unlink|\/bin\/sh)\b/.test(name);
const apply = (repository) => repository.apply(PLAN);
const applyChecked = (repository) => repository.apply(PLAN, { checks: ["true"] });

/** Runs `action` with every write failing for which `isFull(number)` holds. Gives its outcome and the writes. */
async function withFullDisk(repo, action, isFull) {
  const repository = await openRepository(repo.root);
  const writes = [];
  const onStep = (name) => {
    if (!needsSpace(name) || !isFull(writes.push({ name, at: writes.length }) - 1)) return;
    throw Object.assign(new Error(`ENOSPC: no space left on device, ${name}`), { code: "ENOSPC" });
  };
  const stopWatching = watchSteps(repo.root, onStep, currentWriter());
  const outcome = await action(repository).catch((error) => ({ error }));
  stopWatching();
  return { ...outcome, writes };
}

/** Of several syncs in a row, the first stands for all. */
async function listWrites(repo, action) {
  const { writes } = await withFullDisk(repo, action, () => false);
  return writes.filter(({ name, at }) => name !== "fsync" || writes[at - 1].name !== "fsync");
}

function isFree(lock) {
  if (!fs.existsSync(lock)) return true;
  const fd = fs.openSync(lock, "r+");
  const isTaken = !native.tryLock(fd);
  fs.closeSync(fd);
  return !isTaken;
}

/** The result must tell the truth at once, and one recovery with room on the disk must leave nothing behind. */
async function judge(repo, { status, error }) {
  assert.ok(isFree(repo.path(".git/mfc/mutex")), "the repository's lock was released");
  if (error) {
    assert.match(error.code, /^(IO_ERROR|RECOVERY_NEEDED)$/, error.stack);
    assert.match(error.message, /no space left/i);
  }
  const verdict = status === "completed" ? "landed" : "absent";
  if (error?.code !== "RECOVERY_NEEDED") {
    const refs = repo.git("for-each-ref", "--format=%(HEAD) %(refname) %(tree) %(parent)", "refs/heads");
    assert.deepEqual({ ...repo.state(), refs }, repo.endings[verdict]);
  }
  assert.equal(await recoverQuietly(repo), verdict);
  return error?.code ?? status;
}

testEachSetup("any one write that finds the disk full gives a clear error, or no harm at all", async () => {
  const writes = await listWrites(copyOf(), apply);
  assert.equal(
    writes.some(({ name }) => name === "nodegit blob"),
    currentWriter() === "nodegit",
  );
  const outcomes = await sweep(
    sample(writes, 1, ({ name }) => name === "nodegit blob"),
    async ({ at }) => {
      const repo = copyOf();
      return judge(repo, await withFullDisk(repo, apply, (number) => number === at));
    },
  );
  assert.deepEqual(outcomes, ["completed", "IO_ERROR"]);
});

testEachSetup("so does a write for the worktree", async () => {
  const writes = (await listWrites(copyOf(), applyChecked)).filter(({ name }) => name.includes("mfc/worktrees"));
  const outcomes = await sweep(sample(writes, 5), async ({ at }) => {
    const repo = copyOf();
    const outcome = await withFullDisk(repo, applyChecked, (number) => number === at);
    // A half-written cache is no concern of recovery's: the next plan with a check replaces it.
    return judge(repo, outcome);
  });
  assert.ok(outcomes.includes("IO_ERROR"));
});

testEachSetup("a disk that stays full loses nothing, and says when recovery is needed", async () => {
  const outcomes = await sweep(
    sample(await listWrites(copyOf(), apply), 8, ({ name }) => name.startsWith("swap")),
    async ({ at }) => {
      const repo = copyOf();
      return judge(repo, await withFullDisk(repo, apply, (number) => number >= at));
    },
  );
  assert.deepEqual(outcomes, ["completed", "IO_ERROR", "RECOVERY_NEEDED"]);
});

test("an interruption does not hide that recovery is needed", async () => {
  const { at } = (await listWrites(copyOf(), apply)).find(({ name }) => name.startsWith("swap"));
  const [repo, controller] = [copyOf(), new AbortController()];
  const action = (repository) => repository.apply(PLAN, { signal: controller.signal });
  const outcome = await withFullDisk(repo, action, (number) => number >= at && (controller.abort(), true));
  assert.equal(await judge(repo, outcome), "RECOVERY_NEEDED");
});

testEachSetup("recovery that finds the disk full says so, and can be run again", async () => {
  const action = (repository) => repository.recover();
  const writes = await listWrites(await crashedAt(AT.indexInstalled), action);
  const outcomes = await sweep(sample(writes, 4), async ({ at }) => {
    const repo = await crashedAt(AT.indexInstalled);
    const { error } = await withFullDisk(repo, action, (number) => number >= at);
    assert.equal(await recoverQuietly(repo), "absent");
    return error?.code ?? "done";
  });
  assert.deepEqual(
    outcomes.filter((outcome) => outcome !== "done"),
    ["IO_ERROR"],
  );
});

test("a git command that finds the disk full changes nothing", async () => {
  const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trimEnd();
  const { PATH } = process.env;
  for (const command of ["fast-import", "mktree", "commit-tree", "update-ref", "update-index", "checkout-index"]) {
    const repo = copyOf();
    const fail = "echo 'fatal: write error: No space left on device' >&2; exit 128";
    repo.script("../bin/git", `case " $* " in *" ${command} "*) ${fail};; esac; exec "${git}" "$@"`);
    process.env.PATH = `${repo.path("../bin")}:${PATH}`;
    const result = await apply(await openRepository(repo.root)).finally(() => (process.env.PATH = PATH));
    assert.equal(await judge(repo, result), "IO_ERROR", command);
  }
});

for (const folder of ["src", "gone", ".", ".git", ".git/objects", ".git/refs/heads"]) {
  test(`a read-only ${folder} is refused, and nothing changes`, async () => {
    const repo = copyOf();
    const { mode } = fs.statSync(repo.path(folder));
    const env = { HOME: repo.path("..") };
    fs.copyFileSync(`${home}/.gitconfig`, repo.path("../.gitconfig"));
    fs.mkdirSync(repo.path(".git/mfc"));
    const giveTo = (user) => process.getuid() === 0 && execFileSync("chown", ["-R", `${user}:${user}`, env.HOME]);
    giveTo(65534);
    fs.chmodSync(repo.path(folder), 0o555);
    const node = ["--import", new URL("../support/unprivileged.js", import.meta.url).href];
    const { status, json } = repo.mfc(["apply", "-", "--json"], { input: PLAN, node, env });
    fs.chmodSync(repo.path(folder), mode);
    giveTo(0);
    assert.deepEqual([status, repo.verdict()], [5, "absent"], json.error.message);
    // `git mktree` exits with 0 when it cannot write, so the next command is the one that fails.
    if (folder === ".git/objects") return;
    assert.equal(json.error.code, "IO_ERROR");
    assert.match(json.error.message, /permission/i);
  });
}

test.run();
