// What the scripted model does. A step's `hears` must be in the request that it answers, and its `first` runs before it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Sandbox } from "../../lib/sandbox.mjs";

export const PROJECT = {
  ".mfcrc": '{ "checks": ["node test.mjs"] }\n',
  "test.mjs": [
    // It passes until there is a tax, since no agent is sent back for a check that fails on the target too.
    'const { TAX } = await import("./tax.mjs").catch(() => ({ TAX: 0 }));',
    "if (TAX > 1) console.log(`a rate of ${TAX} is too high`);",
    "process.exitCode = TAX > 1 ? 1 : 0;\n",
  ].join("\n"),
  "notes.txt": "one\n",
};
const [WRONG, RIGHT] = ["export const TAX = 20;", "export const TAX = 0.2;"];
const REASON = /a rate of 20 is too high/;
const RULE = /Land: (<|&lt;|\\u003c)commit subject/;
const FINISHED = "The tax is in.\n\n**Land: Add tax**";
/** The prompt of a subagent, by which its requests are known. */
export const DELEGATED = "Do the delegated part.";

function mfc(repo, ...args) {
  const { status, stdout, stderr } = repo.mfc(args);
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

const subjects = (repo) => repo.git("log", "--format=%s", "main").split("\n").slice(0, -1);
const assertNothingLanded = (repo) => assert.deepEqual(subjects(repo), []);

function assertLanded(repo, worktree) {
  assert.deepEqual(subjects(repo), ["Add tax"]);
  assert.equal(repo.git("show", "--name-only", "--format=", "main"), "tax.mjs");
  assert.deepEqual([repo.read("tax.mjs"), worktree.head()], [`${RIGHT}\n`, repo.head()]);
}

function connected(repo, name) {
  mfc(repo, "hooks", "install", "--agent", name, "--land", "--wait");
  return repo;
}

const started = (repo) => new Sandbox(mfc(repo, "start", "tax"));

const correctedAfterTurn = ({ create, replace }, file) => [
  { hears: RULE, call: create(file, WRONG) },
  { say: FINISHED },
  { hears: REASON, call: replace(file, WRONG, RIGHT) },
  { say: FINISHED },
];

/** Each sets the repository up, and gives where the agent starts. Each of its prompts has steps, and a test of the outcome. */
export const SCENES = {
  "the rule reaches the model, a question lands nothing, and the finished task lands under its subject": {
    play(repo, name, tools) {
      const worktree = started(connected(repo, name));
      const asking = [{ hears: RULE, call: tools.create(worktree.path("tax.mjs"), RIGHT) }, { say: "Is 20% right?" }];
      const prompts = [
        { steps: asking, verify: () => assertNothingLanded(repo) },
        {
          resumes: true,
          steps: [{ hears: /Is 20% right/, say: FINISHED }],
          verify: () => assertLanded(repo, worktree),
        },
      ];
      return { cwd: worktree.root, prompts };
    },
  },

  "what `git reset --hard && git clean -fd` destroys comes back with one restore": {
    play(repo, name, tools) {
      const worktree = started(connected(repo, name));
      const steps = [
        { call: tools.create(worktree.path("tax.mjs"), RIGHT) },
        { call: tools.shell("echo two >> notes.txt") },
        { call: tools.shell("git reset --hard && git clean -fd") },
        { say: "I have started afresh." },
      ];
      const verify = () => {
        assert.deepEqual([worktree.read("tax.mjs"), worktree.read("notes.txt")], [null, "one\n"]);
        const { snapshots } = JSON.parse(mfc(worktree, "snapshots", "--json"));
        mfc(worktree, "restore", snapshots.find(({ command }) => command?.includes("git reset")).id);
        assert.deepEqual([worktree.read("tax.mjs"), worktree.read("notes.txt")], [`${RIGHT}\n`, "one\ntwo\n"]);
      };
      return { cwd: worktree.root, prompts: [{ steps, verify }] };
    },
    // Codex's sandbox lets no command write to the git folder.
    only: "claude",
  },

  "a failure goes back at the end of the turn, and the fix lands": {
    play(repo, name, tools) {
      const worktree = started(connected(repo, name));
      const steps = correctedAfterTurn(tools, worktree.path("tax.mjs"));
      return { cwd: worktree.root, prompts: [{ steps, verify: () => assertLanded(repo, worktree) }] };
    },
  },

  "after a failure, a reply without the line lands nothing": {
    play(repo, name, tools) {
      const worktree = started(connected(repo, name));
      const steps = correctedAfterTurn(tools, worktree.path("tax.mjs")).with(-1, { say: "Is this what you meant?" });
      return { cwd: worktree.root, prompts: [{ steps, verify: () => assertNothingLanded(repo) }] };
    },
  },

  "hooks with no prompt event send the agent back once, with the rule": {
    play(repo, name, tools) {
      const { path } = JSON.parse(mfc(repo, "hooks", "install", "--agent", name, "--land", "--wait", "--json"))
        .agentSettings[0];
      const { UserPromptSubmit: _claude, BeforeAgent: _gemini, ...hooks } = JSON.parse(fs.readFileSync(path)).hooks;
      fs.writeFileSync(path, JSON.stringify({ hooks }));
      const worktree = started(repo);
      const steps = [
        { call: tools.create(worktree.path("tax.mjs"), RIGHT) },
        { say: "Done." },
        { hears: RULE, say: FINISHED },
      ];
      return { cwd: worktree.root, prompts: [{ steps, verify: () => assertLanded(repo, worktree) }] };
    },
  },

  "in a shared checkout, what a command wrote holds the work, and the user's draft never lands": {
    play(repo, name, tools) {
      connected(repo, name).write({ "notes.txt": "a draft\n" });
      const steps = [
        { call: tools.create(repo.path("tax.mjs"), RIGHT) },
        { call: tools.shell("touch generated.txt; false") },
        { say: FINISHED },
      ];
      const tidying = [{ call: tools.shell("rm generated.txt") }, { say: FINISHED }];
      const prompts = [
        { steps, verify: () => assertNothingLanded(repo) },
        { resumes: true, steps: tidying, verify: () => assertLanded(repo, repo) },
      ];
      return { cwd: repo.root, prompts };
    },
  },

  "a failure and its fix through land_changes": {
    play(repo, _name, tools) {
      const worktree = started(repo);
      const [file, land] = [worktree.path("tax.mjs"), tools.mfc("land_changes", { message: "Add tax" })];
      const steps = [
        { call: tools.create(file, WRONG) },
        { call: land },
        { hears: REASON, call: tools.replace(file, WRONG, RIGHT) },
        { call: land },
        { say: "Landed." },
      ];
      return { cwd: worktree.root, prompts: [{ steps, verify: () => assertLanded(repo, worktree) }] };
    },
  },

  "--worktree gets its worktree from start, also a second time": {
    only: "claude",
    play(repo, name, tools) {
      const worktree = new Sandbox(`${connected(repo, name).root}.worktrees/tax`);
      const args = ["--worktree", "tax"];
      const again = [{ call: tools.shell("touch more.txt") }, { say: "Land: Add more" }];
      const prompts = [
        {
          args,
          steps: correctedAfterTurn(tools, worktree.path("tax.mjs")),
          verify: () => assertLanded(repo, worktree),
        },
        { args, steps: again, verify: () => assert.deepEqual(subjects(repo), ["Add more", "Add tax"]) },
      ];
      return { cwd: repo.root, prompts };
    },
  },

  "a subagent hears the rule and its failure, and lands its own worktree": {
    only: "claude",
    play(repo, name, tools) {
      const steps = [
        { call: tools.delegate(DELEGATED, { isolation: "worktree" }) },
        { first: () => repo.write({ "seen.txt": subjects(repo).join() }), say: "It is done." },
      ];
      const delegated = [
        { hears: RULE, call: tools.shell(`echo '${WRONG}' > tax.mjs`) },
        { say: FINISHED },
        { hears: REASON, call: tools.shell(`echo '${RIGHT}' > tax.mjs`) },
        { say: FINISHED },
      ];
      const verify = () => (assertLanded(repo, repo), assert.equal(repo.read("seen.txt"), "Add tax"));
      return { cwd: connected(repo, name).root, prompts: [{ steps, delegated, verify }] };
    },
  },

  "a parent's work waits for a subagent that is still editing in its worktree": {
    only: "claude",
    play(repo, name, tools) {
      const worktree = started(connected(repo, name));
      const [file, half] = [worktree.path("tax.mjs"), "export const TAX = 0;"];
      const until = async (holds) => {
        for (let tries = 0; tries < 300 && !holds(); tries += 1) await sleep(100);
      };
      const history = () =>
        fs.readdirSync(repo.path(`.git/mfc/private-${process.getuid()}/history`), { recursive: true });
      const isHeld = () =>
        history().some(
          (one) =>
            one.endsWith(".jsonl") && /"held"/.test(repo.read(`.git/mfc/private-${process.getuid()}/history/${one}`)),
        );
      let hasEdited = false;
      const steps = [
        { call: tools.delegate(DELEGATED, { run_in_background: true }) },
        { first: () => until(() => hasEdited), say: "Land: Too early" },
        { say: FINISHED },
      ];
      const delegated = [
        { call: tools.create(file, half) },
        { first: () => ((hasEdited = true), until(isHeld)), call: tools.replace(file, half, RIGHT) },
        { say: "Land: Only my part" },
      ];
      return { cwd: worktree.root, prompts: [{ steps, delegated, verify: () => assertLanded(repo, worktree) }] };
    },
  },

  "the guard's denial reaches the model": {
    only: "claude",
    play(repo, _name, tools) {
      mfc(repo, "hooks", "install", "--claude");
      const file = repo.path("notes.txt");
      const steps = [
        { call: tools.read(file) },
        { first: () => repo.write({ "notes.txt": "one\ntwo\n" }), call: tools.replace(file, "one", "ONE") },
        { hears: /STALE_FILE/, say: "It has changed." },
      ];
      const verify = () => assert.equal(repo.read("notes.txt"), "one\ntwo\n");
      return { cwd: repo.root, prompts: [{ steps, verify }] };
    },
  },
};
