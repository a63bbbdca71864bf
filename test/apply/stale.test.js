import assert from "node:assert/strict";
import fs from "node:fs";
import { StaleWriteError } from "git-mfc";
import {
  create,
  edit,
  makeRepo,
  move,
  NINE_LINES,
  plan,
  remove,
  rewrite,
  sha256,
  SIMPLE,
  test,
} from "../support/repo.js";

const ALPHA = sha256("alpha\n");
const guarded = plan(rewrite("a.txt", "x\n", { expectedHash: ALPHA }));
const ledger = (repo, file = ".git/mfc/agent_trace.jsonl") =>
  repo
    .read(file)
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const report = (repo, expected, actual, file = "a.txt") => ({
  error_type: "STALE_FILE",
  file_path: repo.path(file),
  expected_hash: expected,
  actual_hash: actual,
  resolution: "RE_READ_REQUIRED",
});

test("the whole output is the five keys, and the ledger gains one line each time", () => {
  const repo = makeRepo();
  repo.write({ "a.txt": "other\n" });
  const expected = report(repo, ALPHA, sha256("other\n"));
  for (const flags of [[], ["--json"]]) {
    const { status, stdout, stderr } = repo.mfc(["apply", "-", ...flags], { input: guarded });
    assert.deepEqual([status, stdout, stderr], [3, `${JSON.stringify(expected)}\n`, ""]);
  }
  const records = repo.mfc(["log", "--json"]).json.toReversed();
  const lines = ledger(repo);
  assert.deepEqual(
    lines,
    records.map(({ planId }, index) => ({
      format: 1,
      timestamp: lines[index].timestamp,
      plan_id: planId,
      ...expected,
    })),
  );
  assert.deepEqual(
    records.map(({ status }) => status),
    ["failed", "failed"],
  );
});

test("staleness is judged before anything else, and every stale file is recorded", async () => {
  const repo = makeRepo();
  repo.write({ "a.txt": "other\n", "b.txt": null, n: "in the way" });
  const files = [
    create("n", ""),
    edit("a.txt", "absent", "", { expectedHash: ALPHA }),
    move("b.txt", "c", { expectedHash: sha256("beta\n") }),
  ];
  const error = await repo.refuses("STALE_FILE", plan(...files));
  const expected = [report(repo, ALPHA, sha256("other\n")), report(repo, sha256("beta\n"), "DELETED", "b.txt")];
  assert.ok(error instanceof StaleWriteError);
  assert.deepEqual(JSON.parse(JSON.stringify(error)), expected[0]);
  assert.deepEqual((await (await repo.open()).log())[0].staleFiles, expected);
  assert.equal(ledger(repo).length, 2);
});

test("a hash may be in upper case or prefixed, a link's is of its target, and times never matter", async () => {
  const repo = makeRepo();
  fs.symlinkSync("b.txt", repo.path("l"));
  repo.commit();
  fs.utimesSync(repo.path("a.txt"), 0, 0);
  await repo.lands(
    plan(
      rewrite("a.txt", "x\n", { expectedHash: `sha256:${ALPHA.toUpperCase()}` }),
      remove("l", { expectedHash: sha256("b.txt") }),
    ),
  );
});

test("a file is judged again just before landing", async () => {
  const repo = makeRepo();
  const head = repo.head();
  await assert.rejects(
    repo.apply(guarded, { checks: ['echo late > "$BOX/repo/a.txt"'] }),
    report(repo, ALPHA, sha256("late\n")),
  );
  assert.deepEqual([repo.head(), repo.read("a.txt"), ledger(repo).length], [head, "late\n", 1]);
  assert.equal((await (await repo.open()).log())[0].status, "rolled_back");
});

