import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { diffOf, fence, lines, testCases } from "../support/formats.js";
import { testCasesInMemory } from "./in-memory.js";
import { makeRepo, NINE_LINES, plan, test } from "../support/repo.js";

const F = { f: NINE_LINES };
const FIVE = { f: NINE_LINES.replace("5", "five") };
const TWINS = { f: lines("a()", "  x", "  y", "b()", "  x", "  y", "c()") };
const SECOND = { f: lines("a()", "  x", "  y", "b()", "  X", "  y", "c()") };
const twinHunk = (header) => [header, "-  x", "+  X", "   y"];

testCases({
  "counts too high, before another file": [
    { ...F, g: "g\n" },
    diffOf("f", "@@ -4,4 +4,4 @@", " 4", "-5", "+five", " 6") + diffOf("g", "@@", "-g", "+G"),
    { ...FIVE, g: "G\n" },
  ],
  "a new file that exists": [F, lines("--- /dev/null", "+++ b/f", "@@ -0,0 +1 @@", "+1"), "FILE_EXISTS"],
  "two names are a move": [F, lines("--- a/f", "+++ b/g", "@@", "-5", "+five"), { f: null, g: FIVE.f }],
  "a real folder named a": [
    { "a/f": "x\n", f: "x\n" },
    lines("--- a/f", "+++ a/f", "@@", "-x", "+y"),
    { "a/f": "y\n" },
  ],
  "a path out of the repository": [F, lines("--- /dev/null", "+++ b/../x", "@@", "+1"), "INVALID_PATH"],
  "a deletion of other content": [
    F,
    lines("--- a/f", "+++ /dev/null", "@@ -1 +0,0 @@", "-1"),
    "NO_MATCH",
    /more lines/,
  ],
});

