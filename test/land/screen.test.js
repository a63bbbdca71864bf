import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { connect } from "../support/mcp.js";
import { has, makeRepo, NINE_LINES, Repo, START, test } from "../support/repo.js";
import { serve } from "../support/server.js";
import { land, landsFrom, refusesFrom, startIn } from "../support/worktrees.js";

const CODE = "SUSPICIOUS_CHANGE";
const SECRET = "q7Zk2Rw9u".repeat(4);
const LINE = `token = "ghp_${SECRET}"\n`;
const filesOf = ({ error }) => error.problems.map(({ file }) => file);

function assertNotStored(repo) {
  const { status, stdout } = spawnSync("grep", ["-rl", SECRET, repo.path(".git/mfc")], { encoding: "utf8" });
  assert.deepEqual([status, stdout], [1, ""]);
}

/** Does what the hint says, from another folder. */
function follow({ hint }) {
  const { status, stderr } = spawnSync("sh", ["-c", /`(.*)`/s.exec(hint)[1]], { cwd: "/", encoding: "utf8" });
  assert.equal(status, 0, stderr);
}

test("each suspicious path is one problem, and the value is neither shown nor stored", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", {
    "a.txt": `alpha\n${LINE}`,
    "b.txt": `beta\n${">".repeat(7)} topic\n`,
    "debug.log": Buffer.from(`\uFEFF${LINE}${LINE}`, "utf16le"),
    ".env": "PORT=1\n",
    "heap.dump": Buffer.alloc(10_000_001),
    "fine.txt": "fine\n",
  });
  fs.symlinkSync("../elsewhere", work.path("out"));
  const { error } = await refusesFrom(repo, work, CODE, { skipChecks: true, noVerify: true });
  assert.deepEqual(
    error.problems.map(({ file, line }) => [file, line]),
    [[".env"], ["a.txt", 2], ["b.txt", 2], ["debug.log", 1], ["heap.dump"], ["out"]].map(([file, line]) => [
      file,
      line,
    ]),
  );
  const { status, stdout, stderr } = work.mfc(["land", "--dry-run"]);
  assert.equal(status, 2);
  assert.match(stderr + stdout, /a\.txt has a token for GitHub on line 2\./);
  assert.ok(!(JSON.stringify(error) + stdout + stderr).includes(SECRET));
  assertNotStored(repo);
});

test("a credential in a commit message is held back too, and is neither shown nor stored", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  work.commit({ one: "" }, `Call the API\n\nTried with ${LINE}`);
  work.commit({ two: "" }, "Tidy");
  for (const args of [["land"], ["land", "--keep-commits"], ["land", "-m", LINE], ["run", "-m", LINE, "--", "true"]]) {
    const { status, stdout, stderr } = work.mfc(args);
    assert.deepEqual([status, (stdout + stderr).includes(SECRET)], [2, false]);
    assert.match(stderr, /A commit message of the work has a token for GitHub/);
  }
  await landsFrom(work, { message: "Call the API" });
  assert.ok(!repo.git("log").includes(SECRET));
  assertNotStored(repo);
});

test("what the target has already may stay and move, but not multiply", async () => {
  const repo = makeRepo({ ...START, old: LINE + NINE_LINES, kept: LINE, "a.log": "x\n" });
  const moved = { old: null, new: NINE_LINES + LINE, "a.log": null, "logs/a.log": "x\n", kept: `first\n${LINE}` };
  const work = await startIn(repo, "w", moved);
  await landsFrom(work);
  work.write({ kept: `first\n${LINE}${LINE}` });
  assert.deepEqual(filesOf(await refusesFrom(repo, work, CODE)), ["kept"]);
});

test("the hint's command lands the same work, and --allow passes only what it names", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { "sub/-it's.log": "1\n", "top.rej": "2\n", "left.txt": "3\n" });
  const args = ["land", "--json", "--only", ".", "--only", "../top.rej", "-m", "Add $it", "--allow", "../top.rej"];
  const { json } = work.mfc(args, { cwd: "sub" });
  assert.deepEqual(filesOf(json), ["sub/-it's.log"]);
  follow(json.error);
  assert.equal(repo.git("show", "--format=%s", "--name-only"), "Add $it\n\nsub/-it's.log\ntop.rej");
});

