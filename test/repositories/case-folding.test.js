import assert from "node:assert/strict";
import { create, makeRepo, move, plan, remove, START, test } from "../support/repo.js";

function folding(value = "true") {
  const repo = makeRepo({ ...START, "dir/f": "f\n", "dir/g": "g\n", "caf\u00e9": "" });
  repo.git("config", "core.ignorecase", value);
  return repo;
}

test("names that such a disk cannot tell apart are refused", async () => {
  const repo = folding();
  for (const files of [
    [create("A.TXT", "")],
    [create("n", ""), create("N", "")],
    [create("new/x", ""), create("NEW/y", "")],
    [create("n", ""), create("N/x", "")],
    [create("Dir/n", "")],
    [create("DIR", "")],
    [create("A.txt/n", "")],
    [move("b.txt", "A.txt")],
    [move("dir/f", "Dir/f")],
    [create("cafe\u0301", "")],
  ]) {
    assert.match((await repo.refuses("PATH_COLLISION", plan(...files))).error.message, /collide/);
  }
});

test("a file or a whole folder can change its case", async () => {
  const repo = folding();
  await repo.lands(plan(move("a.txt", "A.txt"), remove("b.txt"), create("B.txt", "B\n")));
  await repo.lands(plan(move("dir/f", "Dir/f"), move("dir/g", "Dir/g")));
  const names = ["A.txt", "B.txt", "Dir/f", "Dir/g"];
  assert.deepEqual(repo.git("ls-files").split("\n").slice(0, -1), names);
  assert.deepEqual([...names.map((name) => repo.read(name)), repo.status()], ["alpha\n", "B\n", "f\n", "g\n", ""]);
});

test("where case matters, such names land with a warning", async () => {
  const repo = folding("false");
  repo.git("branch", "side");
  const { warnings } = await repo.lands(plan(create("A.TXT", "upper\n")), { branch: "side" });
  assert.match(warnings.join("\n"), /A\.TXT and a\.txt will collide/);
  assert.deepEqual([repo.blob("side:A.TXT"), repo.blob("side:a.txt")], ["upper\n", "alpha\n"]);
});

test.run();
