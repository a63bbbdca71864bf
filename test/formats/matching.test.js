import assert from "node:assert/strict";
import { block, diffOf, lines, testCases } from "../support/formats.js";
import { applyInMemory, testCasesInMemory } from "./in-memory.js";
import { create, edit, makeRepo, plan, rewrite, test } from "../support/repo.js";

const one = (text, search, replace, wanted, pattern) => [
  { f: text },
  plan(edit("f", search, replace)),
  /^[A-Z_]+$/.test(wanted) ? wanted : { f: wanted },
  pattern,
];
const PYTHON = lines("class A:", "    def f(self):", "        if x:", "            a()", "        b()");
const THREE = lines("function a() {", "  return 1;", "}", "function b() {", "  return 2;", "}");

testCases({
  "trailing space is overlooked, kept, and reported": one(
    "a  \nb\t\n",
    "a\nb\n",
    "a\nc\n",
    "a  \nc\n",
    /line 1, ignoring trailing space/,
  ),
  "a loose match keeps CRLF, the mark and the missing final newline": one(
    "\uFEFF\ta\r\n\tb",
    "  a\n  b\n",
    "  a\n  c\n  d\n",
    "\uFEFF\ta\r\n\tc\r\n\td",
  ),
  "a refusal shows the passage and what differs": one(
    "open\nwait(5)\nclose\n",
    "open\nwait(7)\n",
    "",
    "NO_MATCH",
    /> 2 \| wait\(5\)[^]*line 2 the change expects: wait\(7\)/,
  ),
});

testCasesInMemory({
  "new lines are shifted to fit": one(
    PYTHON,
    "if x:\n    a()\n",
    "if x:\n    if y:\n        a()\n",
    PYTHON.replace("a()", "if y:\n                a()"),
  ),
  "new lines are shifted out, too": one(
    "a(\n  b\n)\n",
    "    a(\n      b\n",
    "    a(\n      b,\n      c\n",
    "a(\n  b,\n  c\n)\n",
  ),
  "spaces become the file's tabs, at every depth": one(
    "f {\n\ta()\n}\n",
    "f {\n    a()\n",
    "f {\n    if {\n        a()\n    }\n",
    "f {\n\tif {\n\t\ta()\n\t}\n}\n",
  ),
  "tabs become the file's spaces": one(
    THREE,
    "\treturn 2;\n",
    "\tif (x) {\n\t\treturn 2;\n\t}\n",
    THREE.replace("return 2;", "if (x) {\n    return 2;\n  }"),
  ),
  "four spaces become the file's two, and a comment stays aligned": one(
    THREE,
    "function b() {\n    return 2;\n",
    "function b() {\n    /*\n     * Why\n     */\n    if (x)\n        return 2;\n",
    THREE.replace("return 2;", "/*\n   * Why\n   */\n  if (x)\n    return 2;"),
  ),
  "code that is nested otherwise is refused": one(
    PYTHON,
    "if x:\n    a()\n    b()\n",
    "if x:\n    c()\n",
    "NO_MATCH",
    /nested differently/,
  ),
  "typographic quotes and dashes match, and stay where the line does": one(
    "say(“a—b”)\nx\n",
    'say("a-b")\nx\n',
    'say("a-b")\ny\n',
    "say(“a—b”)\ny\n",
  ),
  "an exact match beats loose ones": one("\tgo()\n  go()\n", "  go()\n", "", "\tgo()\n"),
  "several loose matches are refused with their lines": one(
    "\tgo()\nx\n\t\tgo()\n",
    " go()\n",
    "",
    "AMBIGUOUS_MATCH",
    /lines 1, 3/,
  ),
  "overlapping matches are several": one("aaa\n", "aa", "b", "AMBIGUOUS_MATCH"),
  "all takes every loose match": [
    { f: "\tgo()\n\t\tgo()\n" },
    plan({ path: "f", operation: "modify", edits: [{ search: " go()\n", replace: " stop()\n", all: true }] }),
    { f: "\tstop()\n\t\tstop()\n" },
  ],
  "a CR that ends the file stays": one("\ta\nb\r", " a\n", " c\n", "\tc\nb\r"),
  "a heading is no placeholder": [
    { "n.md": "a\n" },
    plan(rewrite("n.md", "# Unchanged\n")),
    { "n.md": "# Unchanged\n" },
  ],
  "mixed endings stay on the lines that stay": one(
    "a\r\nb\nc\r\nd\r\n",
    "a\nb\nc\n",
    "a\nb\nC\n",
    "a\r\nb\nC\r\nd\r\n",
  ),
  "the passage is found with no line in common": one(THREE, "retrun 2", "", "NO_MATCH", /5 \|   return 2;/),
  "it says when the new text is already there": one(
    "one\nTWO is here\n",
    "two is here\n",
    "TWO is here\n",
    "NO_MATCH",
    /already there, at line 2/,
  ),
  "a block matches whole lines only": [{ f: "max = 1\n" }, `f\n${block("x = 1\n", "x = 2\n")}`, "NO_MATCH"],
  "context that lost its leading space does not shift new lines": [
    { f: THREE },
    diffOf("f", "@@", "function b() {", "+  log();", "  return 2;"),
    { f: THREE.replace("  return 2", "  log();\n  return 2") },
  ],
});

