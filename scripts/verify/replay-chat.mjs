// Gives each reply of an Aider chat history to mfc, on the commit that it was written for, and counts the refusals.
//   node scripts/verify/replay-chat.mjs REPOSITORY HISTORY.md [--against OTHER/dist/index.js]
// With --against, it lists the replies that this build and the other one judge differently.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { openRepository } from "git-mfc";
import { isolateEnvironment } from "../lib/sandbox.mjs";
import { borrow, gitBytes } from "./history.mjs";

const { values, positionals } = parseArgs({ allowPositionals: true, options: { against: { type: "string" } } });
if (positionals.length !== 2) {
  console.error("Usage: node scripts/verify/replay-chat.mjs REPOSITORY HISTORY.md [--against OTHER/dist/index.js]");
  process.exit(2);
}

/** The replies that hold a change. Aider begins the user's lines with ####, and its own with >. */
function repliesOf(history) {
  const replies = [];
  let [reply, started] = [];
  for (const [index, line] of history.split("\n").entries()) {
    started = /^# aider chat started at (.*)/.exec(line)?.[1] ?? started;
    if (/^(?:####.*  $|>(?: |$)|# aider chat started)/.test(line)) {
      if (reply && replies.at(-1) !== reply && /^<{7} SEARCH/m.test(reply.text)) replies.push(reply);
      reply = undefined;
      const last = replies.at(-1);
      if (last && last.started === started) last.commit ??= /^> Commit (\w+)/.exec(line)?.[1];
    } else {
      reply ??= { line: index + 1, started, text: "" };
      reply.text += `${line}\n`;
    }
  }
  return replies;
}

const repo = borrow(path.resolve(positionals[0]), isolateEnvironment(), { bare: true });
const tip = repo.git("rev-parse", "HEAD");
const other = values.against && (await import(pathToFileURL(path.resolve(values.against))));
const builds = await Promise.all([openRepository, other?.openRepository].flatMap((open) => open?.(repo.root) ?? []));
const counts = { replies: 0, accepted: 0, "refused as unreadable": 0, "do not fit the commit": 0 };
const differences = { "newly refused": 0, "newly read": 0 };
for (const { line, started, commit, text } of repliesOf(fs.readFileSync(positionals[1], "utf8"))) {
  // A commit that was never pushed is replaced by the branch as it was when the chat began.
  const parent = commit && gitBytes(repo, ["rev-parse", "--verify", "-q", `${commit}^`]);
  repo.git("update-ref", "HEAD", parent?.toString().trim() ?? repo.git("rev-list", "-1", `--before=${started}`, tip));
  const errors = [];
  for (const build of builds) errors.push((await build.apply(text, { skipChecks: true, dryRun: true })).error);
  const [now, before] = errors.map((error) => error?.code === "INVALID_PLAN");
  counts.replies += 1;
  counts[now ? "refused as unreadable" : errors[0] ? "do not fit the commit" : "accepted"] += 1;
  if (other && now !== before) differences[now ? "newly refused" : "newly read"] += 1;
  if (other ? now !== before : now) console.log(`line ${line}: ${errors[now ? 0 : 1].message}`);
}
const summary = Object.entries({ ...counts, ...(other && differences) }).map(([name, count]) => `${count} ${name}`);
console.log(summary.join(", "));
