import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { create, has, makeRepo, outerEnvironment, plan, rewrite, SIMPLE } from "../support/repo.js";
import { START, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { afterTest } from "../support/suite.js";

const PUSH = { push: "origin" };
const PUSH_ARGS = ["apply", "-", "--json", "--push", "origin"];

/** A bare repository, and clones of it. */
function team(size, files = START, ...options) {
  const remote = makeRepo(files).clone("remote.git", "--bare");
  return [remote, ...Array.from({ length: size }, (_, index) => remote.clone(`clone${index}`, ...options))];
}

test("the plan is built and checked on the remote's tip, and the local branch gains its commits", async () => {
  const [remote, mine, theirs] = team(2);
  await theirs.lands(plan(create("theirs", "t\n")), PUSH);
  mine.write({ "b.txt": "uncommitted\n" });
  const { commit } = await mine.lands(SIMPLE, { ...PUSH, checks: ["test -f theirs"] });
  assert.deepEqual([remote.head(), mine.head(), mine.git("rev-parse", "origin/main")], [commit, commit, commit]);
  assert.deepEqual([mine.read("theirs"), mine.status()], ["t\n", " M b.txt"]);
});

test("clones that race all land in a straight line, each tree checked", async () => {
  const [remote, ...clones] = team(4);
  const check = `git rev-parse HEAD >> "$BOX/checked"; ${WAIT_FOR_GO}`;
  const runs = clones.map((clone, at) =>
    clone.start([...PUSH_ARGS, "--check", check], { input: plan(create(`f${at}`, "")) }),
  );
  await until(() => remote.noted("waiting").length === clones.length);
  remote.write({ "../go": "" });
  const commits = (await Promise.all(runs.map((run) => run.ended))).map(
    ({ json }) => json.commit ?? json.error.message,
  );
  assert.deepEqual(new Set(remote.git("rev-list", "--first-parent", "-4", "HEAD").split("\n")), new Set(commits));
  for (const commit of commits) assert.ok(remote.noted("checked").includes(commit));
});

test("losing the race again and again ends in a refusal", async () => {
  const [, mine] = team(2);
  const outrun = 'cd "$BOX/clone1" && echo >> b.txt && git commit -qam again && git push -q';
  await mine.refuses("PUSH_REJECTED", SIMPLE, { ...PUSH, checks: [outrun] });
});

test("a rejection, a failed check, unpushed commits and a bad remote change nothing on either side", async () => {
  const [remote, mine] = team(1);
  const before = remote.head();
  await mine.refuses("CHECK_FAILED", SIMPLE, { ...PUSH, checks: ["false"] });
  await mine.refuses("UNKNOWN_REMOTE", SIMPLE, { push: "nowhere" });
  remote.script("hooks/pre-receive", "echo protected branch; exit 1");
  const { message, hint } = (await mine.refuses("PUSH_REJECTED", SIMPLE, PUSH)).error;
  assert.match(`${message} ${hint}`, /protected branch[^]*git mfc land --pr/);
  mine.commit({ secret: "s\n" });
  await mine.refuses("UNPUSHED_COMMITS", SIMPLE, PUSH);
  mine.git("remote", "set-url", "origin", mine.beside("gone"));
  await mine.refuses("REMOTE_UNREACHABLE", SIMPLE, PUSH);
  assert.equal(remote.head(), before);
});

test("the remote's changes overwrite neither the user's work nor are overwritten by whole content", async () => {
  const [, mine, theirs] = team(2);
  await theirs.lands(plan(rewrite("b.txt", "theirs\n")), PUSH);
  await mine.refuses("STALE_FILE", plan(rewrite("b.txt", "blind\n")), PUSH);
  mine.write({ "b.txt": "uncommitted\n" });
  await mine.refuses("UNCOMMITTED_CHANGES", SIMPLE, PUSH);
});

test("pre-push sees the commit's files and git's usual input, with no lock held", async () => {
  const [remote, mine] = team(1);
  const old = mine.head();
  mine.script(".git/hooks/pre-push", 'echo "$1"; cat - a.txt; test ! -e "$BOX/clone0/.git/index.lock"; sleep 600 &');
  const { commit, checks } = await mine.lands(SIMPLE, PUSH);
  assert.equal(checks[0].output, `origin\nHEAD ${commit} refs/heads/main ${old}\nALPHA\n`);
  mine.script(".git/hooks/pre-push", "exit 1");
  await mine.refuses("HOOK_FAILED", plan(create("n", "")), PUSH);
  assert.equal((await mine.lands(plan(create("n", "")), { ...PUSH, noVerify: true })).commit, remote.head());
});

test("git's locks are free while the remote is waited for, and one that is taken stops the push", async () => {
  const [remote, mine] = team(1);
  mine.write({ ".git/index.lock": "" });
  await mine.refuses("LOCKED", SIMPLE, PUSH);
  assert.equal(remote.head(), mine.head());
  mine.write({ ".git/index.lock": null });
  remote.script(
    "hooks/pre-receive",
    'cd "$BOX/clone0" && echo new > staged && env -u GIT_DIR -u GIT_OBJECT_DIRECTORY -u GIT_QUARANTINE_PATH git add staged',
  );
  assert.deepEqual([(await mine.lands(SIMPLE, PUSH)).commit, mine.status()], [mine.head(), "A  staged"]);
});

test.given(has("git-lfs"), "git-lfs")("LFS objects reach the remote", async () => {
  const [remote, mine] = team(1, { ".gitattributes": "*.bin filter=lfs -text\n" });
  mine.git("lfs", "install", "--local");
  await mine.lands(plan(create("big.bin", "payload\n")), PUSH);
  const id = /sha256:(\w+)/.exec(remote.blob("HEAD:big.bin"))[1];
  assert.equal(remote.read(`lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`), "payload\n");
});

test("after an interruption in mid-push, the next command follows what the remote did", async () => {
  const [remote, mine] = team(1);
  remote.script(
    "hooks/pre-receive",
    `exec >/dev/null 2>&1; echo "$(cut -d' ' -f2)" > "$BOX/commit"; ${WAIT_FOR_GO}; exit 1`,
  );
  const before = mine.snapshot();
  const run = mine.start(PUSH_ARGS, { input: SIMPLE });
  await until(() => remote.noted("waiting").length > 0);
  process.kill(-run.pid, "SIGINT");
  const { status, json } = await run.ended;
  const [commit] = remote.noted("commit");
  assert.deepEqual([status, mine.snapshot()], [130, before]);
  assert.match(json.warnings.join(), new RegExp(`may have accepted ${commit}`));

  // A remote on another machine would have gone on.
  fs.rmSync(remote.path("hooks/pre-receive"));
  mine.git("push", "-q", "origin", `${commit}:refs/heads/main`);
  assert.deepEqual(mine.mfc(["recover", "--json"]).json.recovered, [
    { planId: json.planId, status: "completed", commit },
  ]);
  assert.deepEqual([mine.head(), mine.read("a.txt"), mine.status(), mine.leftovers()], [commit, "ALPHA\n", "", []]);
});

for (const [hook, lands] of [
  ["pre-receive", false],
  ["post-receive", true],
]) {
  test(`killed during the remote's ${hook}, the plan is ${lands ? "landed" : "absent"} on both sides`, async () => {
    const [remote, mine] = team(1);
    remote.script(`hooks/${hook}`, `[ -e "$BOX/go" ] && exit; ${WAIT_FOR_GO}`);
    const run = mine.start(PUSH_ARGS, { input: SIMPLE });
    await until(() => remote.noted("waiting").length > 0);
    killTree(run.pid);
    await run.ended;
    remote.write({ "../go": "" });
    assert.equal(mine.mfc(["recover", "--json"]).json.recovered[0].status, lands ? "completed" : "rolled_back");
    assert.deepEqual([mine.head(), mine.status(), mine.leftovers()], [remote.head(), "", []]);
    assert.equal(mine.read("a.txt"), lands ? "ALPHA\n" : "alpha\n");
  });
}

const newerGit = outerEnvironment.MFC_TEST_NEWER_GIT;
test.given(newerGit, "git 2.45")("with reftable, the remote-tracking branch follows too", async () => {
  const { PATH } = process.env;
  afterTest(() => (process.env.PATH = PATH));
  process.env.PATH = path.dirname(newerGit) + path.delimiter + PATH;
  const [, mine] = team(1, START, "--ref-format=reftable");
  assert.equal((await mine.lands(SIMPLE, PUSH)).commit, mine.git("rev-parse", "origin/main"));
});

test.run();
