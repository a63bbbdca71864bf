import assert from "node:assert/strict";
import fs from "node:fs";
import { isGitAtLeast } from "../../scripts/lib/git-version.mjs";
import { create, edit, makeRepo, move, plan, remove, sha256, START, test } from "../support/repo.js";

const FILES = { ...START, "d/gone": "gone\n", "d/old": "old\n", "far/f": "far\n", ".gitattributes": "*.crlf text\n" };
const SOURCE = plan(
  edit("a.txt", "alpha", "ALPHA", { expectedHash: sha256("alpha\n") }),
  create("e/n.crlf", "n\r\n"),
  remove("d/gone"),
  move("d/old", "d/new"),
);

function configured(settings, ...command) {
  const repo = makeRepo(FILES);
  for (const [name, value] of Object.entries(settings)) repo.git("config", name, value);
  repo.git(...command);
  return repo;
}

function cloned(...options) {
  const origin = configured({ "uploadpack.allowFilter": "true" }, "commit", "-q", "--allow-empty", "-m", "second");
  return origin.clone("clone", ...options);
}

/** Name: how to make the repository, and what shows that it still has that shape. */
const SHAPES = {
  "a split index": [
    () => configured({ "core.splitIndex": "true" }, "update-index", "--split-index"),
    (repo) => repo.git("rev-parse", "--shared-index-path") !== "",
  ],
  "a version 4 index with an untracked cache": [
    () => configured({ "feature.manyFiles": "true" }, "update-index", "--index-version=4", "--untracked-cache"),
    (repo) => fs.readFileSync(repo.path(".git/index")).readUInt32BE(4) === 4,
  ],
  "packed objects and refs": [() => configured({}, "gc", "-q"), (repo) => repo.read(".git/packed-refs") !== null],
  "a shallow clone": [() => cloned("--depth=1"), (repo) => repo.git("rev-parse", "--is-shallow-repository") === "true"],
  "a clone that borrows its objects": [
    () => cloned("--reference=."),
    (repo) => repo.read(".git/objects/info/alternates") !== null,
  ],
  "SHA-256": [() => makeRepo(FILES, ["--object-format=sha256"]), (repo) => repo.head().length === 64],
};

for (const [name, [make, hasShape]] of Object.entries(SHAPES)) {
  test(`${name}: a plan fails, lands and is undone cleanly`, async () => {
    const repo = make();
    repo.write({ "b.txt": "staged\n" });
    repo.git("add", "b.txt");
    const start = repo.files();
    await repo.refuses("CHECK_FAILED", SOURCE, { checks: ["false"] });
    await repo.lands(SOURCE, { checks: ["grep ALPHA a.txt && git diff --exit-code HEAD"] });
    assert.equal(
      repo.git("show", "--name-status", "--format="),
      "M\ta.txt\nD\td/gone\nR100\td/old\td/new\nA\te/n.crlf",
    );
    assert.deepEqual([repo.blob("HEAD:e/n.crlf"), repo.status(), hasShape(repo)], ["n\n", "M  b.txt", true]);
    assert.equal((await (await repo.open()).undo()).status, "completed");
    assert.deepEqual(repo.files(), start);
    repo.git("fsck", "--strict", "--no-dangling");
  });
}

const missing = (repo) => repo.git("rev-list", "--objects", "--missing=print", "HEAD").match(/^\?/gm)?.length ?? 0;

test("a partial clone fetches only what the plan needs", async () => {
  const repo = cloned("--filter=blob:none", "--sparse");
  const stored = { before: null, after: { mode: "100644", id: repo.git("rev-parse", "HEAD:d/gone") } };
  await repo.lands(plan(edit("d/old", "old", "new")));
  // An older `git mktree` fetches the other files of a folder that changes.
  const unfetched = isGitAtLeast(2, 38) ? 2 : 1;
  assert.deepEqual([repo.blob("HEAD:d/old"), missing(repo), repo.status()], ["new\n", unfetched, ""]);
  await repo.lands(plan({ path: "copy", operation: "create", stored }), { checks: ["grep far far/f"] });
  assert.equal(repo.read("copy"), "gone\n");
  repo.git("fsck", "--strict", "--no-dangling");
});

test("a partial clone whose remote is gone refuses a plan that needs a missing file, and lands others", async () => {
  const repo = cloned("--filter=blob:none", "--sparse");
  fs.renameSync(repo.beside("repo"), repo.beside("elsewhere"));
  await repo.refuses("GIT_FAILED", plan(edit("d/old", "old", "new")));
  await repo.lands(plan(edit("a.txt", "alpha", "x"), create("d/n", "")));
});

test.run();
