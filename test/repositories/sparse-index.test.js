import assert from "node:assert/strict";
import { AT, crash, recover } from "../support/crash.js";
import { create, edit, makeRepo, plan, remove, test } from "../support/repo.js";

/** The collapsed folder `out/` is the index's last entry, which git does not expand by itself. */
function sparseRepo() {
  const repo = makeRepo({ "in/f": "near\n", "out/f": "far\n", "out/g": "stays\n" });
  repo.git("sparse-checkout", "init", "--cone", "--sparse-index");
  repo.git("sparse-checkout", "set", "in");
  assert.ok(repo.isCollapsed("out"));
  return repo;
}

function assertNextCommitIsSound(repo) {
  repo.write({ "in/mine": "mine\n" });
  repo.git("add", "in/mine");
  repo.git("commit", "-q", "-m", "mine");
  assert.deepEqual([repo.git("diff", "--name-only", "HEAD^", "HEAD"), repo.status()], ["in/mine", ""]);
  assert.equal(repo.git("fsck", "--strict", "--no-dangling"), "");
}

for (const change of [edit("out/f", "far", "FAR"), create("out/z", "z\n"), remove("out/g")]) {
  test(`the user's next commit keeps a ${change.operation} in the last collapsed folder`, async () => {
    const repo = sparseRepo();
    await repo.lands(plan(change));
    assert.equal(repo.read(change.path), null);
    assertNextCommitIsSound(repo);
  });
}

test("putting back a killed landing leaves the sparse index sound", async () => {
  const repo = sparseRepo();
  await crash(repo, { at: AT.indexInstalled, input: plan(edit("out/f", "far", "FAR"), edit("in/f", "near", "NEAR")) });
  await recover(repo);
  assertNextCommitIsSound(repo);
  assert.deepEqual([repo.blob("HEAD:out/f"), repo.read("in/f")], ["far\n", "near\n"]);
});

test.run();
