// The queue's rules, followed by model plans that arrive, fail, die and take their steps in a random order.
// A commit is the list of the plans in it, so its tree fails the checks if it holds a bad plan, or two that clash.
import assert from "node:assert/strict";
import fc from "fast-check";
import { outerEnvironment, test } from "../support/repo.js";
import { source } from "../support/source.js";

const RUN_MS = 1000;

class Model {
  tip = "start";
  queue = [];
  endings = new Map();
  sentBack = new Set();
  runs = 0;
  /** How far the present run is, as a share of its time. By default it ends before any restart could pay. */
  progress = 1;

  /** `names` gives the plans of a failed batch that its output points at. */
  constructor(plans, concurrency, names = () => []) {
    Object.assign(this, { plans, concurrency, names, arrivals: [...plans] });
  }

  plansIn(commit) {
    return this.plans.filter(({ planId }) => commit.split(" ").includes(planId));
  }

  fails(commit) {
    const kinds = this.plansIn(commit).map(({ kind }) => kind);
    return kinds.includes("bad") || kinds.filter((kind) => kind === "clashes").length > 1;
  }

  arrive() {
    const { planId, kind, isBatched } = this.arrivals.shift();
    this.queue.push({
      planId,
      kind,
      isQuick: kind === "quick",
      batchKey: isBatched && kind !== "quick" ? "key" : undefined,
      stage: "new",
      timesOvertaken: 0,
    });
  }

  end(own, ending) {
    this.queue = this.queue.filter((ticket) => ticket !== own);
    this.endings.set(own.planId, this.tip.split(" ").includes(own.planId) ? "landed" : ending);
  }

  step(own) {
    const at = this.queue.indexOf(own);
    const [ahead, behind] = [this.queue.slice(0, at), this.queue.slice(at + 1)];
    const run = { spentMs: this.progress * RUN_MS, doneMs: this.progress * RUN_MS, expectedMs: RUN_MS };
    const step = source.nextStep({ tip: this.tip, ahead, own, behind, concurrency: this.concurrency, run });
    if (step.action === "let others join") {
      assert.ok(step.lostMs < RUN_MS / 2, "no plan loses half a run to newcomers");
      Object.assign(own, { stage: "ready", carries: undefined, lostMs: step.lostMs });
    }
    if (step.action === "discard") this.discard(own);
    if (step.action === "prepare") this.prepare(own, step.after?.commit ?? this.tip);
    if (step.action === "check") this.startChecks(own, step.carries);
    if (step.action === "keep checking") this.endChecks(own);
    if (step.action === "finish") this.finish(own, step.overtakes);
    return step.action !== "wait";
  }

  discard(own) {
    if (this.tip.split(" ").includes(own.planId)) return this.end(own);
    Object.assign(own, { stage: "new", base: undefined, commit: undefined, carries: undefined, failedAsBatch: false });
  }

  prepare(own, base) {
    Object.assign(
      own,
      { base },
      own.kind === "misfit"
        ? { stage: "refused", isMisfit: true }
        : { stage: "ready", commit: `${base} ${own.planId}` },
    );
  }

  startChecks(own, members) {
    const isSlow = !own.isQuick;
    Object.assign(own, {
      stage: "checking",
      carries: members.map(({ commit }) => commit),
      from: (members[0] ?? own).base,
      isSlow,
    });
    this.runs += Number(isSlow);
    assert.ok(
      this.queue.filter((one) => one.stage === "checking" && one.isSlow).length <= this.concurrency,
      "too many checks at once",
    );
  }

