import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fence, lines } from "../support/formats.js";
import { makeRepo, scratchFolder, test } from "../support/repo.js";
import { source } from "../support/source.js";

const { orderTasks, readTaskList, tidyPath } = source;

const yaml = (...body) => `${fence(lines(...body), "yaml")}\n`;
const task = (id, ...more) => yaml(`id: ${id}`, "action: CREATE", `file: ${id}.txt`, ...more);
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");
const GENERATOR = {
  ".mfcrc": JSON.stringify({ generator: { command: "sh generate.sh", output: "worktree" } }),
  "generate.sh": 'cat > /dev/null; echo made > "made-$$.txt"\n',
};

async function dryRun(list) {
  const file = path.join(scratchFolder(), "tasks.md");
  fs.writeFileSync(file, list);
  return (await makeRepo(GENERATOR).open()).build(file, { dryRun: true });
}

/** The parts of a dry run's answer that need no repository. */
async function readInMemory(list) {
  const { tasks, warnings } = readTaskList(Buffer.from(list));
  const ordered = orderTasks(tasks).map((one) => ({ ...one, file: one.file && tidyPath(one.file) }));
  const skipped = ordered.filter(({ isDone }) => isDone).map((done) => ({ ...done, status: "skipped" }));
  return { tasks: ordered.filter(({ isDone }) => !isDone), skipped, warnings };
}

/** Declares a test in memory for each case. The first runs in a dry run too, and the others do so in a slow test. */
function testLists(verb, cases, check) {
  for (const [title, given] of Object.entries(cases)) test(`${verb}: ${title}`, () => check(readInMemory, given));
  const [first, ...others] = Object.values(cases);
  test(`a dry run ${verb} the first of those lists`, () => check(dryRun, first));
  test.slow(`a dry run ${verb} the other lists`, async () => {
    for (const given of others) await check(dryRun, given);
  });
}

/** Such as `T-2 UPDATE a.ts after T-1 done`. */
const summary = ({ id, action, file, dependsOn, status }) =>
  [id, action, file, dependsOn.length > 0 && `after ${dependsOn.join()}`, status === "skipped" && "done"]
    .filter(Boolean)
    .join(" ");

const TWO = task("A", "status: Complete") + yaml("id: B", "action: modify", "file: .\\src\\b.ts", "depends_on: [A]");
const TWO_READ = ["A CREATE A.txt done", "B UPDATE src/b.ts after A"];