test.slow("the target's globs pass a path, and the work's own do not", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": '{"allow": ["fixtures/*.log"]}' });
  const work = await startIn(repo, "w", { "fixtures/a.log": LINE, "b.log": "", ".mfcrc": '{"allow": ["*.log"]}' });
  assert.deepEqual(filesOf(await refusesFrom(repo, work, CODE)), ["b.log"]);
  await work.staysPut("INVALID_PATH", () => land(work, { allow: ["../b.log"] }));
  await landsFrom(repo, { allow: ["b.log"] }, "w");
});

test.slow("a key that a later commit deletes is held only if the commits are kept", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w");
  work.commit({ key: LINE, "a.txt": "one\n" }, "Try the service");
  work.commit({ key: null }, "Drop the key");
  const { error } = await refusesFrom(repo, work, CODE, { keepCommits: true });
  assert.match(error.message, /^In the commit "Try the service", key has a token/);
  await landsFrom(work);
  assert.ok(!repo.git("log", "-p", "main").includes(SECRET));
});

test.slow("an uncommitted wipe is held, but not a move or a committed deletion", async () => {
  const names = ["a", "b", "c/d", "c/e/f"];
  const each = (folder, content) => Object.fromEntries(names.map((name) => [`${folder}/${name}`, content(name)]));
  const repo = makeRepo({ ...START, ...each("src", String) });
  const work = await startIn(repo, "w", { ...each("src", () => null), ...each("lib", (name) => `${name} edited`) });
  await landsFrom(work);
  fs.rmSync(work.path("lib"), { recursive: true });
  const { error } = await refusesFrom(repo, work, CODE);
  assert.equal(error.message, "The work deletes 4 of the 6 tracked files.");
  assert.equal((await land(work, { dryRun: true, allow: ["lib"] })).status, "completed");
  work.commit();
  await landsFrom(work);
});

test.slow("a submodule lands once its commit is somewhere else too, and a bare gitlink does not", async () => {
  const repo = makeRepo();
  Repo.create(repo.beside("library"), { v: "1\n" });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "my lib");
  repo.commit();
  const work = await startIn(repo, "w");
  const inner = new Repo(work.path("my lib"));
  inner.commit({ v: "2\n" });
  assert.match((await refusesFrom(repo, work, CODE)).error.message, /^my lib is a submodule at a commit that only/);
  inner.git("push", "-q", "origin", "HEAD:refs/heads/next");
  await landsFrom(work);

  Repo.create(work.path("site"), { "index.html": "" });
  work.commit();
  assert.match((await refusesFrom(repo, work, CODE)).error.message, /^site is a git repository with no entry/);
});

test.given(has("git-lfs"), "git-lfs").slow("a large file lands in Git LFS", async () => {
  const repo = makeRepo({ ".gitattributes": "*.bin filter=lfs -text\n" });
  repo.git("lfs", "install", "--local", "--skip-repo");
  await landsFrom(await startIn(repo, "w", { "big.bin": Buffer.alloc(11_000_000) }));
});

test.slow("run is screened, and its command's credential is not logged", async () => {
  const repo = makeRepo({ ...START, "sub/c.txt": "" });
  const before = repo.snapshot();
  const { status, stdout, stderr, json } = repo.mfc(["run", "--json", "--", "sh", "-c", `echo ghp_${SECRET} > key`]);
  assert.deepEqual([status, filesOf(json), repo.snapshot()], [2, ["key"], before]);
  assert.match(json.error.hint, /run the same command with `--allow key`/);
  assert.ok(!(stdout + stderr).includes(SECRET));
  assertNotStored(repo);

  follow(repo.mfc(["run", "--json", "--", "touch", "a.log"], { cwd: "sub" }).json.error);
  assert.equal(repo.read("sub/a.log"), "");
});

test.slow("an agent's turn and MCP cannot pass what is held, and HTTP can", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { key: LINE });
  const tip = repo.head();
  const input = { hook_event_name: "Stop", session_id: "s", cwd: work.root, last_assistant_message: "Land: Add a key" };
  const { stdout } = work.mfc(["turn", "--agent", "claude", "--land"], { input });
  assert.match(stdout, /key has a token for GitHub/);
  const { call } = await connect(work);
  assert.match((await call("land_changes")).text, /SUSPICIOUS_CHANGE[^]*ask the user to run/);
  assert.ok((await call("land_changes", { allow: ["key"] })).isError);
  assert.equal(repo.head(), tip);
  assertNotStored(repo);

  await (await serve(repo)).expect(200, "POST", "/api/land", { source: "w", allow: ["key"] });
  assert.equal(repo.read("key"), LINE);
});

test.run();
