// Fits the weights of src/analysis/impact/scoring.ts by gradient descent (AdamW). The same examples give the same weights.
const EPOCHS = 8;
const BATCH = 8;
const RATE = 0.02;
const DECAY = 0.25;

function randomFrom(seed) {
  let state = seed;
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

/** One row for each file: its columns, then a 1 that carries the offsets. */
function matrixOf(columns, names, files) {
  const matrix = new Float32Array(files * (names.length + 1)).fill(1);
  names.forEach((name, input) => {
    for (let file = 0; file < files; file += 1) matrix[file * (names.length + 1) + input] = columns[name]?.[file] ?? 0;
  });
  return matrix;
}

/** The loss's slope at each score. The loss asks each changed file to outweigh all the unchanged ones together. */
function slopesOf(scores, { changed, wanted, standsFor }) {
  const best = Math.max(...scores);
  const odds = scores.map((score, file) => Math.exp(score - best) * standsFor[file]);
  const rest = odds.subarray(changed).reduce((sum, one) => sum + one, 1e-30);
  const pull = odds.subarray(0, changed).reduce((sum, one) => sum + 1 / (one + rest), 0);
  return odds.map((one, file) => (file < changed ? -rest / (one + rest) : one * pull) / wanted);
}

/** `values` holds each sum's input weights in turn, and then the weights of the sums. */
function addGradient(gradient, values, example, inputs, width) {
  const { matrix } = example;
  const files = matrix.length / inputs;
  const outer = inputs * width;
  const sums = new Float64Array(files * width);
  const scores = new Float64Array(files);
  for (let file = 0; file < files; file += 1) {
    for (let sum = 0; sum < width; sum += 1) {
      let total = 0;
      for (let input = 0; input < inputs; input += 1)
        total += matrix[file * inputs + input] * values[sum * inputs + input];
      sums[file * width + sum] = sum === 0 ? total : Math.max(total, 0);
      scores[file] += sums[file * width + sum] * values[outer + sum];
    }
  }
  const slopes = slopesOf(scores, example);
  for (let file = 0; file < files; file += 1) {
    for (let sum = 0; sum < width; sum += 1) {
      if (sum > 0 && sums[file * width + sum] === 0) continue;
      gradient[outer + sum] += slopes[file] * sums[file * width + sum];
      const slope = slopes[file] * values[outer + sum];
      for (let input = 0; input < inputs; input += 1)
        gradient[sum * inputs + input] += slope * matrix[file * inputs + input];
    }
  }
}

/** `columnsOf` picks an example's columns, and `width` is the number of sums. */
export function fitWeights(given, columnsOf, width) {
  const names = [...new Set(given.flatMap((example) => Object.keys(columnsOf(example))))];
  const examples = given
    .filter(({ changed }) => changed > 0)
    .map((example) => ({ ...example, matrix: matrixOf(columnsOf(example), names, example.standsFor.length) }));
  const inputs = names.length + 1;
  const random = randomFrom(1);
  const values = Float64Array.from([
    ...Array.from({ length: inputs * width }, () => (random() - 0.5) / 2),
    ...Array.from({ length: width }, (_, sum) => (sum === 0 ? 1 : (sum % 2) - 0.5)),
  ]);
  const [mean, variance] = [values.map(() => 0), values.map(() => 0)];
  const steps = EPOCHS * Math.ceil(examples.length / BATCH);
  for (let epoch = 0, step = 1; epoch < EPOCHS; epoch += 1) {
    const shuffled = examples.map((example) => ({ example, key: random() })).sort((a, b) => a.key - b.key);
    for (let start = 0; start < shuffled.length; start += BATCH, step += 1) {
      const gradient = values.map(() => 0);
      for (const { example } of shuffled.slice(start, start + BATCH))
        addGradient(gradient, values, example, inputs, width);
      gradient.forEach((slope, at) => {
        mean[at] = 0.9 * mean[at] + 0.1 * slope;
        variance[at] = 0.99 * variance[at] + 0.01 * slope ** 2;
        const move = mean[at] / (1 - 0.9 ** step) / (Math.sqrt(variance[at] / (1 - 0.99 ** step)) + 1e-6);
        values[at] -= RATE * (1 - step / steps) * (move + DECAY * values[at]);
      });
    }
  }
  const row = (valueAt) => Array.from({ length: width }, (_, sum) => Math.round(valueAt(sum) * 100) || 0);
  return {
    columns: Object.fromEntries(names.map((name, input) => [name, row((sum) => values[sum * inputs + input])])),
    offsets: row((sum) => values[sum * inputs + names.length]),
    sums: row((sum) => values[inputs * width + sum]),
  };
}
