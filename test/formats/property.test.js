import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { beginPatch, block, fence, lines } from "../support/formats.js";
import { readInput } from "./in-memory.js";
import { create, edit, makeRepo, outerEnvironment, plan, test } from "../support/repo.js";

const settings = (numRuns) => ({
  seed: Number(outerEnvironment.MFC_TEST_SEED ?? 1),
  numRuns: Number(outerEnvironment.MFC_TEST_CASES ?? numRuns),
  endOnFailure: true,
});

/** Few distinct lines make twins; the rest look like the formats' own syntax. */
const LINES = [
  "a",
  "a",
  "b",
  "  a",
  "\ta",
  "",
  " ",
  "}",
  "-- x",
  "++ x",
  "@@ -1 +1 @@",
  "\\ x",
  "```",
  "diff --git a b",
  "*** End Patch",
  "é",
  "\xc3\xa9",
  "\xef\xbb\xbf",
];
const line = fc
  .tuple(fc.constantFrom(...LINES), fc.constantFrom("\n", "\n", "\n", "\n", "\r\n", ""))
  .map((parts) => parts.join(""));
const pair = fc
  .array(fc.tuple(line, fc.constantFrom(0, 0, 0, 0, 0, 0, 1, 2)), { maxLength: 40, size: "max" })
  .map((rows) =>
    [1, 2].map((lacking) =>
      Buffer.from(rows.flatMap(([text, side]) => (side === lacking ? [] : text)).join(""), "latin1"),
    ),
  );

test("git's diff of any two files gives the exact bytes, with or without its blob ids", async () => {
  const repo = makeRepo();
  const property = fc.asyncProperty(
    fc.array(pair, { minLength: 12, maxLength: 12 }),
    fc.integer({ min: 1, max: 3 }),
    fc.boolean(),
    async (pairs, context, keepsIds) => {
      const side = (index) => Object.fromEntries(pairs.map((both, at) => [`f${at}`, both[index]]));
      repo.commit({ ...side(0), stamp: repo.head() });
      repo.write({ ...side(1), stamp: "" });
      const diff = execFileSync("git", ["diff", `-U${context}`], { cwd: repo.root, encoding: "latin1" });
      repo.git("restore", ".");
      // Without ids, only ASCII says which encoding it is in.
      const isAscii = pairs.flat().every((bytes) => bytes.every((byte) => byte < 128));
      await repo.lands(
        Buffer.from(
          keepsIds || !isAscii
            ? diff.replace(/^index .*/gm, keepsIds ? "$&" : "index 1234567..89abcde")
            : diff.replace(/^index .*\n/gm, ""),
          "latin1",
        ),
      );
      for (const [file, bytes] of Object.entries(side(1)))
        assert.equal(repo.read(file, "latin1"), bytes.toString("latin1"), file);
    },
  );
  await fc.assert(property, settings(25));
});

const FILES = { f: "one\ntwo\nthree\n", g: "four\n" };
const WHOLE = {
  plan: JSON.stringify(plan(edit("f", "two", "TWO"), create("n", "new\n")), null, 1),
  yaml: fence(
    lines("files:", "- path: f", "  operation: modify", "  content: |", "    TWO", "- path: g", "  operation: delete"),
    "yaml",
  ),
  diff: fence(
    lines(
      "diff --git a/f b/f",
      "--- a/f",
      "+++ b/f",
      "@@ -1,3 +1,3 @@",
      " one",
      "-two",
      "+TWO",
      " three",
      "--- a/g",
      "+++ /dev/null",
      "@@ -1 +0,0 @@",
      "-four",
    ),
    "diff",
  ),
  patch: beginPatch("*** Update File: f", "@@ one", "-two", "+TWO", "*** Add File: n", "+new"),
  blocks: fence(`f\n${block("two\n", "TWO\n")}g\n${block("four\n", "FOUR\n")}`),
};

test("input that is cut off anywhere is refused", async () => {
  const repository = await makeRepo(FILES).open();
  for (const text of Object.values(WHOLE)) {
    await assert.rejects(repository.plan(text.slice(0, text.length / 2)), { code: "INVALID_PLAN" });
    for (let end = 1; end < text.trimEnd().length; end += 1) {
      await assert.rejects(
        readInput(FILES, text.slice(0, end)),
        { code: "INVALID_PLAN" },
        JSON.stringify(text.slice(0, end)),
      );
    }
  }
});

test("mangled input lands whole or is refused with a cause and a hint", async () => {
  const repo = makeRepo(FILES);
  const start = repo.head();
  const insertion = fc.oneof(
    fc.constantFrom("", "\n", "\r", "\0", "@@", "-", "+", '"', "{", "```\n", "=======\n", "../"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const mangling = fc.array(fc.tuple(fc.nat(250), fc.nat(12), insertion), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(fc.constantFrom(...Object.values(WHOLE)), mangling, async (whole, changes) => {
    const text = changes.reduce(
      (so, [at, removed, added]) => so.slice(0, at % so.length) + added + so.slice((at % so.length) + removed),
      whole,
    );
    const { error, commit } = await repo.apply(Buffer.from(text));
    assert.equal(repo.status(), "");
    if (error) assert.ok(error.message && error.hint && repo.head() === start, JSON.stringify(error));
    if (commit) repo.git("reset", "-q", "--hard", start);
  });
  await fc.assert(property, settings(80));
});

test.run();
