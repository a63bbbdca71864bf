import assert from "node:assert/strict";
import { buildRepo, task } from "../support/builds.js";
import { gitPasses, hooked } from "../support/hooks.js";
import { create, edit, plan, SIMPLE, START, test } from "../support/repo.js";

function merge(repo, files, ...options) {
  repo.git("switch", "-qC", "side");
  repo.commit(files);
  repo.git("switch", "-q", "main");
  return gitPasses(repo, ["merge", "-q", ...options, "side"]);
}

test("a merge names the plans that it has made stale, once, and writes no ledger line", async () => {
  const repo = await hooked(START);
  const repository = await repo.open();
  const edits = await repository.plan(SIMPLE);
  const creates = await repository.plan(plan(create("c.txt", "c\n")));
  const other = await repository.plan(plan(edit("b.txt", "beta", "BETA")));
  const said = merge(repo, { "a.txt": "alpha 2\n", "c.txt": "theirs\n" });
  assert.match(said, new RegExp(`${creates.id}.*c\\.txt\n.*${edits.id}.*a\\.txt`));
  assert.doesNotMatch(said, new RegExp(other.id));
  assert.equal(merge(repo, { "a.txt": "alpha 3\n", "c.txt": "again\n" }, "--no-ff", "--no-edit"), "");
  assert.match(merge(repo, { "b.txt": "beta 2\n" }, "--squash"), new RegExp(other.id));
  assert.equal(repo.read(".git/mfc/agent_trace.jsonl"), null);
});

test("a landing reports them too, but not its own dry run", async () => {
  const repo = await hooked(START);
  const waiting = await (await repo.open()).plan(plan(edit("a.txt", "alpha", "first")));
  const rehearsal = await repo.apply(SIMPLE, { dryRun: true });
  const [warning] = (await repo.lands(SIMPLE)).warnings;
  assert.deepEqual([warning.includes(waiting.id), warning.includes(rehearsal.planId)], [true, false]);
});

test("a paused build is stale when the merge changes one of its files", async () => {
  const repo = buildRepo(task("T1", "UPDATE", "a.txt"), 'say({ question: "Which?" });');
  const build = await repo.build();
  assert.equal(build.status, "paused");
  await (await repo.open()).installHooks();
  assert.equal(merge(repo, { "b.txt": "new\n" }), "");
  assert.match(merge(repo, { "a.txt": "new\n" }), new RegExp(`build ${build.id}.*a\\.txt`));
});

test("its own failure is reported, but is not the hook's", async () => {
  const repo = await hooked(START);
  const { status, stderr } = repo.mfc(["hooks", "run", "post-merge", "0"], { cwd: ".." });
  assert.deepEqual([status, /not in a git repository/.test(stderr)], [0, true]);
});

test.run();
