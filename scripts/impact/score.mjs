// Measures `impact` on real commits, through the library. Run `npm run build` first.
import fs from "node:fs";
import path from "node:path";
import { parseArgs } from "node:util";
import { openRepository } from "git-mfc";
import {
  git,
  loadInternals,
  modifyingCommits,
  pickOne,
  questionOf,
  readRows,
  sampleRows,
  scratchFolder,
} from "./rows.mjs";

const USAGE = `Usage: node scripts/impact/score.mjs ROWS REPOSITORY [--split score|tune|all] [--misses]
       node scripts/impact/score.mjs --forgotten REPOSITORY
       node scripts/impact/score.mjs --sample REPOSITORY > ROWS`;
const TOP = 20;
const PLANS = 200;

/** The caches and the moves of HEAD stay out of the repository that was named. */
function cloneOf(source) {
  const clone = scratchFolder();
  git(".", "clone", "--quiet", "--bare", "--shared", path.resolve(source), clone);
  return clone;
}

/** HEAD is each commit's parent in turn, so that nothing later is read. */
async function score(rows, source, showMisses) {
  const clone = cloneOf(source);
  const repository = await openRepository(clone);
  const recall = { text: 0, touch: 0 };
  for (const row of rows) {
    const { parent, text } = questionOf(clone, row);
    git(clone, "update-ref", "--no-deref", "HEAD", parent);
    for (const [mode, touch] of Object.entries({ text: [], touch: [row.touch] })) {
      const { files } = await repository.impact(text.trim() || ".", { touch, limit: TOP });
      const wanted = row.modified.filter((name) => !touch.includes(name));
      const missed = wanted.filter((name) => !files.some((file) => file.path === name));
      recall[mode] += (1 - missed.length / wanted.length) / rows.length;
      if (showMisses && missed.length > 0) console.error(row.commit.slice(0, 10), mode, text.split("\n")[0], missed);
    }
  }
  const percent = (share) => Number((share * 100).toFixed(1));
  return { rows: rows.length, top: TOP, fromText: percent(recall.text), withTouch: percent(recall.touch) };
}

/** Takes each of the latest commits that modified 2 to 15 files as a plan: whole, and with one of those left out. */
async function scoreWarnings(source) {
  const clone = cloneOf(source);
  const mfc = await loadInternals("api/repository", "engine/repo/context", "engine/impact/rank");
  const opened = await mfc.openForOperations(clone);
  const warn = (commit, paths) =>
    mfc.withContext(opened, undefined, (context) => mfc.forgottenFiles(context, commit, paths));
  const totals = { plans: 0, warnings: 0, right: 0, wholePlansWarned: 0 };
  const commits = modifyingCommits(clone, PLANS * 10).filter(({ paths }) => paths.length >= 2 && paths.length <= 15);
  for (const { commit, paths } of commits.slice(0, PLANS)) {
    const left = pickOne(paths, commit);
    const warnings = await warn(
      `${commit}^`,
      paths.filter((name) => name !== left),
    );
    totals.plans += 1;
    totals.warnings += warnings.length;
    totals.right += warnings.filter((warning) => warning.startsWith(`${left} is not`)).length;
    totals.wholePlansWarned += Math.min((await warn(`${commit}^`, paths)).length, 1);
  }
  return totals;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    sample: { type: "boolean" },
    forgotten: { type: "boolean" },
    split: { type: "string", default: "score" },
    misses: { type: "boolean" },
  },
});
const [first, second] = positionals;
const expected = values.sample || values.forgotten ? 1 : 2;
if (positionals.length !== expected || !positionals.every((name) => fs.existsSync(name))) {
  console.error(USAGE);
  process.exitCode = 2;
} else if (values.sample) {
  for (const row of sampleRows(first, { score: 40, tune: 120 })) console.log(JSON.stringify(row));
} else if (values.forgotten) {
  console.log(JSON.stringify(await scoreWarnings(first)));
} else {
  console.log(JSON.stringify(await score(readRows(first, values.split), second, values.misses)));
}
