// What the page does with work that is under way, or that is run a second time.
import assert from "node:assert/strict";
import fs from "node:fs";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { browserTest, button, confirm, fold, reaches, sees, texts, visit } from "../support/browser.js";
import { buildRepo, task, templated } from "../support/builds.js";
import { create, edit, makeRepo, plan, SIMPLE, test, WAIT_FOR_GO } from "../support/repo.js";
import { serve } from "../support/server.js";

const rowCount = (page, count) =>
  page.waitForFunction((wanted) => document.querySelectorAll(".list-pane li").length === wanted, count);

browserTest("a failed plan runs again with its first run's options, and keeps its failures", async () => {
  const repo = makeRepo();
  repo.git("init", "-q", "--bare", "../remote");
  repo.git("remote", "add", "origin", repo.path("../remote"));
  repo.git("push", "-q", "origin", "main");
  const { planId } = await repo.apply(SIMPLE, { checks: ['cat "$BOX/fixed"'], push: "origin", message: "Mine" });
  const before = repo.head();
  const page = await visit(await serve(repo), `plans/${planId}`, { mayFail: true });
  await sees(page, "summary", /pushes to origin · checks with cat .* · message “Mine”/);
  await button(page, "Execute").click();
  await sees(page, ".part", "Earlier failures");
  await reaches(page, "Rolled back");
  assert.equal(repo.head(), before);

  repo.write({ "../fixed": "all is well" });
  await button(page, "Dry run").click();
  await sees(page, ".notice", "A later dry run passed");
  await page.reload();
  await sees(page, ".notice", "A later dry run passed");
  await page.locator(".checks summary").click();
  assert.deepEqual(await texts(page, ".checks pre"), ["all is well"]);
  await button(page, "Execute").click();
  await reaches(page, "Landed");
  assert.equal(repo.git("-C", "../remote", "log", "-1", "--format=%s", "main"), "Mine");
  assert.equal(await page.locator("[aria-label='Earlier failures'] summary").count(), 2);
  assert.equal(await page.locator(".notice.bad").count(), 0);
});

browserTest("the form shows what is sent, a switch counts once, and skipped checks leave a mark", async () => {
  const repo = makeRepo();
  const [first, second] = ["first", "second"].map((name) => `echo ${name} >> "$BOX/ran"`);
  const { planId } = await repo.apply(SIMPLE, { checks: [first, `${second}; false`] });
  const page = await visit(await serve(repo), `plans/${planId}`, { mayFail: true });
  await fold(page, "Options").click();
  await page.getByLabel("Commit message").fill("Edited");
  await page.getByLabel("Skip the checks").check();
  await button(page, "Dry run").click();
  await sees(page, ".notice", "A later dry run passed");
  // Somebody else runs it with a further check, which the form must show in spite of the edit.
  await (await repo.open()).applyById(planId, { checks: ["exit 7"] });
  await sees(page, "summary", /^Options on main · .* checks with exit 7 · message “Edited”/);
  await fold(page, "Options").click();
  await page.getByLabel(`${second}; false`).uncheck();
  const ran = repo.noted("ran").length;
  await button(page, "Execute").click();
  await sees(page, ".notice.bad", "exit status 7");
  assert.ok(!repo.noted("ran").slice(ran).includes("second"));

  await fold(page, "Options").click();
  await page.getByLabel("Skip the checks").check();
  await button(page, "Execute").click();
  await reaches(page, "Landed");
  await page.reload();
  await sees(page, ".facts", "without checks");
  await sees(page, ".row-note", "without checks");
  assert.equal(await fold(page, "Options").textContent(), "Options on main");
  assert.equal(repo.git("log", "-1", "--format=%s"), "Edited");
});

browserTest("a second click on Execute cancels nothing, a killed dry run ends, and a fix lands the plan", async () => {
  const repo = makeRepo();
  repo.write({ "../go": "" });
  const { planId } = await repo.apply(SIMPLE, {
    checks: [`${WAIT_FOR_GO}; test -e fixed`],
  });
  fs.rmSync(repo.beside("go"));
  const page = await visit(await serve(repo), `plans/${planId}`);
  const { pid, ended } = repo.start(["apply", planId, "--dry-run"]);
  await reaches(page, "Dry run under way");
  await sees(page, ".checks", "Running");
  killTree(pid);
  await ended;
  await reaches(page, "Rolled back");

  const { x, y } = await button(page, "Execute").boundingBox();
  await page.mouse.click(x + 20, y + 10);
  await button(page, "Cancel…").waitFor();
  await page.mouse.click(x + 20, y + 10);
  repo.write({ "../go": "" });
  await reaches(page, "Rolled back");
  await sees(page, ".notice.bad", "failed with exit status 1");
  assert.equal(await page.locator("dialog, [role=alert]").count(), 0);

  await repo.lands(plan(create("fixed", "")), { fix: planId });
  await reaches(page, "Landed by a fix");
  assert.equal(await page.locator(".title-row button").count(), 0);
});

