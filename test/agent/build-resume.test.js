import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { killTree } from "../../scripts/lib/kill-tree.mjs";
import { buildRepo, task, templated } from "../support/builds.js";
import { has, isAlive, test, until, WAIT_FOR_GO } from "../support/repo.js";

const chain = (second) => task("T-1", "CREATE", "x") + task("T-2", "CREATE", "y", { depends_on: ["T-1"], ...second });
const ASKS =
  'task.id === "T-2" && !request.answers[0] ? say({ question: "Which colour?" }) : put(request.answers[0]?.answer ?? "x")';
const calledFor = (repo) => repo.calls().map((call) => call.task.id);

test("a question pauses the build with exit 6, until it is answered", () => {
  const repo = buildRepo(chain(), ASKS);
  const { status, json } = repo.mfc(["build", "tasks.md", "--json"]);
  assert.deepEqual(
    [status, json.status, json.question, json.progress],
    [6, "paused", "Which colour?", { completed: 1, total: 2, percentage: 50 }],
  );
  assert.match(repo.mfc(["build", "list"]).stdout, /paused +1\/2 +tasks\.md +has a question/);
  assert.match(repo.mfc(["build", "resume"]).stderr, /question: Which colour\?[^]*build answer/);
  assert.equal(repo.mfc(["build", "answer", json.id.slice(0, 10), "dark", "purple"]).status, 0);
  assert.equal(repo.mfc(["build", "answer", json.id, "again"]).status, 2);
  assert.equal(repo.mfc(["build", "resume"]).status, 0);
  assert.deepEqual(
    [repo.read("y"), calledFor(repo), repo.branches()],
    ["dark purple", ["T-1", "T-2", "T-2"], ["main"]],
  );
  assert.match(repo.mfc(["build", "status"]).stdout, /attempt 1: failed.*Which colour\?\n.*attempt 2: completed/);
});

test.given(has("python3"), "python3")("on a terminal the question is asked there", () => {
  const repo = buildRepo(chain(), ASKS);
  const terminal = `import os, pty
pid, fd = pty.fork()
if pid == 0: os.execvp("git", ["git", "mfc", "build", "tasks.md"])
seen = b""
while b"Your answer" not in seen: seen += os.read(fd, 4096)
os.write(fd, b"teal\\n")
while b"Landed" not in seen: seen += os.read(fd, 4096)
exit(os.waitpid(pid, 0)[1])`;
  const { status, stderr } = spawnSync("python3", ["-c", terminal], {
    cwd: repo.root,
    env: { ...process.env, TERM: "xterm" },
  });
  assert.deepEqual([status, repo.read("y")], [0, "teal"], String(stderr));
});

test("when the retries run out it asks, with events for each step", async () => {
  const repo = buildRepo(
    task("T-1", "CREATE", "x", { validation: { command: "grep hint x" } }),
    "put(JSON.stringify(request.answers))",
  );
  const repository = await repo.open();
  const events = [];
  repository.on("*", ({ type }) => /^(build|task):(?!validating)/.test(type) && events.push(type.split(":")[1]));
  const ask = async (question) => (/T-1 has failed 2 times/.test(question) ? "a hint" : undefined);
  assert.equal((await repository.build("tasks.md", { maxRetries: 1, ask })).status, "completed");
  assert.equal(events.join(), "started,started,failed,started,failed,question,started,completed,completed");
});

test("retry runs a finished task again, and cancel discards everything", async () => {
  const repo = buildRepo(chain(), 'task.id === "T-2" ? say({ question: "?" }) : put(`attempt ${attempt}`)');
  const before = repo.snapshot();
  const repository = await repo.open();
  const { id, buildBranch } = await repo.build();
  await repository.retryTask(id, "T-1");
  assert.equal(repo.blob(`${buildBranch}:x`), "attempt 2");
  await assert.rejects(repository.retryTask(id, "T-9"), { code: "UNKNOWN_TASK" });
  assert.equal((await repository.cancelBuild(id)).status, "cancelled");
  await assert.rejects(repository.resumeBuild(id), { code: "BUILD_STATE" });
  assert.deepEqual([repo.snapshot(), repo.leftovers()], [before, []]);
});

test("resumed without its generator or its branch, a build stops and can still go on", async () => {
  const repo = buildRepo(task("T-1", "CREATE", "x") + task("T-2", "UPDATE", "a.txt", { depends_on: ["T-1"] }), ASKS);
  const repository = await repo.open();
  await repository.answerBuild((await repo.build()).id, "red");
  repo.write({ ".mfcrc": "{}" });
  assert.equal((await repository.resumeBuild()).error.code, "MISSING_CONTENT");
  repo.git("checkout", ".mfcrc");
  repo.git("branch", "-m", "renamed");
  assert.equal((await repository.resumeBuild()).error.code, "UNKNOWN_BRANCH");
  repo.git("branch", "-m", "main");
  await repository.resumeBuild();
  assert.deepEqual([repo.read("a.txt"), repo.subjects().length], ["red", 2]);
});

test("resume builds on what was committed since, and an answer reaches the generator even with no retries", async () => {
  const tasks = task("T-1", "CREATE", "x") + task("T-2", "VERIFY", undefined, { validation: { command: "cat fix y" } });
  const body = 'say({ files: [{ path: target?.path ?? "y", operation: "create", content: task.id }] })';
  const repo = buildRepo(tasks, body);
  const repository = await repo.open();
  await repository.answerBuild((await repo.build({ maxRetries: 0, commitPerTask: true })).id, "Write y.");
  repo.commit({ fix: "" });
  assert.equal((await repository.resumeBuild()).status, "completed");
  assert.deepEqual([repo.read("y"), repo.subjects().length, calledFor(repo)], ["T-2", 4, ["T-1", "T-2"]]);
});

