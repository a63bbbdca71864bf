// What the scripted model does. A step's `hears` must be in the request that it answers, and its `first` runs before it.
import assert from "node:assert/strict";
import { Sandbox } from "../../lib/sandbox.mjs";

export const PROJECT = {
  ".mfcrc": '{ "checks": ["node test.mjs"] }\n',
  "test.mjs": [
    'import { TAX } from "./tax.mjs";',
    "if (TAX > 1) console.log(`a rate of ${TAX} is too high`);",
    "process.exitCode = TAX > 1 ? 1 : 0;\n",
  ].join("\n"),
  "notes.txt": "one\n",
};
const [WRONG, RIGHT] = ["export const TAX = 20;", "export const TAX = 0.2;"];
const REASON = /a rate of 20 is too high/;

function mfc(repo, ...args) {
  const { status, stdout, stderr } = repo.mfc(args);
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

function assertLanded(repo, worktree) {
  assert.equal(repo.git("rev-list", "--count", "main"), "2");
  assert.equal(repo.git("show", "--name-only", "--format=", "main"), "tax.mjs");
  assert.deepEqual([repo.read("tax.mjs"), worktree.head()], [`${RIGHT}\n`, repo.head()]);
}

const correctedAfterTurn = ({ create, replace }, file) => [
  { call: create(file, WRONG) },
  { say: "Done." },
  { hears: REASON, call: replace(file, WRONG, RIGHT) },
  { say: "Corrected." },
];

/** Each sets the repository up, and gives where the agent starts, its steps, and the test of the outcome. */
export const SCENES = {
  "a failure goes back at the end of the turn, and the fix lands": {
    play(repo, name, tools) {
      mfc(repo, "hooks", "install", "--agent", name, "--land");
      const worktree = new Sandbox(mfc(repo, "start", "tax"));
      const steps = correctedAfterTurn(tools, worktree.path("tax.mjs"));
      return { cwd: worktree.root, steps, verify: () => assertLanded(repo, worktree) };
    },
  },

  "the same through land_changes": {
    play(repo, _name, tools) {
      const worktree = new Sandbox(mfc(repo, "start", "tax"));
      const [file, land] = [worktree.path("tax.mjs"), tools.mfc("land_changes", { message: "Add tax" })];
      const steps = [
        { call: tools.create(file, WRONG) },
        { call: land },
        { hears: REASON, call: tools.replace(file, WRONG, RIGHT) },
        { call: land },
        { say: "Landed." },
      ];
      return { cwd: worktree.root, steps, verify: () => assertLanded(repo, worktree) };
    },
  },

  "--worktree gets its worktree from start": {
    only: "claude",
    play(repo, name, tools) {
      mfc(repo, "hooks", "install", "--agent", name, "--land");
      const worktree = new Sandbox(`${repo.root}.worktrees/tax`);
      const steps = correctedAfterTurn(tools, worktree.path("tax.mjs"));
      return { cwd: repo.root, args: ["--worktree", "tax"], steps, verify: () => assertLanded(repo, worktree) };
    },
  },

  "the guard's denial reaches the model alone": {
    only: "claude",
    play(repo, _name, tools) {
      mfc(repo, "hooks", "install", "--claude");
      const file = repo.path("notes.txt");
      const steps = [
        { call: tools.read(file) },
        { first: () => repo.write({ "notes.txt": "one\ntwo\n" }), call: tools.replace(file, "one", "ONE") },
        { hears: /^(?!.*guard could not run).*STALE_FILE/s, say: "It has changed." },
      ];
      return { cwd: repo.root, steps, verify: () => assert.equal(repo.read("notes.txt"), "one\ntwo\n") };
    },
  },
};
