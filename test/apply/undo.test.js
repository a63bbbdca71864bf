import assert from "node:assert/strict";
import { create, edit, makeRepo, move, NINE_LINES, plan, remove, SIMPLE, START, test } from "../support/repo.js";

const undo = async (repo, id, options) => (await repo.open()).undo(id, options);
const tree = (repo) => repo.git("rev-parse", "HEAD^{tree}");

test("undo reverses every kind of change with one new commit", async () => {
  const repo = makeRepo({ ...START, "d/x": "x\n", bin: Buffer.of(0, 255) });
  const before = [tree(repo), repo.files()];
  const link = { path: "l", operation: "create", symlink: "a.txt" };
  const changes = [
    edit("a.txt", "alpha", "A", { executable: true }),
    move("b.txt", "e/b"),
    remove("d/x"),
    remove("bin"),
  ];
  const { planId } = await repo.lands(plan(...changes, create("d", "now a file\n"), link));
  const { status, json } = repo.mfc(["undo", "--json"]);
  assert.deepEqual([status, tree(repo), repo.files()], [0, ...before]);
  assert.match(repo.git("log", "-1", "--format=%B"), new RegExp(`^Revert "feat: T-1"[^]*Undoes-Plan: ${planId}\n`));
  assert.equal(repo.mfc(["show", json.planId, "--json"]).json.undoes, planId);
});

test("later work in the same file is kept, and a conflict is named", async () => {
  const repo = makeRepo({ f: NINE_LINES });
  const first = await repo.lands(plan(edit("f", "1", "one")));
  const second = await repo.lands(plan(edit("f", "5", "five")));
  repo.commit({ f: repo.read("f").replace("five", "FIVE") });
  const { error } = await repo.staysPut("MERGE_CONFLICT", () => undo(repo, second.planId));
  assert.match(error.message, /^This change conflicts with main in f, at line 5\. It collides with /);
  await undo(repo, first.planId);
  assert.equal(repo.read("f"), NINE_LINES.replace("5", "FIVE"));
});

test("without an id it walks back, past undos and past plans reverted by hand", async () => {
  const repo = makeRepo();
  for (const name of ["one", "two", "three"]) await repo.lands(plan(create(name, name)));
  repo.git("revert", "--no-edit", "HEAD");
  assert.deepEqual((await undo(repo)).filesChanged, ["two"]);
  const last = await undo(repo);
  assert.deepEqual(last.filesChanged, ["one"]);
  await repo.staysPut("NOTHING_TO_UNDO", () => undo(repo));
  await undo(repo, last.planId);
  assert.equal(repo.read("one"), "one");
  assert.deepEqual((await undo(repo)).filesChanged, ["one"]);
});

test("an undo is checked, and spares uncommitted work", async () => {
  const repo = makeRepo();
  await repo.lands(SIMPLE);
  await repo.staysPut("CHECK_FAILED", () => undo(repo, undefined, { checks: ["grep ALPHA a.txt"] }));
  repo.write({ "a.txt": "mine\n" });
  await repo.staysPut("UNCOMMITTED_CHANGES", () => undo(repo));
});

test("a plan that made no commit, or is on another branch, is refused", async () => {
  const repo = makeRepo();
  repo.git("branch", "side");
  const failed = await repo.apply(SIMPLE, { checks: ["false"] });
  const elsewhere = await repo.lands(SIMPLE, { branch: "side" });
  for (const { planId } of [failed, elsewhere]) await repo.staysPut("NOTHING_TO_UNDO", () => undo(repo, planId));
  await undo(repo, elsewhere.planId, { branch: "side" });
  assert.equal(repo.blob("side:a.txt"), "alpha\n");
});

test("the first commit, a rebased plan and one from another clone can be undone", async () => {
  const unborn = makeRepo({});
  await unborn.lands(plan(create("n", "")));
  await undo(unborn);
  assert.deepEqual(unborn.files(), []);

  const repo = makeRepo();
  const { planId } = await repo.lands(SIMPLE);
  repo.git("switch", "-qc", "other", "HEAD~");
  repo.commit({ "b.txt": "theirs\n" });
  repo.git("rebase", "-q", "other", "main");
  for (const one of [repo.clone("copy"), repo]) {
    await undo(one, planId);
    assert.deepEqual([one.read("a.txt"), one.read("b.txt")], ["alpha\n", "theirs\n"]);
  }
});

test("after a squash, only the plan's own change is reversed", async () => {
  const repo = makeRepo();
  const { planId } = await repo.lands(SIMPLE);
  await repo.lands(plan(create("second", "2\n")));
  const message = `Squash\n\n${repo.git("log", "-2", "--reverse", "--format=%B")}`;
  repo.git("reset", "-q", "--soft", "HEAD~2");
  repo.commit({ "b.txt": "by hand\n" }, message);
  const copy = repo.clone("copy");
  await copy.staysPut("NOTHING_TO_UNDO", () => undo(copy, planId));
  await undo(repo, planId);
  assert.deepEqual(
    ["a.txt", "b.txt", "second"].map((file) => repo.read(file)),
    ["alpha\n", "by hand\n", "2\n"],
  );
});

test("the edge of a shallow clone is refused, not taken for the first commit", async () => {
  const repo = makeRepo();
  const { planId } = await repo.lands(SIMPLE);
  const shallow = repo.clone("shallow", "--depth=1");
  const { error } = await shallow.staysPut("UNKNOWN_COMMIT", () => undo(shallow, planId));
  assert.match(error.hint, /--deepen/);
});

test.run();