  endChecks(own) {
    if (!own.isSlow || !this.fails(own.commit)) return Object.assign(own, { stage: "passed" });
    if (own.carries.length === 0)
      return Object.assign(own, { stage: "refused", commit: undefined, carries: undefined });
    const batch = this.queue.filter((one) => one === own || own.carries.includes(one.commit));
    for (const one of batch) one.files = [one.planId];
    const suspects = source.suspectsAmong(
      batch,
      this.names(batch).map(({ planId }) => planId),
    );
    Object.assign(own, { stage: "ready", carries: undefined, failedAsBatch: suspects.length === 0 });
    for (const one of suspects) {
      assert.ok(!one.isSuspect, "no plan is sent back twice");
      Object.assign(one, { isSuspect: true, failedAsBatch: false });
      this.sentBack.add(one.planId);
    }
    this.queue = [...this.queue.filter((one) => !suspects.includes(one)), ...suspects];
  }

  finish(own, overtaken) {
    if (own.stage === "refused") {
      assert.equal(own.base, this.tip, "it fails only on the real tip");
      return this.end(own, "failed");
    }
    assert.equal(own.from, this.tip, "it lands on the tip that it was checked on");
    assert.ok(!this.fails(own.commit), "the tip always passes");
    this.tip = own.commit;
    for (const ticket of overtaken) ticket.timesOvertaken += 1;
    this.end(own);
  }

  /** Gives every plan its turn until the queue is empty. */
  drain() {
    while (this.arrivals.length > 0) this.arrive();
    for (let rounds = 0; this.queue.length > 0; rounds += 1) {
      assert.ok(this.queue.map((own) => this.step(own)).includes(true), `all wait: ${JSON.stringify(this.queue)}`);
      assert.ok(rounds < 1000, "it never ends");
    }
  }
}

const named = (plans) => plans.map((one, at) => ({ ...one, planId: `p${at}` }));
const NAMING = {
  nothing: () => [],
  rightly: (batch) => batch.filter(({ kind }) => kind === "bad"),
  wrongly: (batch) => batch.filter((_, at) => at % 2 === 0),
};
const kinds = fc.constantFrom("good", "good", "good", "bad", "misfit", "clashes", "quick");
const events = fc.oneof(
  { weight: 30, arbitrary: fc.tuple(fc.constant("step"), fc.nat()) },
  { weight: 3, arbitrary: fc.tuple(fc.constant("time"), fc.integer({ min: 1, max: 10 })) },
  { weight: 5, arbitrary: fc.constant(["arrive"]) },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom("kill", "suspend", "commit"), fc.nat()) },
);

test("in any order of events, the tip passes, every plan ends rightly, and none is overtaken more than twice", () => {
  const property = fc.property(
    fc.array(fc.record({ kind: kinds, isBatched: fc.boolean() }), { minLength: 1, maxLength: 12, size: "max" }),
    fc.constantFrom("none", "some", "all"),
    fc.integer({ min: 1, max: 4 }),
    fc.array(events, { maxLength: 300, size: "max" }),
    fc.constantFrom(...Object.keys(NAMING)),
    (given, batched, concurrency, script, naming) => {
      const plans = named(
        given.map((one) => ({ ...one, isBatched: batched === "some" ? one.isBatched : batched === "all" })),
      );
      const model = new Model(plans, concurrency, NAMING[naming]);
      const suspended = new Set();
      for (const [event, choice] of script) {
        const own = model.queue[choice % model.queue.length];
        if (event === "arrive" && model.arrivals.length > 0) model.arrive();
        if (event === "time") model.progress = choice / 10;
        if (event === "commit") model.tip += " user";
        if (event === "step" && own) model.step(own);
        if (event === "kill" && own) model.end(own, "killed");
        if (event === "suspend" && own) {
          model.queue = [...model.queue.filter((other) => other !== own), own];
          suspended.add(own.planId);
        }
      }
      model.drain();

      const order = model.tip.split(" ").filter((name) => name.startsWith("p"));
      assert.equal(new Set(order).size, order.length, "nothing lands twice");
      for (const { planId, kind } of plans) {
        const ending = model.endings.get(planId);
        assert.equal(ending === "landed", order.includes(planId), "its record is true");
        if (kind === "good" || kind === "quick") assert.notEqual(ending, "failed");
        const earlier = order.slice(0, Math.max(order.indexOf(planId), 0));
        const overtakers = earlier.filter((other) => Number(other.slice(1)) > Number(planId.slice(1)));
        assert.ok(
          overtakers.length <= 2 || suspended.size > 0 || model.sentBack.has(planId),
          `${planId} was overtaken by ${overtakers.join()}`,
        );
      }
    },
  );
  fc.assert(property, {
    seed: Number(outerEnvironment.MFC_TEST_SEED ?? 1),
    numRuns: Number(outerEnvironment.MFC_TEST_CASES ?? 2000),
    includeErrorInReport: true,
  });
});