/** Each is `[list, its tasks in execution order, a pattern for the warnings?]`. */
const READ = {
  "YAML blocks, past front matter, other YAML and checklists": [
    `---\nid: list\nstatus: pending\n---\n${yaml("id: settings", "port: 80")}${TWO}## Checklist\n\n- [ ] 1. Ship\n`,
    TWO_READ,
  ],
  "a BOM and CRLF": [`\uFEFF${TWO.replaceAll("\n", "\r\n")}`, TWO_READ],
  "UTF-16": [utf16(TWO), TWO_READ],
  "an id without its zeros": [
    task("T-015") + task("T-016", "depends_on: [T-15]"),
    ["T-015 CREATE T-015.txt", "T-016 CREATE T-016.txt after T-015"],
    /T-15.*T-015/,
  ],
  "boxes that have a section each": [
    lines("- [x] T1 Shelves", "- [ ] T2 Books", "", "### T1: Shelves", "Of oak.", "", "### T2: Books", "**File**: `b`"),
    ["T2 b", "T1 done"],
  ],
  "boxes with fields, under a phase": [
    lines(
      "## Phase 1: Rooms",
      "- [x] **T1** Hall",
      "  - **Action**: Paint it",
      "- [ ] **T2** Attic",
      "  - **Path**: `a.ts`",
    ),
    ["T2 a.ts after T1", "T1 done"],
  ],
  "steps that are all ticked, and a list of files": [
    lines(
      "### Task 1: Hall",
      "- [x] **Step 1: Paint**",
      "### Task 2: Attic",
      "**Files:**",
      "- Create: `a`",
      "- Test: `t`",
    ),
    ["2 a", "1 done"],
  ],
  "an action that is a sentence, and no dependencies with a remark": [
    lines("### T1: Hall", "**File**: `h`", "**Action**: Paint the walls", "**Dependencies**: None (see T9)."),
    ["T1 h"],
  ],
  "Task Master's JSON, with a task that is set aside": [
    JSON.stringify({
      tasks: [
        { id: 1, status: "deferred" },
        { id: 2, dependencies: [3] },
        { id: 3, title: "Hall" },
      ],
    }),
    ["3", "2 after 3", "1 done"],
    /deferred/,
  ],
  "a list in one block, with ids that look like numbers": [
    yaml("- id: 1.10", "  file: a", "  depends_on: [007]", "- id: 007", "  file: b"),
    ["007 b", "1.10 a after 007"],
  ],
  "tasks in a comment or in a template are not tasks": [
    `<!--\n${task("X")}-->\n\n\`\`\`\`yaml\nid: A\nfile: a.md\ncode_template: |\n  \`\`\`yaml\n  id: Y\n  file: y\n  \`\`\`\n\`\`\`\`\n`,
    ["A a.md"],
  ],
  "invalid YAML is repaired": [
    task("A", "pass_criteria:", "  - [ ] It: works", "validation:", '  command: "grep "a b" A.txt"'),
    ["A CREATE A.txt"],
    /A \(line 6\).*repaired/,
  ],
  "tasks on one file keep their order, even when the first has to wait": [
    yaml("- {id: A, file: f, depends_on: [C]}", "- {id: B, file: ./f}", "- {id: C, file: g}"),
    ["C g", "A f after C", "B f after A"],
  ],
  "a declared dependency beats the order on a file": [
    yaml("- {id: A, file: f, depends_on: [B]}", "- {id: B, file: f}", "- {id: C, file: f}"),
    ["B f", "A f after B", "C f after A"],
  ],
  "headings, with fields in each style": [
    lines("### T-1: One", "- **Action**: create", "- **File**: a.ts", "- **Validation**: The file exists", "") +
      lines("### T-2: Two", "**File:** `b.ts` (new)", "**Depends On:** T-1", "#### Checklist", "- [ ] Works", "") +
      lines("### T-3: Three", "| Field | Value |", "|-|-|", "| **Action** | VERIFY |", "| **Status** | Done |", "") +
      lines("### T-4: Four", "Only prose."),
    ["T-1 CREATE a.ts", "T-2 b.ts after T-1", "T-3 VERIFY done", "T-4"],
    /not checked: The file exists/,
  ],
  "a table with a range, and sections that tell more": [
    lines("| ID | Action | File | Depends |", "|-|-|-|-|", "| A-1 | CREATE | `a` | - |", "| A-2 | CREATE | | None |") +
      lines("| A-3 | UPDATE | `c.ts` - mount | |", "| A-4 | VERIFY | Run `true` | A-1 to A-3 |", "") +
      lines("### A-2: Second", "**File:** b.ts"),
    ["A-1 CREATE a", "A-2 CREATE b.ts", "A-3 UPDATE c.ts", "A-4 VERIFY after A-1,A-2,A-3"],
  ],
  "spec-kit": [
    lines("## Phase 1", "- [ ] T001 [P] Set up Node.js per docs/plan.md", "- [ ] T002 [P] [US1] Model in src/u.py") +
      lines("- [ ] T003 Join them in `src/`", "## Phase 2", "- [ ] T004 [P] Test in t/a.py (depends on T001-T002)") +
      lines("- [ ] T005 [P] Document it", "## Validation Checklist", "- [ ] All is well"),
    ["T001", "T002 src/u.py", "T003 after T001,T002", "T004 t/a.py after T001,T002,T003", "T005 after T003"],
  ],
  "Kiro, nested or flat": [
    lines("- [ ] 1. Models", "  - [x] 1.1 User", "    - _Requirements: 2.1_", "  - [ ]* 1.2 Tests") +
      lines("- [ ] 2. Routes", "- [-] 2.1 Create `src/r.ts`", "- [ ] 3. Wire up"),
    ["1.1 done", "1.2 after 1.1", "2.1 src/r.ts after 1.2", "3 after 2.1"],
  ],
  "a Kiro parent whose only children are optional tests is a task": [
    lines("- [ ] 1. Parser", "  - Read numbers", "- [ ]* 1.1 Property test"),
    ["1", "1.1 after 1"],
  ],
  "a finished task does not free the one after it": [
    lines("- [ ] 1. a", "- [x] 2. b", "- [ ] 3. c"),
    ["1", "2 after 1 done", "3 after 2,1"],
  ],
  "a dependency on a later checkbox makes no cycle": [
    lines("- [ ] T001 a (depends on T002)", "- [ ] T002 b"),
    ["T002", "T001 after T002"],
  ],
  "no-break spaces": [
    "- [ ] T001 a\n- [ ] T002 b in c/d.py\n".replaceAll(" ", "\u00A0"),
    ["T001", "T002 c/d.py after T001"],
  ],
  "a plain checklist": [
    lines("- [x] One", "  - [x] BUS-001: a detail", "- [ ] Two", "## E2E Tests", "- [ ] Three"),
    ["line-1 done", "line-3 after line-1", "line-5 after line-3"],
    /no ids/,
  ],
  "a checkbox without an id is kept": [
    lines("- [ ] T001 a", "- [ ] TXXX b"),
    ["T001", "line-2 after T001"],
    /has no id/,
  ],
};
testLists("reads", READ, async (read, [list, wanted, pattern]) => {
  const { tasks, skipped, warnings } = await read(list);
  assert.deepEqual(
    tasks.map(summary),
    wanted.filter((line) => !line.endsWith(" done")),
  );
  assert.deepEqual(
    skipped.map(summary),
    wanted.filter((line) => line.endsWith(" done")),
  );
  if (pattern) assert.match(warnings.join("\n"), pattern);
});

