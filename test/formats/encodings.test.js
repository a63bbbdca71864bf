import assert from "node:assert/strict";
import { beginPatch, block, diffOf, fence, lines, testCases } from "../support/formats.js";
import { testCasesInMemory } from "./in-memory.js";
import { create, edit, makeRepo, plan, test } from "../support/repo.js";

const F = { "d/f": "é\nold\n" };
const JSON_PLAN = `${JSON.stringify(plan(edit("d/f", "old", "nüe"), create("n", "1\n2\n")), null, 2)}\n`;
const CLEAN = {
  JSON: JSON_PLAN,
  YAML: lines(
    "files:",
    "  - path: d/f",
    "    operation: modify",
    "    edits:",
    "      - {search: old, replace: nüe}",
    "  - path: n",
    "    operation: create",
    "    content: |",
    "      1",
    "      2",
  ),
  diff:
    diffOf("d/f", "@@ -1,2 +1,2 @@", " é", "-old", "+nüe") +
    lines("--- /dev/null", "+++ b/n", "@@ -0,0 +1,2 @@", "+1", "+2"),
  "Begin Patch": beginPatch("*** Update File: d/f", " é", "-old", "+nüe", "*** Add File: n", "+1", "+2"),
  "SEARCH/REPLACE": `d/f\n${block("old\n", "nüe\n")}n\n${block("", "1\n2\n")}`,
};
const crlf = (text) => text.replaceAll("\n", "\r\n");
const SAVED = {
  "as it is": (text) => text,
  "with CRLF and a mark": (text) => `\uFEFF${crlf(text)}`,
  "in UTF-16": (text) => Buffer.from(`\uFEFF${crlf(text)}`, "utf16le"),
  "in big-endian UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
  "in prose": (text) => `Here it is:\n\n${text}\nThat is all.\n`,
  "in a fence, among prose with brackets": (text) =>
    `[Note] note: {see below}\n\n${fence(text, "text")}\n- One point\n`,
  "in a heredoc": (text) => fence(`apply <<'EOF'\n${text}EOF\n`, "bash"),
  "indented in a list": (text) => `1. Do this:\n${fence(text).replace(/^(?=.)/gm, "   ")}`,
  "with backslashes": (text) =>
    text.replace("d/f", text === JSON_PLAN ? ".\\\\d\\\\f" : "d\\f").replace("b/d/f", "b/d\\f"),
};

const savedCase = (input) => [F, Buffer.from(input), { "d/f": "é\nnüe\n", n: "1\n2\n" }];
const savedCases = Object.entries(CLEAN).flatMap(([format, text]) =>
  Object.entries(SAVED).map(([how, save]) => [`${format} ${how}`, savedCase(save(text))]),
);

const yaml = (...rest) => lines("files:", "- path: n", "  operation: create", ...rest);
testCases({
  "YAML in UTF-16 lands": savedCase(SAVED["in UTF-16"](CLEAN.YAML)),
  "operations as people spell them": [
    F,
    [
      { ...edit("./d/f", "old", "new"), operation: "update" },
      { ...create("n", ""), operation: "CREATE" },
    ],
    { "d/f": "é\nnew\n", n: "" },
  ],
  "a name that really has a backslash": [{ "a\\b": "1" }, plan(edit("a\\b", "1", "2")), { "a\\b": "2" }],
  "YAML's faults have lines": [F, `Plan:\n\n${fence(yaml("  content: a: b"), "yaml")}`, "INVALID_PLAN", /line 7/],
});

testCasesInMemory({
  ...Object.fromEntries(savedCases),
  "YAML takes what looks like a number for text": [
    F,
    `---\n${yaml("  content: 010", "  executable: false", "featureId: 1.50")}`,
    { n: "010" },
  ],
  "a plan may hold other formats as content": [
    F,
    yaml("  content: |", "    *** Begin Patch", "    ```"),
    { n: "*** Begin Patch\n```\n" },
  ],
  "a misspelt first key is not prose": [
    F,
    `mesage: x\n${yaml("  content: x")}`,
    "INVALID_PLAN",
    /did you mean "message"/,
  ],
  "a second YAML document is not skipped": [
    F,
    `${yaml("  content: x")}---\nchecks: [exit 1]\n`,
    "INVALID_PLAN",
    /line 5.*second document/,
  ],
  "text that lost its indentation is not prose": [
    F,
    yaml("  content: |", "    a", "", "b = 1", "    c"),
    "INVALID_PLAN",
    /line 7/,
  ],
  "a YAML list of files": [F, lines("- path: n", "  operation: create", "  content: x"), { n: "x" }],
  "one file, with null for what it leaves out": [F, create("n", "x", { edits: null, reason: null }), { n: "x" }],
  "a guard that is null": [F, plan(edit("d/f", "old", "x", { expectedHash: null })), "INVALID_PLAN", /expectedHash/],
  "prose that only opens like a plan": [
    F,
    `Shift by 1 << BITS\nfiles: ${"# ".repeat(50)}\nNone.\n\n${diffOf("d/f", "@@", "-old", "+new")}`,
    { "d/f": "é\nnew\n" },
  ],
  "a plan's faults have the reply's lines": [
    F,
    `Here:\n${fence(JSON_PLAN.replace('"create"', '"make"'))}`,
    "INVALID_PLAN",
    /line 18/,
  ],
  "a brace that closes too early": [
    F,
    `Here:\n{"files": [${JSON.stringify(create("n", ""))}]}, ${JSON.stringify(create("m", ""))}]}`,
    "INVALID_PLAN",
  ],
  "two plans": [F, fence(JSON_PLAN) + fence(JSON_PLAN), "INVALID_PLAN", /another change/],
  ...Object.fromEntries(
    Object.entries(CLEAN).map(([format, text]) => [
      `${format} in UTF-16 with no mark`,
      [F, Buffer.from(text, "utf16le"), "INVALID_PLAN", /line 1.*byte order mark/],
    ]),
  ),
  "a plan that is not UTF-8": [F, Buffer.from(JSON_PLAN, "latin1"), "INVALID_PLAN", /line 10.*UTF-8/],
  "a Latin-1 change to a UTF-8 file": [
    F,
    Buffer.from(`d/f\n${block("old\n", "nüe\n")}`, "latin1"),
    "ENCODING_MISMATCH",
  ],
  "a package.json in the reply is no plan": [
    { ...F, "package.json": '{"files": ["dist"]}\n' },
    "Your package.json has:\n" + fence('{"files": ["dist"]}\n', "json") + CLEAN.diff,
    { "d/f": "é\nnüe\n", n: "1\n2\n" },
  ],
  "prose alone": [F, "I could not do that.\n", "INVALID_PLAN", /holds no change/],
});

test("--format reads that format alone", () => {
  const repo = makeRepo(F);
  const input = fence(JSON_PLAN) + fence(diffOf("d/f", "@@", "-old", "+diff"));
  assert.match(
    repo.mfc(["apply", "-", "--format", "begin-patch"], { input }).stderr,
    /no change in the format begin-patch/,
  );
  assert.equal(repo.mfc(["apply", "-", "--format", "diff"], { input }).status, 0);
  assert.deepEqual([repo.read("d/f"), repo.read("n")], ["é\ndiff\n", null]);
});

test.run();
