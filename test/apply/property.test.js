// For a longer search: MFC_TEST_CASES=2000 MFC_TEST_SEED=7 node scripts/test.mjs property
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { clash, EXECUTABLE, FILE, LINK, predict } from "../support/plan-model.js";
import { makeRepo, outerEnvironment, test } from "../support/repo.js";

const CASES = Number(outerEnvironment.MFC_TEST_CASES ?? 50);
const SEED = Number(outerEnvironment.MFC_TEST_SEED ?? 1);

// So few names that files and folders often want the same one. `*.log` is ignored.
const PATHS = ["a", "a/x", "a/y", "a/x/z", "b", "b/x", "b/x.log", "c", "d/é f", "d/g", "e.log", "e.log/x", "f", "g"];
const TEXTS = ["one\n", "one\ntwo\n", "two\none", "one one\n", ""];
const TARGETS = ["a", "b/x", "../nowhere"];

const anyPath = fc.constantFrom(...PATHS);
const text = fc.constantFrom(...TEXTS);
const entry = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ mode: fc.constantFrom(FILE, FILE, EXECUTABLE), text }, { noNullPrototype: true }),
  },
  fc.record({ mode: fc.constant(LINK), text: fc.constantFrom(...TARGETS) }, { noNullPrototype: true }),
);

/** A way to pick a path once the commit is known: mostly one that suits the operation. */
const choice = fc.record({ at: fc.nat(99), isWild: fc.constantFrom(false, false, false, false, false, true) });
const newText = fc.oneof(
  fc.record({ content: text }),
  fc.record({ content: text, executable: fc.boolean() }),
  fc.record({ symlink: fc.constantFrom(...TARGETS) }),
);
const alteration = fc.oneof(
  newText,
  fc.record({ executable: fc.boolean() }),
  fc.constant({ edits: [{ search: "one", replace: "1" }] }),
);
const step = (operation, fields) => fc.record({ operation: fc.constant(operation), from: choice, to: choice, fields });

const scenario = fc.record({
  committed: fc.array(fc.tuple(anyPath, entry), { minLength: 2, maxLength: 10, size: "max" }),
  dirt: fc.array(
    fc.record({
      file: anyPath,
      becomes: fc.oneof(entry, entry, fc.constantFrom("nothing", "folder")),
      isStaged: fc.boolean(),
    }),
    { maxLength: 4 },
  ),
  steps: fc.array(
    fc.oneof(
      step("create", newText),
      step("modify", alteration),
      step("delete", fc.constant({})),
      step("rename", fc.oneof(fc.constant({}), alteration)),
    ),
    { minLength: 1, maxLength: 4 },
  ),
  check: fc.constantFrom(undefined, undefined, "true", "false"),
  writer: fc.constantFrom("nodegit", "git"),
});

function planFor(steps, head) {
  const pick = ({ at, isWild }, suitable) =>
    isWild || suitable.length === 0 ? PATHS[at % PATHS.length] : suitable[at % suitable.length];
  const untouched = new Set(head.keys());
  const occupied = new Set(head.keys());
  return steps.map(({ operation, from, to, fields }) => {
    const source = operation === "create" ? undefined : pick(from, [...untouched]);
    untouched.delete(source);
    if (operation !== "modify") occupied.delete(source);
    if (operation === "modify" || operation === "delete") return { path: source, operation, ...fields };
    const file = pick(
      to,
      PATHS.filter((name) => ![...occupied].some((other) => other === name || clash(other, name))),
    );
    occupied.add(file);
    return { path: file, operation, ...(source && { from: source }), ...fields };
  });
}

/** Puts something at a path, in place of whatever stands there or in its way. */
function put(repo, file, what) {
  for (const other of PATHS.filter((name) => file.startsWith(`${name}/`))) {
    if (fs.lstatSync(repo.path(other), { throwIfNoEntry: false })?.isDirectory() === false)
      fs.unlinkSync(repo.path(other));
  }
  const target = repo.path(file);
  fs.rmSync(target, { recursive: true, force: true });
  if (what === "nothing") return;
  fs.mkdirSync(what === "folder" ? target : path.dirname(target), { recursive: true });
  if (what.mode === LINK) fs.symlinkSync(what.text, target);
  else if (what.mode) fs.writeFileSync(target, what.text, { mode: what.mode === FILE ? 0o644 : 0o755 });
}

