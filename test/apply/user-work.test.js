import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { create, edit, makeRepo, move, plan, remove, SIMPLE, START, test, testBothWriters } from "../support/repo.js";

testBothWriters("unrelated staged, unstaged, untracked, ignored and stashed work survives", async () => {
  const repo = makeRepo({ ...START, ".gitignore": "*.log\n", "d/gone": "x\n", "hidden.txt": "h\n" });
  repo.write({ "b.txt": "stashed\n" });
  repo.git("stash", "-q");
  repo.write({ "b.txt": "staged\n", "new.txt": "n\n", "later.txt": "l\n" });
  repo.git("add", "b.txt", "new.txt");
  repo.git("add", "-N", "later.txt");
  repo.git("update-index", "--skip-worktree", "hidden.txt");
  repo.write({ "b.txt": "staged\nmore\n", "d/untracked": "u\n", "d/x.log": "i\n", "hidden.txt": "local\n" });
  const state = () => [
    repo.status(),
    repo.git("diff"),
    repo.git("diff", "--cached"),
    repo.git("stash", "list"),
    repo.read("d/x.log"),
    repo.read("hidden.txt"),
  ];
  const before = state();
  await repo.lands(plan(edit("a.txt", "alpha", "x"), remove("d/gone")), {
    checks: ["grep beta b.txt && test ! -e new.txt"],
  });
  assert.deepEqual(state().slice(1), before.slice(1));
  assert.equal(repo.status(), before[0].replace("d/untracked", "d/"));
  assert.equal(repo.git("show", "--name-only", "--format="), "a.txt\nd/gone");
});

test("an edit in the same instant as the index was written is still seen by git afterwards", async () => {
  const repo = makeRepo();
  repo.git("config", "core.trustctime", "false");
  const time = new Date(Date.now() - 60_000);
  fs.utimesSync(repo.path("b.txt"), time, time);
  repo.git("update-index", "--refresh");
  repo.write({ "b.txt": "BETA\n" });
  for (const file of ["b.txt", ".git/index"]) fs.utimesSync(repo.path(file), time, time);
  await repo.lands(SIMPLE);
  assert.equal(repo.status(), " M b.txt");
});

/** Name: what the user did, the change that meets it, and the refusal. */
const OBSTACLES = {
  "an edit": [(repo) => repo.write({ "a.txt": "alpha\nmine\n" }), SIMPLE.files, "UNCOMMITTED_CHANGES"],
  "a staged edit that the disk no longer has": [
    (repo) => [repo.write({ "a.txt": "staged\n" }), repo.git("add", "a.txt"), repo.write({ "a.txt": "alpha\n" })],
    SIMPLE.files,
    "UNCOMMITTED_CHANGES",
  ],
  "a deletion": [(repo) => repo.write({ "a.txt": null }), SIMPLE.files, "UNCOMMITTED_CHANGES"],
  "a new mode": [(repo) => fs.chmodSync(repo.path("a.txt"), 0o755), SIMPLE.files, "UNCOMMITTED_CHANGES"],
  "an edit hidden by assume-unchanged": [
    (repo) => [repo.git("update-index", "--assume-unchanged", "a.txt"), repo.write({ "a.txt": "mine\n" })],
    [remove("a.txt")],
    "UNCOMMITTED_CHANGES",
  ],
  "an edit hidden by skip-worktree": [
    (repo) => [repo.git("update-index", "--skip-worktree", "a.txt"), repo.write({ "a.txt": "mine\n" })],
    [move("a.txt", "n")],
    "UNCOMMITTED_CHANGES",
  ],
  "an untracked file": [(repo) => repo.write({ n: "mine\n" }), [create("n", "x")], "FILE_IN_THE_WAY"],
  "an ignored file": [(repo) => repo.write({ "n.log": "mine\n" }), [move("a.txt", "n.log")], "FILE_IN_THE_WAY"],
  "a dangling link": [(repo) => fs.symlinkSync("nowhere", repo.path("n")), [create("n", "x")], "FILE_IN_THE_WAY"],
  "a named pipe": [(repo) => execFileSync("mkfifo", [repo.path("n")]), [create("n", "x")], "FILE_IN_THE_WAY"],
  "an ignored file where a folder is needed": [
    (repo) => repo.write({ "n.log": "" }),
    [create("n.log/x", "")],
    "FILE_IN_THE_WAY",
  ],
  "an ignored file in a folder that becomes a file": [
    (repo) => repo.write({ "d/n.log": "" }),
    [remove("d/x"), create("d", "")],
    "FILE_IN_THE_WAY",
  ],
  "a staged file below the new one, gone from the disk": [
    (repo) => [repo.write({ "n/x": "" }), repo.git("add", "n"), fs.rmSync(repo.path("n"), { recursive: true })],
    [create("n", "")],
    "FILE_IN_THE_WAY",
  ],
  "another repository": [(repo) => repo.git("init", "-q", "--template=", "n"), [create("n/x", "")], "FILE_IN_THE_WAY"],
};
const FILES = { ...START, "d/x": "x\n", ".gitignore": "*.log\n" };

for (const [name, [act, files, code]] of Object.entries(OBSTACLES)) {
  test(`${name} is refused before the checks, and again if it appears during them`, async () => {
    const early = makeRepo(FILES);
    act(early);
    const { status } = await early.refuses(code, { files }, { checks: ['touch "$BOX/ran"'] });
    assert.deepEqual([status, early.read("../ran")], ["failed", null]);

    const late = makeRepo(FILES);
    const repository = await late.open();
    let expected;
    repository.on("check:finished", () => {
      act(late);
      expected = { ...late.snapshot(), refs: late.git("for-each-ref", "refs/heads") };
    });
    const result = await repository.apply({ files }, { checks: ["true"] });
    assert.deepEqual([result.status, result.error?.code], ["rolled_back", code]);
    assert.deepEqual([late.snapshot(), late.leftovers()], [expected, []]);
  });
}

test("an empty folder is not in the way", async () => {
  const repo = makeRepo();
  fs.mkdirSync(repo.path("n/empty"), { recursive: true });
  await repo.lands(plan(create("n", "x\n")));
  assert.equal(repo.read("n"), "x\n");
});

test("a file takes no permissions from beyond a link that its folder replaces", async () => {
  const repo = makeRepo();
  repo.write({ "../far/f": "far\n" });
  fs.chmodSync(repo.beside("far/f"), 0o606);
  fs.symlinkSync("../far", repo.path("d"));
  repo.commit();
  await repo.lands(plan(remove("d"), create("d/f", ""), create("d/g", "")));
  assert.equal(fs.statSync(repo.path("d/f")).mode, fs.statSync(repo.path("d/g")).mode);
});

test("a planned file keeps its assume-unchanged bit", async () => {
  const repo = makeRepo();
  repo.git("update-index", "--assume-unchanged", "a.txt");
  await repo.lands(SIMPLE);
  assert.deepEqual([repo.git("ls-files", "-v", "a.txt"), repo.read("a.txt")], ["h a.txt", "ALPHA\n"]);
});

test("a conflict in another file stays, and one in a planned file refuses", async () => {
  const repo = makeRepo();
  repo.write({ "b.txt": "stashed\n" });
  repo.git("stash", "-q");
  repo.commit({ "b.txt": "committed\n" });
  assert.throws(() => repo.git("stash", "pop"));
  await repo.refuses("UNCOMMITTED_CHANGES", plan(edit("b.txt", "committed", "x")), { dirty: "include" });
  await repo.lands(SIMPLE);
  assert.equal(repo.status(), "UU b.txt");
});

test.run();
