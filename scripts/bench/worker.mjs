// A one-file change that is checked by a warm worker on this machine, against the same check without one.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { changesIn } from "./changes.mjs";
import { mfcApply, mfcChecked } from "./sides.mjs";

const MOST_BYTES = 100_000;
const MOST_EXTRA_MS = 2000;

export async function worker({ source, home, race }) {
  const all = changesIn(source.open());
  const changes = { ...all, next: () => all.next(1) };
  const [far, sent] = ["far", "sent"].map((name) => path.join(home, `${name}-${source.size}`));
  const runner = `sh -c 'tee "${sent}" | HOME="${far}" "$@"' sh`;
  const sizes = [];
  const onWorker = mfcApply(changes, "--check true", {
    checks: { true: "passed" },
    env: { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "mfc.runner", GIT_CONFIG_VALUE_0: runner },
    inspect({ checks }) {
      assert.ok(checks[0].worker);
      sizes.push(fs.statSync(sent).size);
    },
  });
  const cold = onWorker();
  cold.verify(cold.run());
  const [mfc, other] = await race(onWorker, mfcChecked(changes));
  fs.rmSync(far, { recursive: true });
  const [first, warm] = [sizes[0], Math.max(...sizes.slice(1))];
  const kilobytes = (bytes) => `${(bytes / 1000).toFixed(1)} kB`;
  const row = {
    title: "`apply --check true` of one file, on a warm worker",
    note: `sends ${kilobytes(warm)} at most, after ${kilobytes(first)} the first time`,
    against: "The same without a worker",
    target: {
      text: `under ${MOST_BYTES / 1000} kB, and at most ${MOST_EXTRA_MS / 1000} s more`,
      isMet: () => warm < MOST_BYTES && mfc.median - other.median <= MOST_EXTRA_MS,
    },
  };
  return [{ ...row, mfc, other }];
}