function runsFor(list, { concurrency, isBatched, names }) {
  const model = new Model(named(list.map((kind) => ({ kind, isBatched }))), concurrency, names);
  model.drain();
  return model.runs;
}

test("eight good plans cost eight runs, or one as a batch; a bad one in a batch is found by halving", () => {
  const good = Array(8).fill("good");
  assert.equal(runsFor(good, { concurrency: 8 }), 8);
  assert.equal(runsFor(good, { concurrency: 1, isBatched: true }), 1);
  assert.ok(runsFor([...good, ...good, ...good, ...good].with(20, "bad"), { concurrency: 1, isBatched: true }) <= 8);
});

test("a plan that does not fit splits no batch", () => {
  assert.equal(runsFor(["good", "misfit", "good", "misfit", "good"], { concurrency: 1, isBatched: true }), 1);
});

test("one bad plan of eight costs three runs if the output names it, and six at most if not", () => {
  for (const at of Array(8).keys()) {
    const list = Array(8).fill("good").with(at, "bad");
    assert.equal(runsFor(list, { concurrency: 1, isBatched: true, names: NAMING.rightly }), 3);
    assert.ok(runsFor(list, { concurrency: 1, isBatched: true }) <= 6);
  }
});

test("a run is stopped for newcomers only while that saves more than it costs", () => {
  const stopsAt = (progress, { running, arriving, lostMs }) => {
    const model = new Model(
      named(Array.from({ length: running + arriving }, () => ({ kind: "good", isBatched: true }))),
      1,
    );
    for (let count = 0; count < running; count += 1) {
      model.arrive();
      model.step(model.queue.at(-1));
    }
    const leader = model.queue.at(-1);
    model.step(leader);
    while (model.arrivals.length > 0) model.arrive();
    Object.assign(model.queue[0], { lostMs });
    model.progress = progress;
    model.step(leader);
    return leader.stage === "ready";
  };
  const [seven, one] = [
    { running: 1, arriving: 7 },
    { running: 7, arriving: 1 },
  ];
  assert.deepEqual(
    [
      stopsAt(0.4, seven),
      stopsAt(0.6, seven),
      stopsAt(0.1, one),
      stopsAt(0.2, one),
      stopsAt(0.2, { ...seven, lostMs: 400 }),
    ],
    [true, false, true, false, false],
  );
});

test("a failure points at the files in its failing lines, or at those that a failing test is named after", () => {
  const paths = ["src/cart.ts", "src/tax.ts", "pkg/sum.go", "app/views.py"];
  for (const [output, expected] of [
    ["✓ src/cart.test.ts (3)\n\u001b[31mFAIL\u001b[0m src/tax.test.ts > rounds", ["src/tax.ts"]],
    ["compiling src/cart.ts\nsrc/tax.ts(3,1): error TS2304", ["src/tax.ts"]],
    ["--- FAIL: TestSum\n    sum_test.go:9: got 3", ["pkg/sum.go"]],
    ["FAILED tests/test_views.py::test_home", ["app/views.py"]],
    ["src/tax.tsx: error\n1 failed", []],
  ])
    assert.deepEqual(source.filesPointedAt(output, paths), expected);
});

test.run();
