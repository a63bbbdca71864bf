import assert from "node:assert/strict";
import fs from "node:fs";
import { connect } from "../support/mcp.js";
import { create, edit, makeRepo, move, NINE_LINES, plan, remove, rewrite, sha256 } from "../support/repo.js";
import { SIMPLE, START, test } from "../support/repo.js";

const STALE = "STALE_FILE";
const REFUSED = "COMMANDS_REFUSED";

test("a write after a stale read is refused in every form, until the file is read again", async () => {
  const repo = makeRepo({ ...START, "x.js": "export const x = 1;\n", "y.js": 'import { x } from "./x.js";\n' });
  const { read, call, succeeds, lands, rejects, refuses } = await connect(repo);
  await read("a.txt", "b.txt", "y.js");
  repo.commit({ "a.txt": "alpha\nmore\n", "b.txt": null, "y.js": `${repo.read("y.js")}x;\n` });

  const { isError, text } = await call("apply_changes", { changes: SIMPLE });
  const report = {
    error_type: STALE,
    file_path: repo.path("a.txt"),
    expected_hash: sha256("alpha\n"),
    actual_hash: sha256("alpha\nmore\n"),
    resolution: "RE_READ_REQUIRED",
  };
  assert.deepEqual([isError, text], [true, JSON.stringify(report)]);
  assert.equal(repo.read(".git/mfc/agent_trace.jsonl").trimEnd().split("\n").length, 1);
  for (const changes of [
    plan(rewrite(repo.path("a.txt"), "mine\n")),
    plan(move("a.txt", "c.txt")),
    plan(create("b.txt", "back\n")),
    { phases: [{ files: [remove("./a.txt")] }] },
    { refactors: [{ kind: "move-file", from: "x.js", to: "z.js" }] },
    "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-alpha\n+ALPHA\n",
    "*** Begin Patch\n*** Update File: a.txt\n@@\n-alpha\n+ALPHA\n*** End Patch\n",
    "a.txt\n<<<<<<< SEARCH\nalpha\n=======\nALPHA\n>>>>>>> REPLACE\n",
  ]) {
    await rejects(STALE, changes);
  }
  const mine = await succeeds("plan_changes", { changes: plan(rewrite("a.txt", "mine\n")) });
  assert.match(mine.warnings[0], /has changed since/);
  const theirs = await (await repo.open()).plan(SIMPLE);
  await refuses(STALE, "apply_changes", { planId: theirs.id });

  assert.ok((await call("read_files", { paths: ["b.txt"] })).isError);
  await read("a.txt");
  await refuses(STALE, "apply_changes", { planId: mine.planId });
  await succeeds("apply_changes", { planId: theirs.id });
  await lands(plan(create("b.txt", "back\n"), rewrite("y.js", "", { expectedHash: sha256(repo.read("y.js")) })));
  await lands(plan(rewrite("y.js", "1;\n")));
});

test("the agent's own writes make nothing stale, and hide nobody else's", async () => {
  const repo = makeRepo({ ...START, nine: NINE_LINES, ".gitattributes": "c.txt eol=crlf\n" });
  const { read, succeeds, lands, rejects } = await connect(repo);
  await read("a.txt", "nine");
  await lands(plan(move("a.txt", "c.txt")));
  const { planId } = await lands(plan(create("a.txt", "again\n"), rewrite("c.txt", "c\n")));
  await succeeds("undo_plan", { planId });
  await lands(plan(create("a.txt", "third\n"), rewrite("c.txt", "d\n")));

  const first = await lands(plan(edit("nine", "1", "one")));
  repo.commit({ nine: repo.read("nine").replace("9", "nine") });
  await succeeds("undo_plan", { planId: first.planId });
  await rejects(STALE, plan(rewrite("nine", NINE_LINES)));

  repo.script(".git/hooks/post-merge", "echo theirs >> a.txt");
  await lands(plan(rewrite("a.txt", "mine\n")));
  await rejects(STALE, plan(rewrite("a.txt", "mine again\n")));
});

