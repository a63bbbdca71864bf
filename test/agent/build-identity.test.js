// A build knows its own branch and its own tasks, whatever is checked out and however the list is edited.
import assert from "node:assert/strict";
import { buildRepo, task, templated } from "../support/builds.js";
import { lines } from "../support/formats.js";
import { test, until, WAIT_FOR_GO } from "../support/repo.js";

/** The task for ask.txt asks until it has an answer of its own. Every other one writes its file. */
const GENERATOR = `const answer = request.answers.find(({ taskId }) => taskId === task.id)?.answer;
task.file === "ask.txt" && !answer ? say({ question: "Which?" }) : put(answer ?? task.title)`;
const box = (file, mark = " ") => `- [${mark}] Write \`${file}\``;
const LIST = lines(box("x.txt"), box("ask.txt"));
const TICKED = LIST.replaceAll("[ ]", "[x]");
const filesAsked = (repo) => repo.calls().map((call) => call.task.file);

async function paused(list = LIST, { prepare, config, ...options } = {}) {
  const repo = buildRepo(list, GENERATOR, { config });
  prepare?.(repo);
  const repository = await repo.open();
  const { id, status } = await repo.build(options);
  assert.equal(status, "paused");
  await repository.answerBuild(id, "this");
  return { repo, repository, id };
}

const OTHER_BRANCHES = {
  "other tasks": { "tasks.md": lines(box("foreign.txt")), "CLAUDE.md": "For the other branch.\n" },
  "every task ticked": { "tasks.md": TICKED },
  "no list, and a .mfcrc that cannot be read": { "tasks.md": null, ".mfcrc": "{" },
};
for (const [index, [what, files]] of Object.entries(OTHER_BRANCHES).entries()) {
  (index === 0 ? test : test.slow)(
    `beside a branch with ${what}, a build keeps its list and its settings`,
    async () => {
      const { repo, repository, id } = await paused(LIST, { config: { checks: ['echo main >> "$BOX/checked"'] } });
      repo.git("switch", "-qc", "other");
      repo.commit({ ".mfcrc": '{"generator": {"command": "false"}, "protect": ["*"], "checks": ["false"]}', ...files });
      const build = await repository.resumeBuild(id);
      assert.deepEqual([build.status, build.progress.total, repo.noted("checked")], ["completed", 2, ["main"]]);
      assert.deepEqual([repo.blob("main:ask.txt"), repo.blob("main:tasks.md").trim()], ["this", TICKED.trim()]);
      assert.deepEqual(filesAsked(repo), ["x.txt", "ask.txt", "ask.txt"]);
      assert.deepEqual(repo.calls().at(-1).context.instructions, []);
    },
  );
}

test.slow("a target that has no .mfcrc does not get another branch's", async () => {
  const repo = buildRepo(templated("T-1", "x", { validation: { command: 'test -e "$BOX/ok"' } }));
  repo.commit({ ".mfcrc": null });
  assert.equal((await repo.build()).status, "failed");
  repo.git("switch", "-qc", "other");
  repo.commit({ ".mfcrc": '{"checks": ["false"], "protect": ["x"]}' });
  repo.write({ "../ok": "" });
  assert.equal((await (await repo.open()).resumeBuild()).status, "completed");
});

test.slow("from elsewhere, the list is the one in the target's checkout, or else its commit", async () => {
  for (const hasCheckout of [true, false]) {
    const { repo, repository, id } = await paused();
    repo.git("branch", "other");
    repo.commit({ "tasks.md": LIST + lines(box("committed.txt")) });
    repo.git("switch", "-q", "other");
    if (hasCheckout) repo.git("worktree", "add", "-q", "../there", "main");
    if (hasCheckout) repo.write({ "../there/tasks.md": LIST + lines(box("edited.txt")) });
    const { tasks, status } = await repository.resumeBuild(id);
    assert.deepEqual([status, tasks.at(-1).file], ["completed", hasCheckout ? "edited.txt" : "committed.txt"]);
  }
});

test.slow("tasks that were never committed outlast a stash, and an untracked list is still followed", async () => {
  const stashed = await paused(lines(box("old.txt", "x")), { prepare: (repo) => repo.write({ "tasks.md": LIST }) });
  stashed.repo.git("stash", "-q");
  stashed.repo.git("switch", "-qc", "other");
  assert.equal((await stashed.repository.resumeBuild()).progress.completed, 2);

  const untrack = (repo) => [repo.commit({ "tasks.md": null }), repo.write({ "tasks.md": LIST })];
  const { repo, repository } = await paused(LIST, { prepare: untrack });
  repo.git("switch", "-qc", "other");
  repo.write({ "tasks.md": LIST + lines(box("more.txt")) });
  assert.equal((await repository.resumeBuild()).progress.completed, 3);
});

