import assert from "node:assert/strict";
import {
  assertAccessible,
  browserTest,
  button,
  confirm,
  fold,
  isFocused,
  reaches,
  sees,
  shows,
  tabTo,
  visit,
} from "../support/browser.js";
import { buildRepo, task, templated } from "../support/builds.js";
import {
  create,
  edit,
  makeRepo,
  move,
  plan,
  remove,
  SIMPLE,
  START,
  test,
  until,
  WAIT_FOR_GO,
} from "../support/repo.js";
import { serve } from "../support/server.js";

const MARKUP = "<img src=x onerror=alert(1)><i id=injected>";

const commits = (repo) => Number(repo.git("rev-list", "--count", "main"));
const nodes = async (page) =>
  (await page.locator(".node title").allTextContents()).map((one) => one.replace("\n", ": "));

browserTest("a build started over HTTP asks, is answered by keyboard, and lands one commit", async () => {
  const repo = buildRepo(
    templated("T1", "one.txt") + task("T2", "CREATE", "two.txt", { depends_on: ["T1"] }),
    `if (task.id === "T1") put("one\\n");
     else if (request.answers[0]) put(request.answers[0].answer);
     else say({ question: "Which greeting? ${MARKUP}" });`,
  );
  const server = await serve(repo);
  const { heard } = await server.watch();
  const page = await visit(server, "builds");
  await sees(page, ".empty", "No builds yet");

  const { id } = await server.expect(202, "POST", "/api/builds", { specPath: "tasks.md" });
  assert.equal((await heard("build:question")).buildId, id);
  await tabTo(page.getByRole("link", { name: "tasks.md Needs an answer" }));
  await page.keyboard.press("Enter");
  await sees(page, "#question", `Which greeting? ${MARKUP}`);
  assert.ok(await isFocused(page.locator(".detail h1")));
  await sees(page, ".part-head", "1 of 2 completed");
  await sees(page, "[aria-live]", "tasks.md: Needs an answer");
  await until(async () => (await page.title()).startsWith(`(1) ${id}`));
  await assertAccessible(page);

  const box = page.getByLabel("Your answer");
  await tabTo(box);
  await page.keyboard.type("Good ");
  await page.reload();
  await tabTo(box);
  await page.keyboard.press("End");
  await page.keyboard.type("morn");
  // Trying the task again redraws everything, and ends in the same question.
  await server.expect(202, "POST", `/api/builds/${id}/retry/T2`);
  await sees(page, ".task summary", "2 attempts");
  await heard("build:paused").then(() => heard("build:paused"));
  await tabTo(box);
  await page.keyboard.press("End");
  await page.keyboard.type("ing");
  await tabTo(button(page, "Answer and resume"));
  await page.keyboard.press("Enter");

  await heard("build:completed");
  await reaches(page, "Landed");
  await sees(page, ".facts", repo.head().slice(0, 10));
  await sees(page, ".answers dd", "Good morning");
  assert.deepEqual([commits(repo), repo.read("two.txt"), repo.status()], [2, "Good morning", ""]);
  assert.equal(await page.locator("#injected").count(), 0);
  await (await repo.open()).undo();
  await reaches(page, "Undone");
  await sees(page, ".row-note", "Undone");
});

browserTest("a plan that the command line applies appears live, and can be undone", async () => {
  const repo = makeRepo({ ...START, "old name.txt": "moved\n" });
  const server = await serve(repo);
  const page = await visit(server);
  assert.equal(new URL(page.url()).hash, "#/worktrees");
  await page.getByRole("link", { name: "Landings" }).click();
  await sees(page, ".empty", "No landings yet");

  const input = plan(
    create("lib/base.txt", "base\n"),
    edit("a.txt", "alpha", "ALPHA", { dependencies: ["lib/base.txt"], reason: "Louder" }),
    remove("b.txt", { dependencies: ["a.txt", "lib/base.txt"] }),
    move("old name.txt", 'new "name".txt'),
  );
  const { ended } = repo.start(["apply", "-", "--check", `${WAIT_FOR_GO}; echo all well`], { input });
  await page.getByRole("link", { name: "T-1 Executing" }).click();
  await sees(page, ".fold .status", "Running");
  await page.reload();
  await sees(page, ".fold .status", "Running");
  await shows(page, ".file .status", Array(4).fill("Staged"));
  await sees(page, "summary", "4 files in 3 phases");
  assert.equal(await page.locator(".edge").count(), 3);

  repo.write({ "../go": "" });
  assert.equal((await ended).status, 0);
  await reaches(page, "Landed");
  assert.deepEqual((await nodes(page)).toSorted(), [
    "a.txt: modify, applied",
    "b.txt: delete, applied",
    "lib/base.txt: create, applied",
  ]);
  assert.deepEqual(await page.locator(".line.added .content").allTextContents(), ["base", "ALPHA"]);
  assert.deepEqual(await page.locator(".line.removed .content").allTextContents(), ["alpha", "beta"]);
  assert.equal(await page.locator(".file").count(), 4);
  await page.locator("summary", { hasText: "Passed" }).press("Enter");
  await sees(page, "pre", "all well");
  await page.locator(".node", { hasText: "b.txt" }).locator("rect").click();
  await sees(page, "summary:focus", "b.txt");
  await assertAccessible(page);

  await button(page, "Undo…").press("Enter");
  assert.ok(await isFocused(button(page, "Keep it")));
  await page.keyboard.press("Escape");
  assert.ok(await isFocused(button(page, "Undo…")));
  assert.equal(commits(repo), 2);
  await page.keyboard.press("Enter");
  await button(page, "Undo").click();
  await sees(page, ".detail h1", "Revert");
  await reaches(page, "Landed");
  assert.deepEqual([commits(repo), repo.git("diff", "HEAD~2")], [3, ""]);
  await page.getByRole("link", { name: "T-1 Undone" }).click();
  await reaches(page, "Undone");
  assert.match((await nodes(page))[0], /undone$/);
  assert.equal(await page.locator(".title-row button").count(), 0);
});

