import assert from "node:assert/strict";
import fs from "node:fs";
import { create, edit, makeRepo, move, plan, remove, SIMPLE, test } from "../support/repo.js";

test("every problem of a plan is reported at once, each with its place", async () => {
  const repo = makeRepo();
  const source = {
    mesage: "x",
    checks: [{ command: "x" }, 7],
    files: [
      { path: "a", operation: "craete", contnet: "" },
      { operation: "rename", content: "", edits: [{ search: "", replace: 1 }] },
      { path: "c", operation: "delete", expectedHash: "abc", contentBase64: "***" },
    ],
  };
  const result = await repo.refuses("INVALID_PLAN", JSON.stringify(source, null, 1));
  assert.equal(result.status, "failed");
  const said = result.error.problems.map(({ at, message }) => `${at}: ${message}`).join("\n");
  for (const expected of [
    'mesage: unknown key; did you mean "message"?',
    'checks[0].command: unknown key; did you mean "run"?',
    "checks[1]: must be a string or an object, not a number",
    'files[0].operation: cannot be "craete"; did you mean "create"?',
    'files[0].contnet: unknown key; did you mean "content"?',
    "files[1].path: is required",
    "files[1].from: is required for a rename",
    'files[1].edits: cannot be used together with "content"',
    "files[1].edits[0].search: is empty",
    "files[1].edits[0].replace: must be a string, not a number",
    "files[2].expectedHash: must be a SHA-256",
    "files[2].contentBase64: is not base64",
  ]) {
    assert.ok(said.includes(expected), `${expected}\nis not in\n${said}`);
  }
  assert.equal(result.error.problems.find(({ at }) => at === "mesage").line, 2);
});

test("text that is no plan is refused with its cause", async () => {
  const repo = makeRepo();
  for (const [text, cause] of [
    ["", /empty/],
    ['{"files": [{"path": "a", "operation": "create", "content": "x', /cut off|stops before/],
    ['{"files": [\n{"path": "a" "operation": "delete"}]}', /line 2.*comma expected/],
    ['{"files": [],\n"files": []}', /line 2.*"files" appears twice/],
    ['{"files": [{"path": "n", "operation": "create", "content": "\\ud800"}]}', /surrogate/],
    ['{"files": [], "__proto__": {}}', /__proto__|unknown key/],
    [`{"files": ${"[".repeat(100_000)}`, /nested too deeply/],
    ["{}", /files.*is required/],
  ]) {
    assert.match((await repo.refuses("INVALID_PLAN", text)).error.message, cause);
  }
});

test("a path outside the repository or into .git is refused", async () => {
  const repo = makeRepo();
  const paths = [
    "../x",
    "a/../../x",
    "/etc/x",
    `${repo.root}-twin/x`,
    ".git/config",
    "d/.GiT/x",
    ".git./x",
    "GIT~1/x",
    ".g\u200cit/x",
    ".git\\x",
    "",
    ".",
    "d/",
    "a\0b",
    "x".repeat(256),
  ];
  const { error, status } = await repo.refuses(
    "INVALID_PATH",
    plan(...paths.map((file) => create(file, "x")), move("../out", "in")),
  );
  assert.equal(error.problems.filter(({ code }) => code === "INVALID_PATH").length, paths.length + 1);
  assert.equal(status, "failed");
});

test("an absolute or untidy path inside the checkout is accepted, also through a link to it", async () => {
  const repo = makeRepo();
  fs.symlinkSync(repo.root, repo.beside("alias"));
  const { filesChanged } = await repo.lands(
    plan(edit(repo.path("a.txt"), "alpha", "x"), create(repo.beside("alias/n"), ""), create("./d//e/../f", "")),
  );
  assert.deepEqual(filesChanged, ["a.txt", "n", "d/f"]);
});

test("a path through a link is refused, tracked or not, unless the plan removes the link", async () => {
  const repo = makeRepo();
  repo.write({ "../far/f": "far\n" });
  fs.symlinkSync("../far", repo.path("tracked"));
  repo.commit();
  fs.symlinkSync("../far", repo.path("untracked"));
  for (const link of ["tracked", "untracked"]) {
    await repo.refuses("INVALID_PATH", plan(create(`${link}/x`, "")));
    await repo.refuses("INVALID_PATH", plan(edit(`${link}/f`, "far", "near")));
  }
  await repo.refuses("FILE_EXISTS", plan({ path: "new", operation: "create", symlink: "../far" }, create("new/x", "")));
  await repo.lands(plan(remove("tracked"), create("tracked/f", "near\n")));
  assert.deepEqual(
    [fs.readdirSync(repo.beside("far")), repo.read("../far/f"), repo.read("tracked/f")],
    [["f"], "far\n", "near\n"],
  );
});

