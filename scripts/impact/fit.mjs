// Rewrites src/analysis/impact/weights.ts from the `tune` rows of some repositories. It does not read the old weights.
import fs from "node:fs";
import { format } from "prettier";
import { examplesOf } from "./examples.mjs";
import { fitWeights } from "./fitting.mjs";
import { readRows } from "./rows.mjs";
import { inProject } from "../lib/project.mjs";

/** Only chooses which unchanged files are worth learning from in the first pass. */
const ROUGH = {
  columns: { wordsShare: [300], nameShare: [150], messagesShare: [150], changedLately: [100], touchAlikeShare: [300] },
  offsets: [0],
  sums: [100],
};
const FIRST_SUMS = 5;
const SECOND_SUMS = 17;

const args = process.argv.slice(2);
if (args.length === 0 || args.length % 2 === 1 || !args.every((name) => fs.existsSync(name))) {
  console.error("Usage: node scripts/impact/fit.mjs ROWS REPOSITORY [ROWS REPOSITORY]...");
  process.exit(2);
}

async function gather(firstRound, every) {
  const examples = [];
  for (let at = 0; at < args.length; at += 2) {
    const rows = readRows(args[at], "tune").filter((_, row) => row % every === 0);
    console.error(`${args[at]}: ${rows.length} rows`);
    examples.push(...(await examplesOf(args[at + 1], rows, firstRound)));
  }
  return examples;
}

// The second round's evidence depends on the first round's weights, so the rows are read twice.
const first = fitWeights(await gather(ROUGH, 3), (example) => example.first, FIRST_SUMS);
const second = fitWeights(await gather(first, 1), (example) => ({ ...example.first, ...example.second }), SECOND_SUMS);
const source = `// Written by scripts/impact/fit.mjs. Run that again when the evidence changes.
import type { Weights } from "./scoring.js";

export const FIRST_ROUND: Weights = ${JSON.stringify(first)};

export const SECOND_ROUND: Weights = ${JSON.stringify(second)};
`;
fs.writeFileSync(
  inProject("src/analysis/impact/weights.ts"),
  await format(source, { parser: "typescript", printWidth: 120 }),
);
