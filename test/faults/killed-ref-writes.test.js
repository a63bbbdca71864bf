// A git that is killed while it writes one of mfc's refs leaves locks that name no owner.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { isGitAtLeast } from "../../scripts/lib/git-version.mjs";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { crash, recover } from "../support/crash.js";
import { pathWithGit, startGit } from "../support/rendezvous.js";
import { makeRepo, outerEnvironment, SIMPLE, START, test, until, WAIT_FOR_GO } from "../support/repo.js";

const newerGit = outerEnvironment.MFC_TEST_NEWER_GIT;
if (newerGit) process.env.PATH = [path.dirname(newerGit), process.env.PATH].join(path.delimiter);
const reftableTest = test.given(isGitAtLeast(2, 47), "git 2.47");

const TABLE_LOCK = ".git/reftable/tables.list.lock";
const makeReftable = () => makeRepo(START, ["--ref-format=reftable"]);

/** Kills a plan while a git whose arguments match `pattern` holds `lock`. */
async function killHolding(repo, pattern, lock, check = "true") {
  const PATH = pathWithGit(repo, `case "$*" in ${pattern}) : > "${repo.path(lock)}"; ${WAIT_FOR_GO};; esac`);
  const { pid, ended } = repo.start(["apply", "-", "--check", check], { input: SIMPLE, env: { PATH } });
  await until(() => repo.noted("waiting").length > 0);
  killTree(pid);
  await ended;
  assert.equal(repo.read(lock), "");
}

/** Recovery goes by when a lock was made, which a busy machine must not decide. */
function dateLock(repo, lock, msAfterNote) {
  const note = fs.readdirSync(repo.path(".git/mfc/running")).find((name) => name.endsWith(".refs"));
  const time = new Date(fs.statSync(repo.path(`.git/mfc/running/${note}`)).mtimeMs + msAfterNote);
  fs.utimesSync(repo.path(lock), time, time);
}

const [PIN, UNPIN] = ['*"update-ref refs/mfc/"*', '*"update-ref -d refs/mfc/"*'];

for (const [moment, pattern] of Object.entries({ makes: PIN, drops: UNPIN })) {
  reftableTest(`a kill while git ${moment} the plan's ref leaves no table lock and no ref`, async () => {
    const repo = makeReftable();
    const before = repo.snapshot();
    await killHolding(repo, pattern, TABLE_LOCK, "false");
    dateLock(repo, TABLE_LOCK, 10);
    await recover(repo);
    assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
  });
}

reftableTest("a kill while the branch's transaction is being prepared leaves no table lock", async () => {
  const repo = makeReftable();
  const before = repo.snapshot();
  await killHolding(repo, "*update-ref*--stdin", TABLE_LOCK);
  dateLock(repo, TABLE_LOCK, 10);
  await recover(repo);
  assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
  await crash(repo, { at: "^tell git to commit", input: SIMPLE });
  await recover(repo);
  assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
});

const PACKED_LOCK = ".git/packed-refs.lock";

async function killedDroppingPackedRef() {
  const repo = makeRepo();
  await killHolding(repo, UNPIN, PACKED_LOCK, 'git -C "$BOX/repo" pack-refs --all; false');
  return repo;
}

test("the lock on packed-refs is freed too, but not while a git that may hold it is running", async () => {
  const repo = await killedDroppingPackedRef();
  dateLock(repo, PACKED_LOCK, 10);
  const other = startGit(repo, "update-ref", "--stdin");
  await (await repo.open()).log();
  assert.equal(repo.read(PACKED_LOCK), "");
  other.input.end();
  await other.ended;
  await recover(repo);
  assert.deepEqual([repo.git("for-each-ref", "refs/mfc"), repo.leftovers()], ["", []]);
});

test("a lock from before the killed write, or from long after it, is another program's and stays", async () => {
  for (const msAfterNote of [-1000, 60_000]) {
    const repo = await killedDroppingPackedRef();
    repo.git("config", "core.packedRefsTimeout", "0");
    dateLock(repo, PACKED_LOCK, msAfterNote);
    await (await repo.open()).log();
    assert.equal(repo.read(PACKED_LOCK), "");
  }
});

test.run();
