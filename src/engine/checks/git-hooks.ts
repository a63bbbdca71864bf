import fs from "node:fs";
import path from "node:path";
import { COMMIT_HOOKS, Hooks } from "../../git/hooks.js";
import { authorForHooks, createCommit } from "../../git/objects/commit.js";
import { MfcError } from "../../model/errors/errors.js";
import type { Run } from "../execution/execution.js";
import { tidyMessage } from "../input/commit-message.js";
import type { Written } from "../tree/write-tree.js";
import { runInWorktree } from "./run-in-worktree.js";

export interface Proposal {
  tree: string;
  message: string;
}

/** Runs the hooks of `git commit` in the worktree, with the plan staged. They may change the tree and the message. */
export async function runCommitHooks(run: Run, hooks: Hooks, written: Written, proposal: Proposal): Promise<Proposal> {
  const present = COMMIT_HOOKS.flatMap((name) => {
    const command = hooks.command(name);
    return command ? { name, command } : [];
  });
  if (present.length === 0) return proposal;

  const parent = written.state.base.commit;
  await run.pin(await createCommit(run.context.repository.git, { ...proposal, parent, sign: false }));
  const worktree = await run.workplace.show(written.state.site, {
    head: written.state.base.commit,
    tree: proposal.tree,
  });
  const file = path.join(worktree.gitDir, "COMMIT_EDITMSG");
  fs.writeFileSync(file, proposal.message);
  const args = { "pre-commit": [], "prepare-commit-msg": [file, "message"], "commit-msg": [file] };
  const { git } = written.state.site.checkout ?? run.context.repository;
  const [usual, author] = await Promise.all([Hooks.environment(git), authorForHooks(git, run.plan.author)]);
  const env = { ...usual, ...author, GIT_EDITOR: ":", GIT_INDEX_FILE: path.join(worktree.gitDir, "index") };
  for (const { name, command } of present) {
    await runInWorktree(run, worktree, {
      kind: "hook",
      name,
      command: command.join(" "),
      argv: [...command, ...args[name]],
      env,
    });
  }
  const message = fs.readFileSync(file, "utf8");
  if (tidyMessage(message) === "") {
    throw new MfcError("HOOK_FAILED", "A hook emptied the commit message.", { hint: "Mend it, or use --no-verify." });
  }
  return { tree: await worktree.stagedTree(), message };
}
