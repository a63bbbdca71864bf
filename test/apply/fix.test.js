import assert from "node:assert/strict";
import { create, edit, makeRepo, plan, test } from "../support/repo.js";

test("a fix lands with the failed plan's files, message and checks, and can itself be fixed", async () => {
  const repo = makeRepo();
  const options = { message: "Add c", checks: ["grep -q right c"] };
  const first = await repo.refuses("CHECK_FAILED", plan(create("c", "wrong\n"), edit("a.txt", "alpha", "A")), options);
  assert.ok(first.error.hint.includes(`--fix ${first.planId}`));
  const second = await repo.refuses("CHECK_FAILED", plan(edit("c", "wrong", "closer")), { fix: first.planId });
  repo.commit({ "b.txt": "meanwhile\n" });
  await repo.lands(plan(edit("c", "closer", "right")), { fix: second.planId });
  assert.deepEqual(
    [repo.git("log", "-1", "--format=%s"), repo.read("c"), repo.read("a.txt")],
    ["Add c", "right\n", "A\n"],
  );
});

test("edits that fitted are kept, and the fix must stand in for those that did not", async () => {
  const repo = makeRepo();
  const { planId } = await repo.refuses("NO_MATCH", plan(edit("a.txt", "alpha", "A"), edit("b.txt", "typo", "B")));
  const incomplete = await repo.apply(plan(create("c", "")), { fix: planId }).catch((error) => ({ error }));
  assert.match(incomplete.error.message, /b\.txt/);
  await repo.lands(plan(edit("b.txt", "beta", "B")), { fix: planId });
  assert.deepEqual([repo.read("a.txt"), repo.read("b.txt")], ["A\n", "B\n"]);
});

test("a fix does not overwrite what has landed since the failure", async () => {
  const repo = makeRepo();
  const { planId } = await repo.refuses("CHECK_FAILED", plan(edit("a.txt", "alpha", "mine")), {
    checks: ["test -e c"],
  });
  repo.commit({ "a.txt": "theirs\n" });
  const { error } = await repo.apply(plan(create("c", "")), { fix: planId }).catch((thrown) => ({ error: thrown }));
  assert.deepEqual([error.exitCode ?? 4, repo.read("a.txt"), repo.read("c")], [4, "theirs\n", null], error.code);
});

test("a plan that has landed cannot be fixed", async () => {
  const repo = makeRepo();
  const { planId } = await repo.lands(plan(create("c", "")));
  await repo.refuses("ALREADY_APPLIED", plan(create("d", "")), { fix: planId });
});

test.run();
