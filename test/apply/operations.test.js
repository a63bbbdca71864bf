import assert from "node:assert/strict";
import fs from "node:fs";
import { create, edit, makeRepo, move, plan, remove, rewrite, SIMPLE, test, testBothWriters } from "../support/repo.js";

const modeOf = (repo, file) => repo.git("ls-tree", "HEAD", file).slice(0, 6);

testBothWriters("create, modify, delete and rename land as one commit", async () => {
  const repo = makeRepo({ "a.txt": "alpha\n", "old/b.txt": "beta\n", "c.txt": "gamma\n" });
  const parent = repo.head();
  const result = await repo.lands(
    plan(create("x/y/n.txt", "new\n"), edit("a.txt", "alpha", "ALPHA"), remove("old/b.txt"), move("c.txt", "x/c.txt")),
  );
  assert.equal(repo.git("rev-list", "--parents", "-1", "HEAD"), `${result.commit} ${parent}`);
  assert.deepEqual(result.filesChanged, ["x/y/n.txt", "a.txt", "old/b.txt", "c.txt", "x/c.txt"]);
  assert.deepEqual(
    repo.files().map((line) => line.split(" ")[0]),
    ["a.txt", "x/", "x/c.txt", "x/y/", "x/y/n.txt"],
  );
  assert.equal(repo.read("x/c.txt"), "gamma\n");
  assert.equal(repo.git("diff-files", "--name-only"), "", "the index knows the new files' times");
  assert.equal(repo.status(), "");
  assert.match(repo.git("reflog", "-1", "HEAD"), /mfc: feat: T-1/);
});

testBothWriters("the first commit, and a commit that empties the repository", async () => {
  const repo = makeRepo({});
  await repo.lands(plan(create("d/a.txt", "")));
  assert.equal(repo.read("d/a.txt"), "");
  await repo.lands(plan(remove("d/a.txt")));
  assert.deepEqual([repo.files(), repo.git("ls-tree", "HEAD"), repo.status()], [[], "", ""]);
});

testBothWriters("links and the executable bit", async () => {
  const repo = makeRepo();
  const link = (file, symlink, operation = "create") => ({ path: file, operation, symlink });
  await repo.lands(
    plan(link("l", "a.txt"), create("go.sh", "x\n", { executable: true }), {
      path: "b.txt",
      operation: "modify",
      executable: true,
    }),
  );
  assert.deepEqual(
    ["l", "go.sh", "b.txt"].map((file) => modeOf(repo, file)),
    ["120000", "100755", "100755"],
  );
  await repo.lands(plan(link("l", "nowhere", "modify"), edit("go.sh", "x", "y"), link("b.txt", "a.txt", "modify")));
  assert.deepEqual([fs.readlinkSync(repo.path("l")), modeOf(repo, "go.sh")], ["nowhere", "100755"]);
  await repo.lands(
    plan(move("l", "m"), rewrite("b.txt", "file\n", { executable: false }), {
      path: "go.sh",
      operation: "modify",
      executable: false,
    }),
  );
  assert.deepEqual(
    ["m", "b.txt", "go.sh"].map((file) => modeOf(repo, file)),
    ["120000", "100644", "100644"],
  );
  assert.deepEqual([repo.read("a.txt"), repo.status()], ["alpha\n", ""]);
});

testBothWriters("a file and a folder change places", async () => {
  const repo = makeRepo({ f: "file\n", "d/e/x": "x\n", "d.txt": "sorts between\n" });
  await repo.lands(plan(move("f", "f/inner"), remove("d/e/x"), create("d", "now a file\n")));
  assert.deepEqual([repo.read("f/inner"), repo.read("d"), repo.status()], ["file\n", "now a file\n", ""]);
});

testBothWriters("renames read the old state, so they can swap, chain and refill", async () => {
  const repo = makeRepo({ a: "A\n", b: "B\n", c: "C\n", d: "D\n" });
  await repo.lands(
    plan(move("a", "b"), move("b", "a"), create("c", "fresh\n"), move("c", "d"), move("d", "e"), {
      path: "copy",
      operation: "create",
      from: "a",
    }),
  );
  assert.deepEqual(
    ["a", "b", "c", "d", "e", "copy"].map((file) => repo.read(file)),
    ["B\n", "A\n", "fresh\n", "C\n", "D\n", "A\n"],
  );
  assert.equal(repo.status(), "");
});

