import { block, diffOf, fence, lines, testCases } from "../support/formats.js";
import { testCasesInMemory } from "./in-memory.js";
import { test } from "../support/repo.js";

const F = { "src/f.js": "a\nb\n" };
const DONE = { "src/f.js": "A\nb\n" };
const CHANGE = block("a\n", "A\n");
const TWO = { "a.js": "a\n", "b.js": "a\n" };
const after = (prose) => `a.js\n${block("a\n", "a\nb\n")}\n${prose}\n${fence(CHANGE)}`;
const headings = [
  "`src/f.js`",
  "**src/f.js**",
  "### src/f.js",
  "File: `src/f.js`",
  "src/f.js:",
  "1. ./src/f.js",
  "src\\f.js",
  "Change `src/f.js` like this:",
  '<file path="src/f.js">',
  "[f.js](src/f.js)",
];

testCases({
  "prose that could mean either file": [TWO, after("Use what is in b.js:"), "INVALID_PLAN", /a\.js or for b\.js/],
  "an empty SEARCH never overwrites": [F, `src/f.js\n${block("", "new\n")}`, "FILE_EXISTS"],
  "a reply that mixes formats": [
    { ...F, g: "g\n" },
    `src/f.js\n${fence(CHANGE)}${fence(diffOf("g", "@@", "-g", "+G"), "diff")}`,
    { ...DONE, g: "G\n" },
  ],
  "another code block is reported, and not run": [
    F,
    `src/f.js\n${fence(CHANGE)}Run:\n${fence("touch ran\n", "sh")}`,
    DONE,
    /line 10 is not a change/,
  ],
});

testCasesInMemory({
  ...Object.fromEntries(
    headings.map((heading) => [`the path as ${heading}`, [F, `${heading}\n\n${fence(CHANGE, "js")}`, DONE]]),
  ),
  ...Object.fromEntries(
    ["Now update `b.js` to match:", "**b.js** (line 1)", "### b.js\n\nThe same here:"].map((prose) => [
      `a second file named by ${JSON.stringify(prose)}`,
      [TWO, after(prose), { "a.js": "a\nb\n", "b.js": "A\n" }],
    ]),
  ),
  "a file that is only mentioned is not the block's": [
    { ...TWO, "b.js": "other\n" },
    after("Add `user.name`, and import it from `b.js`:"),
    { "a.js": "A\nb\n" },
  ],
  ...Object.fromEntries(
    [
      "Ebenso bei `b.js`:",
      "### Änderung an b.js\n\nDasselbe:",
      "Comme pour a.js, modifiez b.js.",
      "然后修改b.js：",
    ].map((prose) => [
      `a block that fits two files, below ${JSON.stringify(prose)}`,
      [TWO, after(prose), "INVALID_PLAN", /a\.js or for b\.js/],
    ]),
  ),
  "a product's name is not a new file's": [
    F,
    `**n.js**\n\nAdd Node.js support:\n${block("", "n\n")}`,
    { "n.js": "n\n" },
  ],
  "a sentence is not a new file's name": [F, `Create the file src/n.js\n${block("", "n\n")}`, { "src/n.js": "n\n" }],
  "a block with other markers is not skipped": [
    F,
    `src/f.js\n${CHANGE}${CHANGE.toLowerCase()}`,
    "INVALID_PLAN",
    /line 7/,
  ],
  "the path inside the fence": [F, fence(`src/f.js\n${CHANGE}`, "js"), DONE],
  "the path as the fence's title": [F, fence(CHANGE, "js:src/f.js"), DONE],
  "Cline's markers and tags": [
    F,
    lines("<path>src/f.js</path>", "<diff>", "------- SEARCH", "a", "=======", "A", "+++++++ REPLACE", "</diff>"),
    DONE,
  ],
  "blocks apply in order, and prose is no path": [
    F,
    `src/f.js\n${CHANGE}\nThen:\n${block("A\nb\n", "c\n")}`,
    { "src/f.js": "c\n" },
  ],
  "names without a dot or with a space": [
    { Makefile: "a\n", "my notes.md": "a\n" },
    `Makefile\n${CHANGE}my notes.md\n${CHANGE}`,
    { Makefile: "A\n", "my notes.md": "A\n" },
  ],
  "an empty SEARCH creates, and later blocks edit that": [
    F,
    `LICENSE\n${block("", "a\n```\nb\n")}${CHANGE}`,
    { LICENSE: "A\n```\nb\n" },
  ],
  "an empty REPLACE deletes the lines": [F, `src/f.js\n${block("a\n", "")}`, { "src/f.js": "b\n" }],
  "a heading's underline is not the divider": [
    { r: "Title\n=====\n" },
    `r\n${block("Title\n=====\n", "T\n=====\n")}`,
    { r: "T\n=====\n" },
  ],
  "two lines that could be the divider": [
    { r: "Heading\n=======\n" },
    `r\n${block("Heading\n=======\n", "")}`,
    "INVALID_PLAN",
    /line 4 and line 5/,
  ],
  "no path at all": [F, CHANGE, "INVALID_PLAN", /names no file/],
  "a block with no end": [F, `src/f.js\n${CHANGE}<<<<<<< SEARCH\nb\n=======\nB`, "INVALID_PLAN", /cut off/],
  "a reply cut inside a marker": [F, `src/f.js\n${CHANGE}<<<<<<< SEA`, "INVALID_PLAN"],
  "a block with no beginning": [F, `src/f.js\n${CHANGE}b\n=======\nB\n>>>>>>> REPLACE\n`, "INVALID_PLAN", /line 10/],
  "a whole file in a fence is not skipped": [
    F,
    `src/f.js\n${fence(CHANGE)}\nsrc/new.js\n${fence("code\n", "js")}`,
    "INVALID_PLAN",
    /src\/new\.js/,
  ],
});

test.run();
