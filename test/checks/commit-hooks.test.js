import assert from "node:assert/strict";
import fs from "node:fs";
import { create, makeRepo, plan, SIMPLE, START, test } from "../support/repo.js";

const COMMIT_HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg"];
const note = (text) => `echo "${text}" >> "$BOX/ran"`;

function withHooks(hooks, files = START) {
  const repo = makeRepo(files);
  for (const [name, body] of Object.entries(hooks)) repo.script(`.git/hooks/${name}`, body);
  return repo;
}

test("the hooks run in git's order, on the staged plan alone, before the checks", async () => {
  const repo = withHooks({
    "pre-commit": note("pre-commit $# $(git diff --cached --name-only) $(cat a.txt b.txt | xargs)"),
    "prepare-commit-msg": note('prepare-commit-msg $2 $(head -n 1 "$1")'),
    "commit-msg": note('commit-msg $# $(head -n 1 "$1")'),
    "post-merge": note("post-merge $1"),
    "post-checkout": note("post-checkout"),
  });
  repo.write({ "b.txt": "mine\n" });
  repo.git("add", "b.txt");
  await repo.lands(SIMPLE, { message: "Subject", checks: [note("check")] });
  assert.deepEqual(repo.noted("ran"), [
    "pre-commit 0 a.txt ALPHA beta",
    "prepare-commit-msg message Subject",
    "commit-msg 1 Subject",
    "check",
    "post-merge 0",
  ]);
});

test("a failing hook changes nothing, and its words are reported", async () => {
  for (const name of COMMIT_HOOKS) {
    const repo = withHooks({ [name]: "echo spoilt > b.txt; git add b.txt; echo not today >&2; exit 3" });
    const { error, status } = await repo.refuses("HOOK_FAILED", SIMPLE, { checks: [note("check")] });
    assert.deepEqual([status, error.problems[0].detail, repo.noted("ran")], ["rolled_back", "not today", []]);
    assert.match(error.message, new RegExp(`The ${name} hook`));
  }
});

test("--skip-checks still runs the hooks, and --no-verify skips them but not the checks", () => {
  const repo = withHooks(Object.fromEntries(COMMIT_HOOKS.map((name) => [name, `${note(name)}; exit 1`])));
  const apply = (option) => repo.mfc(["apply", "-", option, "--check", note("check")], { input: SIMPLE }).status;
  assert.deepEqual([apply("--skip-checks"), repo.read("a.txt")], [1, "alpha\n"]);
  assert.deepEqual([apply("--no-verify"), repo.read("a.txt")], [0, "ALPHA\n"]);
  assert.deepEqual(repo.noted("ran"), ["pre-commit", "check"]);
});

test("husky's layout works, from a subfolder too", async () => {
  const repo = makeRepo({ ...START, ".gitignore": "node_modules/\n", "d/x": "", ".husky/pre-commit": "lint\n" });
  repo.git("config", "core.hooksPath", ".husky/_");
  repo.script("node_modules/.bin/lint", "! grep forbidden a.txt n.txt");
  repo.script(".husky/_/pre-commit", '. "$(dirname "$0")/h"');
  repo.write({
    ".husky/_/.gitignore": "*",
    ".husky/_/h": 'PATH="node_modules/.bin:$PATH" sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\n',
  });
  const { status, json } = repo.mfc(["apply", "-", "--json"], {
    input: plan(create("n.txt", "forbidden\n")),
    cwd: "d",
  });
  assert.deepEqual([status, json.error.problems[0].detail], [1, "n.txt:forbidden"]);
  await repo.lands(plan(create("n.txt", "allowed\n")));
});

test("as with git, a hook needs the executable bit but no #! line", async () => {
  const repo = withHooks({ "pre-commit": "exit 1", "commit-msg": "" });
  fs.chmodSync(repo.path(".git/hooks/pre-commit"), 0o644);
  repo.write({ ".git/hooks/commit-msg": note("plain") });
  await repo.lands(SIMPLE);
  assert.deepEqual(repo.noted("ran"), ["plain"]);
});

test("what a hook stages is checked, committed and checked out; what it only writes is not", async () => {
  const repo = withHooks(
    { "pre-commit": "echo tidy >> a.txt; echo made > n; git add a.txt n; git rm -q old; echo loose | tee b.txt stray" },
    { ...START, old: "old\n" },
  );
  await repo.lands(SIMPLE, { checks: [note("$(ls | xargs): $(cat a.txt b.txt n | xargs)")] });
  assert.deepEqual(repo.noted("ran"), ["a.txt b.txt n: ALPHA tidy beta made"]);
  assert.equal(repo.git("show", "--name-status", "--format="), "M\ta.txt\nA\tn\nD\told");
  assert.deepEqual([repo.read("a.txt"), repo.status()], ["ALPHA\ntidy\n", ""]);
});

test("what a hook stages never overwrites the user's work", async () => {
  const repo = withHooks({ "pre-commit": "echo hook | tee b.txt n; git add b.txt n" });
  repo.write({ n: "mine\n" });
  await repo.refuses("FILE_IN_THE_WAY", SIMPLE);
  repo.write({ n: null, "b.txt": "mine\n" });
  await repo.refuses("UNCOMMITTED_CHANGES", SIMPLE);
});

test("a hook that takes every change back leaves no commit", async () => {
  const repo = withHooks({ "pre-commit": "git checkout HEAD -- a.txt" });
  const before = repo.snapshot();
  const { status, commit } = await repo.apply(SIMPLE);
  assert.deepEqual([status, commit, repo.snapshot()], ["completed", undefined, before]);
});

test("a hook may rewrite the message, which still ends with the trailer, but may not empty it", async () => {
  const repo = withHooks({ "prepare-commit-msg": ': > "$1"' });
  await repo.refuses("HOOK_FAILED", SIMPLE);
  repo.script(".git/hooks/commit-msg", String.raw`printf 'New subject\n\nChange-Id: I1\n' > "$1"`);
  const { planId } = await repo.lands(SIMPLE);
  assert.equal(repo.git("log", "-1", "--format=%B"), `New subject\n\nChange-Id: I1\nChange-Plan: ${planId}`);
});

test("post-merge runs in the checkout once the plan has landed, and cannot fail it", async () => {
  const hook = note("$(pwd -P) $(git diff --name-only ORIG_HEAD HEAD) $(cat a.txt)");
  const repo = withHooks({ "post-merge": `${hook}; git add -A && echo no luck; exit 1` });
  await repo.refuses("CHECK_FAILED", SIMPLE, { checks: ["false"] });
  await repo.apply(SIMPLE, { dryRun: true });
  const { warnings } = await repo.lands(SIMPLE);
  assert.deepEqual(repo.noted("ran"), [`${repo.root} a.txt ALPHA`]);
  assert.match(warnings.join("\n"), /post-merge hook failed: no luck/);
});

test("a reference-transaction hook that refuses changes nothing, and one that agrees hears of the branch", async () => {
  const repo = withHooks({ "reference-transaction": 'cat > /dev/null; test "$1" != prepared' });
  await repo.refuses("HOOK_FAILED", SIMPLE, { checks: ["true"] });
  repo.script(".git/hooks/reference-transaction", 'if test "$1" = committed; then cat >> "$BOX/ran"; fi');
  const old = repo.head();
  const { commit } = await repo.lands(SIMPLE);
  assert.ok(repo.noted("ran").includes(`${old} ${commit} refs/heads/main`));
});

test.run();
