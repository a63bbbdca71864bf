// Git commands that the user, or a hook, runs while a plan is on its way.
import assert from "node:assert/strict";
import { AT, crash, recover } from "../support/crash.js";
import { during, startGit } from "../support/rendezvous.js";
import { create, edit, has, isAlive, makeRepo, NINE_LINES, plan, SIMPLE, START, test } from "../support/repo.js";
import { until, WAIT_FOR_GO } from "../support/repo.js";

const ONE = plan(edit("n.txt", "1\n", "one\n"));
const STAGED = NINE_LINES.replace("9", "nine");
const BOTH = STAGED.replace("1", "one");

/** Applies SIMPLE, and calls `release` once mfc says that it waits for `command`. */
async function applyBeside(repo, command, release, options) {
  const repository = await repo.open();
  let hasWaited = false;
  repository.on("plan:waiting", ({ message }) => {
    if (message.includes(`\`git ${command}\``) && !hasWaited) release();
    hasWaited ||= message.includes(`\`git ${command}\``);
  });
  const { status, error } = await repository.apply(SIMPLE, options);
  assert.deepEqual([hasWaited, status, error], [true, "completed", undefined]);
}

/** Holds a `git switch` after it has written the index and freed its lock, and before it moves HEAD. */
async function switchesDuringLanding(repo) {
  repo.git("switch", "-q", "-c", "other");
  repo.commit({ "b.txt": "other\n" });
  repo.git("switch", "-q", "main");
  repo.write({ ".git/HEAD.lock": "" });
  const switching = startGit(repo, "-c", "core.filesRefLockTimeout=-1", "switch", "other");
  await until(() => repo.read("b.txt") === "other\n" && repo.read(".git/index.lock") === null);
  await applyBeside(repo, "switch", () => repo.write({ ".git/HEAD.lock": null }));
  assert.deepEqual([await switching.ended, repo.git("branch", "--show-current")], [0, "other"]);
  assert.deepEqual([repo.blob("main:a.txt"), repo.read("a.txt"), repo.status()], ["ALPHA\n", "alpha\n", ""]);
}

test("a landing waits for a git switch that holds no lock, and nothing leaks onto the other branch", async () => {
  await switchesDuringLanding(makeRepo());
});

test.given(has("git-lfs"), "git-lfs")("a git switch is waited for while its long-running filter is alive", async () => {
  const repo = makeRepo({ ...START, ".gitattributes": "b.txt filter=lfs\n" });
  repo.git("lfs", "install", "--local", "--skip-repo");
  repo.git("add", "--renormalize", ".");
  repo.git("commit", "-qm", "Store b.txt with LFS");
  await switchesDuringLanding(repo);
});

test("a landing waits for a git reset in its own checkout, but not in another or in another repository", async () => {
  const repo = makeRepo();
  const reset = (folder) => startGit(repo, "-C", folder, "reset", "--pathspec-from-file=-");
  repo.git("worktree", "add", "-q", "../linked");
  repo.clone("unrelated");
  const [own, ...others] = [".", "../linked", "../unrelated"].map(reset);
  await applyBeside(repo, "reset", () => own.input.end("b.txt\n"));
  for (const other of others) other.input.end("b.txt\n");
  assert.deepEqual(await Promise.all([own, ...others].map(({ ended }) => ended)), [0, 0, 0]);
  assert.deepEqual([repo.read("a.txt"), repo.status()], ["ALPHA\n", ""]);
});

test("a post-checkout hook can land a plan, though its git switch is still running", () => {
  const repo = makeRepo();
  repo.write({ "../plan.json": JSON.stringify(SIMPLE) });
  repo.script(".git/hooks/post-checkout", 'git mfc apply "$BOX/plan.json"');
  repo.git("switch", "-q", "-c", "other");
  assert.deepEqual([repo.blob("other:a.txt"), repo.status()], ["ALPHA\n", ""]);
});

for (const [which, commit] of [
  ["old", "main^"],
  ["new", "main"],
]) {
  test(`a git switch that begins as the branch moves, and writes its ${which} files, ends with the plan's`, async () => {
    const repo = makeRepo();
    repo.git("switch", "-q", "-c", "other");
    const lateSwitch = `git read-tree -m -u other ${commit} && git symbolic-ref HEAD refs/heads/main`;
    repo.script(
      ".git/hooks/reference-transaction",
      `grep -q heads/main && test "$1" = committed || exit 0
      rm "$0"; unset GIT_DIR; cd "$BOX/repo" && ${lateSwitch}`,
    );
    const { status } = await repo.apply(SIMPLE, { branch: "main" });
    assert.deepEqual(
      [status, repo.git("branch", "--show-current"), repo.git("rev-list", "--count", "other..main")],
      ["completed", "main", "1"],
    );
    assert.deepEqual([repo.read("a.txt"), repo.status(), repo.leftovers()], ["ALPHA\n", "", []]);
  });
}