test.slow("with --branch, a list that the target does not have stays the build's list", async () => {
  const prepare = (repo) => [repo.git("switch", "-qc", "plans"), repo.commit({ "tasks.md": LIST })];
  const { repo, repository } = await paused(lines(box("unrelated.txt")), { prepare, branch: "main" });
  repo.git("switch", "-q", "main");
  const { status, tasks } = await repository.resumeBuild();
  assert.deepEqual([status, tasks.length, repo.read("tasks.md")], ["completed", 2, lines(box("unrelated.txt"))]);
});

test.slow("a build for a detached HEAD waits for that HEAD", async () => {
  const { repo, repository, id } = await paused(LIST, { prepare: (one) => one.git("switch", "-q", "--detach") });
  repo.git("worktree", "add", "-q", "--detach", "../there");
  assert.equal(repo.mfc(["-C", "../there", "build", "resume", "--json"]).json.error.code, "BUILD_STATE");
  repo.git("switch", "-q", "main");
  await assert.rejects(repository.resumeBuild(id), { code: "BRANCH_MOVED", hint: /switch --detach/ });
  repo.git("switch", "-q", "--detach");
  assert.equal((await repository.resumeBuild(id)).status, "completed");
});

test("a line that is inserted moves no answer and repeats no task", async () => {
  const { repo, repository, id } = await paused();
  repo.commit({ "tasks.md": lines(box("new.txt")) + LIST });
  const build = await repository.retryTask(id, "line-2");
  assert.deepEqual([build.status, filesAsked(repo)], ["completed", ["x.txt", "ask.txt", "new.txt", "ask.txt"]]);
  assert.deepEqual([repo.read("ask.txt"), repo.read("tasks.md")], ["this", lines(box("new.txt", "x")) + TICKED]);
});

