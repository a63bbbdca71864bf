import assert from "node:assert/strict";
import { buildRepo, task } from "../support/builds.js";
import { plan, test } from "../support/repo.js";
import { PROJECT } from "../support/typescript.js";

const UPDATE = task("T-1", "UPDATE", "a.txt", {
  validation: { command: "grep good a.txt || { echo not-yet; false; }" },
});
const pathsOf = (files) => files.map((file) => file.path);

test("the request has the instructions, the file, its imports and earlier work, and nothing that is ignored", async () => {
  const tasks =
    task("T-1", "CREATE", "src/new.js") +
    task("T-2", "CREATE", "src/main.js", {
      depends_on: ["T-1"],
      gotchas: ["Mind the gap"],
      file_impacts: [{ path: ".env" }],
    });
  const files = {
    "CLAUDE.md": "Be brief.",
    "src/AGENTS.md": "Use tabs.",
    "src/main.js": 'import "./lib.js";\nimport "./keys.js";\n',
    "src/lib.js": "lib",
    "src/keys.js": "SECRET",
  };
  const repo = buildRepo(tasks, "put(task.id)", { files });
  repo.commit({ ".gitignore": ".env\nkeys.js\n", ".env": "SECRET" });
  await repo.build();
  const [, { task: sent, files: targets, context }] = repo.calls();
  assert.deepEqual(
    [sent.gotchas, targets[0].operation, targets[0].content],
    [["Mind the gap"], "modify", files["src/main.js"]],
  );
  assert.deepEqual(
    [pathsOf(context.instructions), pathsOf(context.related).slice(0, 2)],
    [
      ["CLAUDE.md", "src/AGENTS.md"],
      ["src/new.js", "src/lib.js"],
    ],
  );
  assert.match(context.warnings.join(), /already exists/);
  assert.doesNotMatch(repo.read("../calls"), /SECRET/);
});

test.slow("a tracked private key or file of credentials is never sent, whatever its name", async () => {
  const key = (kind, lineEnd = "\n") => [`-----BEGIN ${kind}PRIVATE KEY-----`, "SECRET", ""].join(lineEnd);
  const secrets = {
    "deploy/github": key("OPENSSH "),
    "tls.crt": `-----BEGIN CERTIFICATE-----\r\n${key("RSA ", "\r\n")}`,
    "account.json": JSON.stringify({ private_key: key("") }, null, 2),
    "putty.ppk": "SECRET",
    "prod.env": "SECRET",
    ".envrc": "SECRET",
    ".pypirc": "SECRET",
    "SERVER.KEY": "SECRET",
  };
  const shown = { "parse.js": `const HEADER = "${key("").split("\n")[0]}";\n`, "example.env": "A=\n" };
  const files = { ...secrets, ...shown };
  const tasks = task("T-1", "UPDATE", "a.txt", { file_impacts: Object.keys(files).map((path) => ({ path })) });
  const miss = { path: "deploy/github", operation: "modify", edits: [{ search: "SECRE!", replace: "" }] };
  const repo = buildRepo(tasks, `put("new\\n", attempt === 1 ? [${JSON.stringify(miss)}] : [])`, { files });
  const { attempts } = await repo.build();
  assert.match(attempts[0].error.problems[0].detail, /SECRET/);
  const sent = repo.calls()[1].files.filter(({ content }) => content !== null);
  assert.deepEqual(pathsOf(sent), ["a.txt", ...Object.keys(shown)]);
  assert.doesNotMatch(repo.read("../calls"), /SECRET/);
});

