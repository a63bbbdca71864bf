// Runs random sequences of edits, git commands and landings by a user and up to three agents, and checks each landing.
//   node scripts/verify/work-model.mjs [COUNT] [FIRST SEED]
import { openRepository } from "git-mfc";
import { isolateEnvironment } from "../lib/sandbox.mjs";
import { runSequence } from "../lib/work-model/sequence.mjs";

const [count = 5000, first = 1] = process.argv.slice(2).map(Number);
if (!(count > 0) || !Number.isInteger(first)) {
  console.error("Usage: node scripts/verify/work-model.mjs [COUNT] [FIRST SEED]");
  process.exit(2);
}
isolateEnvironment();
const tally = {};
let broken = 0;
for (let done = 1; done <= count; done += 1) {
  await runSequence(first + done - 1, openRepository, tally).catch((error) => {
    broken += 1;
    console.log(`${error.message}\n`);
  });
  if (done % 100 === 0 || done === count) console.log(`${done} sequences, ${broken} broken: ${JSON.stringify(tally)}`);
}
process.exitCode = broken === 0 ? 0 : 1;
