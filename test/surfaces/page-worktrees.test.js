// The page's first screen: worktrees, their review, and the queue.
import assert from "node:assert/strict";
import fs from "node:fs";
import { Agent } from "../hooks/agents.js";
import {
  assertAccessible,
  assertFits,
  browserTest,
  button,
  confirm,
  fold,
  press,
  reaches,
  review,
  sees,
  shows,
  texts,
  visit,
} from "../support/browser.js";
import { queueRepo, release } from "../support/queue.js";
import { create, makeRepo, plan, SIMPLE, START, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { serve } from "../support/server.js";
import { addWorktree, filesOn, land, landsFrom, startIn } from "../support/worktrees.js";

const MARKUP = "<img src=x onerror=alert(1)><i id=injected>";

const row = (page, name) =>
  page.locator(".worktree", { has: page.locator(".name a", { hasText: new RegExp(`^${name}$`) }) });
const part = (page, title) => page.getByRole("region", { name: title });
const toBoard = (page) => page.locator("nav a", { hasText: "Worktrees" }).click();

browserTest("those that need a person come first, with their agent, prompt, overlaps and verdict", async () => {
  const repo = makeRepo();
  const long = `long-${"x".repeat(150)}`;
  addWorktree(repo, "calm", { "a.txt": "calm\n" });
  addWorktree(repo, long, { "a.txt": "long\n" });
  const done = addWorktree(repo, "done", { "done.txt": "" });
  const { planId: landed } = await landsFrom(done);
  const failing = addWorktree(repo, "failing");
  new Agent(failing).prompt(`Break it ${MARKUP}`);
  failing.write({ "b.txt": "broken\n" });
  const { planId } = await land(failing, { checks: ["echo oh no; false"], message: "Break it" });

  const page = await visit(await serve(repo));
  await shows(page, ".filter button", ["All 4", "Needs you 1", "Failed 1", "In progress 2", "Landed 1"]);
  await shows(page, ".worktree .name a", ["failing", "calm", long, "done"]);
  await sees(row(page, "failing"), "q", `Break it ${MARKUP}`);
  await sees(row(page, "failing"), ".name", "claude");
  await sees(row(page, "calm"), ".overlaps", `Overlaps ${long} in a.txt.`);
  assert.equal(await row(page, "failing").getByText("Did not land").getAttribute("href"), `#/plans/${planId}`);
  assert.match(await page.title(), /^\(1\) Worktrees/);
  await assertAccessible(page);

  const { planId: undone } = await (await repo.open()).undo(landed);
  await button(page, "Needs you 2").click();
  await page.reload();
  await shows(page, ".worktree > .status", ["Failed", "Undone"]);
  await review(page, "done");
  await sees(page, ".notice", /To bring the work back, open landing \w+ and press Undo/);
  const link = page.locator(".notice").getByRole("link", { name: undone, exact: true });
  assert.equal(await link.getAttribute("href"), `#/plans/${undone}`);
  await review(page, "failing");
  await sees(page, ".checks pre", "oh no");
  await sees(page, "summary", "checks with echo oh no; false · message “Break it”");
  assert.equal(await page.locator("#injected, main img").count(), 0);

  // A phone, with text of twice the usual size.
  await page.setViewportSize({ width: 360, height: 700 });
  await page.evaluate(() => void (document.documentElement.style.fontSize = "200%"));
  await fold(page, "Options").click();
  await assertFits(page);
  await toBoard(page);
  await button(page, "All 4").click();
  await assertFits(page);
  await review(page, long);
  await button(page, "Land…").click();
  await assertFits(page);
});

browserTest("what lands is what was reviewed, on the branch that the diff is against", async () => {
  const repo = makeRepo();
  repo.git("branch", "release");
  await repo.lands(plan(create("shared.txt", "same\n")), { branch: "release" });
  await startIn(repo, "two", { "shared.txt": "same\n", "own.txt": "" });
  const one = await startIn(repo, "one", { "first.txt": "1\n" });
  const page = await visit(await serve(repo), undefined, { mayFail: true });
  await review(page, "one");
  await shows(page, ".path", ["first.txt"]);
  one.write({ "second.txt": "2\n" });
  await shows(part(page, "What is new"), ".path", ["second.txt"]);
  await button(page, "Add it to the review").click();
  await shows(part(page, "Changes to main"), ".path", ["first.txt", "second.txt"]);

  fs.rmSync(one.path("b.txt"));
  await page.reload();
  await shows(part(page, "What is new"), ".path", ["b.txt"]);
  await assertAccessible(page);
  await button(page, "Land…").click();
  await sees(page, "dialog", /2 files: first.txt, second.txt.*leaves what is new/);
  one.write({ "third.txt": "3\n" });
  await button(page, "Land").click();
  await sees(page, ".facts", "Landed as");
  assert.deepEqual(filesOn(repo, "main"), ["a.txt", "b.txt", "first.txt", "second.txt"]);
  await shows(page, ".path", ["b.txt", "third.txt"]);

  one.write({ "b.txt": START["b.txt"] });
  await press(button(page, "Review again"));
  await shows(page, ".path", ["third.txt"]);

  await review(page, "two");
  await shows(page, ".path", ["own.txt", "shared.txt"]);
  await fold(page, "Options").click();
  await page.getByLabel("Branch", { exact: true }).fill("nowhere");
  await sees(page, ".notice.bad", "enter the branch");
  assert.ok(await button(page, "Land…").isDisabled());
  await page.getByLabel("Branch", { exact: true }).fill("release");
  await shows(part(page, "Changes to release"), ".path", ["own.txt"]);
  await confirm(page, "Land");
  await sees(page, ".facts", "Landed as");
  assert.equal(repo.git("diff", "--name-only", "release~", "release"), "own.txt");
});

browserTest("eight landings at once share a run, hold no request open, and one can be cancelled", async () => {
  const repo = queueRepo(undefined, `echo "checking $(ls new | xargs)"; ${WAIT_FOR_GO}`);
  const names = [..."abcdefgh"];
  for (const name of names) addWorktree(repo, name, { [`new/${name}`]: name });
  // The checks have passed once, so their time is known.
  release(repo);
  await repo.lands(SIMPLE);
  fs.rmSync(repo.beside("go"));
  const page = await visit(await serve(repo), undefined, { mayFail: true });
  const open = new Set();
  page.on("request", (request) => request.url().endsWith("/api/land") && open.add(request));
  page.on("response", (response) => open.delete(response.request()));
  for (const name of names) {
    await review(page, name);
    await confirm(page, "Land");
    await reaches(page, "Queued");
  }
  await until(() => open.size === 0);
  assert.ok(await button(page, "Land…").isDisabled());

  await toBoard(page);
  const place = (name) => page.locator(".queue li", { has: page.getByRole("link", { name, exact: true }) });
  await shows(page, ".filter button", ["All 8", "Needs you 0", "Queued 8"]);
  await sees(page, ".queue pre", "checking");
  await sees(page, ".run-head", /about \d+ (s|min) left|longer than last time/);
  await confirm(place("c"), "Cancel", "Cancel it");
  await sees(row(page, "c"), ".verdict", "Cancelled");
  // The first plan may be checked alone. Without it, all the others share a run.
  await confirm(place("a"), "Cancel", "Cancel it");
  await sees(page, ".run-head", /[2-6] landings in one run/);
  await assertAccessible(page);

  await press(button(place("h"), "Cancel…"));
  release(repo);
  await shows(page, ".queue li", []);
  await button(page, "Cancel it").click();
  await sees(page, "[role=alert]", /Could not cancel h\. Landing \w+ has finished already/);
  await sees(page, "[role=alert] a[href^='#/plans/']", /^\w{14}$/);
  assert.deepEqual(filesOn(repo, "main:new"), [..."bdefgh"]);
  assert.ok((await (await repo.open()).log()).some((one) => one.queue?.batch?.length > 1));

  await button(page, "Landed 6").waitFor();
  await confirm(page, "Remove all landed");
  await shows(page, ".worktree .name a", ["a", "c"]);
  assert.equal(repo.git("branch", "--format=%(refname:short)"), "a\nc\nmain");
});

browserTest("what is held back is passed reason by reason, and what waits for a person lands", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ review: ["b.txt"] }) });
  const messy = addWorktree(repo, "messy", {
    "a.txt.orig": "old\n",
    "c.txt": "<<<<<<< ours\n=======\n>>>>>>> theirs\n",
  });
  const { planId: held } = await land(messy, { message: "Keep them" });
  await land(addWorktree(repo, "risky", { "b.txt": "risk\n" }), { unattended: true, defaultMessage: "Take a risk" });
  const page = await visit(await serve(repo), undefined, { mayFail: true });
  await review(page, "messy");
  await page.getByLabel("a.txt.orig looks like").check();
  await confirm(page, "Land");
  await sees(page, ".outcome", "Could not land messy. c.txt has a conflict marker");
  await page.getByLabel(/c.txt has a conflict marker/).check();
  await button(page, "Land…").click();
  await sees(page, "dialog", "allows what was held back in a.txt.orig, c.txt");
  await button(page, "Land").click();
  await reaches(page, "Landed");

  // The server's checkout is on another branch now, which changes no worktree's target.
  repo.git("switch", "-qc", "elsewhere");
  await review(page, "risky");
  await sees(page, ".held", 'b.txt is named by "review"');
  await confirm(page, "Land");
  await reaches(page, "Landed");
  assert.deepEqual(repo.git("log", "-2", "--format=%s", "main").split("\n"), ["Take a risk", "Keep them"]);

  await page.evaluate((id) => void (location.hash = `#/plans/${id}`), held);
  await reaches(page, "Held");
  await sees(page, ".list-pane .row-note", /^Held/);
});

