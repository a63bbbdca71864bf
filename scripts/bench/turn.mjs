// The hooks that run while an agent works, as `hooks install` writes them, against a Node that does nothing, or only runs `git status`.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { atMost } from "./report.mjs";
import { assertExit } from "./sides.mjs";

const BARE = { against: "A bare Node", command: 'node -e ""' };
const WITH_STATUS = {
  against: "Node and `git status`",
  command: `node -e 'child_process.execFileSync("git", ["status", "--porcelain"])'`,
};
const SETTINGS = ".claude/settings.local.json";

export async function turn({ source, race }) {
  const repo = source.open();
  assertExit(repo.mfc(["hooks", "install", "--agent", "claude", "--land"]));
  const { hooks } = JSON.parse(repo.read(SETTINGS));
  const running = (command, event) => () =>
    spawnSync("sh", ["-c", command], { cwd: repo.root, input: JSON.stringify(event), encoding: "utf8" });
  const notes = (kind) =>
    fs.readdirSync(repo.path(".git/mfc/guard"), { recursive: true }).filter((name) => name.endsWith(kind)).length;

  const content = "a line of the file\n".repeat(1000);
  let count = 0;
  /** `noted` is the ending of the record that each run must add, if it adds one. */
  const measure = async (title, { event, fields, noted, answer = /^$/, target, baseline = BARE }) => {
    const hook = () => {
      const before = noted && notes(noted);
      // Each snapshot has something new to keep.
      repo.write({ [`draft-${count % 10}.txt`]: `${content}${count}\n` });
      const whole = { session_id: "s", cwd: repo.root, hook_event_name: event, ...fields((count += 1)) };
      return {
        run: running(hooks[event][0].hooks[0].command, whole),
        verify({ stdout }) {
          assert.match(stdout, answer);
          if (noted) assert.equal(notes(noted), before + 1);
        },
      };
    };
    const [mfc, other] = await race(hook, () => ({ run: running(baseline.command, {}), verify: assertExit }));
    return { title, mfc, against: baseline.against, other, target };
  };
  return [
    await measure("The hook at a prompt", {
      event: "UserPromptSubmit",
      fields: () => ({ prompt: "Add tax to the cart's total." }),
      answer: /Land:/,
      baseline: WITH_STATUS,
      target: atMost(3),
    }),
    await measure("The hook after an edit", {
      event: "PostToolUse",
      fields: (at) => ({ tool_name: "Write", tool_input: { file_path: repo.path(`new-${at}.txt`), content } }),
      noted: ".edit",
      target: atMost(2),
    }),
    await measure("The hook before a shell command", {
      event: "PreToolUse",
      fields: (at) => ({ tool_name: "Bash", tool_input: { command: "make" }, tool_use_id: `call-${at}` }),
      noted: ".command",
      baseline: WITH_STATUS,
      target: atMost(3),
    }),
  ];
}
