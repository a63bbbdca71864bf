import assert from "node:assert/strict";
import fs from "node:fs";
import { create, edit, makeRepo, plan, remove, SIMPLE, START, test, until } from "../support/repo.js";
import { inWorktree } from "../support/worktrees.js";

const IGNORING = { ...START, ".gitignore": "node_modules/\n.env*\n*.tmp\nlocal/\n" };

test("files stay warm between plans", async () => {
  const repo = makeRepo(IGNORING);
  repo.write({ "node_modules/p/i.js": "1" });
  const identities = 'node -p \'["b.txt", "node_modules/p/i.js"].map((file) => fs.statSync(file).ctimeMs).join()\'';
  assert.equal(await inWorktree(repo, identities), await inWorktree(repo, identities, plan(create("n", ""))));
});

const REPLACE_WORKTREE = 'here=$PWD; cd /; rm -rf "$here"; ln -s "$BOX/repo" "$here"';
const VANDALISM = {
  "files left behind":
    "echo x > junk; echo x > junk.tmp; mkdir -p ro/deep; touch ro/deep/x; chmod -R a-w ro; git init -q nested",
  "what git clean overlooks": "git init -q d; mkfifo pipe d/pipe; chmod 500 d",
  "attributes that would change the next checkout": "echo '* eol=crlf' > .gitattributes; rm b.txt",
  "an edit hidden by skip-worktree": "git update-index --skip-worktree b.txt; echo evil > b.txt",
  "an edit with the old size and time": "cp -p b.txt ../ref; echo BETA > b.txt; touch -r ../ref b.txt",
  "files and folders made read-only": "sleep 1.1; chmod a-w b.txt node_modules node_modules/@s",
  "a folder replaced by a link to the user's":
    'rm -r d node_modules; ln -s "$BOX/repo/d" d; ln -s "$BOX/repo/node_modules" node_modules',
  "changed dependencies": "echo 2 > node_modules/p/i.js; mkdir node_modules/extra; rm -r node_modules/@s",
  "a sparse checkout and a broken git folder":
    'd=$(git rev-parse --git-dir); echo junk > "$d/index"; touch "$d/index.lock" "$d/MERGE_HEAD"; rm .git',
  "the whole folder replaced by a link to the user's": REPLACE_WORKTREE,
};
for (const [name, command] of Object.entries(VANDALISM)) {
  test(`the next plan and the user see nothing of: ${name}`, async () => {
    const repo = makeRepo({ ...IGNORING, "d/x": "x\n" });
    repo.write({ "node_modules/p/i.js": "1\n", "node_modules/@s/q/i.js": "q\n", "d/untracked": "u\n" });
    const before = repo.snapshot();
    const look =
      "find . | sort; cat b.txt d/x node_modules/p/i.js; ls -ld d b.txt node_modules node_modules/@s | cut -c1-10; git status --porcelain; git ls-files -v";
    const pristine = await inWorktree(repo, look);
    const { error } = await repo.apply(SIMPLE, { dryRun: true, checks: [command] });
    // A check that passes proves nothing once its worktree is gone.
    assert.equal(error?.code, command === REPLACE_WORKTREE ? "IO_ERROR" : undefined, error?.message);
    assert.equal(await inWorktree(repo, look), pristine);
    assert.deepEqual(repo.snapshot(), before);
  });
}

test("a folder that the last sweep could pass over is swept once a check has changed it", async () => {
  const repo = makeRepo({ ...START, "p/one/in/x": "1\n", "p/two/in/y": "2\n", "q/deep/z": "3\n" });
  const look = "find . | sort";
  const pristine = await inWorktree(repo, look);
  for (const command of [
    "touch -r q/deep ../ref; touch q/deep/junk; touch -r ../ref q/deep",
    "cd p; mv one swap; mv two one; mv swap two",
  ]) {
    await inWorktree(repo, "sleep 0.05");
    await inWorktree(repo, command);
    assert.equal(await inWorktree(repo, look), pristine);
  }
  await inWorktree(repo, "touch q/deep/junk");
  assert.equal(await inWorktree(repo, "test -e q || echo gone", plan(remove("q/deep/z"))), "gone");
});

test("a process that outlives its check keeps the next plan out of that worktree", async () => {
  const repo = makeRepo();
  const escape = `perl -e 'use POSIX; if (fork) { select undef, undef, undef, 0.01 until -e "$ENV{BOX}/free"; exit } setsid; open F, ">$ENV{BOX}/free"; select undef, undef, undef, 0.02 while -e "$ENV{BOX}/free"' >/dev/null 2>&1; pwd`;
  const first = await inWorktree(repo, escape);
  assert.notEqual(await inWorktree(repo, "pwd"), first);
  repo.write({ "../free": null });
  await until(async () => (await inWorktree(repo, "pwd")) === first);
});

