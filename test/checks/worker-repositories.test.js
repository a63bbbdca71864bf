// What a worker is sent, for each kind of repository.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { adding } from "../support/queue.js";
import { create, edit, has, makeRepo, move, plan, remove, Repo, SIMPLE, test } from "../support/repo.js";
import { launcherFor, onWorker, sentBy, storeOf, workerRepo } from "../support/workers.js";

const noise = (bytes) => randomBytes(bytes).toString("base64").replace(/.{76}/g, "$&\n");
const outputOf = async (repo, source, check) => {
  const { checks, error } = await repo.apply(source, { dryRun: true, checks: [onWorker(check)] });
  assert.equal(error, undefined, JSON.stringify(error));
  return checks.at(-1).output;
};

test("a warm worker is sent only what it lacks, even of a large file or of a plan that has not landed", async () => {
  const repo = workerRepo("true", { files: { "large.txt": `top\n${noise(300_000)}` } });
  const large = create("other.txt", noise(300_000));
  await repo.apply(plan(large), { dryRun: true });
  assert.ok(sentBy(repo).length > 600_000);
  await repo.lands(plan(large, edit("large.txt", "top\n", "TOP\n")));
  assert.ok(sentBy(repo).length < 5000, `${sentBy(repo).length} bytes`);
});

test("a check reads the history, the tags, the upstream and the change as it does here", async () => {
  const origin = workerRepo([], { files: { "c.txt": "gamma\n" } });
  origin.git("tag", "-a", "-m", "One", "v1", "HEAD~");
  const repo = origin.clone("clone");
  repo.git("branch", "private", repo.git("commit-tree", "-m", "Private", "HEAD^{tree}"));
  const change = plan(move("a.txt", "z z.txt"), remove("b.txt"));
  const check = [
    "git describe --abbrev=0; git rev-list --count HEAD; git diff --name-status origin/main main; git status -s",
    'git diff --name-status "$MFC_BASE"; tr "\\0" , < "$MFC_CHANGED_FILES"; echo "$MFC_BRANCH"',
  ].join("\n");
  const there = await outputOf(repo, change, check);
  assert.equal(there, "v1\n3\nD\tb.txt\nR100\ta.txt\tz z.txt\na.txt,b.txt,z z.txt,main\n");
  assert.equal(await outputOf(repo, change, "git tag left-over; git branch --format='%(refname)' -l p*"), "");
  repo.git("tag", "-d", "v1");
  repo.git("tag", "v2");
  assert.equal(await outputOf(repo, change, "git tag"), "v2\n");
});

test("SHA-256 and a first commit", async () => {
  const repo = makeRepo({}, ["--object-format=sha256"]);
  repo.git("config", "mfc.runner", launcherFor(repo));
  for (const name of ["a", "b"]) await repo.lands(adding(name), { checks: [onWorker(`test -e new/${name}`)] });
});

test("a shallow clone is as shallow there, until it is deepened", async () => {
  const repo = workerRepo([]).clone("clone", "--depth=1");
  assert.equal(await outputOf(repo, SIMPLE, "git rev-list --count HEAD"), "2\n");
  repo.git("fetch", "-q", "--unshallow");
  assert.equal(await outputOf(repo, SIMPLE, "git rev-list --count HEAD"), "3\n");
});

test("a partial and sparse clone sends the whole commit, and fetches none of its history", async () => {
  const origin = workerRepo([], { files: { "deep/er/file": "old\n" } });
  const old = origin.git("rev-parse", "HEAD:deep/er/file");
  origin.commit({ "deep/er/file": "new\n" });
  origin.git("config", "uploadpack.allowFilter", "true");
  origin.git("config", "uploadpack.allowAnySHA1InWant", "true");
  for (const filter of ["blob:none", "tree:0"]) {
    const repo = origin.clone(filter.slice(0, 4), `--filter=${filter}`, "--sparse");
    const check = 'cat deep/er/file; git rev-list --count HEAD; git diff --name-only "$MFC_BASE"';
    assert.equal(await outputOf(repo, SIMPLE, check), "new\n4\na.txt\n");
    assert.equal(await outputOf(repo, adding("x"), check), "new\n4\nnew/x\n");
    assert.ok(!repo.git("cat-file", "--batch-all-objects", "--batch-check").includes(old));
  }
});

