import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { buildRepo, task, templated } from "../support/builds.js";
import { create, edit, isAlive, makeRepo, plan, sha256, SIMPLE, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { serve } from "../support/server.js";
import { startIn } from "../support/worktrees.js";

const ASKS = 'request.answers[0] ? put(request.answers[0].answer) : say({ question: "Which colour?" })';
const WAITS = templated("T-1", "x") + templated("T-2", "y", { validation: { command: WAIT_FOR_GO } });

/** A server whose every answer must also fit its own OpenAPI document. */
async function documented(repo) {
  const server = await serve(repo);
  const document = await server.expect(200, "GET", "/api/openapi.json");
  const ajv = new Ajv({ strict: false }).addSchema(document, "api");
  const expect = async (status, method, path, body) => {
    const json = await server.expect(status, method, path, body);
    const fits = (one) => new RegExp(`^${one.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(path);
    const route = Object.keys(document.paths).find(fits).replaceAll("/", "~1");
    const place = `api#/paths/${route}/${method.toLowerCase()}/responses/${status}/content/application~1json/schema`;
    assert.ok(ajv.validate(place, json), `${method} ${path}: ${ajv.errorsText()}`);
    return json;
  };
  return { ...server, document, expect };
}

function workerAbove(pid) {
  const about = (what) => execFileSync("ps", ["-o", `${what}=`, "-p", pid], { encoding: "utf8" }).trim();
  return about("args").includes("serve-worker") ? Number(pid) : workerAbove(about("ppid"));
}

test("a worktree is listed with its diff and landed, and an undo counts only while it stands", async () => {
  const repo = makeRepo();
  const { expect } = await documented(repo);
  repo.git("worktree", "add", "-q", "-b", "one", "../one");
  repo.write({ "../one/a.txt": "changed\n" });
  const [{ path }] = (await expect(200, "GET", "/api/worktrees")).worktrees;
  const { worktrees } = await expect(200, "GET", `/api/worktrees?diffOf=${encodeURIComponent(path)}`);
  assert.match(worktrees[0].diff, /^-alpha\n\+changed$/m);
  const { planId } = await expect(200, "POST", "/api/land", { source: path });
  await expect(400, "POST", `/api/plans/${planId}/cancel`);
  const undoneBy = async () => (await expect(200, "GET", `/api/plans/${planId}`)).undoneBy;
  const undo = await expect(200, "POST", `/api/plans/${planId}/undo`);
  assert.equal(await undoneBy(), undo.planId);
  await expect(200, "POST", `/api/plans/${undo.planId}/undo`);
  assert.equal(await undoneBy(), undefined);
});

test("a second run keeps the first one's check, unless it is given none", async () => {
  const repo = makeRepo();
  const { planId } = await repo.apply(SIMPLE, { checks: ["false"] });
  const { expect, request } = await documented(repo);
  assert.equal((await request("POST", `/api/plans/${planId}/execute`)).json.error.code, "CHECK_FAILED");
  await expect(200, "POST", `/api/plans/${planId}/execute`, { checks: [] });
  const { earlierFailures } = await expect(200, "GET", `/api/plans/${planId}`);
  assert.deepEqual(
    earlierFailures.map(({ error }) => error.code),
    ["CHECK_FAILED", "CHECK_FAILED"],
  );
});

test("a plan is logged, tried, executed, shown and undone", async () => {
  const repo = makeRepo();
  const { expect } = await documented(repo);
  const { id } = await expect(201, "POST", "/api/plans", SIMPLE);
  assert.equal((await expect(200, "GET", `/api/plans/${id}?diff=true`)).diff, null);
  assert.match((await expect(200, "POST", `/api/plans/${id}/execute`, { dryRun: true })).diff, /\+ALPHA/);
  assert.equal(repo.read("a.txt"), "alpha\n");

  const { commit } = await expect(200, "POST", `/api/plans/${id}/execute`, { checks: ["grep ALPHA a.txt"] });
  assert.deepEqual([commit, repo.read("a.txt")], [repo.head(), "ALPHA\n"]);
  assert.deepEqual(await expect(200, "GET", `/api/plans/${id}`), repo.mfc(["show", id, "--json"]).json);
  assert.equal((await expect(409, "POST", `/api/plans/${id}/execute`)).error.code, "ALREADY_APPLIED");
  await expect(200, "POST", `/api/plans/${id}/undo`);
  assert.deepEqual([repo.read("a.txt"), repo.status(), repo.leftovers()], ["alpha\n", "", []]);
  assert.deepEqual(await expect(200, "GET", "/api/plans"), repo.mfc(["log", "--json"]).json);
  assert.equal((await expect(200, "GET", "/api/status")).root, repo.root);
});

test("a body may be in any format that apply reads, or a requirement", async () => {
  const { expect } = await documented(makeRepo());
  const paths = async (body) =>
    (await expect(201, "POST", "/api/plans", body)).phases[0].files.map((file) => file.path);
  assert.deepEqual(await paths("Here:\n```diff\n--- a/b.txt\n+++ b/b.txt\n@@\n-beta\n+B\n```\n"), ["b.txt"]);
  assert.deepEqual(await paths(Buffer.from(`\uFEFF${JSON.stringify(SIMPLE)}\r\n`, "utf16le")), ["a.txt"]);
  assert.match((await paths({ description: "Add invoices", affectedAreas: ["database"] })).join(), /invoice/);
});

test("what does not land is 409 with its result, and a stale file has its five keys", async () => {
  const repo = makeRepo();
  const { expect } = await documented(repo);
  const { id } = await expect(201, "POST", "/api/plans", SIMPLE);
  const before = repo.snapshot();
  const failed = await expect(409, "POST", `/api/plans/${id}/execute`, { checks: ["echo no; false"] });
  assert.deepEqual(
    [failed.status, failed.error.code, failed.checks[0].output],
    ["rolled_back", "CHECK_FAILED", "no\n"],
  );
  assert.deepEqual(repo.snapshot(), before);
  repo.commit({ "a.txt": "alpha, newer\n" });
  assert.deepEqual(await expect(409, "POST", `/api/plans/${id}/execute`), {
    error_type: "STALE_FILE",
    file_path: repo.path("a.txt"),
    expected_hash: sha256("alpha\n"),
    actual_hash: sha256("alpha, newer\n"),
    resolution: "RE_READ_REQUIRED",
  });
  const cycle = plan(create("x", "", { dependencies: ["y"] }), create("y", "", { dependencies: ["x"] }));
  assert.equal((await expect(400, "POST", "/api/plans", cycle)).error.code, "CIRCULAR_DEPENDENCY");
});

test("lists come in pages that keep their filter, and new records shift nothing", async () => {
  const repo = buildRepo(task("T-1", "VERIFY", undefined, { validation: { command: "true" } }));
  const library = await repo.open();
  const ids = { plans: [], builds: [] };
  for (let count = 0; count < 3; count += 1) {
    ids.plans.unshift((await library.plan({ ...SIMPLE, featureId: "a & b" })).id);
    ids.builds.unshift((await library.build("tasks.md")).id);
  }
  const { request, expect } = await documented(repo);
  for (const [list, filter] of Object.entries({ plans: "&feature=a+%26+b", builds: "" })) {
    const pages = [];
    for (let next = `/api/${list}?limit=2&brief=true${filter}`; next;) {
      const { json, headers } = await request("GET", next);
      assert.ok(json.every((item) => !item.planContent && !item.attempts));
      pages.push(json.map((item) => item.id ?? item.planId));
      next = /<(.*)>; rel="next"/.exec(headers.get("link"))?.[1];
      await library.plan({ ...SIMPLE, featureId: "a & b" });
    }
    assert.deepEqual(pages, [ids[list].slice(0, 2), ids[list].slice(2)]);
    assert.equal((await expect(200, "GET", `/api/${list}?brief=true&limit=1`)).length, 1);
  }
});

test("a worktree is reviewed, removed, restored, landed, traced and undone through the routes", async () => {
  const repo = makeRepo();
  const work = await startIn(repo, "w", { draft: "text\n" });
  const { expect } = await documented(repo);
  const { snapshot } = await expect(200, "POST", "/api/diff", { source: "w" });
  assert.equal((await expect(200, "POST", "/api/remove", { names: ["w"], force: true })).removed[0].snapshot, snapshot);
  assert.deepEqual((await expect(200, "GET", "/api/snapshots?worktree=w&limit=1")).snapshots[0].files, ["draft"]);
  assert.equal((await expect(200, "POST", `/api/snapshots/${snapshot}/restore`)).path, work.root);
  assert.equal((await expect(200, "POST", "/api/sync", { names: ["w"] })).worktrees[0].status, "current");
  const { planId } = await expect(200, "POST", "/api/land", { source: "w", snapshot });
  assert.equal((await expect(200, "GET", "/api/why?file=draft&line=1")).planId, planId);
  assert.deepEqual((await expect(200, "POST", "/api/undo", { worktree: "w" })).filesChanged, ["draft"]);
  assert.ok((await expect(200, "POST", "/api/snapshots/forget", { worktree: "w" })).snapshotsRemoved > 0);
});

test("every route refuses bad input, a wrong token and an unknown id, and changes nothing", async () => {
  const repo = buildRepo(task("T-1", "CREATE", "x"), ASKS);
  const ids = { plans: (await (await repo.open()).plan(SIMPLE)).id, builds: (await repo.build()).id };
  const { request, expect, document, token } = await documented(repo);
  const before = repo.snapshot();
  const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path]),
  );
  assert.equal(routes.length, 29);
  for (const [method, pattern] of routes) {
    const path = (id = ids[pattern.split("/")[2]], taskId = "T-1") =>
      pattern.replace("{id}", id).replace("{taskId}", taskId);
    const sound = {
      answer: { answer: "red" },
      land: { source: "main" },
      diff: { source: "main" },
      forget: { worktree: "main" },
    }[method === "POST" && pattern.split("/").at(-1)];
    for (const authorization of [undefined, "Bearer wrong", `Bearer ${token}x`, token, `Basic ${token}`]) {
      const { status, json } = await request(method, path(), sound, authorization ? { authorization } : {});
      assert.deepEqual([status, json.error.code], [401, "UNAUTHORIZED"], `${method} ${pattern}`);
    }
    const query = `${pattern === "/api/why" ? "file=a&" : ""}nonsense=1`;
    assert.match((await expect(400, method, `${path()}?${query}`, sound)).error.message, /nonsense/);
    for (const body of method === "POST"
      ? ["{", "[1]", Buffer.from('{"message":"é"}', "latin1"), { ...sound, nonsense: 1 }]
      : [])
      await expect(400, method, path(), body);
    for (const id of pattern.includes("{id}") ? ["nothing", "..%2F..%2Fconfig"] : [])
      assert.match((await expect(404, method, path(id), sound)).error.code, /^UNKNOWN_(PLAN|BUILD|SNAPSHOT)$/);
    if (pattern.includes("{taskId}")) await expect(404, method, path(undefined, "T-9"));
    const wrongMethod = await request("DELETE", path());
    assert.deepEqual([wrongMethod.status, wrongMethod.json.error.code], [404, "UNKNOWN_ROUTE"]);
  }
  for (const query of ["limit=0", "limit=many", "status=done", "since=soon", "brief=maybe"])
    await expect(400, "GET", `/api/plans?${query}`);
  for (const options of [{ maxRetries: -1 }, { dryrun: true }, { only: "T-9" }])
    await expect(400, "POST", "/api/builds", { specPath: "tasks.md", options });
  await expect(400, "POST", `/api/builds/${ids.builds}/answer`, {});
  assert.equal((await request("GET", "/api/plans/%E0%A4%A")).json.error.code, "USAGE");
  assert.deepEqual(repo.snapshot(), before);
});