test("a command is kept as it was written", async () => {
  const commands = ["[ -f a ]", "[ -f a ] && echo OK", "! grep a b", "true", "echo a: b"];
  const { tasks } = await dryRun(commands.map((run, at) => task(at, "validation:", `  command: ${run}`)).join(""));
  assert.deepEqual(
    tasks.map(({ validations }) => validations[0].command),
    commands,
  );
});

/** Each is `[list, code, the line of each problem, a pattern for the first]`. */
const REFUSED = {
  "no task": ["# Notes\n\nSoon.\n", "INVALID_TASKS", [1], /no task/],
  "Latin-1": [Buffer.from(`${task("A")}# Café\n`, "latin1"), "INVALID_TASKS", [7], /neither UTF-8/],
  "UTF-16 with no mark": [Buffer.from(task("A"), "utf16le"), "INVALID_TASKS", [1], /byte order mark/],
  "a duplicate id": [task("A") + task("A"), "INVALID_TASKS", [8], /duplicate id.*line 2/],
  "an unknown id": [task("T-015") + task("T-016", "depends_on: [T-0155]"), "MISSING_DEPENDENCY", [11], /T-015\?/],
  "a cycle": [task("A", "depends_on: B") + task("B", "depends_on: A"), "CIRCULAR_DEPENDENCY", [2], /A → B → A/],
  "an unclosed fence": [`${task("A")}\`\`\`yaml\nid: B\n`, "INVALID_TASKS", [7], /never closed/],
  "a fence that swallows the next": [
    `\`\`\`yaml\nid: A\nfile: a\n\n${task("B")}`,
    "INVALID_TASKS",
    [1, 5],
    /still open/,
  ],
  "a template that ends its fence": [
    task("A", "code_template: |", "  ```sh", "  ls", "  ```") + task("B"),
    "INVALID_TASKS",
    [1, 9],
    /ended early/,
  ],
  "a row cut off from its table": [
    lines("| ID | File |", "|-|-|", "| A-1 | a |", "", "| A-2 | b |"),
    "INVALID_TASKS",
    [5],
    /not part of a table/,
  ],
  "every problem at once": [
    yaml("id: A", "action: CRAETE", "file: a") + task("B", "file: again") + task("C", "depends_on: [B, Z]"),
    "INVALID_TASKS",
    [3, 11, 18],
    /did you mean CREATE/,
  ],
};
testLists("refuses", REFUSED, async (read, [list, code, places, pattern]) => {
  const error = await read(list).catch((thrown) => thrown);
  assert.equal(error.code, code);
  assert.match(error.message, pattern);
  assert.deepEqual(
    error.problems.map(({ line }) => line),
    places,
  );
  assert.ok(error.problems.every(({ at, hint }) => at && hint));
});

