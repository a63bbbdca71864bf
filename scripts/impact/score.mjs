// Measures `impact` and `plan --describe` on real commits, through the library. Run `npm run build` first.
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
       node scripts/impact/score.mjs --sample [--features] REPOSITORY > ROWS`;
const TOP = 20;
const PLANS = 200;

const percent = (share) => Number((share * 100).toFixed(1));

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
  return { rows: rows.length, top: TOP, fromText: percent(recall.text), withTouch: percent(recall.touch) };
}

/** Recall and precision count the existing files that the plan modifies, and are means over the commits. */
async function scoreFeatures(rows, source, showMisses) {
  const clone = cloneOf(source);
  const repository = await openRepository(clone);
  const sums = { recall: 0, precision: 0, impact: 0, files: 0, creating: 0 };
  for (const row of rows) {
    const { parent, text } = questionOf(clone, row);
    git(clone, "update-ref", "--no-deref", "HEAD", parent);
    const plan = await repository.plan({ description: text }).catch((error) => {
      if (error.code !== "INVALID_PLAN") throw error;
    });
    const files = plan?.phases.flatMap((phase) => phase.files) ?? [];
    const [modified, created] = ["modify", "create"].map((kind) => files.filter((file) => file.operation === kind));
    const hits = (some) => some.filter((file) => row.modified.includes(file.path)).length;
    sums.recall += hits(modified) / row.modified.length;
    sums.precision += hits(modified) / (modified.length || 1);
    sums.impact += hits((await repository.impact(text, { limit: TOP })).files) / row.modified.length;
    sums.files += modified.length;
    sums.creating += Number(created.length > 0);
    if (showMisses && created.length > 0)
      console.error(
        text,
        created.map((file) => file.path),
      );
  }
  const mean = (key) => percent(sums[key] / rows.length);
  const [recall, precision, impact] = ["recall", "precision", "impact"].map(mean);
  return {
    rows: rows.length,
    recall,
    precision,
    files: Number((sums.files / rows.length).toFixed(1)),
    impact,
    plansThatCreate: sums.creating,
  };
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
    features: { type: "boolean" },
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
  for (const row of sampleRows(first, { score: 40, tune: 120, features: values.features }))
    console.log(JSON.stringify(row));
} else if (values.forgotten) {
  console.log(JSON.stringify(await scoreWarnings(first)));
} else {
  const rows = readRows(first, values.split);
  console.log(JSON.stringify(await (rows[0]?.isFeature ? scoreFeatures : score)(rows, second, values.misses)));
}
