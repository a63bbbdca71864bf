import assert from "node:assert/strict";
import { create, edit, makeRepo, move, NINE_LINES, plan, remove, rewrite, sha256, test } from "../support/repo.js";

const withLines = (changes) => NINE_LINES.replace(/\d/g, (line) => changes[line] ?? line);
const EDIT_FIRST = plan(edit("f", "1", "plan"));

function dirtyRepo(more = {}) {
  const repo = makeRepo({ f: NINE_LINES, ...more });
  repo.write({ f: withLines({ 9: "mine" }) });
  return repo;
}

test("include commits the user's edits with the plan", async () => {
  const repo = dirtyRepo();
  await repo.lands(EDIT_FIRST, { dirty: "include" });
  assert.deepEqual([repo.blob("HEAD:f"), repo.status()], [withLines({ 1: "plan", 9: "mine" }), ""]);
});

test("include takes an untracked file, and one added with -N draws no warning", async () => {
  const repo = makeRepo();
  repo.write({ u: "1\n", n: "1\n" });
  repo.git("add", "-N", "n");
  const { warnings } = await repo.lands(plan(edit("u", "1", "2"), edit("n", "1", "3")), { dirty: "include" });
  assert.deepEqual([repo.blob("HEAD:u"), repo.blob("HEAD:n"), repo.status(), warnings], ["2\n", "3\n", "", []]);
});

test("include says how to get back a staged version that differs from the disk's", async () => {
  const repo = dirtyRepo();
  repo.git("add", "f");
  repo.write({ f: withLines({ 5: "later" }) });
  const { warnings } = await repo.lands(EDIT_FIRST, { dirty: "include" });
  assert.equal(repo.blob(/git show (\w+)/.exec(warnings.join())[1]), withLines({ 9: "mine" }));
});

test("merge commits the plan alone, and keeps staged edits staged and others unstaged", async () => {
  const repo = dirtyRepo();
  repo.git("add", "f");
  repo.write({ f: withLines({ 5: "later", 9: "mine" }) });
  await repo.lands(EDIT_FIRST, { dirty: "merge", checks: ["! grep mine f"] });
  assert.deepEqual(
    [repo.blob("HEAD:f"), repo.blob(":f"), repo.read("f")],
    [{}, { 9: "mine" }, { 5: "later", 9: "mine" }].map((mine) => withLines({ 1: "plan", ...mine })),
  );
});

test("whole content is merged with the user's edits, not written over them", async () => {
  for (const dirty of ["include", "merge"]) {
    const repo = dirtyRepo();
    await repo.lands(plan(rewrite("f", withLines({ 1: "plan" }))), { dirty });
    assert.equal(repo.read("f"), withLines({ 1: "plan", 9: "mine" }));
  }
});

test("a conflict is a refusal", async () => {
  const repo = dirtyRepo();
  await repo.refuses("DIRTY_CONFLICT", plan(edit("f", "9", "plan")), { dirty: "merge" });
  await repo.refuses("DIRTY_CONFLICT", plan(edit("f", "mine", "plan")), { dirty: "merge" });
  for (const dirty of ["include", "merge"]) {
    await repo.refuses("DIRTY_CONFLICT", plan(rewrite("f", withLines({ 9: "plan" }))), { dirty });
    await repo.refuses("DIRTY_CONFLICT", plan(remove("f")), { dirty });
  }
});

test("content whose author read the edits: merge keeps them or refuses, include saves a copy", async () => {
  const repo = dirtyRepo();
  const expectedHash = sha256(repo.read("f"));
  const dropping = plan(rewrite("f", withLines({ 1: "plan" }), { expectedHash }));
  await repo.refuses("DIRTY_CONFLICT", dropping, { dirty: "merge" });
  await repo.lands(plan(rewrite("f", withLines({ 1: "plan", 9: "mine" }), { expectedHash })), { dirty: "merge" });
  assert.deepEqual([repo.blob("HEAD:f"), repo.status()], [withLines({ 1: "plan" }), " M f"]);

  const other = dirtyRepo();
  const { planId } = await other.lands(dropping, { dirty: "include" });
  assert.equal(other.read(`.git/mfc/rescued/${planId}/f`), withLines({ 9: "mine" }));
});

test("edits follow a rename, even onto a path that the commit leaves as it was", async () => {
  const repo = dirtyRepo({ twin: NINE_LINES });
  await repo.lands(plan(move("twin", "third"), move("f", "twin")), { dirty: "merge" });
  assert.deepEqual([repo.read("f"), repo.read("twin"), repo.status()], [null, withLines({ 9: "mine" }), " M twin"]);
});

test("a hook that drops a renamed file cannot lose its edits", async () => {
  for (const dirty of ["include", "merge"]) {
    const repo = dirtyRepo();
    repo.script(".git/hooks/pre-commit", "git rm -q --cached g");
    await repo.refuses("DIRTY_CONFLICT", plan(move("f", "g"), create("n", "")), { dirty });
  }
});

test("what a hook stages is merged under the user's edits", async () => {
  const repo = dirtyRepo();
  repo.script(".git/hooks/pre-commit", "sed s/5/hook/ f > t && mv t f && git add f");
  await repo.lands(EDIT_FIRST, { dirty: "merge" });
  assert.equal(repo.blob("HEAD:f"), withLines({ 1: "plan", 5: "hook" }));
  assert.equal(repo.read("f"), withLines({ 1: "plan", 5: "hook", 9: "mine" }));
});

test(".mfcrc gives the default, and a failed check leaves the edits as they were", async () => {
  const repo = dirtyRepo({ ".mfcrc": '{"dirty": "merge"}' });
  await repo.refuses("UNCOMMITTED_CHANGES", EDIT_FIRST, { dirty: "refuse" });
  await repo.refuses("CHECK_FAILED", EDIT_FIRST, { checks: ["false"] });
  await repo.lands(EDIT_FIRST);
  assert.equal(repo.status(), " M f");
});

test.run();
