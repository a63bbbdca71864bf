// A queue in simulated time. Its plans take the steps that the real rules give them, as those of src/engine/queue do.
import assert from "node:assert/strict";
import { build } from "esbuild";
import { inProject } from "../../lib/project.mjs";

const bundled = await build({
  entryPoints: [inProject("src/engine/queue/rules.ts")],
  bundle: true,
  format: "esm",
  write: false,
});
const { nextStep, suspectsAmong } = await import(
  `data:text/javascript,${encodeURIComponent(bundled.outputFiles[0].text)}`
);

const NEW = { stage: "new", base: undefined, commit: undefined, carries: undefined, failedAsBatch: undefined };

/**
 * `plans` are `{ at, isBad }`, in the order of their arrival. Preparing one takes `prepareMs` once the one ahead is
 * prepared, and a run takes `runMs`. With `names`, a failure names the files of each bad plan. Each plan gains `endedAt`.
 */
export class QueueModel {
  runs = 0;
  /** The time that workers spent, also on runs that were stopped. */
  busyMs = 0;
  longestQueue = 0;
  #now = 0;
  #arrived = 0;
  #tip = "start";
  #queue = [];
  /** For each commit, whether it holds a bad plan, and when it is ready. */
  #commits = new Map([["start", { isBad: false, readyAt: 0 }]]);

  constructor(settings) {
    this.settings = settings;
  }

  run(plans) {
    const arrivals = plans.toReversed();
    while (arrivals.length > 0 || this.#queue.length > 0) {
      const ends = this.#queue.flatMap((own) => (own.stage === "checking" ? own.startedAt + this.settings.runMs : []));
      const next = Math.min(arrivals.at(-1)?.at ?? Infinity, ...ends);
      // With nothing under way, the next thing to happen is that a waiting plan looks again.
      this.#now = ends.length > 0 ? next : Math.min(next, ...this.#queue.map(({ looksAt }) => looksAt));
      assert.ok(this.#now < 1e11, "all wait for ever");
      if (arrivals.at(-1)?.at <= this.#now) this.#arrive(arrivals.pop());
      for (let hasChanged = true; hasChanged;) {
        hasChanged = false;
        for (const own of this.#queue.slice()) while (this.#isDue(own) && this.#step(own)) hasChanged = true;
      }
    }
    return this;
  }

  #arrive(plan) {
    const planId = `p${(this.#arrived += 1)}`;
    const facts = {
      isQuick: false,
      batchKey: "key",
      isMisfit: false,
      timesOvertaken: 0,
      isSuspect: undefined,
      lostMs: undefined,
    };
    const waiting = { changes: 0, watched: undefined, seen: 0, looksAt: 0, startedAt: 0, decidedAt: 0, hasLeft: false };
    this.#queue.push({ plan, planId, files: [planId], waitingFor: undefined, ...facts, ...waiting, ...NEW });
    this.longestQueue = Math.max(this.longestQueue, this.#queue.length);
  }

  /** A waiting plan looks again when the ticket that it watches changes, or after a time that grows with the queue. */
  #isDue({ hasLeft, watched, seen, looksAt }) {
    return !hasLeft && (!watched || watched.changes !== seen || looksAt <= this.#now);
  }

  #update(own, change) {
    if (own.stage === "checking") this.busyMs += Math.max(this.#now - own.startedAt, 0);
    Object.assign(own, { waitingFor: undefined, watched: undefined, changes: own.changes + 1 }, change);
  }

  /** Gives whether anything has changed. */
  #step(own) {
    const { workers, runMs } = this.settings;
    const [now, queue] = [this.#now, this.#queue];
    const at = queue.indexOf(own);
    const behind = own.stage === "ready" || own.stage === "checking" ? queue.slice(at + 1) : [];
    const run = { spentMs: now - own.decidedAt, doneMs: Math.max(now - own.startedAt, 0), expectedMs: runMs };
    const step = nextStep({ tip: this.#tip, ahead: queue.slice(0, at), own, behind, concurrency: workers, run });
    if (step.action === "wait") return this.#wait(own, step.watches ?? step.on);
    if (step.action === "keep checking" && now < own.startedAt + runMs) return false;
    if (step.action === "keep checking") this.#endChecks(own);
    if (step.action === "let others join")
      this.#update(own, { stage: "ready", carries: undefined, lostMs: step.lostMs });
    if (step.action === "discard") this.#update(own, NEW);
    if (step.action === "prepare") this.#prepare(own, step.after?.commit ?? this.#tip);
    if (step.action === "check") this.#startChecks(own, step.carries);
    if (step.action === "finish") this.#finish(own);
    return true;
  }

  #wait(own, watched) {
    const isNews = own.waitingFor === undefined;
    const { length } = this.#queue;
    if (isNews) this.#update(own, { waitingFor: "another plan" });
    Object.assign(own, { watched, seen: watched.changes, looksAt: this.#now + Math.max(50 * length, length ** 2) });
    return isNews;
  }

  #prepare(own, base) {
    // On the same base, a plan offers the same commit again, and what its checks said still holds.
    if (own.last?.base === base) return this.#update(own, own.last);
    const [commit, under] = [`c${this.#commits.size}`, this.#commits.get(base)];
    const readyAt = Math.max(this.#now, under.readyAt) + this.settings.prepareMs;
    this.#commits.set(commit, { isBad: under.isBad || own.plan.isBad, readyAt });
    this.#offer(own, { stage: "ready", base, commit });
  }

  #offer(own, last) {
    this.#update(own, { ...last, last });
  }

  #startChecks(own, members) {
    const startedAt = Math.max(this.#now, this.#commits.get(own.commit).readyAt);
    const carries = members.map(({ commit }) => commit);
    this.#update(own, { stage: "checking", carries, members, startedAt, decidedAt: startedAt });
    assert.ok(this.#queue.filter(({ stage }) => stage === "checking").length <= this.settings.workers);
  }

  #endChecks(own) {
    const { base, commit, members } = own;
    this.runs += 1;
    if (!this.#commits.get(commit).isBad) return this.#offer(own, { stage: "passed", base, commit });
    own.carries = undefined;
    if (members.length === 0) return this.#offer(own, { stage: "refused", base, commit: undefined });
    const batch = [...members, own];
    const named = this.settings.names ? batch.flatMap(({ plan, files }) => (plan.isBad ? files : [])) : [];
    const suspects = suspectsAmong(batch, named);
    this.#update(own, { stage: "ready", failedAsBatch: suspects.length === 0 });
    for (const one of suspects) this.#update(one, { isSuspect: true, failedAsBatch: undefined, lostMs: undefined });
    this.#queue = [...this.#queue.filter((one) => !suspects.includes(one)), ...suspects];
  }

  #finish(own) {
    const hasPassed = own.stage === "passed";
    const leaving = own.carries?.length ? [...own.members, own] : [own];
    assert.equal(leaving[0].base, this.#tip, "a verdict is final only on the real tip");
    assert.ok(
      leaving.every(({ plan }) => plan.isBad !== hasPassed),
      "good work lands, and bad work does not",
    );
    if (hasPassed) this.#tip = own.commit;
    for (const one of leaving) {
      this.#update(one, { hasLeft: true });
      one.plan.endedAt = this.#now;
    }
    this.#queue = this.#queue.filter(({ hasLeft }) => !hasLeft);
  }
}