for (const [verb, commitPerTask] of [
  ["rebase", false],
  ["merge", true],
]) {
  test(`a conflict with the user's branch costs no repair, and a ${verb} of the build's branch resolves it`, async () => {
    const repo = buildRepo(task("T-1", "UPDATE", "a.txt") + task("T-2", "CREATE", "y", { depends_on: ["T-1"] }), ASKS);
    const repository = await repo.open();
    const { id, buildBranch } = await repo.build({ commitPerTask });
    await repository.answerBuild(id, "red");
    repo.commit({ "a.txt": "mine\n" });
    const { error } = await repository.resumeBuild();
    assert.deepEqual([error.code, repo.read("a.txt")], ["MERGE_CONFLICT", "mine\n"]);
    assert.match(error.hint, /git rebase main mfc/);
    repo.git("switch", "-q", buildBranch);
    repo.git(verb, "-q", "-X", verb === "rebase" ? "theirs" : "ours", "main");
    repo.git("switch", "-q", "main");
    await repository.resumeBuild();
    assert.deepEqual(
      [repo.read("a.txt"), repo.read("y"), repo.calls().length, repo.branches()],
      ["x", "red", 3, ["main"]],
    );
  });
}

test("cancel stops a build that another process is running", async () => {
  const repo = buildRepo(chain({ validation: { command: WAIT_FOR_GO } }), 'put("x")');
  const before = repo.snapshot();
  const { ended } = repo.start(["build", "tasks.md", "--json"]);
  await until(() => repo.noted("waiting").length > 0);
  const repository = await repo.open();
  const { id, status } = await repository.showBuild();
  assert.equal(status, "running");
  await assert.rejects(repository.resumeBuild(id), { code: "LOCKED" });
  await repository.cancelBuild(id);
  assert.deepEqual(
    [(await ended).json.status, repo.snapshot(), isAlive(repo.noted("waiting")[0])],
    ["cancelled", before, false],
  );
});

const pauseIn = (state, ref) =>
  `[ "$1" = ${state} ] && grep -q '${ref}' && [ -e "$BOX/armed" ] && { ${WAIT_FOR_GO}; }; true`;
const ARM = { validation: { command: 'touch "$BOX/armed"' } };
const MOMENTS = {
  "while generating": {
    body: 'if (task.id === "T-2" && attempt === 1) { fs.writeFileSync(box("waiting"), "1"); until(() => false); }',
    again: ["T-2"],
  },
  "while validating": { second: { validation: { command: WAIT_FOR_GO } } },
  "just before a checkpoint": { second: ARM, hook: pauseIn("prepared", "refs/heads/mfc/") },
  "just after a checkpoint": { second: ARM, hook: pauseIn("committed", "refs/heads/mfc/") },
  "in the project's checks": { config: { checks: [WAIT_FOR_GO] } },
  "just after landing": { second: ARM, hook: pauseIn("committed", "refs/heads/main") },
};
for (const [moment, { body = "", second, config, hook, again = [] }] of Object.entries(MOMENTS)) {
  test(`killed ${moment}, it resumes to one commit and generates nothing twice`, async () => {
    const repo = buildRepo(chain(second), `${body} put(task.id)`, { config });
    if (hook) repo.script(".git/hooks/reference-transaction", hook);
    const { pid, ended } = repo.start(["build", "tasks.md"]);
    await until(() => repo.noted("waiting").length > 0);
    killTree(pid);
    await ended;
    repo.write({ "../go": "" });
    const repository = await repo.open();
    assert.notEqual((await repository.showBuild()).status, "running");
    const { status, commit } = await repository.resumeBuild();
    assert.deepEqual([status, commit, repo.subjects().length, repo.read("y")], ["completed", repo.head(), 2, "T-2"]);
    assert.deepEqual(
      [calledFor(repo), repo.branches(), repo.status(), repo.leftovers()],
      [["T-1", "T-2", ...again], ["main"], "", []],
    );
  });
}

test("Ctrl-C pauses a build, and a deleted branch comes back from its checkpoint", async () => {
  const repo = buildRepo(chain({ validation: { command: WAIT_FOR_GO } }), "put(task.id)");
  const { pid, ended } = repo.start(["build", "tasks.md", "--json"]);
  await until(() => repo.noted("waiting").length > 0);
  process.kill(pid, "SIGINT");
  const { status, json } = await ended;
  assert.deepEqual([status, json.status], [130, "paused"]);
  repo.write({ "../go": "" });
  repo.git("branch", "-qD", json.buildBranch);
  await (await repo.open()).resumeBuild();
  assert.deepEqual([repo.read("x"), repo.read("y"), calledFor(repo)], ["T-1", "T-2", ["T-1", "T-2"]]);
});

test("a cancel keeps asking, since a resume that gets the build first takes its request back", async () => {
  const repo = buildRepo(templated("T-1", "x", { validation: { command: WAIT_FOR_GO } }));
  const { pid, ended } = repo.start(["build", "tasks.md"]);
  await until(() => repo.noted("waiting").length > 0);
  const repository = await repo.open();
  const { id } = await repository.showBuild();
  process.kill(pid, "SIGSTOP");
  const cancelling = repository.cancelBuild(id);
  await until(() => repo.read(`.git/mfc/builds/${id}.stop`) !== null);
  repo.write({ [`.git/mfc/builds/${id}.stop`]: null });
  process.kill(pid, "SIGCONT");
  assert.equal((await cancelling).status, "cancelled");
  await ended;
  assert.deepEqual([repo.subjects(), repo.branches()], [["start"], ["main"]]);
});

test.run();
