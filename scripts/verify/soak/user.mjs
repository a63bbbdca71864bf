// A user who works while mfc runs: one git command at a time, never killed, and no further after one has failed.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { COMMITTED_ON, contentOf, fileOf, UNCOMMITTED } from "./work.mjs";

/** A rebase that cannot bring its autostash back still ends with status 0. */
const isStillStashed = (args, output) =>
  args.includes("--autostash") && /^(error|fatal):|safe in the stash/m.test(output);

/** Each gives whether it went through, and keeps the user's account of where their work is. */
export const ACTIVITIES = {
  async commit(user) {
    const name = `note-${user.commands.length}`;
    user.repo.write(contentOf(name));
    user.uncommitted[name] = "??";
    if (!(await user.git("add", fileOf(name)))) return false;
    user.uncommitted[name] = "A ";
    // With no path, so that whatever is wrongly in the index gets into the commit.
    if (!(await user.git("commit", "-q", "-m", name))) return false;
    for (const [staged, code] of Object.entries(user.uncommitted)) {
      // A pop that broke off may have left an edit staged.
      if (!["A ", "M ", "AD"].includes(code)) continue;
      delete user.uncommitted[staged];
      user.committed[staged] = user.branch;
    }
    return true;
  },

  async stash(user) {
    user.mayHaveStashed = !((await user.git("stash", "-q")) && (await user.git("stash", "pop", "-q", "--index")));
    return !user.mayHaveStashed;
  },

  async switch(user) {
    user.branch = user.branch === "main" ? "other" : "main";
    user.firstSwitch ??= performance.now();
    if (await user.git("switch", "-q", user.branch)) return true;
    // Git changes the files before it locks HEAD, so it may have stopped between the two branches.
    // If it has changed them all, it cannot always be run again, and only HEAD is left to move.
    user.finish = async () =>
      (await user.git("switch", "-q", user.branch)) || user.git("symbolic-ref", "HEAD", `refs/heads/${user.branch}`);
    return false;
  },

  async rebase(user) {
    user.hasRebased = true;
    if (await user.git("rebase", "-q", "--autostash", "upstream")) return true;
    user.mayHaveStashed = true;
    user.finish = () => leaveRebase(user);
    return false;
  },

  gc: (user) => user.git("gc", "-q", "--prune=now"),
};

/** `--abort` puts the branch back where the rebase found it, so it is used only if the branch is still there. */
async function leaveRebase(user) {
  const { repo, branch } = user;
  const folder = repo.git("rev-parse", "--path-format=absolute", "--git-path", "rebase-merge");
  if (!fs.existsSync(folder)) {
    // Like a switch, a rebase writes the files of its new base before it locks HEAD.
    const hasCheckedOut = repo.git("diff", "--cached", "--name-only", "--", fileOf("on-upstream")) !== "";
    return !hasCheckedOut || user.git("read-tree", "-m", "-u", "upstream", "HEAD");
  }
  const found = path.join(folder, "orig-head");
  const isUnmoved = fs.existsSync(found) && fs.readFileSync(found, "utf8").trim() === repo.git("rev-parse", branch);
  if (isUnmoved) return user.git("rebase", "--abort");
  return (await user.git("rebase", "--quit")) && user.git("switch", "-q", branch);
}

export class User {
  branch = "main";
  uncommitted = { ...UNCOMMITTED };
  committed = { ...COMMITTED_ON };
  commands = [];
  firstSwitch = undefined;
  hasRebased = false;
  /** A command that stashes broke off, so tracked work may be in a stash and not in the checkout. */
  mayHaveStashed = false;

  constructor(repo, note) {
    this.repo = repo;
    this.note = note;
  }

  /** Ends what a failed command left half done, and gives whether that worked. Call it once the locks are free. */
  finish = () => Promise.resolve(true);

  async git(...args) {
    const command = `git ${args.join(" ")}`;
    this.note(command);
    const child = spawn("git", args, { cwd: this.repo.root, stdio: ["ignore", "pipe", "pipe"] });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
    const status = await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
    const worked = status === 0 && !isStillStashed(args, output);
    this.note(`${command} ended with status ${status}. ${output}`);
    this.commands.push({ command, worked });
    return worked;
  }
}