browserTest("a logged plan can be tried and executed, and a refusal says why", async () => {
  const repo = makeRepo();
  const server = await serve(repo);
  const good = await server.expect(201, "POST", "/api/plans", { ...SIMPLE, checks: ["echo brought"] });
  const stale = await server.expect(201, "POST", "/api/plans", plan(...SIMPLE.files, create("c.txt", "")));
  const page = await visit(server, `plans/${good.id}`, { mayFail: true });
  await sees(page, ".line.note", "Edit 1");
  await sees(page, "summary", /Planned\s*echo brought/);

  await button(page, "Dry run").click();
  await reaches(page, "Dry run passed");
  await page.reload();
  await sees(page, ".notice", "The dry run passed");
  await sees(page, ".line.note", "@@ -1 +1 @@");
  assert.equal(commits(repo), 1);
  await button(page, "Execute").click();
  await reaches(page, "Landed");
  assert.equal(repo.read("a.txt"), "ALPHA\n");

  await page.locator(`a[href$="${stale.id}"]`).click();
  await button(page, "Execute").click();
  await reaches(page, "Failed");
  await sees(page, ".notice", "a.txt has changed since the plan was written");
  await sees(page, "[role=alert]", "Could not execute the plan");
  assert.deepEqual(await page.locator(".file .status").allTextContents(), ["Failed", "Not applied"]);
  await button(page, "Execute").click();
  await sees(page, "[aria-label='Earlier failures']", "a.txt has changed");
  assert.doesNotMatch(await page.locator("body").innerText(), /STALE_FILE|expected_hash|`/);
  await page.getByLabel("Status").selectOption("completed");
  await until(async () => (await page.locator(".list-pane li").count()) === 1);

  await page.goto(`${server.url}/#/plans/nosuchplan`);
  await sees(page, ".notice", "Choose a landing from the list");
});

browserTest("markup, terminal codes and hidden characters stay text, in a narrow window too", async () => {
  const repo = makeRepo({ "check.txt": `\u001b[31m${MARKUP}\u001b[0m\u0007 ${"long".repeat(100)}\n` });
  const { planId } = await repo.apply({
    featureId: `F ${MARKUP}`,
    message: `${MARKUP}\n\nbody ${MARKUP}`,
    checks: [{ name: MARKUP, run: "cat check.txt; exit 3" }],
    files: [
      create(`${MARKUP}.txt`, `${MARKUP}\nabc\u202edef\r\n`, { reason: MARKUP, dependencies: ["constructor"] }),
      create("constructor", ""),
    ],
  });
  const page = await visit(await serve(repo), `plans/${planId}`, { viewport: { width: 360, height: 700 } });
  await reaches(page, "Rolled back");
  for (const place of [".detail h1", ".message", ".facts", ".notice", ".path", ".about", ".line.added"])
    await sees(page, place, MARKUP);
  assert.ok((await page.locator("pre").last().textContent()).startsWith(`${MARKUP}\\u0007 long`));
  await sees(page, ".line.added", "abc\\u202edef\\r");
  assert.equal((await nodes(page))[1], `${MARKUP}.txt: create, rolled back`);
  assert.equal(await page.locator("#injected, main img").count(), 0);
  assert.ok(await page.locator(".detail").evaluate((pane) => pane.scrollWidth <= 360));
  await assertAccessible(page);

  await page.getByRole("link", { name: "All landings" }).press("Enter");
  await sees(page, ".list-pane a:focus", MARKUP);
});

browserTest("a build is started, retried and cancelled from the page", async () => {
  const validation = [{ command: 'echo "no luck"; test -e "$BOX/fixed"' }];
  const repo = buildRepo(
    templated("T1", "one.txt", { validation }) + task("T2", "VERIFY", undefined, { validation: ["false"] }),
  );
  const page = await visit(await serve(repo), "builds", { mayFail: true });
  const path = page.getByLabel("Task list");
  await path.fill("missing.md");
  await path.press("Enter");
  await sees(page, "[role=alert]", 'Could not start the build. There is no file "missing.md"');
  await path.fill("tasks.md");
  await path.press("Enter");
  await reaches(page, "Failed");
  await sees(page, ".attempt pre", "no luck");
  await page.getByText("Generated change").click();
  await sees(page, ".line.added", "T1");
  await page.locator(".attempt-head a").click();
  await reaches(page, "Rolled back");
  assert.equal(await page.locator(".title-row button").count(), 0);
  await page.locator(".facts a").click();

  repo.write({ "../fixed": "" });
  await button(page, "Retry T1").click();
  await button(page, "Retry T2").waitFor();
  await sees(page, ".part-head", "1 of 2 completed");
  await button(page, "Cancel build…").click();
  await assertAccessible(page);
  await button(page, "Cancel build").click();
  await reaches(page, "Cancelled");
  assert.ok(await isFocused(page.locator(".detail h1")));
  assert.deepEqual([commits(repo), repo.branches()], [1, ["main"]]);
});

browserTest("the page outlives a restart of the server, and resumes the interrupted build", async () => {
  const repo = buildRepo(templated("T1", "one.txt", { validation: [WAIT_FOR_GO] }));
  const first = await serve(repo);
  const { id } = await first.expect(202, "POST", "/api/builds", { specPath: "tasks.md" });
  const page = await visit(first, `builds/${id}`, { mayFail: true });
  await sees(page, ".task", "Validating");

  await first.stop();
  await sees(page, ".stale", "This is how things stood at");
  await confirm(page, "Cancel build");
  await sees(page, "[role=alert]", "Could not cancel the build. The server did not answer.");
  await page.getByRole("link", { name: "Landings" }).click();
  await sees(page, ".list-pane", "The server did not answer.");
  await page.goBack();
  repo.write({ "../go": "" });
  assert.equal((await serve(repo, { env: { MFC_TOKEN: first.token } })).port, first.port);
  await sees(page, ".connection", "Live");
  await sees(page, ".notice", "Press Resume");
  assert.equal(await page.locator(".stale, [role=alert], .task .status.bad").count(), 0);
  await button(page, "Resume").click();
  await reaches(page, "Landed");
  assert.equal(commits(repo), 2);
});

browserTest("a killed build shows as paused, though it sent no event", async () => {
  const repo = buildRepo(templated("T1", "one.txt", { validation: [WAIT_FOR_GO] }));
  const page = await visit(await serve(repo), "builds");
  const { pid, ended } = repo.start(["build", "tasks.md"]);
  await until(() => repo.noted("waiting").length > 0);
  await sees(page, ".row-note", "Running");
  process.kill(-pid, "SIGKILL");
  repo.write({ "../go": "" });
  await ended;
  await sees(page, ".row-note", "Paused");
});

browserTest("with no token or a wrong one, the page asks for it", async () => {
  const server = await serve(makeRepo());
  const page = await visit(server, undefined, { token: "", mayFail: true });
  await sees(page, "form", "git mfc serve");
  await page.keyboard.type("wrong\n");
  await sees(page, "[role=alert]", "does not accept");
  await assertAccessible(page);
  await page.keyboard.insertText(`${server.url}/#token=${server.token}`);
  await page.keyboard.press("Enter");
  await sees(page, ".connection", "Live");
  await page.reload();
  await sees(page, ".connection", "Live");
  assert.ok(!page.url().includes(server.token));
});

browserTest("long lists, large plans and long diffs come a part at a time", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const many = Array.from({ length: 300 }, (_, index) =>
    create(`many/${index}.txt`, `${index}\n`, { dependencies: ["big.txt"] }),
  );
  const { planId } = await repo.lands(
    plan(create("big.txt", `${"x".repeat(5000)}\n${"line\n".repeat(9999)}`), ...many),
  );
  for (let count = 0; count < 50; count += 1) await repository.plan(SIMPLE);
  const page = await visit(await serve(repo), "plans");
  await button(page, "Show older landings").click();
  await page.locator(`a[href$="${planId}"]`).click();
  assert.equal(await button(page, "Show older landings").count(), 0);

  for (const text of ["50 of 301 files", "300 of 10,001 lines"]) await sees(page, ".more", text);
  assert.ok((await page.locator(".line").first().boundingBox()).y < 400);
  await button(page, "… 4,000 more characters").click();
  await sees(page, ".line", "x".repeat(5000));
  await button(page, "Show more lines").click();
  await sees(page, ".more", "1,500 of 10,001 lines");
  await fold(page, "Order").click();
  await button(page, "Show more edges").click();
  await sees(page, ".more", "120 of 300 edges");
  await button(page, "Expand all").click();
  await page.locator(".line.added", { hasText: /^\D*1\D*248$/ }).scrollIntoViewIfNeeded();
  assert.ok((await button(page, "Collapse all").boundingBox()).y > 0);
  await button(page, "Collapse all").click();
  assert.equal(await page.locator(".line").count(), 0);
  await page.getByLabel("Filter by path").fill("299");
  await page.locator("summary", { hasText: "many/299.txt" }).click();
  await sees(page, ".line.added", "299");
});

test.run();
