// What the page does with work that is under way, or that is run a second time.
import assert from "node:assert/strict";
import { assertAccessible, browserTest, button, reaches, sees, visit } from "../support/browser.js";
import { buildRepo, task, templated } from "../support/builds.js";
import { create, edit, makeRepo, plan, SIMPLE, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { serve } from "../support/server.js";
import { Sandbox } from "../../scripts/lib/sandbox.mjs";

const rowCount = (page, count) => until(async () => (await page.locator(".list-pane li").count()) === count);

function worktree(repo, name, files) {
  const made = new Sandbox(repo.path(`../${name}`));
  repo.git("worktree", "add", "-q", "-b", name, made.root);
  made.write(files);
  return made;
}

browserTest("the first screen follows the worktrees and the queue, and lands a worktree", async () => {
  const repo = makeRepo();
  const one = worktree(repo, "one", {});
  worktree(repo, "two", { "a.txt": "two\n" });
  const page = await visit(await serve(repo), undefined, { mayFail: true });
  const [first, second] = ["one", "two"].map((name) =>
    page.locator(".worktree", { has: page.getByText(name, { exact: true }) }).first(),
  );
  await sees(first, ".status", "Nothing to land");
  one.write({ "a.txt": "first\n" });
  await first.getByText("Diff against main").click();
  await sees(first, ".line.added", "first");
  await first.getByText("Options").click();
  await first.getByLabel("--check").fill(WAIT_FOR_GO);
  await first.getByLabel("Message").fill("Be first");
  await button(first, "Land…").click();
  await button(first, "Land").click();
  await sees(page, "ol li", /Checking\s*Be first/);
  await assertAccessible(page);

  repo.write({ "../go": "" });
  await sees(first, "[role=status]", "Landed as");
  assert.deepEqual([repo.read("a.txt"), repo.git("log", "-1", "--format=%s")], ["first\n", "Be first"]);
  await sees(second, ".card-row", "It would conflict with main in a.txt");
  await second.getByText("Diff against main").click();
  await sees(second, ".line.removed", "alpha");
  await button(second, "Land…").click();
  await button(second, "Land").click();
  await sees(second, "[role=alert]", "MERGE_CONFLICT");
  await button(second, /^Copy git /)
    .first()
    .waitFor();
  repo.git("-C", "../two", "checkout", "a.txt");
  await sees(second, ".status", "Nothing to land");
  assert.equal(await page.locator("[role=alert]").count(), 0);
});

browserTest("a worktree lands on its own target, and not on the branch that the server's checkout has", async () => {
  const repo = makeRepo();
  repo.git("branch", "release");
  new Sandbox(repo.mfc(["start", "fix", "--branch", "release"]).stdout.trim()).write({ "a.txt": "fixed\n" });
  const card = (await visit(await serve(repo))).locator(".worktree");
  await card.getByText("Diff against release").waitFor();
  await button(card, "Land…").click();
  await button(card, "Land").click();
  await sees(card, "[role=status]", "Landed as");
  assert.deepEqual([repo.blob("release:a.txt"), repo.blob("main:a.txt")], ["fixed\n", "alpha\n"]);
});

browserTest("a failed plan runs again with its first run's options, and keeps its failures", async () => {
  const repo = makeRepo();
  repo.git("init", "-q", "--bare", "../remote");
  repo.git("remote", "add", "origin", repo.path("../remote"));
  repo.git("push", "-q", "origin", "main");
  const { planId } = await repo.apply(SIMPLE, { checks: ['test -e "$BOX/fixed"'], push: "origin", message: "Mine" });
  const before = repo.head();
  const page = await visit(await serve(repo), `plans/${planId}`, { mayFail: true });
  await sees(page, "summary", /--check .* --push origin -m "Mine"/);
  await button(page, "Execute again").click();
  await sees(page, ".part", "Earlier failures");
  await reaches(page, "Rolled back");
  assert.equal(repo.head(), before);

  repo.write({ "../fixed": "" });
  await button(page, "Dry run").click();
  await sees(page, ".notice", "A later dry run passed");
  await page.reload();
  await sees(page, ".notice", "A later dry run passed");
  await button(page, "Execute again").click();
  await reaches(page, "Completed");
  assert.equal(repo.git("-C", "../remote", "log", "-1", "--format=%s", "main"), "Mine");
  assert.equal(await page.locator("[aria-label='Earlier failures'] summary").count(), 2);
  assert.equal(await page.locator(".notice.bad").count(), 0);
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
  await button(page, "Cancel").click();
  await sees(page, ".notice", "Cancelled");
  assert.deepEqual([(await ended).status === 0, repo.read("a.txt")], [false, "alpha\n"]);
});

browserTest("a plan whose branch is gone is undone on another", async () => {
  const repo = makeRepo();
  repo.git("branch", "side");
  const { planId } = await repo.lands(SIMPLE, { branch: "side" });
  repo.git("merge", "-q", "side");
  repo.git("branch", "-d", "side");
  const page = await visit(await serve(repo), `plans/${planId}`, { mayFail: true });
  const undo = () =>
    button(page, "Undo…")
      .click()
      .then(() => button(page, "Undo").click());
  await undo();
  await sees(page, "[role=alert]", "side");
  await page.getByText("--branch side").click();
  await page.getByLabel("--branch").fill("main");
  await page.locator("[role=alert]").waitFor({ state: "detached" });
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
  await button(page, "Resume").waitFor();
  repo.write({ "../fixed": "" });
  await button(page, "Retry (final checks)").click();
  await reaches(page, "Completed");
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