test("a task list must be a file of the checkout", async () => {
  const list = templated("T-1", "x");
  const repo = buildRepo(list);
  repo.write({ "../outside.md": list, ".git/inside.md": list });
  fs.symlinkSync("../outside.md", repo.path("link.md"));
  fs.symlinkSync("..", repo.path("up"));
  execFileSync("mkfifo", [repo.path("pipe.md")]);
  const { expect } = await documented(repo);
  const start = (status, specPath) => expect(status, "POST", "/api/builds", { specPath, options: { dryRun: true } });
  for (const specPath of ["../outside.md", repo.beside("outside.md"), "link.md", "up/outside.md", ".git/inside.md"])
    assert.equal((await start(400, specPath)).error.code, "INVALID_PATH", specPath);
  for (const specPath of ["missing.md", ".", "pipe.md"])
    assert.equal((await start(400, specPath)).error.code, "INPUT_UNREADABLE", specPath);
  for (const specPath of ["tasks.md", "./tasks.md", repo.path("tasks.md")])
    assert.equal((await start(200, specPath)).specPath, "tasks.md");
});

test("a build answers at once, asks, takes its answer and lands", async () => {
  const repo = buildRepo(task("T-1", "CREATE", "x"), ASKS);
  const { expect, watch } = await documented(repo);
  const { heard } = await watch();
  const { id, status } = await expect(202, "POST", "/api/builds", { specPath: "tasks.md", options: { maxRetries: 0 } });
  assert.deepEqual([status, (await heard("build:question")).question], ["running", "Which colour?"]);
  assert.equal((await expect(200, "POST", `/api/builds/${id}/answer`, { answer: "red" })).status, "paused");
  await expect(409, "POST", `/api/builds/${id}/answer`, { text: "blue" });
  await expect(202, "POST", `/api/builds/${id}/resume`);
  assert.equal((await heard("build:completed")).commit, repo.head());
  assert.deepEqual([repo.read("x"), repo.subjects().length], ["red", 2]);
  assert.equal((await expect(200, "GET", `/api/builds/${id}/tasks`)).at(-1).status, "completed");
  await expect(409, "POST", `/api/builds/${id}/retry/T-1`);
  await expect(409, "POST", `/api/builds/${id}/cancel`);
});