test("protected paths cannot be made, changed, moved or removed", async () => {
  const repo = makeRepo({
    ".mfcrc": '{"protect": ["vault", "*.pem", "!public.pem", "/.mfcrc"]}',
    "vault/k": "k\n",
    "a.txt": "alpha\n",
  });
  for (const change of [
    create("deep/.x.pem", ""),
    remove("vault/k"),
    move("vault/k", "k"),
    move("a.txt", "./vault/a"),
    remove(".mfcrc"),
  ]) {
    await repo.refuses("PROTECTED_PATH", plan(change));
  }
  await repo.lands(plan(create("public.pem", ""), create("vaults/x", "")));
});

test("a path can be planned only once", async () => {
  const repo = makeRepo();
  for (const files of [
    [create("n", ""), create("./n", "")],
    [move("a.txt", "n"), remove("a.txt")],
    [move("a.txt", "n"), move("a.txt", "m")],
  ]) {
    assert.match((await repo.refuses("INVALID_PLAN", plan(...files))).error.message, /more than once/);
  }
});

test("a file with no content needs a generator", async () => {
  const repo = makeRepo();
  const source = plan({ path: "n", operation: "create", reason: "why" });
  assert.equal((await repo.refuses("MISSING_CONTENT", source)).status, "failed");
  assert.match((await (await repo.open()).plan(source)).validationResult.warnings[0], /no content/);
});

test("a faulty .mfcrc is named with its line", async () => {
  const repo = makeRepo();
  for (const [text, cause] of [
    ['{\n"cheks": []}', /\.mfcrc: cheks \(line 2\).*"checks"/],
    ['{"checks": [\n1 2]}', /\.mfcrc \(line 2\)/],
    ["[]", /must be an object/],
  ]) {
    repo.write({ ".mfcrc": text });
    assert.match((await repo.refuses("INVALID_CONFIG", SIMPLE)).error.message, cause);
  }
});

test(".mfcrc may have comments, a BOM, CRLF or UTF-16", async () => {
  const repo = makeRepo();
  const text = '\uFEFF// ours\r\n{"protect": ["a.txt",], /* more */}\r\n';
  for (const bytes of [text, Buffer.from(text, "utf16le")]) {
    repo.write({ ".mfcrc": bytes });
    await repo.refuses("PROTECTED_PATH", SIMPLE);
  }
  repo.write({ ".mfcrc": Buffer.from('{\n"protect": ["café"]}', "latin1") });
  assert.match((await repo.refuses("INVALID_CONFIG", SIMPLE)).error.message, /line 2.*UTF-8/);
  repo.write({ ".mfcrc": "{}" });
  await repo.lands(SIMPLE);
});

test("the limits are named", async () => {
  const repo = makeRepo();
  const many = { files: Array.from({ length: 100_001 }, (_, index) => create(`f${index}`, "")) };
  assert.match((await repo.refuses("LIMIT_EXCEEDED", many)).error.message, /100,000/);
  assert.match(
    (await repo.refuses("LIMIT_EXCEEDED", plan(create("big", "x".repeat(100 * 2 ** 20 + 1))))).error.message,
    /100 MiB/,
  );
  assert.ok(
    fs
      .readdirSync(repo.path(".git/mfc/plans"))
      .every((name) => fs.statSync(repo.path(`.git/mfc/plans/${name}`)).size < 10_000),
    "an oversized plan is not stored",
  );
  repo.write({ "../huge.json": "" });
  fs.truncateSync(repo.beside("huge.json"), 257 * 2 ** 20);
  for (const input of [repo.beside("huge.json"), "/dev/zero"]) {
    const { status, stderr } = repo.mfc(["apply", input]);
    assert.deepEqual([status, /256 MiB/.test(stderr)], [2, true]);
  }
});

test.run();
