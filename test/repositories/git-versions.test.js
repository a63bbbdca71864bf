import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { pathWithGit } from "../support/rendezvous.js";
import { create, edit, makeRepo, plan, SIMPLE, test } from "../support/repo.js";

const claiming = (repo, version, more = "") => ({
  PATH: pathWithGit(repo, `case "$*" in *" version") echo "git version ${version}"; exit;; ${more} esac`),
});

test("a git whose ref transactions would hang is refused before anything changes, and can still read", () => {
  const repo = makeRepo();
  const before = repo.snapshot();
  for (const version of ["2.31.8", "2.33.0"]) {
    const { status, json } = repo.mfc(["apply", "-", "--json"], { input: SIMPLE, env: claiming(repo, version) });
    assert.deepEqual([status, json.error.code], [2, "GIT_UNAVAILABLE"]);
    assert.match(`${json.error.message} ${json.error.hint}`, new RegExp(`${version} is too old.*2\\.34 or later`));
  }
  const env = claiming(repo, "2.33.0");
  assert.match(repo.mfc(["doctor", "--json"], { env }).stdout, /too old/);
  assert.equal(repo.mfc(["log"], { env }).status, 0);
  assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
});

test("2.33.1 is accepted, as is a version with a vendor's suffix", () => {
  const repo = makeRepo();
  for (const version of ["2.33.1", "2.34.1 (Apple Git-130)"]) {
    const { status, stderr } = repo.mfc(["apply", "-"], {
      input: plan(create(version, "")),
      env: claiming(repo, version),
    });
    assert.equal(status, 0, stderr);
  }
});

test("a sparse plan uses no option that git 2.35 lacks", () => {
  const repo = makeRepo({ "in/f": "near\n", "out/f": "far\n" });
  repo.git("sparse-checkout", "init", "--cone");
  repo.git("sparse-checkout", "set", "in");
  const env = claiming(repo, "2.35.8", "*--ignore-skip-worktree-bits*) exit 129;;");
  const input = plan(edit("in/f", "near", "NEAR"), edit("out/f", "far", "FAR"));
  const { status, stderr } = repo.mfc(["apply", "-"], { input, env });
  assert.deepEqual([status, repo.read("in/f"), repo.blob("HEAD:out/f")], [0, "NEAR\n", "FAR\n"], stderr);
});

test("land merges without the variable that crashes git 2.41 and 2.42", () => {
  const repo = makeRepo();
  repo.git("switch", "-qc", "side");
  repo.commit({ "a.txt": "side\n" });
  repo.git("switch", "-q", "main");
  repo.commit({ "b.txt": "main\n" });
  // A git before 2.38 has no such merge-tree, so it keeps its own number.
  const version = /--write-tree/.test(spawnSync("git", ["merge-tree", "-h"]).output.join()) ? "2.42.0" : "2.34.1";
  const env = claiming(repo, version, '*merge-tree*) test -z "$GIT_ATTR_SOURCE" || exit 139;;');
  const { status, stderr } = repo.mfc(["land", "side"], { env });
  assert.deepEqual([status, repo.read("a.txt"), repo.read("b.txt")], [0, "side\n", "main\n"], stderr);
});

test.run();
