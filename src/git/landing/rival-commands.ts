// Finds running git commands that make a landing unsafe, although they hold no lock that would show it.
import { setTimeout as sleep } from "node:timers/promises";
import { MfcError } from "../../model/errors/errors.js";
import { runningCommands, type RunningCommand } from "../exec/running-commands.js";
import type { GitSession } from "../session.js";
import type { GitSettings } from "../settings.js";
import type { LockTimeout } from "./index-lock.js";

/** These read HEAD, rewrite the index and move HEAD as separate steps. A landing in between would mix with theirs. */
const MOVES_HEAD = /^(switch|checkout|reset|merge|rebase|stash|am|cherry-pick|revert)$/;
const MOVES_HEAD_OR_PRUNES = new RegExp(`${MOVES_HEAD.source}|^(gc|prune|repack)$`);
/** Unlike a lock file, a process cannot be left over from a crash, so it is worth a longer wait. */
const PATIENCE_FACTOR = 15;

/** `root` is the checkout that has the branch. If none has, a switch in any of them may be on its way there. */
function isRival(command: RunningCommand, root: string | undefined, settings: GitSettings): boolean {
  const { name, args, folder, isWaiting } = command;
  if (MOVES_HEAD.test(name)) return !isWaiting && (root ? folder === root : name === "switch" || name === "checkout");
  // Its `repack` or `prune` may start just after the last look, so a gc counts from its own start.
  if (name === "gc") {
    const given = args.findLast((arg) => arg.startsWith("--prune="))?.slice("--prune=".length);
    return /^(now|all)$/.test(given ?? settings.get("gc.pruneexpire") ?? "");
  }
  // Without a grace period, these delete every object that was unreachable when they began, even if a ref has reached
  // it since.
  const hasGrace = args.some((arg) => /\bago$/.test(arg));
  return !hasGrace && (name === "prune" || args.some((arg) => /^-[a-z]*a/.test(arg)));
}

export async function findRival(
  { repository, settings }: GitSession,
  root: string | undefined,
): Promise<RunningCommand | undefined> {
  return (await runningCommands(repository, MOVES_HEAD_OR_PRUNES)).find(
    (command) => !command.isOwn && isRival(command, root, settings),
  );
}

export async function waitForRivals(
  session: GitSession,
  root: string | undefined,
  timeout: LockTimeout,
): Promise<void> {
  const deadline = performance.now() + timeout.ms * PATIENCE_FACTOR;
  for (let tries = 0, rival; (rival = await findRival(session, root)); tries += 1) {
    if (performance.now() >= deadline) {
      const message = `\`git ${rival.name}\` (process ${rival.pid}) is still running in ${rival.folder}.`;
      throw new MfcError("LOCKED", message, { hint: "Let it finish, then try again." });
    }
    if (tries === 0) timeout.onWait?.(`\`git ${rival.name}\` to finish`);
    await sleep(20, undefined, { signal: timeout.signal });
  }
}