testBothWriters("binary content and awkward names", async () => {
  const repo = makeRepo();
  const bytes = Buffer.from(Array.from({ length: 70_000 }, (_, index) => (index * 7) % 256));
  const names = ["-rf", ":(top)x", "*.txt", "new\nline", 'q"uo te', "$(id)", "日本語/é.txt", "__proto__"];
  await repo.lands(
    plan(
      { path: "blob.bin", operation: "create", contentBase64: bytes.toString("base64") },
      ...names.map((name) => create(name, name)),
    ),
  );
  assert.deepEqual(repo.read("blob.bin", null), bytes);
  await repo.lands(plan(...names.map((name) => rewrite(name, "again"))));
  assert.deepEqual(
    [names.map((name) => repo.read(name)), repo.read("a.txt"), repo.status()],
    [names.map(() => "again"), "alpha\n", ""],
  );
});

testBothWriters("a neighbour whose name is not UTF-8 survives", async () => {
  const repo = makeRepo();
  const line = Buffer.concat([
    Buffer.from(`100644 ${repo.git("rev-parse", "HEAD:b.txt")}\tcaf`),
    Buffer.from([0xe9, 0x0a]),
  ]);
  repo.write({ "../line": line });
  repo.git("-c", "alias.x=!git update-index --add --index-info < ../line", "x");
  repo.git("commit", "-qm", "latin-1");
  await repo.lands(SIMPLE);
  assert.match(repo.git("ls-tree", "--name-only", "HEAD"), /"caf\\351"/);
});

testBothWriters("hundreds of files", async () => {
  const repo = makeRepo();
  await repo.lands(
    plan(...Array.from({ length: 400 }, (_, index) => create(`d${index % 7}/e${index % 3}/f${index}`, `${index}\n`))),
  );
  assert.deepEqual(
    [repo.git("ls-files").split("\n").length, repo.git("diff-files", "--name-only"), repo.status()],
    [402, "", ""],
  );
});

test("a file keeps its permissions", async () => {
  const repo = makeRepo();
  fs.chmodSync(repo.path("a.txt"), 0o600);
  fs.chmodSync(repo.path("b.txt"), 0o640);
  await repo.lands(plan(edit("a.txt", "alpha", "x"), { path: "b.txt", operation: "modify", executable: true }));
  assert.deepEqual(
    ["a.txt", "b.txt"].map((file) => fs.statSync(repo.path(file)).mode & 0o777),
    [0o600, 0o750],
  );
});

test("permissions follow a renamed file, and do not stay with its old name", async () => {
  const repo = makeRepo({ key: "secret\n", left: "left\n", right: "right\n", edited: "one\n2\n3\n4\nfive\n" });
  const modes = { key: 0o600, left: 0o640, right: 0o604, edited: 0o660 };
  for (const [file, mode] of Object.entries(modes)) fs.chmodSync(repo.path(file), mode);
  repo.write({ edited: "one\n2\n3\n4\nmine\n" });
  const edits = [{ search: "one", replace: "ONE" }];
  await repo.lands(
    plan(move("key", "keys/key"), move("left", "right"), move("right", "left"), move("edited", "moved", { edits })),
    { dirty: "merge" },
  );
  assert.deepEqual(
    ["keys/key", "right", "left", "moved"].map((file) => fs.statSync(repo.path(file)).mode & 0o777),
    Object.values(modes),
  );
});

test("a planned file lands although an ignore rule matches it", async () => {
  const repo = makeRepo({ ".gitignore": "*.log\n" });
  await repo.lands(plan(create("kept.log", "x\n")));
  assert.equal(repo.blob("HEAD:kept.log"), "x\n");
});

test("a plan that changes nothing succeeds without a commit or a check", async () => {
  const repo = makeRepo();
  const before = repo.snapshot();
  for (const source of [plan(), plan(rewrite("a.txt", "alpha\n"))]) {
    const { status, commit, filesChanged } = await repo.apply(source, { checks: ["false"] });
    assert.deepEqual([status, commit, filesChanged], ["completed", undefined, []]);
  }
  assert.deepEqual(repo.snapshot(), before);
});