browserTest("work that is configured to go to a pull request is proposed, and not called landed", async () => {
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ land: { via: "pr", forge: "none" } }) });
  repo.git("init", "-q", "--bare", "../remote");
  repo.git("remote", "add", "origin", repo.path("../remote"));
  repo.git("push", "-q", "origin", "main");
  await startIn(repo, "one", { "a.txt": "one\n" });
  const page = await visit(await serve(repo), undefined, { mayFail: true });
  await review(page, "one");
  await button(page, "Land…").click();
  await sees(page, "dialog", "Propose one for main?");
  await button(page, "Land").click();
  await reaches(page, "Proposed");
  await toBoard(page);
  await sees(row(page, "one"), ".remarks", "Pushed to origin/one");
  await row(page, "one").getByRole("link", { name: "Proposed" }).click();
  await reaches(page, "Proposed");
  assert.deepEqual([await texts(page, ".title-row button"), repo.read("a.txt")], [[], "alpha\n"]);
});

browserTest("a worktree is synced, restored, removed and brought back, and its state stays true", async () => {
  const repo = makeRepo();
  const one = await startIn(repo, "one", { "a.txt": "mine\n" });
  await repo.lands(SIMPLE);
  const page = await visit(await serve(repo), undefined, { mayFail: true });
  await review(page, "one");
  await sees(page, ".notice.bad", "Press Sync");
  await button(page, "Sync").click();
  await sees(page, ".outcome", "The conflict is marked in a.txt");
  await sees(page, ".notice.bad", "It has conflict markers in a.txt");
  one.write({ "a.txt": "both\n" });
  await reaches(page, "In progress");
  await sees(part(page, "What is new"), ".line.removed", "<<<<<<<");
  one.write({ "a.txt": "spoilt\n" });
  await sees(part(page, "What is new"), ".line.added", "spoilt");

  await fold(page, "Snapshots").click();
  const snapshots = page.locator(".timeline > details");
  await snapshots.nth(1).locator("> summary").click();
  await shows(snapshots.nth(1), ".line.added .content", ["both"]);
  await confirm(snapshots.nth(1), "Restore");
  await sees(page, ".outcome", "Restored 1 file.");
  assert.equal(one.read("a.txt"), "both\n");

  await button(page, "Remove…").click();
  await sees(page, "dialog", "It has work that has not landed");
  await button(page, "Remove").click();
  await reaches(page, "Gone");
  await sees(page, ".outcome", "Removed one.");
  await snapshots.first().locator("> summary").click();
  await confirm(snapshots.first(), "Restore");
  await reaches(page, "In progress");
  assert.equal(one.read("a.txt"), "both\n");

  repo.git("branch", "side", "main");
  repo.git("-C", one.root, "commit", "-qam", "Both");
  await repo.lands({ files: [{ path: "c.txt", operation: "create", content: "" }] }, { branch: "side" });
  repo.git("-C", one.root, "merge", "-q", "--no-commit", "side");
  await sees(page, ".notice", "A git merge is in progress");
  await button(page, "Sync").click();
  await sees(page, ".outcome", /merge is in progress/);
  fs.rmSync(one.root, { recursive: true });
  await reaches(page, "Gone");
});

test.run();
