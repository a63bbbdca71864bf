import { Hooks } from "../../git/hooks.js";
import { pushUrl } from "../../git/remote.js";
import type { Run } from "../execution/execution.js";
import type { Checked } from "./run-checks.js";
import { runInWorktree } from "./run-in-worktree.js";

/** Runs the pre-push hook on the commit's own files, and before any of git's locks is taken. LFS uploads in it. */
export async function runPrePush(run: Run, { hooks, written, commit, tree }: Checked, remote: string): Promise<void> {
  const command = hooks.command("pre-push");
  if (!command) return;
  const { site, remoteTip } = written.state;
  await run.pin(commit);
  const url = await pushUrl(run.context.repository.git, remote);
  await runInWorktree(run, await run.workplace.show(site, { head: commit, tree }), {
    kind: "hook",
    name: "pre-push",
    command: command.join(" "),
    argv: [...command, remote, url],
    env: await Hooks.environment(run.context.repository.git),
    input: `HEAD ${commit} ${site.target.ref} ${remoteTip ?? "0".repeat(commit.length)}\n`,
  });
}
