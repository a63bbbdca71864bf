import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mfcrc } from "../support/hooks.js";
import { create, edit, has, makeRepo, plan, SIMPLE, START, test } from "../support/repo.js";
import { inWorktree } from "../support/worktrees.js";

const withMake = test.given(has("make"), "make");
const project = (worktree) => ({
  ...START,
  ...mfcrc({ checks: ["make -s"], worktree }),
  ".gitignore": "build\nlocal\n",
  Makefile:
    'all: build/a build/b\nbuild/%: %.txt $(wildcard local)\n\tmkdir -p build; echo $< >> "$$BOX/built"; cat $^ > $@; ! grep BAD $<\n',
});

withMake("with worktree.keep, only what has changed is built again, also after a plan that did not land", async () => {
  const repo = makeRepo(project({ keep: ["build/"] }));
  await repo.lands(plan(create("n", "")));
  assert.equal(await inWorktree(repo, "cat build/*"), "ALPHA\nbeta");
  assert.equal(await inWorktree(repo, "cat build/*", plan(create("m", ""))), "alpha\nbeta");
  assert.deepEqual(repo.noted("built"), ["a.txt", "b.txt", "a.txt", "a.txt"]);
});

withMake("what a failed build step has written does not let the same plan pass later", async () => {
  const repo = makeRepo(project({ keep: ["build"] }));
  await repo.lands(SIMPLE);
  for (let run = 0; run < 2; run += 1) await repo.refuses("CHECK_FAILED", plan(edit("b.txt", "beta", "BAD")));
  assert.deepEqual(repo.noted("built"), ["a.txt", "b.txt", "b.txt", "b.txt"]);
});

withMake("output that is copied from the checkout is built again, and may seed what is kept", async () => {
  for (const keep of [[], ["build"]]) {
    const repo = makeRepo(project({ copy: ["build"], keep }));
    await repo.apply(SIMPLE, { dryRun: true });
    repo.write({ "b.txt": "uncommitted\n" });
    execFileSync("make", ["-s"], { cwd: repo.root });
    assert.equal(await inWorktree(repo, "cat build/b"), "beta");
  }
});

withMake("kept output is built again when a copied file has come or changed", async () => {
  const repo = makeRepo(project({ copy: ["local"], keep: ["build"] }));
  await inWorktree(repo, "true");
  for (const text of ["1", "2"]) {
    repo.write({ local: text });
    assert.equal(await inWorktree(repo, "cat build/b"), `beta\n${text}`);
  }
});

test("only Cargo's output is kept unasked, but not a link, not past a new build script, and it never lands", async () => {
  const repo = makeRepo({ ...START, "crate/Cargo.toml": "", "java/pom.xml": "" });
  const list = "git ls-files --others";
  await inWorktree(repo, "mkdir crate/target java/target build; touch crate/target/x java/target/x build/x");
  assert.equal(await inWorktree(repo, list), "crate/target/x");
  assert.deepEqual((await (await repo.open()).run(["touch", "n"])).filesChanged, ["n"]);
  assert.equal(await inWorktree(repo, list, plan(create("crate/build.rs", ""))), "");
  await inWorktree(repo, 'rm -rf crate/target; ln -s "$BOX/repo" crate/target');
  assert.equal(await inWorktree(repo, list), "");
});

test("a cache among the dependencies can be kept", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ worktree: { keep: ["node_modules/.cache"] } }) });
  repo.write({ "node_modules/p/i.js": "1\n" });
  await inWorktree(repo, "cd node_modules; mkdir .cache; echo kept > .cache/x; echo 2 > p/i.js");
  assert.equal(await inWorktree(repo, "cat node_modules/.cache/x node_modules/p/i.js"), "kept\n1");
});

test("Cargo gets a folder of the worktree's own in place of a shared one", () => {
  const repo = makeRepo({ ...START, "Cargo.toml": "" });
  const folderFor = (CARGO_TARGET_DIR) => {
    const args = ["apply", "-", "--json", "--dry-run", "--check", 'echo "${CARGO_TARGET_DIR#"${PWD%/*}"}"'];
    return repo.mfc(args, { input: SIMPLE, env: { CARGO_TARGET_DIR } }).json.checks[0].output.trim();
  };
  assert.deepEqual([repo.beside("shared"), repo.path("out"), "out"].map(folderFor), [
    "/.mfc/output/cargo-target-dir",
    "/repo/out",
    "out",
  ]);
});

test.run();
