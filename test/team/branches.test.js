// What `land --pr` pushes, with a remote that is no forge.
import assert from "node:assert/strict";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { Repo, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { followHint, land, landWhile, startIn, startOn } from "../support/worktrees.js";
import { FILES, filesIn, isRefused, PR, proposes, pushTo, removeLanded, settings, squashMerge } from "./scene.js";
import { stateOf, statusOf, sync, team, withLine } from "./scene.js";

const isIn = (repo, commit, branch) => repo.git("rev-list", branch).includes(commit);
const subjects = (remote, range) => remote.git("log", "--reverse", "--format=%s", range).split("\n");

test("the work is checked on the remote's tip and pushed to its own branch, and no target moves", async () => {
  const { remote, mine, theirs } = team();
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
  const [before, tip] = [mine.head(), pushTo(theirs, "main", { "theirs.txt": "t\n" })];
  const { commit, pullRequest } = await proposes(tax, { ...PR, message: "Add tax", checks: ["test -f theirs.txt"] });
  assert.deepEqual(pullRequest, { state: "pushed", remote: "origin", branch: "tax", base: "main" });
  assert.deepEqual([remote.git("rev-parse", "tax", "tax~"), remote.head()], [`${commit}\n${tip}`, tip]);
  assert.deepEqual([mine.head(), tax.head(), tax.status()], [before, commit, ""]);
  assert.equal(await stateOf(mine, "tax"), "proposed");
});

test.slow("proposed work is not removed, and counts as landed once its squash has been fetched", async () => {
  const { remote, mine, theirs } = team();
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
  const { warnings, planId } = await proposes(tax, { ...PR, remove: true });
  assert.match(warnings.join(), /was not removed/);
  await assert.rejects((await mine.open()).undo(planId), /went to origin\/tax/);
  assert.match(tax.mfc(["land", "--dry-run"]).stdout, /would be proposed for main/);
  assert.deepEqual(await removeLanded(mine), []);
  await assert.rejects((await mine.open()).remove(["tax"]), /has been proposed/);
  tax.write({ "tax.txt": "21\n" });
  assert.equal(await stateOf(mine, "tax"), "working");
  await proposes(tax, {});
  const squash = squashMerge(theirs, "tax");
  assert.deepEqual([(await sync(tax)).commit, await stateOf(mine, "tax")], [squash, "landed"]);

  tax.write({ "more.txt": "m\n" });
  await proposes(tax, { ...PR, message: "More" });
  assert.deepEqual(subjects(remote, "main..tax"), ["More"]);
  squashMerge(theirs, "tax");
  mine.git("fetch", "-q");
  assert.deepEqual(await removeLanded(mine), ["tax"]);
});

test.slow("a failed check, a secret, a refusing hook and a dry run push nothing", async () => {
  const { remote, mine } = team();
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
  await isRefused(remote, tax, "CHECK_FAILED", { ...PR, checks: ["false"] });
  await isRefused(remote, tax, undefined, { ...PR, dryRun: true });
  await isRefused(remote, tax, "USAGE", { ...PR, push: "origin" });
  mine.script(".git/hooks/pre-push", 'cat > "$BOX/told"; test -e "$BOX/allowed"');
  await isRefused(remote, tax, "HOOK_FAILED");
  assert.match(mine.noted("told").join(), /^HEAD \w+ refs\/heads\/tax 0+$/);
  mine.write({ "../allowed": "" });
  tax.commit({ ".env": "KEY=made-up\n" });
  await isRefused(remote, tax, "SUSPICIOUS_CHANGE");
  tax.commit({ ".env": null });
  await isRefused(remote, tax, "SUSPICIOUS_CHANGE", { ...PR, keepCommits: true });
  await proposes(tax);
  assert.doesNotMatch(remote.git("rev-list", "--objects", "--all"), /\.env/);
  tax.write({ ".env": "KEY=made-up\n" });
  await isRefused(remote, tax, "SUSPICIOUS_CHANGE");
  await proposes(tax, { allow: [".env"] });
  tax.write({ "tax.txt": "21\n" });
  await proposes(tax);
});

test.slow("each update adds to the branch, whether the work was edited, amended, rebased or taken back", async () => {
  const { remote, mine, theirs } = team();
  const tax = await startOn(mine, "tax", "main", { "tax.txt": "20\n", "scratch.txt": "s\n" });
  const pushed = [(await proposes(tax)).commit];
  assert.equal((await proposes(tax)).commit, pushed[0]);
  tax.git("rm", "-q", "scratch.txt");
  tax.git("commit", "-q", "--amend", "--no-edit");
  pushed.push((await proposes(tax)).commit);
  pushTo(theirs, "main", { "b.txt": "moved\n" });
  tax.write({ "rate.txt": "r\n" });
  const checks = [{ run: "grep moved b.txt", paths: ["tax.txt"] }];
  const third = await proposes(tax, { ...PR, message: "Add a rate", checks });
  assert.equal(third.checks[0].status, "passed");
  assert.deepEqual(remote.git("diff", "--name-only", "tax~", "tax"), "rate.txt");
  pushTo(theirs, "main", { "c.txt": "c\n" });
  tax.git("pull", "-q", "--rebase", "origin", "main");
  tax.git("reset", "-q", "--hard", "HEAD~");
  await proposes(tax);
  assert.deepEqual(filesIn(remote, "tax"), ["tax.txt"]);
  assert.ok([...pushed, third.commit].every((commit) => isIn(remote, commit, "tax")));
  assert.deepEqual([tax.head(), tax.status()], [remote.git("rev-parse", "tax"), ""]);
});

test.slow("a reviewer's commit is merged in and checked, also one that comes during the checks", async () => {
  const { remote, mine, theirs } = team();
  const tax = await startIn(mine, "tax", { "a.txt": withLine(1, "one") });
  await proposes(tax);
  const reviews = [pushTo(theirs, "tax", { "a.txt": withLine(9, "nine", withLine(1, "one")) })];
  tax.write({ "a.txt": withLine(1, "ONE") });
  await isRefused(remote, tax, "CHECK_FAILED", { checks: ["! grep nine a.txt"] });
  const result = await landWhile(tax, () => reviews.push(pushTo(theirs, "tax", { "late.txt": "l\n" })), PR);
  assert.deepEqual(result.queue.checkedAgain, ["someone pushed to origin/tax"]);
  assert.ok(reviews.every((commit) => isIn(remote, commit, "tax")));
  assert.deepEqual([remote.blob("tax:a.txt"), tax.read("late.txt")], [withLine(9, "nine", withLine(1, "ONE")), "l\n"]);

  tax.git("reset", "-q", "--hard", "HEAD~2");
  const error = await isRefused(remote, tax, "BRANCH_MOVED");
  followHint(tax, { error }, "git merge");
  await proposes(tax);
});

test.slow("sync marks a conflict with a reviewer or with the target, and an edit settles it", async () => {
  const { remote, mine, theirs } = team();
  const tax = await startIn(mine, "tax", { "a.txt": withLine(1, "one") });
  await proposes(tax);
  for (const [branch, text] of [
    ["tax", "reviewed"],
    ["main", "upstream"],
  ]) {
    const commit = pushTo(theirs, branch, { "a.txt": withLine(1, text) });
    tax.write({ "a.txt": withLine(1, `against ${text}`) });
    assert.match((await isRefused(remote, tax, "MERGE_CONFLICT")).hint, /git mfc sync tax/);
    assert.equal((await sync(tax)).status, "conflict");
    assert.match(tax.read("a.txt"), new RegExp(`<<<<<<< [^]*^${text}$[^]*^against ${text}$`, "m"));
    await isRefused(remote, tax, "SUSPICIOUS_CHANGE");
    tax.write({ "a.txt": withLine(1, `both with ${text}`) });
    await proposes(tax);
    assert.deepEqual([remote.blob("tax:a.txt"), isIn(remote, commit, "tax")], [withLine(1, `both with ${text}`), true]);
  }
  pushTo(theirs, "tax", { "r.txt": "r\n" });
  pushTo(theirs, "main", { "m.txt": "m\n" });
  const { from, files } = await sync(tax);
  assert.deepEqual([from, files, await stateOf(mine, "tax")], ["origin/tax", ["r.txt", "m.txt"], "proposed"]);
});

test.slow("a branch that was rebased on the forge keeps that, and what is taken out here stays out", async () => {
  const { remote, mine, theirs } = team();
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n", "scratch.txt": "s\n" });
  await proposes(tax);
  pushTo(theirs, "main", { "b.txt": "moved\n" });
  theirs.git("rebase", "-q", "origin/main", "origin/tax");
  theirs.git("push", "-qf", "origin", "HEAD:tax");
  tax.write({ "tax.txt": "21\n", "scratch.txt": null });
  await proposes(tax);
  assert.deepEqual([filesIn(remote, "tax"), remote.blob("tax:tax.txt")], [["tax.txt"], "21\n"]);
  assert.equal(remote.git("rev-parse", "tax~"), theirs.head());
});

test.slow("no part of a reviewer's commit goes with a reset, however that commit came", async () => {
  for (const bring of [sync, proposes]) {
    const { remote, mine, theirs } = team();
    const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
    await proposes(tax);
    pushTo(theirs, "tax", { "tax.txt": "19\n" });
    await bring(tax);
    tax.git("reset", "-q", "--hard", "HEAD~");
    tax.write({ "tax.txt": "21\n" });
    assert.match((await isRefused(remote, tax, "BRANCH_MOVED")).message, /has lost/);
  }
});

test.slow("work that a forced push has taken off the branch stays in the worktree", async () => {
  const ways = [
    { from: "origin/tax~", next: "git merge", branch: "tax", files: ["second.txt", "tax.txt", "theirs.txt"] },
    { from: "origin/main", next: "git switch", branch: "NAME", files: ["second.txt", "tax.txt"] },
  ];
  for (const { from, next, branch, files } of ways) {
    const { remote, mine, theirs } = team();
    const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
    await proposes(tax);
    tax.write({ "second.txt": "work\n" });
    await proposes(tax);
    theirs.git("fetch", "-q");
    theirs.git("switch", "-q", "--detach", from);
    theirs.write({ "theirs.txt": "t\n" });
    theirs.git("add", "-A");
    theirs.git("commit", "-qm", "Theirs", ...(branch === "tax" ? ["--amend"] : []));
    theirs.git("push", "-qf", "origin", "HEAD:tax");
    const error = await isRefused(remote, tax, "BRANCH_MOVED");
    assert.deepEqual([(await sync(tax)).error.code, tax.read("second.txt")], ["BRANCH_MOVED", "work\n"]);
    followHint(tax, { error }, next);
    await proposes(tax);
    assert.deepEqual(filesIn(remote, branch), files);
  }
});

test.slow("someone else's branch of the same name is left alone, and one pushed by hand is continued", async () => {
  const { remote, mine, theirs } = team();
  theirs.commit({ "theirs.txt": "t\n" });
  theirs.git("push", "-q", "origin", "HEAD:refs/heads/fix");
  const fix = await startOn(mine, "fix", "main", { "mine.txt": "m\n" });
  await isRefused(remote, fix, "BRANCH_EXISTS");
  squashMerge(theirs, "fix");
  assert.match((await isRefused(remote, fix, "BRANCH_EXISTS")).hint, /git push origin --delete fix/);
  fix.git("branch", "-m", "my-fix");
  fix.git("push", "-q", "origin", "my-fix");
  const byHand = fix.head();
  fix.write({ "mine.txt": "more\n" });
  await proposes(fix);
  fix.git("branch", "-m", "renamed");
  fix.write({ "mine.txt": "still more\n" });
  assert.equal((await proposes(fix)).pullRequest.branch, "my-fix");
  assert.deepEqual([isIn(remote, byHand, "my-fix"), filesIn(remote, "my-fix")], [true, ["mine.txt"]]);
});

test.slow("commits that only the local target has reach a request only when asked for", async () => {
  const { remote, mine } = team();
  mine.commit({ "private.txt": "p\n" }, "Not for the team");
  const [one, two] = [
    await startIn(mine, "one", { "one.txt": "1\n" }),
    await startIn(mine, "two", { "two.txt": "2\n" }),
  ];
  const error = await isRefused(remote, one, "UNPUSHED_COMMITS");
  assert.match(error.message, /Not for the team/);
  followHint(one, { error }, "git rebase");
  await proposes(one);
  assert.match((await proposes(two, { ...PR, again: true })).warnings.join(), /Not for the team/);
  assert.deepEqual([filesIn(remote, "one"), filesIn(remote, "two")], [["one.txt"], ["private.txt", "two.txt"]]);
});

test.slow("a stack's request stands on its parent's, and has only its own work once that is squashed", async () => {
  const { remote, mine, theirs } = team();
  const api = await startOn(mine, "api", "main", { "api.txt": "1\n", "old.txt": "o\n" });
  const ui = await startOn(mine, "ui", "api", { "ui.txt": "u\n", "old.txt": null });
  assert.match((await isRefused(remote, ui, "UNKNOWN_BRANCH")).hint, /git mfc land api --pr/);
  api.write({ "api.txt": "2\n" });
  await proposes(api);
  assert.equal((await proposes(ui)).pullRequest.base, "api");
  assert.deepEqual([filesIn(remote, "ui", "api"), ui.read("api.txt")], [["old.txt", "ui.txt"], "2\n"]);
  api.commit({ "api.txt": "3\n" });
  await sync(ui);
  await isRefused(remote, ui, "UNPUSHED_COMMITS");
  await proposes(api);
  await proposes(ui);
  assert.deepEqual([await stateOf(mine, "api"), (await statusOf(mine, "ui")).target], ["proposed", "api"]);

  squashMerge(theirs, "api");
  assert.equal((await proposes(ui)).pullRequest.base, "main");
  assert.deepEqual([filesIn(remote, "ui"), subjects(remote, "main..ui")], [["old.txt", "ui.txt"], ["Work of ui"]]);
  assert.deepEqual(await removeLanded(mine), ["api"]);
});

test.slow(
  "the main checkout proposes a branch of its own, a detached worktree gets one, and main has none",
  async () => {
    const { remote, mine } = team(settings({ land: { via: "pr" } }));
    mine.write({ "tax.txt": "20\n", "unrelated.txt": "u\n" });
    assert.match((await isRefused(remote, mine, "USAGE", {})).hint, /git switch -c/);
    assert.equal((await land(mine, { dryRun: true })).status, "completed");
    mine.git("switch", "-q", "-c", "tax");
    const { commit } = await proposes(mine, { only: ["tax.txt"] });
    assert.deepEqual([filesIn(remote, "tax"), mine.head(), mine.status()], [["tax.txt"], commit, "?? unrelated.txt"]);

    mine.git("worktree", "add", "-q", "--detach", mine.beside("by an agent"), "main");
    const detached = new Repo(mine.beside("by an agent"));
    const branches = [];
    for (const text of ["1\n", "2\n"]) {
      detached.write({ "d.txt": text });
      branches.push((await proposes(detached, {})).pullRequest.branch);
    }
    assert.match(branches.join(), /^(by-an-agent-\w{6}),\1$/);
  },
);

test.slow("work that conflicts with the remote's target before its first push is settled by sync", async () => {
  const { remote, mine, theirs } = team();
  const tax = await startIn(mine, "tax", { "a.txt": withLine(1, "one") });
  pushTo(theirs, "main", { "a.txt": withLine(1, "upstream") });
  await isRefused(remote, tax, "MERGE_CONFLICT");
  assert.equal((await sync(tax)).status, "conflict");
  tax.write({ "a.txt": withLine(1, "both") });
  await proposes(tax);
  assert.equal(remote.blob("tax:a.txt"), withLine(1, "both"));
});

test.slow("work that is finished while earlier work is being checked follows it, to the same branch", async () => {
  const { remote, mine } = team(settings({ land: { via: "pr" }, checks: [WAIT_FOR_GO] }));
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n", "scratch.txt": "s\n" });
  const first = tax.mfc(["land", "--background", "--json", "-m", "First"]).json;
  await until(() => remote.noted("waiting").length > 0);
  tax.write({ "tax.txt": "21\n", "scratch.txt": null });
  const second = tax.mfc(["land", "--background", "--json", "-m", "Second"]).json;
  remote.write({ "../go": "" });
  assert.equal(tax.mfc(["wait", first.planId, second.planId]).status, 0);
  assert.deepEqual([subjects(remote, "main..tax"), filesIn(remote, "tax")], [["First", "Second"], ["tax.txt"]]);
  assert.deepEqual(
    [tax.head(), tax.status(), await stateOf(mine, "tax")],
    [remote.git("rev-parse", "tax"), "", "proposed"],
  );
});

for (const hook of ["pre-receive", "post-receive"]) {
  test.slow(`killed during the remote's ${hook}, it is run again with edits and a review in between`, async () => {
    const { remote, mine, theirs } = team();
    const tax = await startIn(mine, "tax", { "tax.txt": "20\n", "scratch.txt": "s\n" });
    await proposes(tax);
    pushTo(theirs, "tax", { "review.txt": "r\n" });
    pushTo(theirs, "main", { "b.txt": "moved\n" });
    remote.script(`hooks/${hook}`, `[ -e "$BOX/go" ] && exit; ${WAIT_FOR_GO}`);
    tax.write({ "tax.txt": "21\n", "second.txt": "s\n" });
    const run = tax.start(["land", "--pr"]);
    await until(() => remote.noted("waiting").length > 0);
    killTree(run.pid);
    await run.ended;
    remote.write({ "../go": "" });
    assert.deepEqual([await stateOf(mine, "tax"), await removeLanded(mine)], ["failed", []]);
    tax.write({ "tax.txt": "22\n", "second.txt": null });
    await proposes(tax);
    assert.deepEqual(filesIn(remote, "tax"), ["review.txt", "scratch.txt", "tax.txt"]);
    assert.deepEqual([remote.blob("tax:tax.txt"), remote.blob("tax:b.txt"), tax.status()], ["22\n", "moved\n", ""]);
    assert.equal(remote.blob("tax:a.txt"), FILES["a.txt"]);
  });
}

test.slow("a merge of the target is not new work for the request, unless it has been edited", async () => {
  const { mine, theirs } = team();
  const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
  await proposes(tax);
  pushTo(theirs, "main", { "m.txt": "m\n" });
  await sync(tax);
  assert.equal(await stateOf(mine, "tax"), "proposed");
  tax.write({ "tax.txt": "21\n" });
  tax.git("commit", "-qa", "--amend", "--no-edit");
  assert.equal(await stateOf(mine, "tax"), "working");
});

test.run();