browserTest("one filter finds all that did not land, and it and the search stay in the address", async () => {
  const repo = makeRepo();
  await repo.apply(plan(create("docs/Guide.md", "")), { checks: ["false"] });
  await repo.apply(plan(edit("a.txt", "absent", "")), { message: "Guide the reader" });
  await repo.apply(plan(create("../outside", "")));
  await repo.lands(plan(create("guide.txt", "")));
  const page = await visit(await serve(repo), "plans");
  await page.getByLabel("Status").selectOption({ label: "Did not land" });
  await rowCount(page, 3);
  await page.getByLabel("Search").fill("guide");
  await rowCount(page, 2);
  await page.locator(".list-pane li a").first().click();
  await page.reload();
  await rowCount(page, 2);
  assert.equal(await page.getByLabel("Search").inputValue(), "guide");
});

browserTest("a running check shows its output and its time, and can be cancelled", async () => {
  const repo = makeRepo();
  const page = await visit(await serve(repo), "plans");
  const { ended } = repo.start(["apply", "-", "--check", `echo half way; ${WAIT_FOR_GO}`], { input: SIMPLE });
  await page.getByRole("link", { name: "Executing" }).click();
  await sees(page, "pre", "half way");
  await sees(page, ".stopwatch", /\d s/);
  await confirm(page, "Cancel", "Cancel it");
  await reaches(page, "Cancelled");
  await sees(page, ".notice", "The landing was cancelled.");
  assert.deepEqual([(await ended).status === 0, repo.read("a.txt")], [false, "alpha\n"]);
});

browserTest("a plan whose branch is gone is undone on another", async () => {
  const repo = makeRepo();
  repo.git("branch", "side");
  const { planId } = await repo.lands(SIMPLE, { branch: "side" });
  repo.git("merge", "-q", "side");
  repo.git("branch", "-d", "side");
  const page = await visit(await serve(repo), `plans/${planId}`, { mayFail: true });
  const undo = () => confirm(page, "Undo");
  await undo();
  await sees(page, "[role=alert]", "side");
  await fold(page, "Options on side").click();
  await page.getByLabel("Branch", { exact: true }).fill("main");
  await undo();
  await page.getByRole("link", { name: "Undone" }).waitFor();
  assert.equal(repo.read("a.txt"), "alpha\n");
});

browserTest("a draft stays with its question, and the final checks are retried without an answer", async () => {
  const asks = 'task.id === "T1" && attempt < 3 ? say({ question: "Question " + attempt }) : put("x")';
  const repo = buildRepo(task("T1", "CREATE", "x"), asks);
  const { id } = await repo.build({ checks: ['test -e "$BOX/fixed"'], maxRetries: 0 });
  const page = await visit(await serve(repo), `builds/${id}`);
  await page.getByLabel("Your answer").fill("For the first");
  await button(page, "Retry T1").click();
  await sees(page, "#question", "Question 2");
  assert.equal(await page.getByLabel("Your answer").inputValue(), "");
  await button(page, "Retry T1").click();
  await sees(page, ".notice.bad", "(final checks) has failed.");
  await reaches(page, "Failed");
  repo.write({ "../fixed": "" });
  await button(page, "Retry (final checks)").click();
  await reaches(page, "Landed");
});

browserTest("starting a list that is already running asks first", async () => {
  const repo = buildRepo(templated("T1", "x", { validation: [WAIT_FOR_GO] }));
  const server = await serve(repo);
  await server.expect(202, "POST", "/api/builds", { specPath: "tasks.md" });
  const page = await visit(server, "builds", { mayFail: true });
  await page.getByLabel("Task list").fill("tasks.md");
  await button(page, "Start").click();
  await sees(page, "[role=alert]", "already running");
  await button(page, "Start a second one").click();
  await rowCount(page, 2);
});

test.run();