test.slow("a credential in a source file or a check's output is not sent, and survives a rewrite", async () => {
  const token = ["ghp", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"].join("_");
  const lines = ["Ab1/", "Cd2+"].map((part) => part.repeat(16));
  const key = JSON.stringify([`-----BEGIN ${"PRIVATE"} KEY-----`, ...lines, "-----END"].join("\n"));
  const text = `const token = "${token}";\nconst key = ${key};\n// MFC_HIDDEN_0_\n`;
  const body = 'put(request.files[0].content + (attempt === 1 ? "// wrong\\n" : "// right\\n"))';
  const validation = { command: "grep -q right a.txt || { cat a.txt; false; }" };
  const repo = buildRepo(task("T-1", "UPDATE", "a.txt", { validation }), body, { files: { "a.txt": text } });
  await repo.build();
  assert.equal(repo.read("a.txt"), `${text}// right\n`);
  assert.match(repo.calls()[1].previousFailure.output, /token = "MFC_HIDDEN_\w+"/);
  for (const secret of [token, ...lines]) assert.ok(!repo.read("../calls").includes(secret), secret);
});

test("the context keeps to its budget", async () => {
  const files = { "CLAUDE.md": "rule\n".repeat(20_000), "a.txt": "line\n".repeat(20_000) };
  const repo = buildRepo(task("T-1", "UPDATE", "a.txt"), "say({ files: [] })", {
    files,
    generator: { contextTokens: 4000 },
  });
  await repo.build();
  const [request] = repo.calls();
  assert.ok(request.files[0].truncated && request.context.instructions[0].truncated);
  assert.ok(JSON.stringify(request).length < 20_000);
});

test("a retry is told what failed, whatever it was, and may reply in any format", async () => {
  const replies = [
    "process.exit(3)",
    'console.log("Sorry.")',
    'put("bad\\n")',
    'console.log("a.txt\\n<<<<<<< SEARCH\\nalpha\\n=======\\ngood\\n>>>>>>> REPLACE")',
  ];
  const repo = buildRepo(UPDATE, `eval(${JSON.stringify(replies)}[attempt - 1])`);
  const { status, attempts } = await repo.build();
  assert.deepEqual(
    [status, repo.read("a.txt"), attempts.map((one) => one.status)],
    ["completed", "good\n", ["failed", "failed", "failed", "completed"]],
  );
  const failures = repo.calls().map((call) => JSON.stringify(call.previousFailure));
  assert.match(failures.join("\n"), /^\n.*exit status 3.*\n.*holds no change.*\n.*not-yet.*bad/);
});

test("the generator may touch other files within protect, and runs no command", async () => {
  const body = `say({ checks: ['touch "$BOX/ran"'], files: ["a.txt", attempt === 1 ? "b.txt" : "c.txt"].map((path) => ({ path, operation: fs.existsSync(path) ? "modify" : "create", content: "good" })) })`;
  const repo = buildRepo(UPDATE, body, { config: { protect: ["b.txt"] } });
  const { attempts } = await repo.build();
  assert.deepEqual(
    [attempts[0].error.code, repo.read("b.txt"), repo.read("c.txt"), repo.read("../ran")],
    ["PROTECTED_PATH", "beta\n", "good", null],
  );
});

test("a generator can edit the worktree, and one that cannot run is not tried again", async () => {
  const repo = buildRepo(UPDATE, 'fs.writeFileSync("a.txt", "good"); console.log("Done!")', {
    generator: { output: "worktree" },
  });
  await repo.build();
  assert.equal(repo.read("a.txt"), "good");
  const broken = buildRepo(UPDATE, "", { generator: { command: "no-such-generator" } });
  assert.equal((await broken.staysPut("GENERATOR_UNAVAILABLE", () => broken.build())).attempts.length, 1);
});

test("a type error in the whole result goes back for repair", async () => {
  const body = `task.file ? put(target.content.replace("b: number)", "b: number, c: number)"))
    : say({ files: [{ path: request.context.related[0].path, operation: "modify", edits: [{ search: "1, 2", replace: "1, 2, 3" }] }] })`;
  const repo = buildRepo(task("T-1", "UPDATE", "src/sum.ts"), body, { files: PROJECT });
  assert.equal((await repo.build()).status, "completed");
  assert.match(repo.calls()[1].previousFailure.output, /use\.ts:2.*Expected 3 arguments/);
  assert.deepEqual(
    [repo.git("show", "--format=", "--name-only"), repo.subjects().length],
    ["src/sum.ts\nsrc/use.ts", 2],
  );
});

test("independent tasks generate side by side, and neither overwrites the other", async () => {
  const body = `until(() => callCount() >= 2);
    put(task.id, [{ path: "b.txt", operation: "modify", content: fs.readFileSync("b.txt") + task.id + "\\n" }])`;
  const repo = buildRepo(task("T-1", "CREATE", "x") + task("T-2", "CREATE", "y"), body);
  assert.equal((await repo.build({ maxRetries: 0 })).status, "completed");
  assert.deepEqual([repo.read("b.txt"), repo.calls().length], ["beta\nT-1\nT-2\n", 3]);
});

test("whole content never replaces what the generator has not seen, unless it has read the file itself", async () => {
  const long = Array.from({ length: 3000 }, (_, line) => `line ${line}\n`).join("");
  const replies = [
    'put("new\\n" + target.content)',
    'put("new\\n" + fs.readFileSync("a.txt"), [{ path: ".npmrc", operation: "modify", edits: [{ search: "token = SECRE!", replace: "" }] }])',
    'put("new\\n" + fs.readFileSync("a.txt"))',
  ];
  const repo = buildRepo(task("T-1", "UPDATE", "a.txt"), `eval(${JSON.stringify(replies)}[attempt - 1])`, {
    files: { "a.txt": long, ".npmrc": "token = SECRET\n" },
    generator: { contextTokens: 2000 },
  });
  const { attempts } = await repo.build();
  assert.match(attempts[0].errorMessage, /a\.txt was not shown in full/);
  assert.match(attempts[1].error.problems[0].detail, /SECRET/);
  assert.doesNotMatch(repo.read("../calls"), /SECRET/);
  assert.equal(repo.read("a.txt"), `new\n${long}`);
});

test("a deletion stands when the generator fixes its caller, and a missed edit does not hide the failure", async () => {
  const body = `say({ files: [{ path: "a.txt", operation: "modify", edits: [{ search: attempt === 2 ? "miss" : "alpha", replace: "good" }] }] })`;
  const repo = buildRepo(UPDATE.replace('"UPDATE"', '"DELETE"').replace('"a.txt"', '"b.txt"'), body);
  await repo.build();
  assert.deepEqual([repo.read("a.txt"), repo.read("b.txt")], ["good\n", null]);
  assert.match(repo.calls()[1].previousFailure.output, /a\.txt[^]*Attempt 1 failed too[^]*not-yet/);
});

test("a repair sees what the user has committed meanwhile, in a build and in a plan", async () => {
  const check =
    'test -e "$BOX/repo/user" || (cd "$BOX/repo" && echo old > user && git add user && git commit -qm user); ! grep old user';
  const body =
    'target ? put("x") : say({ files: [{ path: "user", operation: "modify", edits: [{ search: "old", replace: "new" }] }] })';
  for (const start of [(repo) => repo.build(), (repo) => repo.apply(plan({ path: "x", operation: "create" }))]) {
    const repo = buildRepo(task("T-1", "CREATE", "x"), body, { config: { checks: [check] } });
    await start(repo);
    assert.deepEqual(
      [repo.read("x"), repo.read("user"), repo.subjects().length, repo.calls().length, repo.branches()],
      ["x", "new\n", 3, 2, ["main"]],
    );
  }
});

test("with --commit-per-task, a commit that a hook refuses is joined with its repair", async () => {
  const body = 'target ? put(task.id) : say({ files: [{ path: "y", operation: "modify", content: "good" }] })';
  const repo = buildRepo(task("T-1", "CREATE", "x") + task("T-2", "CREATE", "y"), body);
  repo.script(".git/hooks/pre-commit", "! grep -s T-2 y");
  const { warnings } = await repo.build({ commitPerTask: true });
  assert.deepEqual([repo.read("y"), repo.subjects().length, repo.calls().length], ["good", 3, 3]);
  assert.match(warnings.join(), /A hook refused/);
});

const UNWRITTEN = plan(
  { path: "c", operation: "create", reason: "Join them", dependencies: ["x", "y"] },
  { path: "x", operation: "create", executable: true },
  { path: "y", operation: "create" },
  { path: "given", operation: "create", content: "by hand" },
);

test("a plan's files are generated phase by phase, in parallel within one, each seeing its dependencies", async () => {
  const body =
    'until(() => callCount() >= 2); put(target.path === "c" ? request.context.related.slice(0, 2).map((file) => file.content).sort().join("+") : target.path.toUpperCase())';
  const repo = buildRepo("", body);
  const repository = await repo.open();
  const { id, validationResult } = await repository.plan(UNWRITTEN);
  assert.deepEqual([validationResult.warnings, repo.calls()], [[], []]);
  assert.equal((await repository.applyById(id)).commit, repo.head());
  assert.deepEqual(
    [repo.read("c"), repo.read("given"), repo.calls()[2].task.requirements, repo.leftovers()],
    ["X+Y", "by hand", ["Join them"], []],
  );
  assert.match(repo.git("ls-tree", "HEAD", "x"), /^100755/);
});

test("a plan's failed check goes back for repair, a bounded number of times", async () => {
  const unwritten = plan({ path: "a.txt", operation: "modify" });
  const body = 'say({ files: [{ path: "a.txt", operation: "modify", content: "try " + callCount() }] })';
  const repo = buildRepo("", body, { config: { maxRetries: 1 } });
  const { planId } = await repo.refuses("CHECK_FAILED", unwritten, { checks: ["cat a.txt; grep -q 4 a.txt"] });
  assert.match(repo.calls()[1].previousFailure.output, /try 1/);
  await (await repo.open()).applyById(planId);
  assert.deepEqual([repo.read("a.txt"), repo.subjects().length], ["try 4", 2]);
});

test("no text is paid for where the plan could not land, and a question stops it", async () => {
  const repo = buildRepo("", 'say({ question: "Which?" })');
  const unwritten = plan({ path: "a.txt", operation: "modify" });
  assert.match((await repo.refuses("GENERATOR_FAILED", unwritten)).error.message, /Which\?/);
  await repo.refuses("FILE_EXISTS", plan({ path: "a.txt", operation: "create" }));
  await repo.refuses("FILE_MISSING", plan({ path: "gone", operation: "modify" }));
  repo.write({ "a.txt": "mine" });
  await repo.refuses("UNCOMMITTED_CHANGES", unwritten);
  assert.equal(repo.calls().length, 1);
});

test.run();
