import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { cliPath } from "../../scripts/lib/project.mjs";
import { connect } from "../support/mcp.js";
import { create, edit, isAlive, makeRepo, plan, sha256, SIMPLE, START, test, until } from "../support/repo.js";
import { WAIT_FOR_GO } from "../support/repo.js";
import { afterTest } from "../support/suite.js";

test("an agent plans, tries, applies, looks up and undoes a change", async () => {
  const check = "! grep -q BAD a.txt || { seq 100000; exit 1; }";
  const repo = makeRepo({ ...START, "sub/c.txt": "", ".mfcrc": JSON.stringify({ checks: [check] }) });
  const { client, succeeds, call, lands, rejects, refuses } = await connect(repo, { folder: "sub" });
  const { tools } = await client.listTools();
  assert.deepEqual(Object.fromEntries(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])), {
    read_files: true,
    apply_changes: false,
    land_changes: false,
    status: true,
    plan_changes: false,
    undo_plan: false,
    find_impact: true,
    list_plans: true,
    show_plan: true,
    list_snapshots: true,
    restore_files: false,
    sync_worktree: false,
  });
  const schemas = JSON.stringify(tools.map(({ inputSchema }) => inputSchema));
  assert.match(schemas, /"expectedHash"/);
  assert.doesNotMatch(schemas, /"(checks|skipChecks|stored|hashRecorded)"/);
  assert.ok(client.getInstructions().includes(repo.root));

  const start = repo.head();
  const { planId } = await succeeds("plan_changes", { changes: SIMPLE });
  assert.match((await lands(SIMPLE, { dryRun: true })).diff, /^\+ALPHA$/m);
  assert.match((await rejects("USAGE", SIMPLE, { dryrun: true })).error.message, /did you mean "dryRun"/);
  await rejects("USAGE", SIMPLE, { planId });
  await rejects("USAGE", undefined);
  assert.match((await rejects("INVALID_PLAN", plan({ path: "x", op: "create" }))).error.hint, /input schema/);
  assert.ok((await call("plan_changes", { changes: plan(create("../x", "")) })).isError);
  assert.equal(repo.head(), start);

  const failed = await rejects("CHECK_FAILED", plan(edit("a.txt", "alpha", "BAD")));
  assert.match(failed.error.problems[0].detail, /100000$/);
  assert.doesNotMatch(failed.error.hint, /--/);
  const shown = await call("show_plan", { planId: failed.planId, diff: true });
  assert.ok(shown.text.length < 16_000 && shown.json.checks[0].output.endsWith("100000\n"));
  assert.match(shown.json.diff, /^\+BAD$/m);

  const landed = await succeeds("apply_changes", { planId, message: "Shout" });
  assert.deepEqual([landed.commit, landed.files], [repo.head(), ["a.txt +1 -1"]]);
  assert.equal(repo.git("log", "-1", "--format=%s"), "Shout");
  const { plans, hasMore } = await succeeds("list_plans", { status: "completed", file: "a.txt" });
  assert.deepEqual([plans.map((row) => row.planId), hasMore], [[planId], false]);
  assert.equal((await succeeds("list_plans", { limit: 1 })).hasMore, true);
  assert.equal((await succeeds("find_impact", { text: "beta" })).files[0].path, "b.txt");
  await refuses("UNKNOWN_PLAN", "show_plan", { planId: "nothing" });
  await succeeds("undo_plan", { planId });
  assert.equal(repo.read("a.txt"), "alpha\n");

  const many = plan(...Array.from({ length: 120 }, (_, n) => edit(`missing-${n}`, "a", "b")));
  assert.equal((await rejects("FILE_MISSING", many)).error.problems.at(-1), "… and 110 more");
});