test("the message: default, the plan's, and the option's", async () => {
  const repo = makeRepo();
  const message = () => repo.git("log", "-1", "--format=%B");
  let { planId } = await repo.lands(plan(edit("a.txt", "alpha", "1", { reason: "Why\nnot" }), move("b.txt", "c.txt")));
  assert.equal(message(), `feat: T-1\n\n- modify a.txt: Why not\n- rename b.txt → c.txt\n\nChange-Plan: ${planId}`);
  ({ planId } = await repo.lands({ message: "# one\r\n\r\nCloses: 7\r\n", files: [edit("a.txt", "1", "2")] }));
  assert.equal(message(), `# one\n\nCloses: 7\nChange-Plan: ${planId}`);
  ({ planId } = await repo.lands({ message: "loses", files: [edit("a.txt", "2", "3")] }, { message: "fix: wins" }));
  assert.equal(message(), `fix: wins\n\nChange-Plan: ${planId}`);
});

test("what does not fit the commit is refused, all at once", async () => {
  const repo = makeRepo({ "a.txt": "alpha\n", "lib/u.js": "u\n", "b.txt": "", "c.txt": "" });
  fs.symlinkSync("a.txt", repo.path("l"));
  repo.commit();
  const { error } = await repo.refuses(
    "FILE_EXISTS",
    plan(
      create("a.txt", ""),
      create("lib", ""),
      create("b.txt/x", ""),
      remove("u.js"),
      rewrite("l", "x"),
      move("ghost", "g"),
    ),
  );
  assert.deepEqual(
    error.problems.map(({ code }) => code),
    ["FILE_EXISTS", "FILE_EXISTS", "FILE_EXISTS", "FILE_MISSING", "NOT_A_FILE", "FILE_MISSING"],
  );
  assert.match(error.problems[3].message, /lib\/u\.js/);
  await repo.refuses("FILE_EXISTS", plan(move("b.txt", "c.txt")));
  await repo.refuses("FILE_EXISTS", plan(create("n", ""), create("n/m", "")));
  await repo.refuses("FILE_MISSING", plan(remove("lib")));
});

test("a failure reports its phase, and the files staged before it in reverse", async () => {
  const repo = makeRepo();
  const result = await repo.refuses(
    "NO_MATCH",
    plan(create("n", ""), remove("b.txt"), edit("a.txt", "absent", "", { dependencies: ["n"] })),
  );
  assert.deepEqual([result.status, result.phasesCompleted, result.filesChanged], ["rolled_back", 1, ["n", "b.txt"]]);
  assert.deepEqual([result.failedAt.phase, result.failedAt.file], [1, "a.txt"]);
  const head = repo.head();
  assert.deepEqual(
    result.rollbackLog.map(({ file, action, gitRef, success }) => [file, action, gitRef, success]),
    [
      ["b.txt", "restore_from_git", head, true],
      ["n", "delete_file", head, true],
    ],
  );
});

test("the rollback log has only what the discarded tree had changed", async () => {
  const repo = makeRepo();
  const files = [rewrite("b.txt", "beta\n"), create("n", "")];
  const logOf = async (code, source, options) =>
    (await repo.refuses(code, source, options)).rollbackLog.map(({ file }) => file);
  assert.deepEqual(await logOf("NO_MATCH", plan(...files, edit("a.txt", "absent", ""))), ["n"]);
  const checks = [{ run: "echo alpha > a.txt", fix: true }, "false"];
  assert.deepEqual(await logOf("CHECK_FAILED", plan(...files, edit("a.txt", "alpha", "A")), { checks }), ["n"]);
});

test("a plan that is applied again by its id keeps the check that failed it", async () => {
  const repo = makeRepo();
  const { planId } = await repo.apply(plan(create("n", "")), { checks: ["false"] });
  const repository = await repo.open();
  for (const checks of [undefined, ["true"]])
    await repo.staysPut("CHECK_FAILED", () => repository.applyById(planId, { checks }));
  assert.ok((await repository.applyById(planId, { checks: [] })).commit);
});

test.run();