test("files that no checkout has are read and guarded too", async () => {
  const repo = makeRepo();
  repo.git("branch", "other");
  repo.write({ "a.txt": "not on that branch\n" });
  const repository = await repo.open();
  const [{ text, hash }, missing] = await repository.read(["a.txt", "gone"], { branch: "other" });
  assert.deepEqual([text, hash, missing.error.code], ["alpha\n", sha256("alpha\n"), "FILE_MISSING"]);
  const options = { branch: "other", expectedHashes: { "a.txt": hash } };
  const { hashes } = await repo.lands(plan(edit("a.txt", "alpha", "ALPHA"), remove("b.txt")), options);
  assert.deepEqual(hashes, { "a.txt": sha256("ALPHA\n"), "b.txt": null });
  await repo.refuses(STALE, plan(rewrite("a.txt", "")), options);
});

test("an agent cannot bring commands, skip checks or change what names them", async () => {
  const repo = makeRepo({ ...START, "conf/v1/mfc.json": "{}", "tools/lint": "", "tools/other": "" });
  fs.symlinkSync("v1", repo.path("conf/current"));
  fs.symlinkSync("conf/current/mfc.json", repo.path(".mfcrc"));
  repo.script("git/hooks/pre-commit", "true");
  fs.symlinkSync("../../tools/lint", repo.path("git/hooks/commit-msg"));
  repo.commit();
  repo.git("config", "core.hooksPath", "git/hooks");
  repo.git("config", "include.path", "../team.gitconfig");
  const checks = ['touch "$BOX/ran"'];
  const repository = await repo.open();
  const configured = await repo.lands(plan(rewrite("conf/v1/mfc.json", '{"maxRetries": 1}')));
  const logged = [await repository.plan({ ...SIMPLE, checks }), await repository.plan(plan(remove(".mfcrc")))];
  const { lands, rejects, refuses } = await connect(repo);

  await rejects(REFUSED, { ...SIMPLE, checks });
  await rejects(
    REFUSED,
    `Here:\n\`\`\`yaml\nchecks: ['${checks[0]}']\nfiles: [{path: b.txt, operation: delete}]\n\`\`\`\n`,
  );
  await rejects(REFUSED, SIMPLE, { checks });
  await rejects(REFUSED, SIMPLE, { skipChecks: true });
  await refuses(REFUSED, "plan_changes", { changes: { ...SIMPLE, checks } });
  await refuses(REFUSED, "undo_plan", { planId: configured.planId });
  for (const { id } of logged) {
    await refuses(REFUSED, "apply_changes", { planId: id });
    assert.equal((await repository.show(id)).status, "planned");
  }
  await rejects(REFUSED, { refactors: [{ kind: "move-file", from: "conf/v1", to: "conf/v2" }] });
  await rejects(REFUSED, "*** Begin Patch\n*** Delete File: .mfcrc\n*** End Patch\n");
  await rejects(REFUSED, plan(remove(repo.path("x/../.mfcrc"))));
  await rejects(REFUSED, plan(remove("conf/current")));
  const files = [
    move(".mfcrc", "off"),
    create(".MFCRC", "{}"),
    create(".mfc\u200crc", "{}"),
    rewrite("conf/v1/mfc.json", "{}"),
    { path: "git/hooks/pre-commit", operation: "modify", executable: false },
    move("a.txt", "git/hooks/post-merge"),
    rewrite("tools/lint", "true"),
    create(".husky/pre-commit", "true"),
    create("lefthook.yml", ""),
    create("team.gitconfig", ""),
  ];
  const { problems } = (await rejects(REFUSED, plan(...files))).error;
  assert.equal(problems.filter(({ message }) => /decides which commands run/.test(message)).length, files.length);
  await lands(plan(rewrite("tools/other", "x"), create("conf/v1/more", ""), create("git/notes", "")));
  assert.equal(repo.read("../ran"), null);

  const trusted = await connect(repo, { args: ["--allow-commands"] });
  assert.match(JSON.stringify(await trusted.client.listTools()), /"skipChecks"/);
  await trusted.succeeds("apply_changes", { planId: logged[0].id });
  assert.equal(repo.read("../ran"), "");
  await trusted.lands({ ...plan(remove(".mfcrc")), checks: ["false"] }, { skipChecks: true });
});

test.run();
