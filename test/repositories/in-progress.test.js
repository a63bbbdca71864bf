import assert from "node:assert/strict";
import { makeRepo, Repo, SIMPLE, test } from "../support/repo.js";

/** `main` and `side` conflict in b.txt, which the plan does not touch. */
function diverged() {
  const repo = makeRepo();
  repo.git("switch", "-qc", "side");
  repo.commit({ "b.txt": "side\n" });
  repo.git("switch", "-q", "main");
  for (const text of ["one\n", "two\n"]) repo.commit({ "b.txt": text });
  return repo;
}

const stops =
  (...args) =>
  (repo) =>
    assert.throws(() => repo.git(...args));

/** What is under way: the command that mfc names, how it begins, and how it ends. */
const OPERATIONS = [
  { name: "merge", begin: stops("merge", "side"), end: "--abort" },
  { name: "rebase", begin: stops("rebase", "--merge", "side"), end: "--abort" },
  { name: "rebase", begin: stops("rebase", "--apply", "side"), end: "--abort" },
  {
    name: "am",
    begin: (repo) => stops("am", repo.git("format-patch", "-1", "-o", "..", "side"))(repo),
    end: "--abort",
  },
  { name: "cherry-pick", begin: stops("cherry-pick", "side"), end: "--abort" },
  { name: "revert", begin: stops("revert", "HEAD^"), end: "--abort" },
  { name: "bisect", begin: (repo) => repo.git("bisect", "start", "HEAD", "HEAD~2"), end: "reset" },
];

test("an operation in progress is refused by name, and the way out works", async () => {
  const repo = diverged();
  for (const { name, begin, end } of OPERATIONS) {
    begin(repo);
    for (const options of [{}, { branch: "main" }]) {
      const { status, error } = await repo.refuses("OPERATION_IN_PROGRESS", SIMPLE, options);
      assert.deepEqual([status, error.hint.includes(`git ${name} ${end}`)], ["failed", true], error.hint);
    }
    repo.git(name, end);
  }
  await repo.lands(SIMPLE);
});

test("a rebase in another worktree holds its own branch, and no other", async () => {
  const repo = diverged();
  repo.git("worktree", "add", "-q", repo.beside("side"), "side");
  const side = new Repo(repo.beside("side"));
  stops("rebase", "main")(side);
  await repo.refuses("OPERATION_IN_PROGRESS", SIMPLE, { branch: "side" });
  await side.lands(SIMPLE, { branch: "main" });
  assert.deepEqual([repo.read("a.txt"), side.status()], ["ALPHA\n", "UU b.txt"]);
});

test("a merge that begins during the checks stops the landing", async () => {
  const repo = diverged();
  const head = repo.head();
  const { error } = await repo.apply(SIMPLE, { checks: ['! git -C "$BOX/repo" merge side'] });
  assert.deepEqual([error.code, repo.head(), repo.status()], ["OPERATION_IN_PROGRESS", head, "UU b.txt"]);
});

test.run();
