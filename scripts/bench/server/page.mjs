// How soon the page can be used with many worktrees, in Chromium.
import { spawnSync } from "node:child_process";
import { chromium } from "playwright-core";
import { startServer } from "../../lib/server.mjs";
import { FILES_IN_A_WORKTREE, withWorktrees } from "../snapshots.mjs";
import { summarise } from "../timing.mjs";

const RUNS = 7;
const TARGET_MS = 2000;

/** Opens the page of a server that has just started, then one worktree, and gives the time of each. */
async function timeVisit(browser, repo, count) {
  const server = await startServer(repo.root);
  const tab = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  const time = async (action) => {
    const started = performance.now();
    await action();
    return performance.now() - started;
  };
  const shown = (selector, wanted) =>
    tab.waitForFunction(([one, least]) => document.querySelectorAll(one).length >= least, [selector, wanted]);
  try {
    const list = await time(() =>
      tab.goto(`${server.url}/#token=${server.token}`).then(() => shown(".worktree", count)),
    );
    const link = tab.locator(".worktree .name a", { hasText: /^w0$/ });
    return { list, diff: await time(() => link.dispatchEvent("click").then(() => shown(".path", 1))) };
  } finally {
    await tab.close();
    await server.stop();
  }
}

/** Before each visit the target has moved, so all that `status` remembers is out of date. */
export async function page({ home, scaled }) {
  const count = scaled(100);
  const repo = await withWorktrees(home, "page", count);
  const executablePath = spawnSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).stdout.trim();
  if (!executablePath) throw new Error("The scenario `page` needs chromium on PATH.");
  const browser = await chromium.launch({ executablePath });
  const visits = [];
  try {
    repo.mfc(["status"]);
    for (let run = 0; run < RUNS; run += 1) {
      repo.commit({ [`moved-${run}`]: "" });
      visits.push(await timeVisit(browser, repo, count));
    }
  } finally {
    await browser.close();
  }
  const [list, diff] = ["list", "diff"].map((key) => summarise(visits.map((visit) => visit[key])));
  const target = { text: "at most 2,000 ms", isMet: () => list.median <= TARGET_MS };
  return [
    { title: `The page lists ${count} worktrees`, files: FILES_IN_A_WORKTREE, mfc: list, target },
    { title: "It then shows the diff of one", files: FILES_IN_A_WORKTREE, mfc: diff },
  ];
}