test("other requests go on beside a build, which can be cancelled as it runs", async () => {
  const repo = buildRepo(WAITS);
  const { expect } = await documented(repo);
  const { id } = await expect(202, "POST", "/api/builds", { specPath: "tasks.md" });
  await until(() => repo.noted("waiting").length > 0);
  assert.equal((await expect(200, "GET", `/api/builds/${id}`)).progress.completed, 1);
  assert.equal((await expect(409, "POST", `/api/builds/${id}/resume`)).error.code, "LOCKED");
  const plans = [SIMPLE, plan(edit("b.txt", "beta", "B"))];
  await Promise.all(
    plans.map(async (one) =>
      expect(200, "POST", `/api/plans/${(await expect(201, "POST", "/api/plans", one)).id}/execute`),
    ),
  );
  assert.equal((await expect(200, "POST", `/api/builds/${id}/cancel`)).status, "cancelled");
  assert.deepEqual([repo.branches(), repo.subjects().length, isAlive(repo.noted("waiting")[0])], [["main"], 3, false]);
});

for (const [signal, status] of Object.entries({ SIGTERM: 143, SIGKILL: null })) {
  test(`a build goes on after the server got ${signal}`, async () => {
    const repo = buildRepo(WAITS);
    const first = await serve(repo);
    const { id } = await first.expect(202, "POST", "/api/builds", { specPath: "tasks.md" });
    await until(() => repo.noted("waiting").length > 0);
    assert.deepEqual(
      [await first.stop(signal), first.stderr(), isAlive(repo.noted("waiting")[0])],
      [status, "", false],
    );

    repo.write({ "../go": "" });
    const { expect, watch } = await serve(repo);
    const { heard } = await watch();
    const paused = await expect(200, "GET", `/api/builds/${id}`);
    assert.deepEqual([paused.status, paused.error.code], ["paused", "INTERRUPTED"]);
    await expect(202, "POST", `/api/builds/${id}/resume`);
    await heard("build:completed");
    assert.deepEqual([repo.read("x"), repo.read("y"), repo.subjects().length], ["T-1\n", "T-2\n", 2]);
  });
}