testCasesInMemory({
  "counts too low": [F, diffOf("f", "@@ -4,1 +4,1 @@", " 4", "-5", "+five", " 6"), FIVE],
  "a blank context line without its space": [
    { f: "a\n\nb\n" },
    diffOf("f", "@@", " a", "", "-b", "+B"),
    { f: "a\n\nB\n" },
  ],
  "hunks out of order": [
    F,
    diffOf("f", "@@", "-8", "+B", "@@ ... @@", "-2", "+A"),
    { f: NINE_LINES.replace("8", "B").replace("2", "A") },
  ],
  "a list after the diff is prose": [
    F,
    `${diffOf("f", "@@ -5 +5 @@", "-5", "+five")}\n- Renamed it\n- Nothing else\n`,
    FIVE,
  ],
  "a hunk in a later fence goes on with the same file": [
    F,
    `${fence(diffOf("f", "@@", "-1", "+A"), "diff")}Then:\n${fence("@@\n-9\n+B\n", "diff")}`,
    { f: `A${NINE_LINES.slice(1, -2)}B\n` },
  ],
  "a hunk in a later fence is for the file that the prose names": [
    { "a.js": "x\n", "b.js": "x\n" },
    `${fence(diffOf("a.js", "@@", " x", "+y"), "diff")}And in \`b.js\`:\n${fence("@@\n-x\n+X\n", "diff")}`,
    { "a.js": "x\ny\n", "b.js": "X\n" },
  ],
  "a rule or a signature after a counted hunk is prose": [
    { ...F, g: "g\n" },
    `${diffOf("f", "@@ -5 +5 @@", "-5", "+five")}\n---\n\n${diffOf("g", "@@ -1 +1 @@", "-g", "+G")}-- \nJo\n`,
    { ...FIVE, g: "G\n" },
  ],
  "changed lines that look like a header": [
    { f: "x\n-- a\n" },
    diffOf("f", "@@ -1,2 +1,2 @@", " x", "--- a", "+++ b"),
    { f: "x\n++ b\n" },
  ],
  "files with no @@ line": [
    { ...F, g: "g\n" },
    diffOf("f", " 4", "-5", "+five") + diffOf("g", "-g", "+G"),
    { ...FIVE, g: "G\n" },
  ],
  "a fence that opens after text, or inside a longer one": [
    { ...F, g: "g\n" },
    `Here: ${fence(diffOf("f", "@@", "-5", "+five"), "diff")}\`\`\`\`md\n${fence(diffOf("g", "@@", "-g", "+G"))}\`\`\`\`\n`,
    { ...FIVE, g: "G\n" },
  ],
  "a hunk in a plain fence is not skipped": [
    F,
    fence(diffOf("f", "@@", "-5", "+five")) + fence("-6\n+six\n"),
    "INVALID_PLAN",
    /line 8.*no header/,
  ],
  "a path above a fence names the file": [
    { "d/f.js": "a\n" },
    `**d/f.js**\n${fence("@@\n-a\n+b\n", "diff")}`,
    { "d/f.js": "b\n" },
  ],
  "a line number picks a twin": [TWINS, diffOf("f", ...twinHunk("@@ -5,2 +5,2 @@")), SECOND],
  "a title picks a twin": [TWINS, diffOf("f", ...twinHunk("@@ b()")), SECOND],
  "the order of hunks picks a twin": [
    TWINS,
    diffOf("f", "@@", "-b()", "+B()", ...twinHunk("@@")),
    { f: SECOND.f.replace("b", "B") },
  ],
  "twins with nothing to tell them apart": [TWINS, diffOf("f", ...twinHunk("@@")), "AMBIGUOUS_MATCH", /lines 2, 5/],
  "a number far from both twins tells nothing": [
    TWINS,
    diffOf("f", ...twinHunk("@@ -90,2 +90,2 @@")),
    "AMBIGUOUS_MATCH",
  ],
  "the same hunk twice": [F, diffOf("f", "@@", " 4", "+x", " 5", "@@", " 4", "+x", " 5"), "NO_MATCH", /same lines/],
  "an insertion by number alone": [{ f: "a\r\nb\r\n" }, diffOf("f", "@@ -1,0 +2 @@", "+x"), { f: "a\r\nx\r\nb\r\n" }],
  "an insertion that does not say where": [F, diffOf("f", "@@", "+x"), "NO_MATCH", /does not say where/],
  "an LF diff on a CRLF file with no final newline": [
    { f: "a\r\nb" },
    diffOf("f", "@@ -1,2 +1,3 @@", " a", " b", "+c"),
    { f: "a\r\nb\r\nc" },
  ],
  "a loose hunk can add the final newline": [
    { f: "\ta" },
    diffOf("f", "@@", "-  a", "\\ No newline at end of file", "+  a"),
    { f: "\ta\n" },
  ],
  "a new file, with and without /dev/null": [
    F,
    lines("--- /dev/null", "+++ b/n", "@@", "+1", "", "+2") + diffOf("m", "@@ -0,0 +1 @@", "+3"),
    { n: "1\n\n2\n", m: "3\n" },
  ],
  "a new file with a line that lacks its +": [
    F,
    fence(lines("--- /dev/null", "+++ n", "@@", "+1", "2")),
    "INVALID_PLAN",
    /line 6/,
  ],
  "a backup's name is not": [
    F,
    lines("--- f.orig\t2026-01-02 03:04:05", "+++ f\t2026-01-02 03:04:06", "@@", "-5", "+five"),
    FIVE,
  ],
  "a left-out binary file": [
    F,
    lines("diff --git a/f b/f", "index 1234567..89abcde 100644", "Binary files a/f and b/f differ"),
    "INVALID_PLAN",
    /--binary/,
  ],
  "a merge's diff": [F, lines("diff --cc f", "@@@ -1 -1 +1 @@@"), "INVALID_PLAN", /combined/],
  "stray hunk lines after prose": [
    F,
    `${diffOf("f", "@@", "-5", "+five")}\nAnd also\n\n-6\n+six\n`,
    "INVALID_PLAN",
    /line 9/,
  ],
  "a fence that never closes": [F, `\`\`\`diff\n${diffOf("f", "@@", "-5", "+fi")}`, "INVALID_PLAN", /cut off/],
  "patch in a plan, with or without headers": [
    { ...F, g: "g\n", h: "h\n" },
    plan(
      ...Object.entries({ f: diffOf("other", "@@ -5,9 +5,9 @@", "-5", "+five"), g: "@@\n-g\n+G", h: "-h\n+H\n" }).map(
        ([path, patch]) => ({ path, operation: "modify", patch }),
      ),
    ),
    { ...FIVE, g: "G\n", h: "H\n" },
  ],
  "patch in a plan with no hunk": [
    F,
    plan({ path: "f", operation: "modify", patch: "five" }),
    "INVALID_PLAN",
    /patch of f/,
  ],
});