const blobId = (content) => createHash("sha1").update(`blob ${content.length}\0${content}`).digest("hex");
const TEXT_OF = new Map(
  [...TEXTS, ...TEXTS.map((old) => old.replace("one", "1")), ...TARGETS].map((known) => [blobId(known), known]),
);

function stateOf(repo) {
  const listing = (...args) =>
    new Map(
      [...repo.git(...args).matchAll(/(\d{6}) (?:blob )?(\w{40})(?: 0)?\t([^\0]+)/g)].map(([, mode, id, file]) => [
        file,
        { mode, text: TEXT_OF.get(id) ?? id },
      ]),
    );
  const disk = new Map();
  const folders = new Set();
  const walk = (folder) => {
    for (const name of fs.readdirSync(repo.path(folder)).filter((found) => found !== ".git")) {
      const file = path.join(folder, name);
      const stat = fs.lstatSync(repo.path(file));
      if (stat.isSymbolicLink()) disk.set(file, { mode: LINK, text: fs.readlinkSync(repo.path(file)) });
      else if (stat.isFile()) disk.set(file, { mode: stat.mode & 0o100 ? EXECUTABLE : FILE, text: repo.read(file) });
      else walk(file);
    }
    if (folder !== "") folders.add(folder);
  };
  walk("");
  return { head: listing("ls-tree", "-rz", "HEAD"), index: listing("ls-files", "-z", "--stage"), disk, folders };
}

function arrange({ committed, dirt, writer }) {
  const repo = makeRepo({});
  repo.write({ ".git/info/exclude": "*.log\n" });
  fs.appendFileSync(repo.path(".git/config"), `[mfc]\nobjectWriter = ${writer}\n`);
  for (const [file, what] of committed) put(repo, file, what);
  repo.git("add", "--all", "--force");
  repo.git("commit", "-qm", "start");
  for (const { file, becomes, isStaged } of dirt) {
    put(repo, file, becomes);
    if (isStaged) repo.git("update-index", ...(becomes.mode ? ["--add", "--replace"] : ["--force-remove"]), file);
  }
  return repo;
}

const OBSTRUCTIONS = ["UNCOMMITTED_CHANGES", "FILE_IN_THE_WAY", "INVALID_PATH"];
const CODES = {
  misfit: [...OBSTRUCTIONS, "INVALID_PLAN", "FILE_EXISTS", "FILE_MISSING", "NOT_A_FILE", "NO_MATCH", "AMBIGUOUS_MATCH"],
  blocked: OBSTRUCTIONS,
  failed: ["CHECK_FAILED"],
  unchanged: [undefined],
  landed: [undefined],
};

test("any plan on any dirty checkout ends as exactly the modelled result, or exactly the start", async () => {
  const endings = [];
  const property = fc.asyncProperty(scenario, async (given) => {
    const repo = arrange(given);
    const start = stateOf(repo);
    const parent = repo.head();
    const files = planFor(given.steps, start.head);
    const { ending, state } = predict(start, files, given.check !== "false");
    endings.push(ending);

    const { error, commit } = await repo.apply({ files }, { checks: given.check ? [given.check] : [] });
    const story = `${JSON.stringify(files)} should end as "${ending}", and gave ${JSON.stringify(error)}`;
    assert.ok(CODES[ending].includes(error?.code), story);
    assert.deepEqual(stateOf(repo), state);
    const refs = repo.git("for-each-ref", "--format=%(refname) %(objectname) %(parent)");
    assert.equal(refs, `refs/heads/main ${ending === "landed" ? `${commit} ` : ""}${parent}`);
    assert.deepEqual(repo.leftovers(), []);
    fs.rmSync(repo.root, { recursive: true });
  });
  await fc.assert(property, { seed: SEED, numRuns: CASES });
  const share = (ending) => endings.filter((other) => other === ending).length / endings.length;
  assert.ok(share("landed") > 0.2 && ["misfit", "blocked", "failed"].every(share), "the cases are too one-sided");
});

test.run();
