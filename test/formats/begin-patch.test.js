import { beginPatch, lines, testCases } from "../support/formats.js";
import { testCasesInMemory } from "./in-memory.js";
import { test } from "../support/repo.js";

const update = (...body) => beginPatch("*** Update File: f", ...body);
const F = { f: "x\nmid\nx\n" };
const CLASSES = lines(
  "class A:",
  "    def run(self):",
  "        pass",
  "class B:",
  "    def run(self):",
  "        pass",
);
const IN_B = { f: CLASSES.replace(/pass\n$/, "go()\n") };

testCases({
  "add, delete, move and update in one patch": [
    { f: "1\n", g: "2\n", h: "3\n" },
    beginPatch(
      "*** Add File: d/n",
      "+a",
      "+",
      "",
      "*** Delete File: g",
      "*** Update File: f",
      "*** Move to: e",
      "-1",
      "+one",
      "*** Update File: h",
      "*** Move to: i",
    ),
    { "d/n": "a\n\n", f: null, g: null, h: null, e: "one\n", i: "3\n" },
  ],
  "a first hunk with a twin takes the first, and says so": [F, update("-x", "+y"), { f: "y\nmid\nx\n" }, /line 3 too/],
  "add never overwrites": [F, beginPatch("*** Add File: f", "+new"), "FILE_EXISTS"],
  "move never overwrites": [{ ...F, g: "" }, update("*** Move to: g"), "FILE_EXISTS"],
});

testCasesInMemory({
  "an exact hunk is the next after the last": [F, update("@@", "-mid", "+MID", "@@", "-x", "+y"), { f: "x\nMID\ny\n" }],
  "a loose hunk with a twin is refused": [F, update("- x", "+y"), "AMBIGUOUS_MATCH"],
  "a hunk above the one before is refused": [
    { f: "a\nb\n" },
    update("-b", "+B", "@@", "-a", "+A"),
    "NO_MATCH",
    /above the hunk before/,
  ],
  "hunks may share context": [{ f: "a\nb\nc\n" }, update("-a", "+A", " b", "@@", " b", "-c", "+C"), { f: "A\nb\nC\n" }],
  "stacked anchors": [
    { f: CLASSES },
    update("@@ class B", "@@     def run(self):", "-        pass", "+        go()"),
    IN_B,
  ],
  "stacked anchors that are named again stay in their class": [
    { f: CLASSES.replace("pass", "a()\n        pass") },
    update(
      ...["a()", "pass"].flatMap((old) => ["@@ class A:", "@@     def run(self):", `-        ${old}`, "+        b()"]),
    ),
    { f: CLASSES.replace("pass", "b()\n        b()") },
  ],
  "habits from other formats": [
    F,
    beginPatch("*** Update File: `f` ***", "--- a/f", "+++ b/f", "@@ ... @@", "-mid", "+y"),
    { f: "x\ny\nx\n" },
  ],
  "lines after the end are not skipped": [F, `${update("-mid", "+y")}-x\n+z\n`, "INVALID_PLAN", /line 6/],
  "an anchor repeated as context": [
    { f: CLASSES },
    update("@@ class B:", " class B:", "     def run(self):", "-        pass", "+        go()"),
    IN_B,
  ],
  "an anchor that fits twice, loosely": [
    { f: CLASSES },
    update("@@ def run(self):", "-        pass", "+        go()"),
    "AMBIGUOUS_MATCH",
  ],
  "an anchor's own section beats an exact twin beyond it": [
    { f: "a:\n  x\nb:\n    x\n" },
    update("@@ a:", "-    x", "+    y"),
    { f: "a:\n  y\nb:\n    x\n" },
  ],
  "an anchor that is not there": [F, update("@@ nowhere", "-x", "+y"), "NO_MATCH", /@@ line/],
  "added lines go after the anchor, or at the end": [
    { f: "a\n\nb" },
    update("@@ a", "+1", "", "@@", "+2", ""),
    { f: "a\n1\n\nb\n2" },
  ],
  "End of File must be the end": [F, update("-mid", "+y", "*** End of File"), "NO_MATCH", /not at the end/],
  "padded markers, and line numbers that mean nothing": [
    F,
    lines(" *** Begin Patch ", "  *** Update File: f ", "@@ -9,1 +9,1 @@", "-mid", "+y", " *** End Patch "),
    { f: "x\ny\nx\n" },
  ],
  "a padded end after a plain beginning": [
    F,
    lines("*** Begin Patch", "*** Update File: f", "-mid", "+y", " *** End Patch", "Done."),
    { f: "x\ny\nx\n" },
  ],
  "delete then add rewrites a file": [F, beginPatch("*** Delete File: f", "*** Add File: f", "+new"), { f: "new\n" }],
  "two patches build on each other": [
    F,
    `${beginPatch("*** Add File: n", "+1")}and\n${beginPatch("*** Update File: n", "-1", "+2")}`,
    { n: "2\n" },
  ],
  "an update after a delete": [
    F,
    beginPatch("*** Delete File: f", "*** Update File: f", "-x"),
    "INVALID_PLAN",
    /deleted above/,
  ],
  "an update with nothing in it": [F, update(), "INVALID_PLAN", /changes nothing/],
  "a patch with no file": [F, beginPatch(), "INVALID_PLAN", /no file/],
  "an unknown marker": [F, update("-mid", "*** Rename File: g", "+y"), "INVALID_PLAN", /line 4/],
  "a patch with no end": [F, lines("*** Begin Patch", "*** Update File: f", "-mid", "+y"), "INVALID_PLAN", /cut off/],
});

test.run();