const gitBytes = (repo, ...args) => execFileSync("git", args, { cwd: repo.root });
const noise = (seed) => Buffer.from(Array.from({ length: 3000 }, (_, at) => (at * at * seed) % 251));
const LONG = Array.from({ length: 30 }, (_, at) => `line ${at}\n`).join("");

/** A repository at its first commit, with a second on the branch `next` that holds all of git's extensions. */
function everyKindOfChange() {
  const files = {
    moved: LONG,
    copied: LONG.toUpperCase(),
    gone: "gone\n",
    mode: "m\n",
    typed: "t\n",
    open: "a\nb",
    crlf: "a\r\nb\r\n",
  };
  const repo = makeRepo({
    ...files,
    latin: Buffer.from("é\n", "latin1"),
    delta: noise(1),
    oldbin: noise(2),
    "sp ace": "1\n",
    sql: "-- a\nb\n",
  });
  fs.symlinkSync("one", repo.path("link"));
  repo.commit();
  repo.git("switch", "-qc", "next");
  repo.write({
    moved: null,
    gone: null,
    typed: null,
    link: null,
    oldbin: null,
    "d/moved": `${LONG}more\n`,
    copy: files.copied,
    copied: `first\n${files.copied}`,
  });
  repo.write({
    open: "a\nb\n",
    crlf: "a\nb\r\nc",
    latin: Buffer.from("è\n", "latin1"),
    delta: Buffer.concat([noise(1), Buffer.of(0)]),
    newbin: noise(3),
  });
  repo.write({ empty: "", "sp ace": "2\n", 'q"uo\\te\té': "*** Begin Patch\n<<<<<<< SEARCH\n```\n", sql: "++ a\nb\n" });
  fs.chmodSync(repo.path("mode"), 0o755);
  for (const name of ["link", "typed"]) fs.symlinkSync("two", repo.path(name));
  fs.mkdirSync(repo.path("sub"));
  repo.git("update-index", "--add", "--cacheinfo", `160000,${repo.head()},sub`);
  repo.commit();
  repo.git("switch", "-q", "main");
  return repo;
}

for (const flags of [
  ["-M", "-C"],
  ["--no-renames", "--no-prefix", "--full-index"],
  ["-U0", "-B", "-M"],
]) {
  test(`git diff ${flags.join(" ")} gives the same tree, there and back`, async () => {
    const repo = everyKindOfChange();
    const [old, next] = ["main", "next"].map((name) => repo.git("rev-parse", `${name}^{tree}`));
    for (const [from, to] of [
      [old, next],
      [next, old],
    ]) {
      await repo.lands(gitBytes(repo, "diff", "--binary", ...flags, from, to));
      assert.deepEqual([repo.git("rev-parse", "HEAD^{tree}"), repo.status()], [to, ""]);
    }
  });
}