function repoWithStagedEdit() {
  const repo = makeRepo({ "n.txt": NINE_LINES });
  repo.write({ "n.txt": STAGED });
  repo.git("add", "n.txt");
  return repo;
}

for (const [moment, at, prune] of [
  ["before the locks are taken", "^mkdir .git/mfc/landing$", ["gc", "-q", "--prune=now"]],
  ["with the files staged", "^link n.txt", ["prune", "--expire=now"]],
  ["with the index in place", "^git add", ["prune", "--expire=now"]],
]) {
  test(`pruning ${moment} leaves no missing blob after --dirty merge`, async () => {
    const repo = repoWithStagedEdit();
    const result = await during(repo, { at, input: ONE, options: ["--dirty", "merge"] }, () => repo.git(...prune));
    assert.deepEqual([result.status, result.error], ["completed", undefined]);
    assert.deepEqual([repo.blob(":n.txt"), repo.read("n.txt"), repo.leftovers()], [BOTH, BOTH, []]);
    assert.equal(repo.git("fsck", "--strict", "--no-dangling"), "");
  });
}

for (const [how, setting, options] of [
  ["an option", "2.weeks.ago", ["--prune=now"]],
  ["a setting", "now", []],
]) {
  test(`a landing waits for a gc that ${how} makes prune at once, before its pruning has begun`, async () => {
    const repo = makeRepo();
    repo.git("config", "gc.pruneExpire", setting);
    repo.write({ ".git/packed-refs.lock": "" });
    const gc = startGit(repo, "-c", "core.packedRefsTimeout=-1", "gc", "-q", ...options);
    await applyBeside(repo, "gc", () => repo.write({ ".git/packed-refs.lock": null }));
    assert.deepEqual([await gc.ended, repo.blob("HEAD:a.txt")], [0, "ALPHA\n"]);
    assert.equal(repo.git("fsck", "--strict", "--no-dangling"), "");
  });
}

test("what was staged comes back though it was pruned between a kill and the recovery", async () => {
  const repo = repoWithStagedEdit();
  const staged = repo.git("rev-parse", ":n.txt");
  await crash(repo, { at: AT.indexInstalled, args: ["apply", "-", "--dirty", "merge"], input: ONE });
  repo.git("prune", "--expire=now");
  assert.throws(() => repo.git("cat-file", "-e", staged));
  await recover(repo);
  assert.deepEqual([repo.blob(":n.txt"), repo.read("n.txt"), repo.leftovers()], [STAGED, STAGED, []]);
});

test("a gc during a commit hook, a check or the pre-push hook does not fail the plan", async () => {
  const origin = makeRepo();
  origin.git("config", "receive.denyCurrentBranch", "ignore");
  const repo = origin.clone("clone");
  const gc = '(unset GIT_INDEX_FILE GIT_DIR; cd "$BOX/clone" && git gc -q --prune=now && echo gc >> "$BOX/ran")';
  for (const hook of ["pre-commit", "pre-push"]) repo.script(`.git/hooks/${hook}`, gc);
  await repo.lands(SIMPLE, { checks: [gc], push: "origin" });
  assert.deepEqual([repo.noted("ran").length, origin.blob("main:a.txt"), repo.status()], [3, "ALPHA\n", ""]);
});

const whenPrepared = (body) => `cat > /dev/null; test "$1" = prepared || exit 0\n${body}`;

test("a reference-transaction hook may read, but its own plan is refused at once", async () => {
  const repo = makeRepo();
  repo.write({ "../plan.json": JSON.stringify(plan(create("inner", ""))) });
  const calls = ["log", "recover", 'apply "$BOX/plan.json" --json > "$BOX/result"'];
  const script = calls.map((call) => `git mfc ${call} 2> /dev/null; echo $? >> "$BOX/statuses"`).join("\n");
  repo.script(".git/hooks/reference-transaction", whenPrepared(`exec > /dev/null\n${script}`));
  await repo.lands(SIMPLE);
  assert.deepEqual(
    [repo.noted("statuses"), JSON.parse(repo.read("../result")).error.code],
    [["0", "0", "5"], "LOCKED"],
  );
  assert.deepEqual([repo.read("inner"), repo.status()], [null, ""]);
});

test("SIGTERM ends a landing whose reference-transaction hook never returns, and the hook too", async () => {
  const repo = makeRepo();
  repo.script(".git/hooks/reference-transaction", whenPrepared(WAIT_FOR_GO));
  const before = repo.snapshot();
  const { pid, ended } = repo.start(["apply", "-"], { input: SIMPLE });
  await until(() => repo.noted("waiting")[0]);
  process.kill(pid, "SIGTERM");
  assert.deepEqual([(await ended).status, repo.snapshot(), repo.leftovers()], [143, before, []]);
  await until(() => !isAlive(repo.noted("waiting")[0]));
});

test.run();