/** `«before|after»` marks what a build changes. */
const TICKED = {
  "YAML statuses":
    yaml("- id: A", '  status: "«pending|complete»" # soon', "  requirements: [pending]") +
    yaml("- {id: B, status: complete, file: b}", "- {id: C, requirements: [c]}"),
  "fields and a table":
    lines("| ID | Task | Status |", "|-|-|-|", "| T-1 | a | «[ ]|[x]» |", "| T-2 | b | «☐|☑» |") +
    lines("", "### T-1: a", "- **Status**: «In Progress|Done»", "- [ ] A checklist"),
  "spec-kit": lines("- [X] T001 a", "- «[ ]|[X]» T002 b", "## Checklist", "- [ ] Reviewed"),
  "Kiro, with its parents": lines("- «[ ]|[x]» 1. a", "  - [x] 1.1 b", "  - «[ ]|[x]» 1.2 c"),
};
for (const [at, [title, marked]] of Object.entries(TICKED).entries()) {
  test(`ticks: ${title}`, async () => {
    const save = [(text) => Buffer.from(text), (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`), utf16][
      at % 3
    ];
    const [before, after] = ["$1", "$2"].map((side) => save(marked.replace(/«([^|]*)\|([^»]*)»/g, side)));
    const repo = makeRepo({ ...GENERATOR, "tasks.md": before });
    await (await repo.open()).build(repo.path("tasks.md"));
    assert.equal(repo.read("tasks.md", "latin1"), after.toString("latin1"));
    assert.equal(repo.status(), "");
  });
}

/** Each is `[command, expected, whether it passes]`. */
test("a heading's mark may stand first, after its id or last", async () => {
  const done = [
    "✔️ Task 1: A",
    "Task 1: ✅ A",
    "Task 1: A ✔️",
    "Task 1: A ✓",
    "**Task 1: A ✅**",
    "Task 1: A - ✅ DONE",
    "Task 1: A ✅ (in May)",
    "Task 1: A [x]",
    "Task 1: A (done)",
    "Task 1: A [COMPLETE]",
    "Task 1: A :white_check_mark:",
  ];
  const open = ["Task 1: A ⬜", "Task 1: Mark it as done", "Task 1: Show a ✓ when saved", "Task 1: Read items[x]"];
  for (const heading of [...done, ...open]) {
    const { tasks, skipped } = await readInMemory(`## ${heading}\nFile: \`a.js\`\n`);
    assert.deepEqual(
      skipped.map(({ id, title }) => [id, title]),
      done.includes(heading) ? [["1", "A"]] : [],
      heading,
    );
    assert.equal(tasks.length + skipped.length, 1);
  }
});

const JUDGED = [
  ["echo OK; exit 1", "OK", false],
  ["echo a, b", "exit code 0, stdout contains 'a, b'", true],
  ["echo 9; echo 2", "at least 3", false],
  ["echo 41", ">= 40 tasks", true],
  ["echo 30", "3", false],
  ["exit 3", "exit code 3", true],
  ["true", "exit code 3", false],
  ["true", "all 5 tests pass", true],
];
for (const [command, expected, passes] of JUDGED) {
  test(`\`${command}\` ${passes ? "meets" : "does not meet"} "${expected}"`, async () => {
    const list = task("A", "code_template: a", `validation: ${JSON.stringify({ command, expected })}`);
    const repo = makeRepo({ "tasks.md": list });
    await (await repo.open()).build(repo.path("tasks.md"));
    assert.equal(repo.read("A.txt"), passes ? "a" : null);
  });
}

test.run();
