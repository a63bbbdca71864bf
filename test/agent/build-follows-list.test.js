// `resume` and `retry` go by the task list as it is now.
import assert from "node:assert/strict";
import { buildRepo, task, templated } from "../support/builds.js";
import { test, until, WAIT_FOR_GO } from "../support/repo.js";

/** The task `ask` asks until it has an answer. Every other task adds its id and its attempt to its file. */
const GENERATOR = `task.id === "ask" && request.answers.length === 0
  ? say({ question: "Which?" })
  : put((target.content ?? "") + task.id + "#" + attempt + "\\n")`;
const ASK = task("ask", "CREATE", "asked", { depends_on: ["T-1"] });
const idsOf = (repo) => repo.calls().map((call) => call.task.id);

async function paused(list) {
  const repo = buildRepo(list, GENERATOR, { generator: { concurrency: 1 } });
  const repository = await repo.open();
  const { id, status } = await repo.build();
  assert.equal(status, "paused");
  await repository.answerBuild(id, "this");
  return { repo, repository, id };
}

test("a corrected validation is the one that a retry runs", async () => {
  const list = (command) => templated("T-1", "x", { validation: { command } });
  const repo = buildRepo(list("grpe T-1 x"));
  const { id, status } = await repo.build();
  assert.notEqual(status, "completed");
  repo.commit({ "tasks.md": list("grep T-1 x") });
  const build = await (await repo.open()).retryTask(id, "T-1");
  assert.deepEqual([build.status, repo.read("x")], ["completed", "T-1\n"]);
  assert.match(build.warnings.join(), /T-1 was edited/);
});

test("edited, new and removed tasks are followed, and other checkpoints are kept", async () => {
  const first = task("T-1", "CREATE", "x") + task("T-2", "CREATE", "unwanted");
  const later = (file) => task("T-3", "CREATE", file, { depends_on: ["ask"] });
  const { repo, repository, id } = await paused(first + ASK + later("old"));
  repo.commit({ "tasks.md": task("T-1", "CREATE", "x") + ASK + later("new") + task("T-4", "CREATE", "more") });
  const build = await repository.resumeBuild(id);
  assert.match(build.warnings.join(), /T-3 was edited.*T-4 is new.*T-2 is gone/);
  assert.deepEqual(
    ["x", "unwanted", "old", "new", "more"].map((file) => repo.read(file)),
    ["T-1#1\n", null, null, "T-3#1\n", "T-4#1\n"],
  );
});

test("a task that the user wrote and ticked is theirs, even if the build had done it", async () => {
  const list = (status) =>
    task("T-1", "CREATE", "x", { status }) + ASK + task("T-2", "CREATE", "y", { status, depends_on: ["ask"] });
  const { repo, repository, id } = await paused(list("pending"));
  repo.commit({ "tasks.md": list("done"), x: "mine\n", y: "mine too\n" });
  const build = await repository.resumeBuild(id);
  assert.deepEqual([build.status, repo.read("x"), repo.read("y")], ["completed", "mine\n", "mine too\n"]);
  assert.ok(!idsOf(repo).includes("T-2"));
});

test("a tick that only notes the build's own work loses nothing", async () => {
  const { repo, repository, id } = await paused(task("T-1", "CREATE", "x", { status: "pending" }) + ASK);
  repo.commit({ "tasks.md": task("T-1", "CREATE", "x", { status: "done" }) + ASK });
  assert.deepEqual([(await repository.resumeBuild(id)).status, repo.read("x")], ["completed", "T-1#1\n"]);
});

test("retrying a finished task runs again what was built on it, and nothing else", async () => {
  const list = task("T-1", "CREATE", "x") + task("T-2", "UPDATE", "x") + task("T-3", "CREATE", "apart");
  const { repo, repository, id } = await paused(list + ASK);
  const build = await repository.retryTask(id, "T-1");
  assert.deepEqual([build.status, repo.read("x"), repo.read("apart")], ["completed", "T-1#2\nT-2#2\n", "T-3#1\n"]);
  assert.match(build.warnings.join(), /runs again: T-2/);
});

test("failed final checks say that a fix must be committed, and are retried without an answer", async () => {
  const repo = buildRepo(task("T-1", "CREATE", "x"), 'task.id === "T-1" ? put("x") : say({ files: [] })');
  const { id, status, question } = await repo.build({ checks: ["test -f fix"], maxRetries: 0 });
  assert.equal(status, "paused");
  assert.match(question, /commit that on main/);
  repo.commit({ fix: "" });
  const build = await (await repo.open()).retryTask(id, "(final checks)");
  assert.deepEqual([build.status, build.answers], ["completed", []]);
});

test("the ending names what a repair changed", async () => {
  const repairs = 'say({ files: [{ path: "fix", operation: "create", content: "" }] })';
  const repo = buildRepo(task("T-1", "CREATE", "x"), `task.id === "T-1" ? put("x") : ${repairs}`);
  const { status, stdout } = repo.mfc(["build", "tasks.md", "--check", "test -f fix"]);
  assert.equal(status, 0);
  assert.match(stdout, /a repair changed fix\./);
  assert.deepEqual(repo.calls()[0].answers, []);
});

test("a list that is running starts again only with --force, and a stopped task has not failed", async () => {
  const repo = buildRepo(templated("T-1", "x", { validation: { command: WAIT_FOR_GO } }));
  const controller = new AbortController();
  const running = repo.build({ signal: controller.signal });
  await until(() => repo.noted("waiting").length === 1);
  const refused = repo.mfc(["build", "tasks.md", "--json"]);
  assert.deepEqual([refused.status, refused.json.error.code], [2, "ALREADY_RUNNING"]);
  assert.equal(repo.mfc(["build", "tasks.md", "--force", "--skip-validation", "--no-auto-commit"]).status, 0);
  controller.abort();
  const stopped = await running;
  assert.equal(stopped.tasks[0].status, "pending");
  assert.doesNotMatch(repo.mfc(["build", "status", stopped.id]).stdout, /failed/);
});

test("Task Master's list is ticked in place", async () => {
  const list = (status) =>
    `${JSON.stringify({ master: { tasks: [{ id: 1, title: "Write x", status, subtasks: [{ id: 1, title: "Part", status }] }] } }, null, 4)}\n`;
  const writes = 'say({ files: [{ path: "x", operation: "create", content: task.requirements.join() }] })';
  const repo = buildRepo("", writes, { files: { "tasks.json": list("in-progress") } });
  assert.equal(repo.mfc(["build", "tasks.json"]).status, 0);
  assert.deepEqual([repo.read("x"), repo.read("tasks.json")], ["Part", list("done")]);
});

test.run();
