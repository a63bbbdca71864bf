// A uvu suite that tells scripts/test.mjs about every test it declares and every test that ends.
import { suite } from "uvu";

const OPEN_HANDLE_GRACE_MS = 3000;

const selection = process.env.MFC_TEST_SELECTION ?? "all";
export const isFullRun = selection !== "quick";

const inner = suite();
const cleanUps = [];
const tell = (count, note) => process.send?.({ count, note });
process.channel?.unref();

function declaring(register) {
  return (title, body) => {
    tell("declared");
    register(title, async () => {
      try {
        await body();
        tell("passed");
      } catch (error) {
        tell("failed");
        throw error;
      } finally {
        for (const cleanUp of cleanUps.splice(0).toReversed()) await cleanUp();
      }
    });
  };
}

/** Accounts for a test that will not run. */
function passOver(count, note) {
  tell("declared");
  tell(count, note);
}

/** Gives a function like `test`, with its `.slow` and `.sweep`, that calls `declare` for the tests of this run. */
export function withSelection(declare) {
  const unless = (leftOutBy) => (title, body) => (selection === leftOutBy ? passOver("left") : declare(title, body));
  return Object.assign(unless("slow"), {
    /** Runs only with `--all` or `--slow`. */
    slow: unless("quick"),
    /** Always runs, and takes only a sample of its cases unless `isFullRun`. */
    sweep: declare,
  });
}

const declareTest = declaring(inner);

export const test = Object.assign(withSelection(declareTest), {
  only: declaring((title, body) => inner.only(title, body)),
  before: inner.before,

  /** Declares a test that needs something this machine may lack. */
  given(isMet, what) {
    return withSelection(isMet ? declareTest : (title) => passOver("skipped", `${title} (needs ${what})`));
  },

  run() {
    inner.after(() => {
      setTimeout(() => {
        console.error("Something that a test opened keeps the process alive.");
        process.exit(1);
      }, OPEN_HANDLE_GRACE_MS).unref();
    });
    inner.run();
  },
});

/** Runs `cleanUp` when the current test ends, however it ends. */
export function afterTest(cleanUp) {
  cleanUps.push(cleanUp);
}