test("submodules are filled, nested ones too, and one that the user lacks stays empty", async () => {
  const repo = workerRepo([]);
  const [inner, outer] = ["inner", "outer"].map((name) => Repo.create(repo.beside(name), { "sub/file": `${name}\n` }));
  const submodule = (of, ...args) => of.git("-c", "protocol.file.allow=always", "submodule", "-q", ...args);
  submodule(outer, "add", inner.root, "inner");
  outer.commit();
  for (const name of ["lib/outer", "unused"]) submodule(repo, "add", outer.root, name);
  repo.commit();
  submodule(repo, "update", "--init", "--recursive");
  submodule(repo, "deinit", "-f", "unused");
  const check = "cat lib/outer/sub/file lib/outer/inner/sub/file; ls unused";
  for (const change of [SIMPLE, adding("x")]) assert.equal(await outputOf(repo, change, check), "outer\ninner\n");
});

test.given(has("git-lfs"), "git-lfs")(
  "files in LFS are sent once, and one that the user skips is a pointer",
  async () => {
    const origin = workerRepo([]);
    origin.git("lfs", "install", "--local");
    origin.git("lfs", "track", "*.bin");
    origin.commit({ "large.bin": `large\n${noise(200_000)}`, "skipped.bin": "skipped\n" });
    const id = origin.blob("HEAD:skipped.bin").match(/sha256:(\w+)/)[1];
    fs.rmSync(origin.path(`.git/lfs/objects/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`));
    origin.git("config", "lfs.fetchexclude", "skipped.bin");
    const check = "head -qn1 large.bin skipped.bin new.bin | cut -c1-7; git status -s";
    for (const word of ["one", "two"])
      assert.equal(await outputOf(origin, plan(create("new.bin", `${word}\n`)), check), `large\nversion\n${word}\n`);
    assert.ok(sentBy(origin).length < 5000);

    origin.script("../tools/git-lfs", "exit 127");
    launcherFor(origin, 'PATH="$BOX/tools:$PATH" GIT_EXEC_PATH=');
    const { error } = await origin.apply(SIMPLE, { checks: ["true"] });
    assert.match(`${error.code} ${error.message}`, /^RUNNER_FAILED .* lacks git-lfs, for large\.bin/);
  },
);

test("a file behind any other filter is refused, since the worker would check other bytes", async () => {
  const repo = workerRepo("true", { files: { ".gitattributes": "b.txt filter=secret\na.txt filter=strip\n" } });
  repo.git("config", "filter.strip.smudge", "cat");
  repo.git("config", "filter.unused.smudge", "false");
  await repo.lands(SIMPLE);
  repo.git("config", "filter.secret.smudge", "tr a-z A-Z");
  const { error } = await repo.refuses("RUNNER_FAILED", adding("x"));
  assert.match(error.message, /Only your machine has the filter "secret" for b\.txt/);
  assert.equal(repo.noted("launches").length, 2);
});

test("a worker whose packs are gone or too many goes on", async () => {
  const repo = workerRepo("git log --stat > /dev/null");
  await repo.lands(SIMPLE);
  const packs = path.join(storeOf(repo), "objects/pack");
  for (const name of fs.readdirSync(packs)) fs.rmSync(path.join(packs, name));
  await repo.lands(adding("a"));

  const store = new Repo(storeOf(repo));
  const filling =
    "for n in $(seq 55); do echo $n | git hash-object -w --stdin | git pack-objects -q objects/pack/pack; done";
  store.git("-c", `alias.fill=!${filling}`, "fill");
  await repo.lands(adding("b"));
  assert.ok(fs.readdirSync(packs).filter((name) => name.endsWith(".pack")).length < 10);
  await repo.lands(adding("c"));
});

test("a worker that cannot write is no verdict", async () => {
  const repo = workerRepo("true", { files: { large: noise(3_000_000) } });
  repo.git("config", "mfc.runner", `sh -c 'trap "" XFSZ; ulimit -f 2000; HOME="$BOX/far" exec "$@"' sh`);
  const { error } = await repo.refuses("RUNNER_FAILED", SIMPLE);
  assert.match(error.message, /could not go on: git index-pack failed/);
  repo.git("config", "--unset", "mfc.runner");
  await repo.lands(SIMPLE);
});

test.run();