test("reads stay inside the repository, and are bounded", async () => {
  const long = Array.from({ length: 20_000 }, (_, n) => `line ${n + 1}\n`).join("");
  const repo = makeRepo({ ...START, "sub/c.txt": "c", "kept.log": "tracked\n", bin: Buffer.of(0, 1), long });
  repo.write({ ".gitignore": ".env\n*.log\n", ".env": "SECRET", "../outside/s": "SECRET", "new.txt": "new\n" });
  repo.write({ huge: Buffer.alloc(9 << 20, "x"), wide: "x".repeat(200_000), "nested/s": "SECRET" });
  repo.git("init", "-q", "nested");
  const links = { out: "../outside/s", folder: "../outside", inner: ".git/config", env: ".env", alias: "a.txt" };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, repo.path(name));
  const { call, read, succeeds } = await connect(repo, { options: { versionNegotiation: { mode: "auto" } } });

  assert.equal(
    await read("./a.txt", repo.path("sub/c.txt")),
    `=== a.txt (sha256:${sha256("alpha\n")}) ===\nalpha\n=== sub/c.txt (sha256:${sha256("c")}; no newline at the end) ===\nc\n`,
  );
  assert.match(await read("kept.log", "new.txt", "gone"), /tracked\n.*\nnew\n=== gone \(FILE_MISSING/);
  const paths = ["../outside/s", repo.beside("outside/s"), "out", "folder/s", "inner", ".git/config", ".GIT/config"];
  const refused = await call("read_files", { paths: [...paths, "nested/s", "a\0", "", ".env", "sub"] });
  assert.ok(refused.isError);
  assert.deepEqual(refused.text.match(/(?<=\()[A-Z_]+(?=:)/g), [
    ...Array(10).fill("INVALID_PATH"),
    "PROTECTED_PATH",
    "NOT_A_FILE",
  ]);
  const notShown = await read("env", "alias", "bin", "huge");
  assert.match(notShown, /link to \.env.*\n.*link to a\.txt.*\n.*binary.*\n.*over 8 MiB.*\n$/);
  assert.doesNotMatch(refused.text + notShown, /SECRET/);
  assert.ok((await read("wide")).length < 61_000);
  assert.match(await read("a.txt", "long"), /long \(not read/);

  let whole = "";
  for (let startLine = 1; startLine;) {
    const page = await succeeds("read_files", { paths: ["long"], startLine });
    assert.ok(page.length < 61_000);
    whole += page.slice(page.indexOf("\n") + 1);
    startLine = Number(/startLine (\d+)/.exec(page)?.[1]);
  }
  assert.equal(whole, long);
  repo.write({ long: `new\n${long}` });
  assert.match(await succeeds("read_files", { paths: ["long"], startLine: 2 }), /has changed since you read it/);
});

test("each call hears its own progress for as long as it runs, and can be cancelled", async () => {
  const checks = ["a", "b"].map((name) => ({ name, run: `${WAIT_FOR_GO} # ${name}`, paths: [`${name}.txt`] }));
  const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ checks, queue: { concurrency: 2, batch: false } }) });
  const { succeeds } = await connect(repo);
  const heard = { a: [], b: [] };
  const stop = new AbortController();
  const start = (name, search, signal) =>
    succeeds(
      "apply_changes",
      { changes: plan(edit(`${name}.txt`, search, "new")) },
      { signal, onprogress: (note) => heard[name].push(note) },
    );
  const cancelled = assert.rejects(start("a", "alpha", stop.signal));
  await until(() => repo.noted("waiting").length === 1);
  const second = start("b", "beta");
  const running = (name) => heard[name].filter(({ message }) => message.startsWith("Running"));
  await until(() => running("a").length > 1 && running("b").length > 1);
  for (const name of ["a", "b"]) {
    assert.ok(running(name).every(({ message }) => message === `Running ${name}`));
    assert.ok(heard[name].every(({ progress }, index) => progress === index + 1));
  }
  stop.abort();
  await cancelled;
  await until(() => !isAlive(repo.noted("waiting")[0]));
  repo.write({ "../go": "" });
  await second;
  await until(() => repo.leftovers().length === 0);
  assert.deepEqual([repo.read("a.txt"), repo.read("b.txt")], ["alpha\n", "new\n"]);
});

for (const { how, end, status } of [
  { how: "its input closes", end: (child) => child.stdin.end(), status: 0 },
  { how: "it gets SIGTERM", end: (child) => child.kill(), status: 143 },
]) {
  test(`the server stops what runs, and ends, when ${how}`, async () => {
    const repo = makeRepo({ ...START, ".mfcrc": JSON.stringify({ checks: [`echo noise; ${WAIT_FOR_GO}`] }) });
    const before = repo.snapshot();
    const child = spawn(process.execPath, [cliPath, "mcp"], { cwd: repo.root, stdio: ["pipe", "pipe", "ignore"] });
    afterTest(() => child.kill("SIGKILL"));
    let output = "";
    child.stdout.on("data", (chunk) => (output += chunk));
    const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const clientInfo = { name: "old", version: "1" };
    send({ id: 1, method: "initialize", params: { protocolVersion: "2024-11-05", capabilities: {}, clientInfo } });
    send({ method: "notifications/initialized" });
    child.stdin.write("not JSON\n");
    send({ id: 2, method: "tools/call", params: { name: "apply_changes", arguments: { changes: SIMPLE } } });
    await until(() => repo.noted("waiting").length === 1);
    end(child);
    assert.deepEqual(await once(child, "close"), [status, null]);
    assert.equal(JSON.parse(output).id, 1);
    assert.equal(isAlive(repo.noted("waiting")[0]), false);
    assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
  });
}

test("the server does not start outside a repository", () => {
  const { status, stdout, stderr } = makeRepo().mfc(["mcp", "-C", ".."]);
  assert.deepEqual([status, stdout], [2, ""]);
  assert.match(stderr, /not in a git repository/);
});

test.slow("an agent puts its own files back from a snapshot, and cannot reach another worktree's", async () => {
  const repo = makeRepo();
  const repository = await repo.open();
  repo.write({ "a.txt": "precious\n" });
  const { snapshot: own } = await repository.diff();
  await repository.start("other");
  const { snapshot: others } = await repository.diff("other");
  repo.git("checkout", "a.txt");
  const { call, refuses } = await connect(repo);
  assert.deepEqual(
    (await call("list_snapshots", {})).json.snapshots.map(({ id, files }) => [id, files]),
    [[own, ["a.txt"]]],
  );
  await refuses("UNKNOWN_SNAPSHOT", "restore_files", { id: others, paths: ["a.txt"] });
  await call("restore_files", { id: own, paths: ["a.txt"] });
  assert.equal(repo.read("a.txt"), "precious\n");
});

test.slow("an agent is told when a check fails for a cause that it cannot correct", async () => {
  const { rejects } = await connect(makeRepo({ ...START, ".mfcrc": '{"checks": ["no-such-runner"]}' }));
  assert.match((await rejects("CHECK_FAILED", SIMPLE)).error.hint, /`no-such-runner` does not exist/);
});

test.run();
