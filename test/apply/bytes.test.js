import assert from "node:assert/strict";
import { edit, makeRepo, plan, rewrite, test, testBothWriters } from "../support/repo.js";

const latin1 = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const edits = (...list) => ({ operation: "modify", edits: list });

/** Name: the file, the change, and the file afterwards. */
const CASES = {
  "crlf-edit": ["a\r\nb\r\n", edit("", "a\nb", "a\nx\nb"), "a\r\nx\r\nb\r\n"],
  "crlf-in-the-edit": ["a\nb\n", edit("", "a\r\nb", "a\r\nx\r\nb"), "a\nx\nb\n"],
  "crlf-search-starts-with-newline": ["a\r\nb\r\n", edit("", "\nb", ""), "a\r\n"],
  "crlf-rewrite": ["a\r\n", rewrite("", "x\ny\n"), "x\r\ny\r\n"],
  "mixed-rewrite-is-literal": ["a\r\nb\n", rewrite("", "x\ny\n"), "x\ny\n"],
  "mixed-untouched-lines": ["a\r\nb\nc\r\nd\n", edit("", "d", "D"), "a\r\nb\nc\r\nD\n"],
  "base64-is-literal": ["\uFEFFa\r\n", { operation: "modify", contentBase64: btoa("x\n") }, "x\n"],
  "bom-edit": ["\uFEFFa\n", edit("", "a", "b"), "\uFEFFb\n"],
  "bom-rewrite": ["\uFEFFa\n", rewrite("", "b\n"), "\uFEFFb\n"],
  "bom-not-doubled": ["\uFEFFa\n", rewrite("", "\uFEFFb\n"), "\uFEFFb\n"],
  "no-final-newline": ["a\nb", edit("", "a", "x"), "x\nb"],
  "latin-1": [latin1("n=1 \xe9\xff"), edit("", "n=1", "n=2"), latin1("n=2 \xe9\xff")],
  "utf-16le": [utf16("é\r\nb\r\n"), edit("", "é\n", "ü\nx\n"), utf16("ü\r\nx\r\nb\r\n")],
  "utf-16be": [utf16("a\n").swap16(), rewrite("", "ü\n"), utf16("ü\n").swap16()],
  "literal-replacement": ["a.*(b)\n", edit("", ".*(b)", "$&$1\\n"), "a$&$1\\n\n"],
  all: ["x x\nx\n", edits({ search: "x", replace: "xx", all: true }), "xx xx\nxx\n"],
  "in-order": ["a\n", edits({ search: "a", replace: "b" }, { search: "b", replace: "c" }), "c\n"],
};

testBothWriters("line endings, BOMs, encodings and untouched bytes survive", async () => {
  const cases = Object.entries(CASES);
  const repo = makeRepo(Object.fromEntries(cases.map(([name, [before]]) => [name, before])));
  await repo.lands(plan(...cases.map(([name, [, change]]) => ({ ...change, path: name }))));
  for (const [name, [, , after]] of cases) {
    assert.deepEqual([name, repo.read(name, "latin1")], [name, Buffer.from(after).toString("latin1")]);
  }
  assert.equal(repo.status(), "");
});

test("non-ASCII text is refused in a file that is not UTF-8", async () => {
  const repo = makeRepo({ f: latin1("caf\xe9\n") });
  await repo.refuses("ENCODING_MISMATCH", plan(edit("f", "caf", "thé")));
  await repo.refuses("ENCODING_MISMATCH", plan(rewrite("f", "thé\n")));
});

test("every edit that fails is reported, and several matches with their lines", async () => {
  const repo = makeRepo({ f: "x\ny\nx\n", g: "g\n" });
  const { error } = await repo.refuses(
    "AMBIGUOUS_MATCH",
    plan(
      { path: "f", ...edits({ search: "x", replace: "" }, { search: "y", replace: "" }, { search: "q", replace: "" }) },
      edit("g", "h", ""),
    ),
  );
  assert.deepEqual(
    error.problems.map(({ file, code }) => [file, code]),
    [
      ["f", "AMBIGUOUS_MATCH"],
      ["f", "NO_MATCH"],
      ["g", "NO_MATCH"],
    ],
  );
  assert.match(error.problems[0].message, /lines 1, 3/);
});

test.run();
