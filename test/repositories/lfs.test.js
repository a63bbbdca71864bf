import assert from "node:assert/strict";
import { create, edit, has, makeRepo, move, plan, sha256, test, testBothWriters } from "../support/repo.js";

const RULE = "*.bin filter=lfs diff=lfs merge=lfs -text\n";
const pointerTo = (text) =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${sha256(text)}\nsize ${text.length}\n`;
const lacking = test.given(false, "git-lfs");

function withLfs(files) {
  const repo = makeRepo();
  repo.git("lfs", "install", "--local");
  repo.commit(files);
  return repo;
}

(has("git-lfs") ? testBothWriters : lacking)(
  "the commit has pointers; the disk and the checks have the bytes",
  async () => {
    const repo = withLfs({ ".gitattributes": RULE, "f.bin": "old bytes\n" });
    const source = plan(
      edit("f.bin", "old", "new", { expectedHash: sha256("old bytes\n") }),
      create("d/.gitattributes", RULE.replace("bin", "dat")),
      create("d/n.dat", "fresh\n"),
    );
    await repo.lands(source, { checks: ['cat f.bin d/n.dat > "$BOX/seen"'] });
    assert.deepEqual([repo.blob("HEAD:f.bin"), repo.blob("HEAD:d/n.dat")], ["new bytes\n", "fresh\n"].map(pointerTo));
    assert.deepEqual([repo.read("f.bin"), repo.read("d/n.dat")], ["new bytes\n", "fresh\n"]);
    assert.deepEqual([repo.read("../seen"), repo.status()], ["new bytes\nfresh\n", ""]);
    assert.match(repo.git("lfs", "fsck"), /OK/);
  },
);

test.given(has("git-lfs"), "git-lfs")(
  "a rename moves a file into or out of LFS, on a branch with no checkout",
  async () => {
    const repo = withLfs({ ".gitattributes": RULE, "f.bin": "bytes\n" });
    repo.git("branch", "side");
    await repo.lands(plan(move("f.bin", "f.txt"), move("a.txt", "a.bin")), { branch: "side" });
    assert.deepEqual([repo.blob("side:f.txt"), repo.blob("side:a.bin")], ["bytes\n", pointerTo("alpha\n")]);
    assert.equal(repo.status(), "");
  },
);

test.run();