test("a diff's plan can be printed and applied later", () => {
  const repo = everyKindOfChange();
  const { stdout } = repo.mfc(["plan", "-", "--json"], {
    input: gitBytes(repo, "diff", "--binary", "-C", "main", "next"),
  });
  assert.equal(repo.mfc(["apply", "-"], { input: stdout }).status, 0);
  assert.equal(repo.git("diff", "next"), "");
});

test("a series of mails is one commit, with their messages and the first author", async () => {
  const repo = makeRepo({ f: LONG, g: "g\n" });
  repo.git("switch", "-qc", "next");
  repo.write({ n: "1\n", f: `top\n${LONG}` });
  repo.git("add", "-A");
  const subject = `Übersetze ${"a long subject ".repeat(6)}end`;
  repo.git(
    "commit",
    "-qm",
    `${subject}\n\nWhy.\n- a point\n+ another`,
    "--author=Tést, Jo <a@example.com>",
    "--date=2020-01-02T03:04:05+0100",
  );
  repo.git("mv", "f", "moved");
  repo.commit({ n: "2\n", g: null, temporary: "t\n" }, "Second");
  repo.commit({ moved: `top\n${LONG}end\n`, g: "again\n", temporary: null }, "Third");
  repo.git("switch", "-q", "main");
  await repo.lands(gitBytes(repo, "format-patch", "--stdout", "--cover-letter", "main..next"));
  assert.equal(repo.git("diff", "next"), "");
  assert.equal(
    repo.git("log", "-1", "--format=%an|%ae|%aI|%cn"),
    "Tést, Jo|a@example.com|2020-01-02T03:04:05+01:00|Test",
  );
  assert.ok(
    repo.git("log", "-1", "--format=%B").startsWith(`${subject}\n\nWhy.\n- a point\n+ another\n\nSecond\n\nThird\n`),
  );
});

test("diff -ruN, and a coloured diff", async () => {
  const repo = makeRepo({ f: "1\n", gone: "g\n" });
  repo.write({ "../old/f": "1\n", "../old/gone": "g\n", "../new/f": "2\n", "../new/n": "n\n" });
  const { stdout } = spawnSync("diff", ["-ruN", "old", "new"], { cwd: repo.beside(""), encoding: "utf8" });
  await repo.lands(stdout);
  assert.deepEqual(
    ["f", "gone", "n"].map((file) => repo.read(file)),
    ["2\n", null, "n\n"],
  );
  await repo.lands(gitBytes(repo, "diff", "--color", "HEAD", "HEAD~"));
  assert.equal(repo.git("diff", "HEAD~2"), "");
});

test("a diff speaks of stored bytes, whatever the disk has", async () => {
  const repo = makeRepo({ ".gitattributes": "f eol=crlf\ng filter=upper\n" });
  repo.git("config", "filter.upper.clean", "tr a-z A-Z");
  repo.git("config", "filter.upper.smudge", "tr A-Z a-z");
  repo.commit({ f: "a\r\nb\r\n", g: "low\n" });
  repo.write({ f: "a\r\nc\r\n", g: "lower\n" });
  const diff = gitBytes(repo, "diff");
  repo.git("restore", ".");
  await repo.lands(diff);
  assert.deepEqual(
    [repo.blob("HEAD:f"), repo.read("f"), repo.blob("HEAD:g"), repo.read("g")],
    ["a\nc\n", "a\r\nc\r\n", "LOWER\n", "lower\n"],
  );
});

test("a diff from an older version applies where git would put it, but not to another binary", async () => {
  const repo = makeRepo({ f: LONG, bin: noise(1) });
  repo.write({ f: LONG.replace("line 20", "twenty"), bin: noise(2) });
  const [text, binary] = ["f", "bin"].map((file) => gitBytes(repo, "diff", "--binary", file));
  repo.commit({ f: `new\n${LONG}`, bin: noise(3) });
  await repo.refuses("NO_MATCH", binary);
  await repo.lands(text);
  assert.equal(repo.read("f"), `new\n${LONG.replace("line 20", "twenty")}`);
});

test.run();