test.slow("renumbered tasks keep their work, and a task that takes another's place gets no answer", async () => {
  const numbered = (...files) => lines(...files.map((file, at) => `- [ ] ${at + 1}. Write \`${file}\``));
  const { repo, repository, id } = await paused(numbered("x.txt", "ask.txt"));
  repo.commit({ "tasks.md": numbered("new.txt", "x.txt", "last.txt") });
  const build = await repository.resumeBuild(id);
  assert.deepEqual([build.answers, filesAsked(repo)], [[], ["x.txt", "ask.txt", "new.txt", "last.txt"]]);
  assert.match(build.warnings.join(), /refers to the list's 1 as 1~2, 2 as 1/);
  assert.doesNotMatch(repo.read("tasks.md"), /\[ \]/);
});

test.slow("a status that changes is no edit of its task", async () => {
  const section = (id, file, status) => `### ${id}: Write it\n\n- **File**: \`${file}\`\n- **Status**: ${status}\n\n`;
  const list = (status) => section("T-1", "x.txt", status) + section("T-2", "ask.txt", "pending");
  const { repo, repository, id } = await paused(list("pending"));
  repo.commit({ "tasks.md": list("in progress") });
  await repository.resumeBuild(id);
  assert.deepEqual(
    filesAsked(repo).filter((file) => file === "x.txt"),
    ["x.txt"],
  );
  assert.equal(repo.read("tasks.md"), list("done").replace("pending", "done"));
});

test.slow("a list that was replaced whole is refused, and the checkpoints stay", async () => {
  const { repo, repository, id } = await paused();
  repo.commit({ "tasks.md": lines(box("next.txt"), box("feature.txt")) });
  await assert.rejects(repository.resumeBuild(id), { code: "BUILD_STATE", message: /no longer has any task/ });
  assert.equal(repo.blob(`mfc/${id}:x.txt`), "Write `x.txt`");
});

for (const commitPerTask of [false, true]) {
  test.slow(
    `only what was built is ticked in a list that changed meanwhile, ${commitPerTask ? "commit by commit" : "at once"}`,
    async () => {
      const one = (id, file, more) => templated(id, file, { status: "pending", code_template: "text", ...more });
      const waits = { validation: { command: WAIT_FOR_GO } };
      const repo = buildRepo(one("T-1", "x") + one("T-2", "y", waits));
      const running = repo.build({ commitPerTask });
      await until(() => repo.noted("waiting").length > 0);
      const edited = one("T-1", "urgent") + one("T-2", "x") + one("T-3", "y", { ...waits, code_template: "other" });
      repo.commit({ "tasks.md": edited });
      repo.write({ "../go": "" });
      assert.match((await running).warnings.join(), /T-2 was not ticked/);
      assert.deepEqual(repo.read("tasks.md").match(/(?<=status: ")\w+/g), ["pending", "done", "pending"]);
    },
  );
}

test.slow("a list that a paused build holds does not start again, and a ticked task is not retried", async () => {
  const { repo, repository, id } = await paused();
  repo.commit({ "tasks.md": lines("# Work", box("x.txt"), box("ask.txt", "x")) });
  await assert.rejects(repo.build(), { code: "ALREADY_RUNNING", hint: new RegExp(`resume ${id}`) });
  await assert.rejects(repository.retryTask(id, "line-2"), { code: "BUILD_STATE", message: /it is ticked/ });
  await repository.cancelBuild(id);
  assert.equal((await repo.build()).status, "completed");
});

test.slow("of two builds that start at once, one is refused", async () => {
  const repo = buildRepo(LIST, GENERATOR);
  const endings = await Promise.allSettled([repo.build(), repo.build()]);
  assert.deepEqual(
    endings.map(({ value, reason }) => value?.status ?? reason.code).toSorted((a, b) => a.localeCompare(b)),
    ["ALREADY_RUNNING", "paused"],
  );
});

test.slow("an answer that names an earlier question is refused, though the words are the same", () => {
  const repo = buildRepo(LIST, 'say({ question: "Go on?" })');
  const { id, questionId } = repo.mfc(["build", "tasks.md", "--json"]).json;
  const answer = () => repo.mfc(["build", "answer", id, "--question", questionId, "yes"]).status;
  assert.deepEqual([answer(), repo.mfc(["build", "resume"]).status, answer()], [0, 6, 2]);
});

test.slow("a path that cannot land is refused before any code is paid for, also on resume", async () => {
  const config = { protect: ["secret/**"] };
  const both = buildRepo("- [ ] Change `x.txt` and `secret/key.txt`\n", GENERATOR, { config });
  await assert.rejects(both.build(), { code: "PROTECTED_PATH" });
  both.commit({ "tasks.md": lines(box("a.txt/x.txt")) });
  await assert.rejects(both.build(), { code: "INVALID_PATH" });
  assert.deepEqual(both.calls(), []);

  const { repo, repository, id } = await paused(LIST, { config });
  assert.match(repo.calls()[0].context.warnings.join(), /refused: secret\/\*\*/);
  repo.commit({ "tasks.md": LIST + lines(box("secret/key.txt")) });
  await assert.rejects(repository.resumeBuild(id), { code: "PROTECTED_PATH" });
  assert.equal(repo.calls().length, 2);
});

/** A build whose generator writes "bad" into a.txt, until it has an answer. */
async function failed(command, { ask, first = "" } = {}) {
  const list = first + task("T-1", "UPDATE", "a.txt", { validation: command && { command }, status: "pending" });
  const fails = command ? 'put("bad\\n")' : "process.exit(1)";
  const repo = buildRepo(list, `request.answers[0] ? put(target.content + "good\\n") : ${fails}`);
  const build = await repo.build({ maxRetries: 0, ask: ask && (() => ask(repo)) });
  return { repo, repository: await repo.open(), build };
}

test("a fix of your own is validated, and not written over", async () => {
  const { repo, repository } = await failed("grep good a.txt");
  repo.commit({ "a.txt": "good, and mine\n" });
  const { status, warnings } = await repository.resumeBuild();
  assert.deepEqual([status, repo.read("a.txt"), repo.calls().length], ["completed", "good, and mine\n", 1]);
  assert.match(warnings.join(), /T-1 passes its validation with your commits/);
  assert.match(repo.read("tasks.md"), /done/);
});

test.slow("so is one that is committed while the question waits, or on the build's branch", async () => {
  const ask = async (repo) => (repo.commit({ "a.txt": "good\n" }), "I have fixed it.");
  const waiting = await failed("grep good a.txt", { ask });
  assert.deepEqual([waiting.build.status, waiting.repo.calls().length], ["completed", 1]);

  const { repo, repository, build } = await failed("grep good a.txt");
  repo.git("switch", "-q", build.buildBranch);
  repo.commit({ "a.txt": "good\n" });
  repo.git("switch", "-q", "main");
  await repository.resumeBuild();
  assert.deepEqual([repo.read("a.txt"), repo.calls().length], ["good\n", 1]);
});

test.slow("half a fix goes on to the generator, and so does a task whose files you left alone", async () => {
  for (const [files, wanted] of [
    [{ "a.txt": "half\n" }, "half\ngood\n"],
    [{ ok: "" }, "alpha\ngood\n"],
  ]) {
    const { repo, repository, build } = await failed("grep good a.txt || test -e ok");
    await repository.answerBuild(build.id, "Go on.");
    repo.commit(files);
    await repository.resumeBuild();
    assert.equal(repo.read("a.txt"), wanted);
  }
});

test.slow("where no validation can tell a fix from any other commit, the build asks", async () => {
  for (const command of [undefined, "! grep bad a.txt"]) {
    const { repo, repository, build } = await failed(command);
    repo.commit({ "a.txt": "unrelated\n" });
    assert.match((await repository.resumeBuild()).question, /You have changed a\.txt since T-1 failed/);
    await repository.answerBuild(build.id, "All of it.");
    await repository.resumeBuild();
    assert.deepEqual([repo.read("a.txt"), repo.calls().length], ["unrelated\ngood\n", 2]);
  }
});

test.slow("a fix that conflicts with a finished task stops the build before the generator is asked", async () => {
  const { repo, repository } = await failed("grep good a.txt", { first: task("T-0", "UPDATE", "a.txt") });
  repo.commit({ "a.txt": "good\n" });
  const { error } = await repository.resumeBuild();
  assert.deepEqual([error.code, repo.calls().length], ["MERGE_CONFLICT", 2]);
  assert.match(error.hint, /git rebase main/);
});

test.run();
