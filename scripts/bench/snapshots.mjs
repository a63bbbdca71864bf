// What many snapshots take on the disk, and what `status` takes for many worktrees.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { openRepository } from "git-mfc";
import { Sandbox } from "../lib/sandbox.mjs";
import { grouped } from "./report.mjs";
import { age, generated, trackedFiles } from "./repositories.mjs";
import { assertExit } from "./sides.mjs";
import { summarise } from "./timing.mjs";

const EDITED_FILES = 40;
export const FILES_IN_A_WORKTREE = 200;

export async function snapshots({ source, scaled }) {
  const repo = source.open();
  const [count, files] = [scaled(1000), trackedFiles(repo).filter((file) => fs.lstatSync(repo.path(file)).isFile())];
  const event = { session_id: "s", cwd: repo.root, hook_event_name: "UserPromptSubmit", prompt: "Go on." };
  const times = Array.from({ length: count }, (_, at) => {
    fs.appendFileSync(repo.path(files[at % Math.min(EDITED_FILES, files.length)]), `// edit ${at}\n`);
    const started = performance.now();
    assertExit(repo.mfc(["turn", "--agent", "claude"], { input: event }));
    return performance.now() - started;
  });
  assert.equal(repo.mfc(["snapshots", "--json"]).json.snapshots.length, count);
  const folder = repo.path(`.git/mfc/private-${process.getuid()}/snapshots`);
  const blocks = fs
    .readdirSync(folder, { recursive: true })
    .reduce((sum, name) => sum + fs.lstatSync(path.join(folder, name)).blocks, 0);
  const megabytes = (blocks * 512) / 1e6;
  const target = { text: "under 20 MB", isMet: () => megabytes < 20 };
  return [
    {
      title: `Each of ${grouped(count)} snapshots of small edits`,
      note: `${megabytes.toFixed(1)} MB in all`,
      mfc: summarise(times),
      target,
    },
  ];
}

/** A repository with worktrees that have commits, uncommitted work or neither, and a target that has moved since. */
export async function withWorktrees(home, name, count) {
  const repo = generated(FILES_IN_A_WORKTREE, home).open(name);
  const repository = await openRepository(repo.root);
  for (let at = 0; at < count; at += 1) {
    const worktree = new Sandbox((await repository.start(`w${at}`)).path);
    age(worktree);
    if (at % 3 === 1) worktree.commit({ [`committed-${at}`]: "" });
    if (at % 3 !== 2) worktree.write({ [`draft-${at}`]: "" });
  }
  repo.commit({ later: "" });
  return repo;
}

/** The times are CPU time, that of git's processes included. */
export async function status({ home, scaled }) {
  const count = scaled(100);
  const repo = await withWorktrees(home, "status", count);
  const measure = () => {
    const { stdout } = spawnSync("sh", ["-c", "git-mfc status --json; times"], { cwd: repo.root, encoding: "utf8" });
    const end = stdout.lastIndexOf("}") + 1;
    assert.equal(JSON.parse(stdout.slice(0, end)).worktrees.length, count);
    return [...stdout.slice(end).matchAll(/(\d+)m([\d.]+)s/g)].reduce(
      (sum, [, min, s]) => sum + min * 60_000 + s * 1000,
      0,
    );
  };
  const [first, ...later] = Array.from({ length: 6 }, measure);
  const [title, again] = [`CPU time of \`status\` for ${count} worktrees`, summarise(later)];
  return [
    { title, note: "after the target has moved", files: FILES_IN_A_WORKTREE, mfc: summarise([first]) },
    {
      title,
      note: "nothing has changed",
      files: FILES_IN_A_WORKTREE,
      mfc: again,
      target: { text: "at most 1,500 ms", isMet: () => again.median <= 1500 },
    },
  ];
}