test("every failed edit of every file is reported at once", async () => {
  const repo = makeRepo({ f: "a\nb\nb\n", g: "c\n" });
  const edits = ["x", "a", "b"].map((search) => ({ search, replace: "y" }));
  const { error } = await repo.refuses("NO_MATCH", plan({ path: "f", operation: "modify", edits }, edit("g", "z", "")));
  assert.deepEqual(
    error.problems.map(({ message }) => message.slice(0, 9)),
    ["f: edit 1", "f: edit 3", "g: edit 1"],
  );
});

test("comments that stand for left-out code are refused, unless allowed", async () => {
  const repo = makeRepo({ f: THREE });
  const shortened = (line) => plan(rewrite("f", lines("function a() {", "  return 9;", "}", line)));
  for (const line of [
    "// ... rest unchanged ...",
    "# ... existing code ...",
    "  // ...",
    "/* Rest of the file remains the same */",
    "{/* … other routes … */}",
    "<!-- remaining content omitted for brevity -->",
    "function b() { /* unchanged */ }",
    "// (keep existing methods as is)",
    "... rest of the code unchanged ...",
    "function b() { // ... rest unchanged",
    "// Other methods...",
  ]) {
    assert.equal((await applyInMemory({ f: THREE }, shortened(line))).error?.code, "PLACEHOLDER", line);
  }
  for (const line of [
    "const { a, ...rest } = b;",
    "  ...rest,",
    "...",
    "// Wait for the rest of the file to load",
    "// Check for an existing user...",
    "// Merge with the existing code paths",
    "// ...rest",
  ]) {
    assert.equal((await applyInMemory({ f: THREE }, shortened(line))).error, undefined, line);
  }
  await repo.refuses("PLACEHOLDER", shortened("// ... rest unchanged ..."));
  await repo.refuses("PLACEHOLDER", `f\n${block("  return 2;\n", "  // ... existing code ...\n")}`);
  await repo.refuses("PLACEHOLDER", diffOf("f", "@@", "-  return 2;", "+  // ... existing code ..."));
  await repo.lands(plan(rewrite("f", `${THREE}// ... rest unchanged\n`), create("n", "// ... rest unchanged\n")));
  await repo.lands(plan(edit("f", "return 1", "return 3")));
  assert.equal(repo.mfc(["apply", "-", "--allow-placeholders"], { input: shortened("// ...") }).status, 0);
});

test("huge and repetitive files are matched, and refused, without a hang", async () => {
  const [same, half] = ["x\n".repeat(100_000), "a".repeat(2_500_000)];
  const repo = makeRepo({ f: `${same}end\n`, g: `${half}b${half}` });
  const needle = `${half.slice(0, 500_000)}b${half.slice(0, 500_000)}`;
  await repo.refuses(
    "NO_MATCH",
    plan(edit("f", `${" x\n".repeat(50_000)}y\n`, ""), edit("g", needle.replace("b", "c"), "")),
  );
  await repo.lands(plan(edit("f", `${" x\n".repeat(50_000)} end\n`, ""), edit("g", needle, "")));
  assert.deepEqual([repo.read("f").length, repo.read("g").length], [100_000, 4_000_000]);
});

test("hundreds of edits, exact and loose by turns, each see the ones before", async () => {
  const rows = Array.from({ length: 3000 }, (_, at) => `\tcall(${at});`);
  const repo = makeRepo({ f: rows.join("\r\n") });
  const edits = [];
  for (let at = 2999; at > 0; at -= 11) {
    edits.push(
      { search: `(${at - 1});\n\tcall(${at})`, replace: `(${at - 1});\n\tadd();\n\tnext(${at})` },
      { search: `    next(${at});\n`, replace: `    last(${at});\n    end(${at});\n` },
      { search: `end(${at})`, replace: "end()" },
    );
    rows[at] = `\tadd();\r\n\tlast(${at});\r\n\tend();`;
  }
  await repo.lands(plan({ path: "f", operation: "modify", edits }));
  assert.equal(repo.read("f"), rows.join("\r\n"));
  await repo.refuses("AMBIGUOUS_MATCH", diffOf("f", ...Array(300).fill("@@\n-\tend();\n+\tx();")));
});

test("an edit whose result would pass the limit is refused before it is built", async () => {
  const repo = makeRepo({ f: "x".repeat(1 << 20) });
  const edits = [{ search: "x", replace: "y".repeat(1000), all: true }];
  await repo.refuses("LIMIT_EXCEEDED", plan({ path: "f", operation: "modify", edits }));
});

test.run();