test("with a base, a planned file that has changed since is stale, and others do not matter", async () => {
  const repo = makeRepo();
  const base = repo.head().slice(0, 8);
  repo.commit({ "b.txt": "newer\n", n: "n\n" });
  const stale = async (change) => (await repo.refuses("STALE_FILE", { base, files: [change] })).toJSON();
  assert.deepEqual(await stale(edit("b.txt", "newer", "")), report(repo, sha256("beta\n"), sha256("newer\n"), "b.txt"));
  assert.deepEqual(await stale(create("n", "")), report(repo, "ABSENT", sha256("n\n"), "n"));
  await repo.refuses("UNKNOWN_COMMIT", { ...SIMPLE, base: "--all" });
  await repo.lands({ ...SIMPLE, base });
});

test("a plan and a dry run record hashes, so applying them later notices a change", async () => {
  const repo = makeRepo({ "a.txt": NINE_LINES });
  const repository = await repo.open();
  const source = plan(edit("a.txt", "1", "one"));
  const planned = await repository.plan(source);
  const { planId } = await repository.apply(source, { dryRun: true });
  repo.commit({ "a.txt": `${NINE_LINES}more\n` });
  for (const id of [planned.id, planId]) await repo.staysPut("STALE_FILE", () => repository.applyById(id));
  await repo.refuses("STALE_FILE", JSON.stringify(planned));
});

test("a commit during the checks is merged by edits, but never overwritten by whole content", async () => {
  const commitOnce = 'cd "$BOX/repo"; grep -q mine a.txt || { echo mine >> a.txt; git commit -qam mine; }';
  const edited = makeRepo();
  await edited.lands(SIMPLE, { checks: [commitOnce] });
  assert.equal(edited.read("a.txt"), "ALPHA\nmine\n");
  for (const change of [rewrite("a.txt", "blind\n"), remove("a.txt")]) {
    const repo = makeRepo();
    await assert.rejects(
      repo.apply(plan(change), { checks: [commitOnce] }),
      report(repo, ALPHA, sha256("alpha\nmine\n")),
    );
    assert.equal(repo.blob("HEAD:a.txt"), "alpha\nmine\n");
  }
});

test("on a branch that is not checked out, the hash is of what a checkout would write", async () => {
  const repo = makeRepo({ "a.txt": "alpha\n", ".gitattributes": "*.txt eol=crlf\n" });
  repo.git("branch", "side");
  const options = { branch: "side" };
  assert.deepEqual(await (await repo.open()).hash(["a.txt"], options), { "a.txt": sha256("alpha\r\n") });
  await repo.refuses("STALE_FILE", guarded, options);
  await repo.lands(plan(rewrite("a.txt", "x\n", { expectedHash: sha256("alpha\r\n") })), options);
});

test("the ledger goes to .orchestration, or where .mfcrc says, and survives a cut-off line", async () => {
  const repo = makeRepo();
  repo.write({ "a.txt": "other\n", ".orchestration/agent_trace.jsonl": '{"cut":' });
  await assert.rejects(repo.apply(guarded), StaleWriteError);
  const [cut, added] = repo.read(".orchestration/agent_trace.jsonl").split("\n");
  assert.deepEqual([cut, JSON.parse(added).error_type], ['{"cut":', "STALE_FILE"]);
  repo.write({ ".mfcrc": '{"ledger": "../logs/stale.jsonl"}' });
  await assert.rejects(repo.apply(guarded), StaleWriteError);
  assert.equal(ledger(repo, "../logs/stale.jsonl").length, 1);
});

test("hash takes paths from the current folder, and names a missing file", () => {
  const repo = makeRepo({ "a.txt": "alpha\n", "d/-x": "x" });
  repo.write({ "d/untracked": "u" });
  const { json } = repo.mfc(["hash", "--json", "../a.txt", "untracked", "--", "-x"], { cwd: "d" });
  assert.deepEqual(json, { "../a.txt": ALPHA, untracked: sha256("u"), "-x": sha256("x") });
  assert.equal(repo.mfc(["-C", repo.root, "hash", "a.txt"], { cwd: ".." }).stdout, `${ALPHA}  a.txt\n`);
  const missing = repo.mfc(["hash", "ghost"]);
  assert.deepEqual([missing.status, /ghost/.test(missing.stderr)], [4, true]);
});

test.run();
