// The queue's rules, followed by model plans that arrive, fail, die and take their steps in a random order.
// A commit is the list of the plans in it, so its tree fails the checks if it holds a bad plan, or two that clash.
import assert from "node:assert/strict";
import fc from "fast-check";
import { outerEnvironment, test } from "../support/repo.js";
import { source } from "../support/source.js";

class Model {
  tip = "start";
  queue = [];
  endings = new Map();
  runs = 0;

  constructor(plans, concurrency) {
    Object.assign(this, { plans, concurrency, arrivals: [...plans] });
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
    const step = source.nextStep({ tip: this.tip, ahead, own, behind, concurrency: this.concurrency });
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
      own.kind === "misfit" ? { stage: "refused" } : { stage: "ready", commit: `${base} ${own.planId}` },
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
    if (own.isSlow && this.fails(own.commit)) {
      const result =
        own.carries.length > 0 ? { stage: "ready", failedAsBatch: true } : { stage: "refused", commit: undefined };
      return Object.assign(own, result, { carries: undefined });
    }
    own.stage = "passed";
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
const kinds = fc.constantFrom("good", "good", "good", "bad", "misfit", "clashes", "quick");
const events = fc.oneof(
  { weight: 30, arbitrary: fc.tuple(fc.constant("step"), fc.nat()) },
  { weight: 5, arbitrary: fc.constant(["arrive"]) },
  { weight: 1, arbitrary: fc.tuple(fc.constantFrom("kill", "suspend", "commit"), fc.nat()) },
);

test("in any order of events, the tip passes, every plan ends rightly, and none is overtaken more than twice", () => {
  const property = fc.property(
    fc.array(fc.record({ kind: kinds, isBatched: fc.boolean() }), { minLength: 1, maxLength: 12, size: "max" }),
    fc.constantFrom("none", "some", "all"),
    fc.integer({ min: 1, max: 4 }),
    fc.array(events, { maxLength: 300, size: "max" }),
    (given, batched, concurrency, script) => {
      const plans = named(
        given.map((one) => ({ ...one, isBatched: batched === "some" ? one.isBatched : batched === "all" })),
      );
      const model = new Model(plans, concurrency);
      const suspended = new Set();
      for (const [event, choice] of script) {
        const own = model.queue[choice % model.queue.length];
        if (event === "arrive" && model.arrivals.length > 0) model.arrive();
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
        assert.ok(overtakers.length <= 2 || suspended.size > 0, `${planId} was overtaken by ${overtakers.join()}`);
      }
    },
  );
  fc.assert(property, {
    seed: Number(outerEnvironment.MFC_TEST_SEED ?? 1),
    numRuns: Number(outerEnvironment.MFC_TEST_CASES ?? 2000),
    includeErrorInReport: true,
  });
});

function runsFor(list, { concurrency, isBatched }) {
  const model = new Model(named(list.map((kind) => ({ kind, isBatched }))), concurrency);
  model.drain();
  return model.runs;
}

test("eight good plans cost eight runs, or one as a batch; a bad one in a batch is found by halving", () => {
  const good = Array(8).fill("good");
  assert.equal(runsFor(good, { concurrency: 8 }), 8);
  assert.equal(runsFor(good, { concurrency: 1, isBatched: true }), 1);
  assert.ok(runsFor([...good, ...good, ...good, ...good].with(20, "bad"), { concurrency: 1, isBatched: true }) <= 8);
});

test.run();
