// The whole round, against a real Gitea through the real tea.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { Agent } from "../hooks/agents.js";
import { has, home, test } from "../support/repo.js";
import { land, landWhile, startIn, startOn } from "../support/worktrees.js";
import { eventually, Gitea } from "./gitea.js";
import { filesIn, PR, proposes, pushTo, removeLanded, settings, stateOf, statusOf, sync, withLine } from "./scene.js";

const withGitea = test.given(has("gitea") && has("tea"), "gitea and tea").slow;
let started;
const gitea = () => (started ??= Gitea.start());
const errorOf = async (landing) => (await landing.catch((error) => ({ error }))).error;

withGitea("a stack of two goes through a protected main, by auto-merge and a squash, and is cleared away", async () => {
  const { mine, remote, request, setStatus, merge } = await (await gitea()).project(settings({ checks: ["true"] }));
  const api = await startOn(mine, "feat/api", "main", { "api.txt": "1\n" });
  const ui = await startOn(mine, "ui", "feat/api", { "ui.txt": "u\n" });
  const before = mine.head();
  const rejected = await errorOf(land(api, { push: "origin" }));
  assert.deepEqual([rejected.code, /land --pr/.test(rejected.hint)], ["PUSH_REJECTED", true]);

  const title = "Add the API, with {owner}, @a=b and $(quotes)";
  const first = api.mfc(["land", "--auto-merge", "-m", title]);
  assert.match(
    first.stdout,
    /Proposed \w+ for main in pull request #1: http:\/\/127\.0\.0\.1:\d+\/dev\/shop\d\/pulls\/1\n/,
  );
  const opened = await request(1);
  assert.deepEqual([opened.title, opened.base.ref, opened.merged], [title, "main", false]);
  assert.match(opened.body, /checks passed on \w+ before it was pushed:\n\n- `true`/);
  const second = await proposes(ui, { autoMerge: true });
  assert.deepEqual([second.pullRequest.number, second.pullRequest.base], [2, "feat/api"]);
  assert.match(second.warnings.join(), /Auto-merge is not on/);

  await setStatus(api.head(), "failure");
  const failing = await statusOf(mine, "feat/api");
  assert.deepEqual([failing.state, failing.pullRequest.checks], ["proposed", [{ name: "ci", status: "failed" }]]);
  assert.match(mine.mfc(["status"]).stdout, /feat\/api +proposed .*#1 open, 1 failed, auto-merge/);
  assert.deepEqual(await removeLanded(mine), []);
  api.write({ "api.txt": "2\n" });
  assert.equal((await proposes(api, { autoMerge: true })).pullRequest.number, 1);
  await eventually(async () => (await request(1)).head.sha === api.head() && (await request(1)).mergeable);
  // Gitea merges when a status arrives, unless it is still busy with the push just then.
  await eventually(async () => (await request(1)).merged || !(await setStatus(api.head(), "success")), "auto-merge");
  assert.deepEqual([await stateOf(mine, "feat/api"), remote.git("rev-list", "--count", "main")], ["landed", "2"]);
  assert.match((await statusOf(mine, "ui")).reason, /is based on feat\/api, but the work now lands on main/);

  assert.deepEqual([(await sync(ui)).target, ui.read("api.txt"), (await request(2)).base.ref], ["main", "2\n", "main"]);
  await proposes(ui, {});
  assert.deepEqual([filesIn(remote, "ui"), remote.git("rev-list", "--count", "main..ui")], [["ui.txt"], "1"]);
  await merge(2, ui.head(), { delete_branch_after_merge: true });
  assert.deepEqual(await removeLanded(mine), ["feat/api", "ui"]);
  assert.deepEqual([remote.blob("main:ui.txt"), mine.head()], ["u\n", before]);
});

withGitea("a squash in which a reviewer rewrote the work has landed, but not what was pushed after it", async () => {
  const { mine, theirs, remote, merge } = await (await gitea()).project();
  const tax = await startIn(mine, "tax", { "a.txt": withLine(1, "one") });
  await proposes(tax);
  await merge(1, pushTo(theirs, "tax", { "a.txt": withLine(1, "suggested") }), { delete_branch_after_merge: true });
  assert.equal(await stateOf(mine, "tax"), "landed");
  assert.deepEqual([(await sync(tax)).status, tax.read("a.txt")], ["synced", withLine(1, "suggested")]);

  tax.write({ "second.txt": "2\n" });
  const { commit, pullRequest } = await proposes(tax);
  assert.equal(pullRequest.number, 2);
  tax.write({ "late.txt": "l\n" });
  const repository = await tax.open();
  repository.on("check:started", () => void merge(2, commit).then(() => tax.write({ "../merged": "" })));
  const late = await repository.land(undefined, {
    checks: [`until [ -e "${tax.beside("merged")}" ]; do sleep 0.05; done`],
  });
  assert.deepEqual([late.error.code, await removeLanded(mine)], ["REQUEST_CLOSED", []]);
  assert.equal((await proposes(tax)).pullRequest.number, 3);
  assert.deepEqual(filesIn(remote, "tax"), ["late.txt"]);
});

withGitea(
  "a missing login and a closed request stop it before the push, and people's text in a request stays",
  async () => {
    const forge = await gitea();
    const { mine, remote, api, request } = await forge.project(settings({ land: { forge: "gitea" } }));
    const tax = await startIn(mine, "tax", { "tax.txt": "20\n" });
    execFileSync("tea", ["logins", "delete", "test"], { cwd: home });
    const noLogin = await errorOf(land(tax, PR)).finally(() => forge.logIn());
    assert.deepEqual([noLogin.code, remote.git("branch", "--list", "tax")], ["NOT_LOGGED_IN", ""]);

    await proposes(tax, { ...PR, message: "Add tax" });
    await api("PATCH", "/pulls/1", { title: "A better title", body: `Look here first.\n\n${(await request(1)).body}` });
    tax.write({ "tax.txt": "21\n" });
    await landWhile(tax, () => {}, { message: "Raise it" });
    const { title, body } = await request(1);
    assert.equal(title, "A better title");
    assert.match(body, /^Look here first\.\n\n<!--[^\n]*\n\nAdd tax\n\nRaise it\n\nThese checks[^<]*<!-- to here -->$/);

    await api("PATCH", "/pulls/1", { state: "closed" });
    assert.deepEqual([await stateOf(mine, "tax"), await removeLanded(mine)], ["held", []]);
    const pushed = tax.head();
    tax.write({ "tax.txt": "22\n" });
    assert.deepEqual([(await errorOf(land(tax))).code, remote.git("rev-parse", "tax")], ["REQUEST_CLOSED", pushed]);
    assert.equal((await proposes(tax, { again: true })).pullRequest.number, 2);
  },
);

withGitea("with via: pr, an agent's finished work becomes a request that has none of its prompts", async () => {
  const { mine, theirs, request, merge } = await (await gitea()).project(settings({ land: { via: "pr" } }));
  const other = await startIn(theirs, "other", { "other.txt": "o\n" });
  await merge(1, (await proposes(other, {})).commit);
  const tax = await startIn(mine, "tax");
  assert.equal(tax.read("other.txt"), "o\n");

  const agent = new Agent(tax);
  agent.prompt("A confidential prompt");
  agent.edits({ "tax.txt": "20\n" });
  assert.match(agent.finishes("Add tax").toUser, /is in pull request #2 for main: http:.*New files: tax\.txt/);
  const opened = await request(2);
  assert.equal(opened.title, "Add tax");
  assert.doesNotMatch(JSON.stringify(opened) + tax.git("log"), /confidential/);
  agent.prompt("What did you do?");
  assert.equal(agent.says("I added tax.").toUser, undefined);
});

test.run();
