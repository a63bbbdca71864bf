import assert from "node:assert/strict";
import { create, edit, makeRepo, move, NINE_LINES, plan, remove, sha256, test } from "../support/repo.js";

const FILES = {
  top: "top\n",
  "in/f": NINE_LINES,
  "out/f": "far\n",
  "out/gone": "gone\n",
  "out/old": "old\n",
  "rest/f": "",
};
const KINDS = {
  "a cone": { options: ["--cone", "--no-sparse-index"], patterns: ["in"] },
  "a sparse index": { options: ["--cone", "--sparse-index"], patterns: ["in"] },
  "a list of patterns": { options: ["--no-cone"], patterns: ["/top", "/in/"] },
};

function sparseRepo({ options, patterns }) {
  const repo = makeRepo(FILES);
  repo.git("sparse-checkout", "init", ...options);
  repo.git("sparse-checkout", "set", ...patterns);
  return repo;
}

for (const [kind, sparseness] of Object.entries(KINDS)) {
  test(`${kind}: checks see the whole tree, and the checkout ends as after a git merge`, async () => {
    const repo = sparseRepo(sparseness);
    const source = plan(
      edit("in/f", "1", "one"),
      create("in/deep/n", "n\n"),
      edit("out/f", "far", "FAR", { expectedHash: sha256("far\n") }),
      remove("out/gone"),
      move("out/old", "out/moved"),
      create("new/n", "n\n"),
    );
    const state = () => [repo.snapshot(), repo.isCollapsed("rest"), repo.status()];
    await repo.refuses("CHECK_FAILED", source, { checks: ["false"] });
    const { commit } = await repo.lands(source, { checks: ["grep FAR out/f && test -e rest/f -a -e new/n"] });
    const landed = state();
    assert.deepEqual([repo.blob("HEAD:out/f"), repo.read("out/f"), repo.read("in/deep/n")], ["FAR\n", null, "n\n"]);

    repo.git("reset", "-q", "--hard", "HEAD^");
    repo.git("merge", "-q", "--ff-only", commit);
    assert.deepEqual(landed, state());
  });
}

test("a file and a folder change places across the edge of a sparse index", async () => {
  const repo = sparseRepo(KINDS["a sparse index"]);
  await repo.lands(
    plan(move("rest/f", "rest"), remove("top"), create("top/n", "n\n"), remove("out/f"), create("out/f/n", "")),
  );
  assert.deepEqual([repo.read("rest"), repo.read("out"), repo.blob(":top/n"), repo.status()], ["", null, "n\n", ""]);
  assert.equal(repo.git("write-tree"), repo.git("rev-parse", "HEAD^{tree}"));
});

test("undo brings a file back outside the cone, not onto the disk", async () => {
  const repo = sparseRepo(KINDS["a cone"]);
  const { files, index } = repo.snapshot();
  await repo.lands(plan(remove("out/gone"), edit("out/f", "far", "FAR")));
  assert.equal((await (await repo.open()).undo()).status, "completed");
  assert.deepEqual([repo.files(), repo.snapshot().index], [files, index]);
});

test("the user's work outside the cone is respected", async () => {
  const repo = sparseRepo(KINDS["a sparse index"]);
  repo.write({ "out/f": "mine\n", "out/n": "mine\n" });
  await repo.refuses("UNCOMMITTED_CHANGES", plan(remove("out/f")));
  await repo.refuses("FILE_IN_THE_WAY", plan(create("out/n", "")));
});

test("uncommitted edits stay on the disk when their file moves out of the cone", async () => {
  for (const files of [[move("in/f", "out/n")], [move("in/f", "out/f"), move("out/f", "out/g")]]) {
    const repo = sparseRepo(KINDS["a cone"]);
    repo.write({ "in/f": `${NINE_LINES}mine\n` });
    await repo.lands(plan(...files), { dirty: "merge" });
    assert.deepEqual([repo.read(files[0].path), repo.status()], [`${NINE_LINES}mine\n`, ` M ${files[0].path}`]);
  }
});

test.run();
