// A result counts only if it came from the tree that lands.
import assert from "node:assert/strict";
import fs from "node:fs";
import { gitFails, hooked, mfcrc } from "../support/hooks.js";
import { create, makeRepo, plan, SIMPLE, START, test } from "../support/repo.js";

/** A repository whose worktrees are in `$BOX/cache`. */
const cachedRepo = (config = {}, files = {}) =>
  makeRepo({ ...START, ...files, ...mfcrc({ ...config, worktree: { directory: "../cache", ...config.worktree } }) });

const CLEARINGS = {
  removed: 'rm -rf "$BOX/cache"',
  "removed and made again": 'here=$PWD; rm -rf "$BOX/cache"; mkdir -p "$here"',
  "emptied of its files": 'find "$BOX/cache" -type f -exec rm {} +',
};

for (const [how, clear] of Object.entries(CLEARINGS)) {
  test(`a cache folder that is ${how} fails a run and a check, and the next plan works`, async () => {
    const repo = cachedRepo();
    const ran = await repo.staysPut("COMMAND_FAILED", async () => (await repo.open()).run(["sh", "-c", clear]));
    const checked = await repo.refuses("IO_ERROR", SIMPLE, { checks: [clear, "! grep -s ALPHA a.txt"] });
    for (const { error } of [ran, checked]) assert.match(error.message, /was removed while it was in use/);
    await repo.lands(SIMPLE, { checks: ["grep ALPHA a.txt && test -e b.txt"] });
  });
}

test("a commit hook, a set-up command and the check of a user's commit are not trusted after a clearing", async () => {
  const withHook = cachedRepo();
  withHook.script(".git/hooks/pre-commit", CLEARINGS["emptied of its files"]);
  await withHook.refuses("IO_ERROR", SIMPLE);

  const withSetup = cachedRepo({ worktree: { setup: CLEARINGS.removed } });
  await withSetup.refuses("IO_ERROR", plan(create("package.json", "{}")), { checks: ["true"] });

  const repo = await hooked({
    ...START,
    ...mfcrc({ checks: [CLEARINGS.removed], worktree: { directory: "../cache" } }),
  });
  repo.write({ "a.txt": "mine\n" });
  assert.match(gitFails(repo, ["commit", "-am", "mine"]), /was removed while it was in use/);
});

test("a run that really deletes every file lands that", async () => {
  const repo = makeRepo();
  const { status } = await (await repo.open()).run(["rm", "a.txt", "b.txt"], { allow: ["."] });
  assert.deepEqual([status, repo.git("ls-files")], ["completed", ""]);
});

test("each check sees the commit's own tracked files, HEAD and index, and the untracked output before it", async () => {
  const repo = makeRepo({ ...START, "c.txt": "c\n" });
  const spoil = [
    "echo fixed > a.txt; rm b.txt; chmod +x c.txt; git commit -qam spoilt",
    "echo built > out; git update-index --skip-worktree a.txt; echo hidden > a.txt",
  ];
  const sees = "grep ALPHA a.txt && test -e b.txt -a ! -x c.txt && git diff --exit-code HEAD && git log -1 | grep T-1";
  const { warnings } = await repo.lands(SIMPLE, { checks: [spoil[0], sees, spoil[1], `${sees} && test -e out`] });
  assert.match(warnings.join("\n"), /rewrote a\.txt, b\.txt/);
  await repo.refuses("CHECK_FAILED", plan(create("n", "bad")), { checks: ["echo good > n", "grep good n"] });
});

test("what a set-up command or a commit hook rewrites and does not stage is not what the checks see", async () => {
  const repo = cachedRepo({ worktree: { setup: "echo setup > b.txt" } });
  repo.script(".git/hooks/pre-commit", "echo hook > a.txt");
  await repo.lands(plan(create("package.json", "{}")), { checks: ["grep alpha a.txt && grep beta b.txt"] });
  assert.deepEqual([repo.blob("HEAD:a.txt"), repo.blob("HEAD:b.txt")], ["alpha\n", "beta\n"]);
});

test("a link that leads nowhere does not survive into the next plan's worktree", async () => {
  const repo = makeRepo({ ...START, ".gitignore": "node_modules\n", "src/c.txt": "" });
  repo.write({ "node_modules/p/index.js": "" });
  const links = ["link", "src/link", "made/link", "node_modules/link", "node_modules/p/link"];
  await repo.lands(SIMPLE, { checks: [`mkdir made; for f in ${links.join(" ")}; do ln -s nowhere $f; done`] });
  await repo.lands(plan(create("n", "")), { checks: ['find . -type l > "$BOX/found"'] });
  assert.equal(fs.readFileSync(repo.beside("found"), "utf8"), "");
});

test.run();
