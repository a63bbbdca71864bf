// Turns rows into examples for fitting: the evidence on every file that changed, and on a sample of the others.
import { loadInternals, questionOf } from "./rows.mjs";

const HARD_CASES = 120;
const EASY_CASES = 40;

const mfc = await loadInternals(
  "analysis/impact/corpus",
  "analysis/impact/rank",
  "analysis/impact/scoring",
  "engine/impact/load",
  "git/objects/bulk-read",
  "git/repository",
);

function inMemory() {
  let held;
  return { read: () => held, write: (entries) => (held = entries) };
}

function exampleOf(corpus, question, modified, firstRound) {
  const { candidates, first, second } = mfc.gatherEvidence(corpus, question, firstRound);
  const sources = candidates.filter((file) => mfc.handicapOf(corpus.files[file]) === 0);
  const scores = mfc.scoreFiles(firstRound, first, sources);
  const ordered = [...sources.keys()].sort((a, b) => scores[b] - scores[a]).map((at) => sources[at]);
  const changed = ordered.filter((file) => modified.includes(corpus.files[file].path));
  const others = ordered.filter((file) => !changed.includes(file));
  const stride = Math.max(1, Math.ceil((others.length - HARD_CASES) / EASY_CASES));
  const sample = others.filter((_, at) => at < HARD_CASES || (at - HARD_CASES) % stride === stride >> 1);
  const files = [...changed, ...sample];
  const pick = (evidence) =>
    Object.fromEntries(
      evidence
        .flatMap(({ columns }) => Object.entries(columns))
        .map(([name, column]) => [name, Float32Array.from(files, (file) => column[file])]),
    );
  return {
    changed: changed.length,
    wanted: modified.length - question.touch.length,
    /** How many files each one stands for. */
    standsFor: files.map((_, at) => (at < changed.length + HARD_CASES ? 1 : stride)),
    first: pick(first),
    second: pick(second),
  };
}

/** An example for each row from its text alone, and one with its touched file, if it has one. */
export async function examplesOf(repository, rows, firstRound) {
  const { git } = await mfc.discoverRepository(repository, process.env);
  const [facts, history] = [inMemory(), inMemory()];
  const examples = [];
  for (const row of rows) {
    const { parent, text } = questionOf(repository, row);
    const files = await mfc.loadFacts(git, parent, await mfc.listFiles(git, parent), facts);
    const ranked = mfc.withoutGenerated(files);
    const guests = files.filter((file) => file.path === row.touch && !ranked.includes(file));
    const corpus = mfc.openCorpus(mfc.buildCorpus([...ranked, ...guests], await mfc.loadHistory(git, parent, history)));
    for (const touch of row.touch ? [[], [row.touch]] : [[]])
      examples.push(exampleOf(corpus, { text, touch }, row.modified, firstRound));
  }
  return examples;
}
