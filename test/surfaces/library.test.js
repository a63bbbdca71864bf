import assert from "node:assert/strict";
import * as mfc from "git-mfc";
import {
  create,
  edit,
  isAlive,
  makeRepo,
  plan,
  rewrite,
  scratchFolder,
  SIMPLE,
  test,
  until,
  WAIT_FOR_GO,
} from "../support/repo.js";

const phased = (...groups) => ({
  id: "plan-1",
  featureId: "T-1",
  createdAt: new Date().toISOString(),
  phases: groups.map((files, phase) => ({ phase, files, canRunInParallel: false })),
  totalFiles: groups.flat().length,
  estimatedDuration: 0,
  validationResult: { valid: true, errors: [], warnings: [] },
});

test("the exported names", () => {
  assert.deepEqual(Object.keys(mfc), [
    "ChangePlanExecutor",
    "DependencyGraphBuilder",
    "FileAnalyzer",
    "MfcError",
    "StaleWriteError",
    "createChangePlan",
    "executeChangePlan",
    "openRepository",
    "planJsonSchema",
    "serveWorker",
  ]);
});

test("events tell a plan's course, and a listener that throws stops nothing", async () => {
  const repository = await makeRepo().open();
  const heard = [];
  const stop = repository.on("*", (event) => heard.push(event));
  repository.on("file:applied", () => assert.fail("careless"));
  const result = await repository.apply(SIMPLE, { checks: ["echo hello"] });
  const types = () => heard.map(({ type }) => type).filter((type) => type !== "plan:progress");
  assert.deepEqual(types(), [
    "plan:created",
    "plan:executing",
    "file:applied",
    "warning",
    "check:started",
    "check:output",
    "check:finished",
    "plan:completed",
  ]);
  assert.ok(
    heard.every(({ type, planId, at }) => Date.parse(at) > 0 && (type === "warning" || planId === result.planId)),
  );
  await repository.apply(SIMPLE);
  await repository.apply("{}");
  stop();
  await repository.apply("{}");
  assert.deepEqual(types().slice(8), [
    "plan:created",
    "plan:executing",
    "plan:rolled_back",
    "plan:created",
    "plan:failed",
  ]);
});

test("an abort stops the check and changes nothing", async () => {
  const repo = makeRepo();
  const controller = new AbortController();
  const stopping = until(() => repo.noted("waiting").length > 0).then(() => controller.abort());
  const { status } = await repo.refuses("INTERRUPTED", SIMPLE, { signal: controller.signal, checks: [WAIT_FOR_GO] });
  await stopping;
  assert.deepEqual([status, isAlive(repo.noted("waiting")[0])], ["rolled_back", false]);
  await repo.refuses("INTERRUPTED", SIMPLE, { signal: controller.signal });
});

test("a misspelt option is an error, not a landing", async () => {
  assert.match((await makeRepo().refuses("USAGE", SIMPLE, { dryrun: true })).error.message, /did you mean "dryRun"/);
});

test("opening a folder that is no repository says so", async () => {
  const folder = scratchFolder();
  for (const place of [folder, `${folder}/absent`])
    await assert.rejects(mfc.openRepository(place), { code: "NOT_A_REPOSITORY", exitCode: 2 });
});

test("the executor runs the phases it is given, and generates missing text in their order", async () => {
  const repo = makeRepo();
  const asked = [];
  const generate = (file) => (asked.push(file.path), Promise.resolve(`// ${file.reason}\n`));
  const source = phased(
    [{ path: "z.ts", operation: "create", reason: "z" }],
    [{ path: "a.txt", operation: "modify", reason: "a" }, create("given", "g")],
  );
  const result = await new mfc.ChangePlanExecutor(repo.root, { generate }).execute(source);
  assert.deepEqual([result.status, result.phasesCompleted, asked], ["completed", 2, ["z.ts", "a.txt"]]);
  assert.deepEqual([repo.read("z.ts"), repo.read("a.txt"), result.planId], ["// z\n", "// a\n", "plan-1"]);
  assert.equal((await (await repo.open()).show("plan-1")).commit, result.commit);
});

test("for the executor, a bad path in the second phase rolls the first back", async () => {
  const repo = makeRepo();
  const source = phased([create("one.ts", "")], [create("/invalid/fail.ts", "")]);
  const result = await repo.staysPut("INVALID_PATH", () => new mfc.ChangePlanExecutor(repo.root).execute(source));
  assert.deepEqual(
    [result.status, result.phasesCompleted, result.filesChanged, result.failedAt.phase],
    ["rolled_back", 1, ["one.ts"], 1],
  );
});

test("a generator that fails changes nothing", async () => {
  const source = plan(create("first", ""), { path: "n", operation: "create" });
  for (const generate of [() => Promise.reject(new Error("no model")), () => undefined]) {
    assert.equal((await makeRepo().refuses("GENERATOR_FAILED", source, { generate })).failedAt.file, "n");
  }
});

test("executeChangePlan applies a logged plan", async () => {
  const repo = makeRepo();
  const { id } = await (await repo.open()).plan(SIMPLE);
  const { planId, status } = await mfc.executeChangePlan(id, { root: repo.root });
  assert.deepEqual([planId, status, repo.read("a.txt")], [id, "completed", "ALPHA\n"]);
});

test("plan warns of what would stop it today, and changes nothing", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const warning = async (change) => (await repository.plan(plan(change))).validationResult.warnings.join();
  repo.write({ "b.txt": "mine\n" });
  const before = repo.snapshot();
  assert.match(await warning(edit("a.txt", "absent", "")), /a\.txt.*match/);
  assert.match(await warning(rewrite("b.txt", "")), /uncommitted/);
  assert.deepEqual(repo.snapshot(), before);
});

test("plans in one process run side by side, and leave the caller's objects and environment alone", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  const sources = [1, 2, 3, 4, 5].map((number) => ({ base: "HEAD", files: [create(`./f${number}`, "")] }));
  const before = structuredClone([sources, { ...process.env }]);
  const results = await Promise.all(sources.map((source) => repository.apply(source, { checks: ["true"] })));
  assert.deepEqual(
    results.map(({ status }) => status),
    Array(5).fill("completed"),
  );
  assert.deepEqual([repo.git("rev-list", "--count", "HEAD"), repo.status()], ["6", ""]);
  assert.deepEqual([sources, { ...process.env }], before);
});

test.run();