test("dependencies are copied, nested ones too, and follow the user's changes", async () => {
  const repo = makeRepo({ ...IGNORING, "pkg/app/package.json": "{}" });
  repo.write({ "node_modules/p/i.js": "1\n", "node_modules/old/i.js": "", "pkg/app/node_modules/q/i.js": "q\n" });
  repo.script("node_modules/.bin/tool", "echo tool");
  const look = "cat node_modules/p/i.js pkg/app/node_modules/q/i.js; ls node_modules; node_modules/.bin/tool";
  assert.equal(await inWorktree(repo, look), "1\nq\nold\np\ntool");
  repo.write({ "node_modules/p/i.js": "2\n" });
  fs.rmSync(repo.path("node_modules/old"), { recursive: true });
  assert.equal(await inWorktree(repo, look), "2\nq\np\ntool");
  fs.rmSync(repo.path("node_modules"), { recursive: true });
  assert.equal(await inWorktree(repo, "test -e node_modules || echo gone"), "gone");
});

test("links into the checkout lead to the plan's code, and others lead where they did", async () => {
  const repo = makeRepo({ ...IGNORING, "pkg/w/i.js": "old\n" });
  repo.write({ "../outside/i.js": "outside\n", "node_modules/.keep": "" });
  const links = { relative: "../pkg/w", absolute: repo.path("pkg/w"), out: "../../outside" };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, repo.path(`node_modules/${name}`));
  const look = "cd node_modules; cat relative/i.js absolute/i.js out/i.js; readlink relative";
  assert.equal(await inWorktree(repo, look, plan(edit("pkg/w/i.js", "old", "new"))), "new\nnew\noutside\n../pkg/w");
});

test("a plan cannot use a link to make the copying write into the checkout", async () => {
  const repo = makeRepo({ ...IGNORING, "pkg/x": "x\n" });
  repo.write({ "pkg/node_modules/p/i.js": "mine\n" });
  repo.git("branch", "side");
  const source = plan(remove("pkg/x"), { path: "pkg", operation: "create", symlink: repo.path("pkg") });
  const before = repo.files();
  await repo.lands(source, { branch: "side", checks: ["true"] });
  assert.deepEqual(repo.files(), before);
});

test("other ignored files come only if worktree.copy names them", async () => {
  const repo = makeRepo(IGNORING);
  repo.write({ ".env": "e\n", ".env.test": "t\n", "x.tmp": "", "local/a/one.json": "1\n", "local/a/two.txt": "" });
  const list = "git ls-files --others";
  assert.equal(await inWorktree(repo, list), "");
  repo.write({ ".mfcrc": '{"worktree": {"copy": [".env*", "local/a/*.json", "absent"]}}' });
  assert.equal(await inWorktree(repo, list), ".env\n.env.test\nlocal/a/one.json");
  repo.write({ ".mfcrc": '{"worktree": {"copy": ["local/"]}}' });
  assert.equal(await inWorktree(repo, list), "local/a/one.json\nlocal/a/two.txt");
});

test("a change of attributes rewrites the warm files", async () => {
  const repo = makeRepo();
  assert.equal(await inWorktree(repo, "wc -c < b.txt"), "5");
  assert.equal(await inWorktree(repo, "wc -c < b.txt", plan(create(".gitattributes", "* eol=crlf\n"))), "6");
});

test("worktree.directory and worktree.reuse, and gc", async () => {
  const repo = makeRepo();
  const configure = (worktree) => repo.write({ ".mfcrc": JSON.stringify({ worktree }) });
  configure({ directory: "../elsewhere" });
  const folder = await inWorktree(repo, "pwd");
  assert.ok(folder.startsWith(repo.beside("elsewhere/")) && fs.existsSync(folder));
  assert.equal((await (await repo.open()).gc()).worktreesRemoved, 1);
  assert.ok(!fs.existsSync(folder));
  configure({ directory: "../elsewhere", reuse: false });
  assert.ok(!fs.existsSync(await inWorktree(repo, "pwd")));
  configure({ directory: "inside" });
  await repo.refuses("INVALID_CONFIG", SIMPLE, { checks: ["true"] });
});

test("a cache folder inside the checkout is passed over", () => {
  const repo = makeRepo();
  const env = { XDG_CACHE_HOME: repo.path(".cache"), TMPDIR: repo.beside("") };
  const { json } = repo.mfc(["apply", "-", "--json", "--check", "pwd"], { input: SIMPLE, env });
  assert.ok(json.checks[0].output.startsWith(repo.beside("mfc-")), json.checks[0].output);
  assert.equal(repo.status(), "");
});

test.run();
