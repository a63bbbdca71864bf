// Repositories that a group shares, and users who lack a home or the right to read everything.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { AT, crash } from "../support/crash.js";
import { hookEvent } from "../support/guard.js";
import { create, edit, home, makeRepo, plan, sha256, SIMPLE, START, test } from "../support/repo.js";
import { afterTest } from "../support/suite.js";

const rootTest = test.given(process.getuid() === 0, "root, to become another user");
const NOBODY = 65534;

function keepFilesPrivate() {
  const umask = process.umask(0o077);
  afterTest(() => process.umask(umask));
}

/** What lacks `bits` under .git/mfc. A slot of the worktree pool belongs to the user who filled it. */
function lacking(repo, bits) {
  return ["", ...fs.readdirSync(repo.path(".git/mfc"), { recursive: true })].filter(
    (name) => !/^worktrees\/\d+(\/|$)/.test(name) && (fs.lstatSync(repo.path(`.git/mfc/${name}`)).mode & bits) !== bits,
  );
}

/** Runs the program as a user who is not root. */
function mfcUnprivileged(repo, args, { input, env }) {
  const node = ["--import", new URL("../support/unprivileged.js", import.meta.url).href];
  return repo.mfc([...args, "--json"], { input, node, env });
}

function homeIn(repo) {
  fs.chmodSync(repo.path(".."), 0o777);
  repo.write({ "../.gitconfig": `${fs.readFileSync(`${home}/.gitconfig`, "utf8")}[safe]\ndirectory = *\n` });
  fs.chmodSync(repo.beside(".gitconfig"), 0o644);
  return { HOME: repo.path("..") };
}

test("all that mfc stores follows core.sharedRepository, whatever the umask", async () => {
  keepFilesPrivate();
  for (const [shared, bits] of Object.entries({ group: 0o060, all: 0o064 })) {
    const repo = makeRepo(START, [`--shared=${shared}`]);
    await repo.lands(SIMPLE, { checks: ["true"] });
    await repo.refuses("STALE_FILE", plan(edit("b.txt", "beta", "x", { expectedHash: sha256("") })));
    repo.mfc(["guard"], { input: hookEvent(repo, "PostToolUse", "Read", "a.txt") });
    assert.deepEqual(lacking(repo, bits), [], shared);
  }
});

test("state stays private until the repository is shared, and is opened up then", async () => {
  keepFilesPrivate();
  const repo = makeRepo();
  await repo.lands(SIMPLE);
  assert.equal(fs.statSync(repo.path(".git/mfc")).mode & 0o077, 0);
  repo.git("config", "core.sharedRepository", "0660");
  await (await repo.open()).log();
  assert.deepEqual([lacking(repo, 0o060), fs.statSync(repo.path(".git/mfc")).mode & 0o007], [[], 0]);
});

function groupRepo() {
  const repo = makeRepo(START, ["--shared=group"]);
  execFileSync("chgrp", ["-R", String(NOBODY), repo.root]);
  execFileSync("chmod", ["-R", "g+rwX", repo.root]);
  fs.chmodSync(repo.root, 0o2775);
  return repo;
}

rootTest("a second member of the group lands a checked plan after the first", async () => {
  const repo = groupRepo();
  await repo.lands(SIMPLE, { checks: ["true"] });
  const input = plan(create("n", ""));
  const { json } = mfcUnprivileged(repo, ["apply", "-", "--check", "true"], { input, env: homeIn(repo) });
  assert.deepEqual([json.error, json.warnings ?? [], repo.leftovers()], [undefined, [], []]);
});

rootTest("a second member of the group recovers the first one's killed landing", async () => {
  const repo = groupRepo();
  const before = repo.snapshot();
  await crash(repo, { at: AT.indexInstalled, input: plan(edit("a.txt", "alpha", "ALPHA")) });
  const { json } = mfcUnprivileged(repo, ["recover"], { env: homeIn(repo) });
  assert.deepEqual([json.error, repo.snapshot()], [undefined, before]);
  assert.deepEqual(
    repo.leftovers().filter((name) => !/^mfc\/running\/\w+\.tmp/.test(name)),
    [],
  );
});

test("dependencies that cannot be read are left out of the worktree", () => {
  const repo = makeRepo({ ...START, ".gitignore": "node_modules\n" });
  repo.write({ "node_modules/.cache/x": "", "node_modules/p/index.js": "", "node_modules/p/secret": "" });
  const env = homeIn(repo);
  if (process.getuid() === 0) execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, env.HOME]);
  for (const name of [".cache", "p/secret"]) fs.chmodSync(repo.path(`node_modules/${name}`), 0);
  afterTest(() => fs.chmodSync(repo.path("node_modules/.cache"), 0o755));
  const check = "test -e node_modules/p/index.js";
  const { json } = mfcUnprivileged(repo, ["apply", "-", "--check", check], { input: SIMPLE, env });
  assert.deepEqual([json.error, repo.read("a.txt")], [undefined, "ALPHA\n"]);
});

test("a user with no home gets a worktree in the temporary folder", () => {
  const repo = makeRepo();
  for (const key of ["user.name", "user.email"]) repo.git("config", key, "test@example.com");
  // What Node does without HOME for a user whom the system does not list.
  repo.write({ "../homeless.cjs": 'require("node:os").homedir = () => { throw new Error("ENOENT"); };' });
  const options = {
    env: { HOME: undefined, TMPDIR: repo.path("..") },
    node: ["--require", repo.beside("homeless.cjs")],
  };
  const { status, stderr } = repo.mfc(["apply", "-", "--check", 'pwd > "$BOX/place"'], { ...options, input: SIMPLE });
  assert.equal(status, 0, stderr);
  assert.ok(repo.read("../place").startsWith(repo.beside(`mfc-${process.getuid()}/`)));
});

test.run();
