import assert from "node:assert/strict";
import fs from "node:fs";
import { create, edit, makeRepo, move, plan, remove, Repo, SIMPLE, test, testBothWriters } from "../support/repo.js";

// Both writers must end with the same trees, which hold the id of the submodule's commit.
process.env.GIT_AUTHOR_DATE = process.env.GIT_COMMITTER_DATE = "2020-01-01T00:00:00Z";

function withSubmodule() {
  const repo = makeRepo();
  Repo.create(repo.beside("library"), { "lib.txt": "recorded\n" });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../library", "vendor/lib");
  repo.commit();
  return [repo, new Repo(repo.path("vendor/lib"))];
}

testBothWriters("checks read a submodule at its recorded commit, and the user's copy is left alone", async () => {
  const [repo, inner] = withSubmodule();
  inner.commit({ "lib.txt": "ahead\n" });
  inner.write({ "lib.txt": "mine\n" });
  const before = inner.snapshot();
  const checks = ['cat vendor/lib/* >> "$BOX/seen"; echo spoilt | tee vendor/lib/lib.txt vendor/lib/stray'];
  await repo.lands(SIMPLE, { checks });
  await repo.lands(plan(create("vendor/n", "")), { checks });
  assert.deepEqual(repo.noted("seen"), ["recorded", "recorded"]);
  assert.deepEqual([inner.snapshot(), repo.status()], [before, " M vendor/lib"]);
});

test("a path inside a submodule is refused, and so is text for the submodule itself", async () => {
  const [repo] = withSubmodule();
  const inside = "vendor/lib/lib.txt";
  for (const change of [edit(inside, "recorded", "x"), create("vendor/lib/n", ""), move(inside, "out")]) {
    assert.match((await repo.refuses("INVALID_PATH", plan(change))).error.message, /submodule vendor\/lib/);
  }
  await repo.refuses("NOT_A_FILE", plan({ path: "vendor/lib", operation: "modify", content: "x" }));
});

test("run inside a submodule, a plan lands there alone", async () => {
  const [repo, inner] = withSubmodule();
  const outer = repo.head();
  const checks = ['grep changed lib.txt && test "$(git rev-parse --show-toplevel)" = "$(pwd -P)"'];
  const { commit } = await inner.lands(plan(edit("lib.txt", "recorded", "changed")), { checks });
  assert.deepEqual([inner.head(), inner.read("lib.txt"), inner.status()], [commit, "changed\n", ""]);
  assert.deepEqual([repo.head(), repo.status()], [outer, " M vendor/lib"]);
});

test("a submodule with files in it is neither replaced nor moved", async () => {
  const [repo] = withSubmodule();
  const gitlink = { mode: "160000", id: repo.git("rev-parse", "HEAD:vendor/lib") };
  const file = { mode: "100644", id: repo.git("rev-parse", "HEAD:a.txt") };
  for (const files of [
    [move("vendor/lib", "lib")],
    [move("vendor/lib", "lib"), create("vendor/lib", "")],
    [{ path: "vendor/lib", operation: "modify", content: "", executable: false }],
    [{ path: "vendor/lib", operation: "modify", symlink: "../a.txt" }],
    [{ path: "vendor/lib", operation: "modify", stored: { before: gitlink, after: file } }],
    [remove("vendor/lib"), create("vendor/lib/n", "")],
    [remove("vendor/lib"), create("vendor", "")],
  ]) {
    const { status, error } = await repo.refuses("FILE_IN_THE_WAY", plan(...files));
    assert.deepEqual([status, error.message.includes("vendor/lib")], ["failed", true]);
  }
});

test("deleting a submodule keeps its files, and says so", async () => {
  const [repo, inner] = withSubmodule();
  const before = inner.snapshot();
  const { warnings } = await repo.lands(plan(remove("vendor/lib"), remove(".gitmodules")));
  assert.deepEqual([inner.snapshot(), repo.status()], [before, "?? vendor/"]);
  assert.match(warnings.join("\n"), /vendor\/lib.*untracked/);
});

test("a submodule that was never filled can be moved, replaced and deleted", async () => {
  const repo = withSubmodule()[0].clone("clone");
  await repo.lands(plan(move("vendor/lib", "lib"), create("vendor/lib", "file\n")), { checks: ["test -d lib"] });
  assert.deepEqual([fs.readdirSync(repo.path("lib")), repo.read("vendor/lib"), repo.status()], [[], "file\n", ""]);
  await repo.lands(plan(remove("lib")));
  assert.deepEqual([fs.existsSync(repo.path("lib")), repo.status()], [false, ""]);
});

test.run();
