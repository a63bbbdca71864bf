import assert from "node:assert/strict";
import { gitFails, gitPasses, hooked, mfcrc } from "../support/hooks.js";
import {
  create,
  edit,
  makeRepo,
  move,
  NINE_LINES,
  plan,
  remove,
  SIMPLE,
  START,
  test,
  until,
  WAIT_FOR_GO,
} from "../support/repo.js";
import { landsFrom, startIn } from "../support/worktrees.js";

const TRIM = { run: "perl -pi -e 's/ +$//'", paths: ["*.txt"], passFiles: true, fix: true };
const outputs = ({ checks }) => checks.map(({ status, output }) => (status === "skipped" ? status : output));

test("a check is told its base, every changed path, and a number of its own", async () => {
  const repo = makeRepo({ ...START, c: "c\n" });
  const base = repo.head();
  const source = plan(create("é\n$x", ""), move("a.txt", "z"), remove("c"), create("B", ""));
  const result = await repo.lands(source, { checks: ['echo "$MFC_BASE"; cat "$MFC_CHANGED_FILES"'] });
  assert.deepEqual(outputs(result), [`${base}\nB\0a.txt\0c\0z\0é\n$x\0`]);

  repo.write(mfcrc({ queue: { concurrency: 2 } }));
  const both = [0, 1].map(() =>
    repo.apply(plan(create("n", "")), { dryRun: true, checks: [`${WAIT_FOR_GO}; echo "$MFC_SLOT"`] }),
  );
  await until(() => repo.noted("waiting").length === 2);
  repo.write({ "../go": "" });
  assert.deepEqual(new Set((await Promise.all(both)).flatMap(outputs)), new Set(["0\n", "1\n"]));
});

test("passFiles gives the changed files that exist and match, as text", async () => {
  const repo = makeRepo();
  const list = (paths, run = "printf '[%s]'") => ({ run, paths, passFiles: true });
  const link = { path: "l.txt", operation: "create", symlink: "b.txt" };
  const source = plan(remove("a.txt"), create("-rf.txt", ""), create("x $(y); '.txt", ""), create("k.md", ""), link);
  const result = await repo.lands(source, {
    checks: [list(["a.txt"]), list(["*.txt"]), list(["*.md"]), list(["*.md"], 'echo "$@" last;')],
  });
  assert.deepEqual(outputs(result), ["skipped", "[./-rf.txt][x $(y); '.txt]", "[k.md]", "k.md last\n"]);
  for (const run of ["lint;", "lint &&\n", "lint # all"]) {
    repo.write(mfcrc({ checks: [list(undefined, run)] }));
    assert.match((await repo.refuses("INVALID_CONFIG", plan(create("n", "")))).error.message, /write "\$@" where/);
  }
});

test.slow("more files than a command line holds are passed in several runs", async () => {
  const names = Array.from({ length: 1200 }, (_, at) => `${"n".repeat(200)}${at}`);
  const checks = [{ run: "printf '%s\\n'", passFiles: true }];
  const runs = outputs(await makeRepo().lands(plan(...names.map((name) => create(name, ""))), { checks }));
  assert.deepEqual([runs.length, runs.join("").trimEnd().split("\n")], [3, names.toSorted()]);
});

test("fixes to the changed files join the commit, before the hooks and the other checks see it", async () => {
  const everywhere = { run: "echo more | tee -a a.txt b.txt stray; git add -A", fix: true };
  const repo = makeRepo({ ...START, ...mfcrc({ checks: ["cat a.txt b.txt", TRIM, everywhere] }) });
  repo.script(".git/hooks/pre-commit", "! grep ' $' a.txt");
  const result = await repo.lands(plan(edit("a.txt", "alpha", "A  ")));
  assert.deepEqual(outputs(result), ["", "more\n", "", "A\nmore\nbeta\n"]);
  assert.deepEqual([result.filesChanged, repo.read("a.txt"), repo.status()], [["a.txt"], "A\nmore\n", ""]);
  assert.deepEqual(result.warnings, ["A check rewrote b.txt. The commit does not have that change."]);
});

test("a fixer that fails stops the plan, one that takes it all back leaves no commit, and --skip-checks runs none", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ checks: [TRIM] }) });
  await repo.refuses("CHECK_FAILED", SIMPLE, { checks: [{ run: "echo x > a.txt; false", fix: true }] });
  const spaces = plan(edit("a.txt", "alpha", "alpha "));
  assert.equal((await repo.staysPut(undefined, () => repo.apply(spaces))).status, "completed");
  await repo.lands(spaces, { skipChecks: true });
  assert.equal(repo.read("a.txt"), "alpha \n");
});

test("land brings the fixes back to its source", async () => {
  const repo = makeRepo({ ...START, ...mfcrc({ checks: [TRIM] }) });
  const work = await startIn(repo, "work", { "a.txt": "A  \n" });
  await landsFrom(work);
  assert.deepEqual([repo.read("a.txt"), work.read("a.txt"), work.status()], ["A\n", "A\n", ""]);
});

test("in the pre-commit hook a fix is committed, and leaves the unstaged half of a file as it is", async () => {
  const repo = await hooked({
    "far.txt": NINE_LINES,
    "near.txt": "1\n2\n",
    ...mfcrc({ checks: [TRIM, "! grep BAD far.txt"] }),
  });
  repo.write({ "far.txt": NINE_LINES.replace("1", "one  "), "near.txt": "one  \n2\n", "whole.txt": "w  \n" });
  repo.git("add", "-A");
  repo.write({ "far.txt": repo.read("far.txt").replace("9", "nine  "), "near.txt": "one  \ntwo  \n" });
  assert.match(gitPasses(repo, ["commit", "-qm", "mine"]), /fix for near\.txt that would disturb/);
  const far = NINE_LINES.replace("1", "one");
  assert.deepEqual(
    ["far", "near", "whole"].map((name) => repo.blob(`HEAD:${name}.txt`)),
    [far, "one\n2\n", "w\n"],
  );
  assert.deepEqual(
    ["far", "near", "whole"].map((name) => repo.read(`${name}.txt`)),
    [far.replace("9", "nine  "), "one  \ntwo  \n", "w\n"],
  );

  gitPasses(repo, ["commit", "-qm", "one file", "far.txt"]);
  assert.deepEqual([repo.read("far.txt"), repo.status()], [far.replace("9", "nine"), " M near.txt"]);
  gitPasses(repo, ["commit", "-qam", "all"]);
  assert.deepEqual([repo.read("near.txt"), repo.status()], ["one\ntwo\n", ""]);
  repo.write({ "far.txt": "BAD  \n" });
  gitFails(repo, ["commit", "-qam", "bad"]);
  assert.equal(repo.read("far.txt"), "BAD  \n");
});

test("a fix leaves a file alone that has more than git stores of it", async () => {
  const repo = await hooked({ ".gitattributes": "*.txt filter=strip\n", ...mfcrc({ checks: [TRIM] }) });
  repo.git("config", "filter.strip.clean", "grep -v ^OUT");
  repo.write({ "n.txt": "code  \nOUT results\n" });
  repo.git("add", "n.txt");
  assert.match(gitPasses(repo, ["commit", "-qm", "mine"]), /fix for n\.txt/);
  assert.deepEqual([repo.blob("HEAD:n.txt"), repo.read("n.txt")], ["code\n", "code  \nOUT results\n"]);
});

test.run();