test("a worker that dies fails its own request alone, and its plan can run again", async () => {
  const repo = makeRepo();
  const { expect } = await documented(repo);
  const { id } = await expect(201, "POST", "/api/plans", SIMPLE);
  const answer = expect(500, "POST", `/api/plans/${id}/execute`, { checks: [WAIT_FOR_GO] });
  await until(() => repo.noted("waiting").length > 0);
  process.kill(workerAbove(repo.noted("waiting")[0]), "SIGKILL");
  assert.equal((await answer).error.code, "INTERNAL");
  assert.equal((await expect(200, "POST", `/api/plans/${id}/execute`, { checks: [] })).commit, repo.head());
});

for (const signal of ["SIGKILL", "SIGTERM"]) {
  test(`clients hear that a build's worker got ${signal}, and the server goes on`, async () => {
    const repo = buildRepo(WAITS);
    const { expect, watch } = await serve(repo);
    const { heard } = await watch();
    const { id } = await expect(202, "POST", "/api/builds", { specPath: "tasks.md" });
    await until(() => repo.noted("waiting").length > 0);
    process.kill(workerAbove(repo.noted("waiting")[0]), signal);
    assert.equal((await heard("build:paused")).error.code, "INTERRUPTED");
    repo.write({ "../go": "" });
    await expect(202, "POST", `/api/builds/${id}/resume`);
    assert.equal((await heard("build:completed")).commit, repo.head());
  });
}

test("a plan lands on the branch that it was made for, unless another is named", async () => {
  const repo = makeRepo();
  for (const name of ["side", "other"]) repo.git("branch", name);
  const { expect } = await documented(repo);
  for (const [branch, body] of Object.entries({ side: undefined, other: { branch: "other" } })) {
    const { id } = await expect(201, "POST", "/api/plans?branch=side", plan(create(branch, "new\n")));
    await expect(409, "POST", `/api/plans/${id}/execute`, { checks: ["false"] });
    await expect(200, "POST", `/api/plans/${id}/execute`, { ...body, checks: [] });
    assert.deepEqual([repo.blob(`${branch}:${branch}`), repo.read(branch)], ["new\n", null]);
  }
});

test.run();
