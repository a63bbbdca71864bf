import assert from "node:assert/strict";
import { gitFails, gitPasses, hooked, mfcrc, NO_DRAFT } from "../support/hooks.js";
import { Repo, SIMPLE, START, test } from "../support/repo.js";
import { PROJECT } from "../support/typescript.js";

const COMMIT = ["commit", "-qm", "mine"];

test("what is staged decides, and the checkout, the index and the log stay as they are", async () => {
  const repo = await hooked({ ...START, ...mfcrc({ checks: [NO_DRAFT], protect: ["a.txt"] }) });
  repo.write({ "a.txt": "DRAFT\n" });
  repo.git("add", "a.txt");
  repo.write({ "a.txt": "fine\n" });
  const before = repo.snapshot();
  assert.match(gitFails(repo, COMMIT), /DRAFT[^]*git add/);
  assert.deepEqual(repo.snapshot(), before);

  const index = repo.read(".git/index", "hex");
  repo.git("config", "commit.gpgsign", "true");
  repo.git("config", "gpg.program", "false");
  assert.equal((await (await repo.open()).checkStaged()).error.code, "CHECK_FAILED");
  assert.equal(repo.read(".git/index", "hex"), index);

  repo.git("add", "a.txt");
  repo.write({ "a.txt": "DRAFT\n" });
  gitPasses(repo, [...COMMIT, "--no-gpg-sign"]);
  assert.deepEqual([repo.blob("HEAD:a.txt"), repo.read("a.txt")], ["fine\n", "DRAFT\n"]);
  assert.deepEqual([await (await repo.open()).log(), repo.leftovers()], [[], []]);
});

test.slow("a hint that names a cause is kept, and general advice about plans is not", async () => {
  const repo = await hooked({ ...START, ...mfcrc({ checks: [NO_DRAFT, "! grep -q TOOL a.txt || no-such-tool"] }) });
  const hintFor = async (text) => {
    repo.write({ "a.txt": text });
    repo.git("add", "a.txt");
    return (await (await repo.open()).checkStaged()).error.hint;
  };
  assert.match(await hintFor("DRAFT\n"), /^Only what is staged/);
  assert.match(await hintFor("TOOL\n"), /`no-such-tool` does not exist.* Only what is staged/);
});

test("commit -a, a list of paths and --amend are judged by the index that git will commit", async () => {
  const repo = await hooked();
  repo.write({ "a.txt": "DRAFT\n", "b.txt": "new\n" });
  gitFails(repo, [...COMMIT, "-a"]);
  gitFails(repo, [...COMMIT, "a.txt"]);
  repo.git("add", "a.txt");
  gitPasses(repo, [...COMMIT, "b.txt"]);
  gitFails(repo, [...COMMIT, "--amend"]);
});

test("the first commit and the end of a merge are checked", async () => {
  const repo = await hooked({});
  repo.write({ "a.txt": "DRAFT\n", ...mfcrc({ checks: [NO_DRAFT] }) });
  repo.git("add", ".");
  assert.match(gitFails(repo, COMMIT), /DRAFT/);
  repo.commit({ "a.txt": "one\n" });
  repo.git("switch", "-qc", "side");
  repo.commit({ "a.txt": "side\n" });
  repo.git("switch", "-q", "main");
  repo.commit({ "a.txt": "main\n" });
  gitFails(repo, ["merge", "side"]);
  repo.write({ "a.txt": "DRAFT\n" });
  assert.match(gitFails(repo, [...COMMIT, "-a"]), /DRAFT/);
  repo.write({ "a.txt": "both\n" });
  gitPasses(repo, [...COMMIT, "-a"]);
  assert.equal(repo.git("rev-parse", "HEAD^2"), repo.git("rev-parse", "side"));
});

test("the type check finds a forgotten git add, and lets old errors be", async () => {
  const repo = await hooked(PROJECT);
  repo.write({ "src/two.ts": "export const two = 2;\n", "src/use.ts": 'export { two } from "./two.js";\n' });
  assert.match(gitFails(repo, [...COMMIT, "-a"]), /src\/use\.ts:1.*TS2307/);
  repo.git("add", ".");
  assert.match(gitPasses(repo, COMMIT), /✓ typecheck/);
});

test("a linked worktree has the hooks, and its own index is checked", async () => {
  const repo = await hooked();
  repo.git("worktree", "add", "-q", repo.beside("linked"));
  const linked = new Repo(repo.beside("linked"));
  linked.write({ "a.txt": "DRAFT\n" });
  assert.match(gitFails(linked, [...COMMIT, "-a"]), /DRAFT/);
});

test("what mfc has just checked is not checked again, unless the checks change", async () => {
  const repo = await hooked();
  await repo.lands(SIMPLE);
  assert.equal(gitPasses(repo, [...COMMIT, "--amend"]), "");
  assert.deepEqual(repo.noted("ran"), ["check"]);
  repo.write(mfcrc({ checks: [NO_DRAFT, "false"] }));
  gitFails(repo, [...COMMIT, "--amend"]);
});

test("a check that commits, in the worktree or in the checkout, sets off no more checks", async () => {
  const commit = "commit -q --allow-empty -m inner";
  const check = `echo check >> "$BOX/ran"; (unset MFC_PLAN_ID; git ${commit}) && git -C "$BOX/linked" ${commit}`;
  const repo = await hooked({ ...START, ...mfcrc({ checks: [check] }) });
  repo.git("worktree", "add", "-q", repo.beside("linked"));
  await repo.lands(SIMPLE);
  repo.write({ "b.txt": "new\n" });
  gitPasses(repo, [...COMMIT, "-a"]);
  assert.deepEqual(repo.noted("ran"), ["check", "check"]);
});

test.run();
