import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import { buildRepo, templated } from "../support/builds.js";
import { connect } from "../support/mcp.js";
import { create, makeRepo, plan, SIMPLE, test, until, WAIT_FOR_GO } from "../support/repo.js";
import { serve } from "../support/server.js";

const typesOf = (events) => events.map(({ type }) => type);
const seqsOf = (events) => events.map(({ seq }) => seq);
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

/** Writes a segment as other processes would have, with events of about 1 KB. */
function writeSegment(repo, from, to) {
  const line = (seq) => `${JSON.stringify({ format: 1, seq, type: "plan:waiting", message: "x".repeat(1000) })}\n`;
  repo.write({ [`.git/mfc/events/${from}.jsonl`]: range(from, to).map(line).join("") });
}

/** What the library gives, up to the end of the log. */
async function logged(repo, since) {
  const library = await repo.open();
  const events = [];
  for await (const event of library.events({ since })) {
    if (events.push(event) && event.seq === library.lastEventSeq()) break;
  }
  return events;
}

test("the work of the command line, of MCP and of builds is heard, without the files' text", async () => {
  const repo = buildRepo(templated("T-1", "x"));
  const { events, heard } = await (await serve(repo)).watch();
  const { planId } = repo.mfc(["apply", "-", "--json", "--check", "echo no; false"], { input: SIMPLE }).json;
  assert.equal((await heard("plan:rolled_back")).error.code, "CHECK_FAILED");
  const begun = ["plan:created", "plan:executing", "file:applied"];
  assert.deepEqual(typesOf(events), [...begun, "check:started", "check:finished", "plan:rolled_back"]);
  assert.ok(events.every((event) => event.planId === planId && Date.parse(event.at) > 0));
  assert.deepEqual([events[2].path, events[4].check.output], ["a.txt", "no\n"]);

  await (await connect(repo)).lands(SIMPLE);
  assert.equal((await heard("plan:completed")).commit, repo.head());
  await repo.apply("nonsense");
  await heard("plan:failed");
  const { id } = await repo.build();
  assert.equal((await heard("build:completed")).progress.percentage, 100);
  const ofBuild = typesOf(events.filter((event) => event.buildId === id));
  assert.deepEqual([ofBuild[0], ofBuild.includes("task:completed")], ["build:started", true]);
  assert.deepEqual(seqsOf(events), range(1, events.length));
  assert.doesNotMatch(JSON.stringify(events), /ALPHA/);
});

test("parallel processes share one numbering, and a client that reconnects misses nothing", async () => {
  const repo = makeRepo();
  await repo.lands(SIMPLE);
  const first = await serve(repo);
  const early = await first.watch();
  const runs = range(1, 6).map((at) => repo.start(["apply", "-"], { input: plan(create(`f${at}`, "")) }).ended);
  await early.heard("plan:executing");
  const [[code]] = await Promise.all([once(early.socket, "close"), first.stop(), ...runs]);
  await repo.lands(plan(create("while-down", "")));

  const all = await logged(repo, 4);
  const late = await (await serve(repo)).watch(early.events.at(-1).seq);
  await until(() => late.events.at(-1)?.seq === all.at(-1).seq);
  assert.deepEqual([...early.events, ...late.events], all);
  assert.deepEqual([code, seqsOf(all)], [1001, range(5, 4 + all.length)]);
  assert.equal(typesOf(all).filter((type) => type === "plan:completed").length, 7);
});

test("a client that stops reading holds nobody up, and what it has not read stays on the disk", async () => {
  const repo = makeRepo();
  for (const from of range(0, 7)) writeSegment(repo, from * 4200 + 1, (from + 1) * 4200);
  const server = await serve(repo);
  const [slow, quick] = [await server.watch(0), await server.watch(0)];
  slow.socket.pause();
  await until(() => quick.events.length === 33_600);
  // Had the server queued these for the slow client, it would get them all the same.
  for (const from of range(0, 6)) fs.rmSync(repo.path(`.git/mfc/events/${from * 4200 + 1}.jsonl`));
  await repo.lands(SIMPLE);
  await quick.heard("plan:completed");
  slow.socket.resume();
  await slow.heard("plan:completed");
  const gap = typesOf(slow.events).indexOf("events:lost");
  assert.deepEqual(seqsOf(slow.events), [...range(1, gap), ...range(29_400, 33_604)]);
  assert.deepEqual(seqsOf(quick.events), range(1, 33_604));
});

test("the log keeps eight segments, and says when it no longer has what is asked for", async () => {
  const repo = makeRepo();
  for (const from of range(1, 7)) writeSegment(repo, from, from);
  writeSegment(repo, 8, 4200);
  await repo.lands(SIMPLE);
  assert.deepEqual(
    [repo.read(".git/mfc/events/1.jsonl"), repo.read(".git/mfc/events/4201.jsonl") !== null],
    [null, true],
  );
  const events = await logged(repo, 0);
  assert.deepEqual([events[0].type, seqsOf(events)], ["events:lost", range(1, 4204)]);
  assert.deepEqual(seqsOf(await logged(repo, 9999)), [4204]);
});

test("a torn line costs no other event, and a log that cannot be written stops no plan", async () => {
  const repo = makeRepo();
  await repo.lands(SIMPLE);
  fs.appendFileSync(repo.path(".git/mfc/events/1.jsonl"), '{"format":1,"seq":5,"ty');
  await repo.lands(plan(create("x", "")));
  assert.deepEqual(seqsOf(await logged(repo, 0)), range(1, 8));
  fs.rmSync(repo.path(".git/mfc/events"), { recursive: true });
  repo.write({ ".git/mfc/events": "" });
  assert.deepEqual((await repo.lands(plan(create("y", "")))).warnings, []);
});

test("the end of a killed plan is heard, and the checks of the user's own commit are not", async () => {
  const repo = makeRepo({ "a.txt": "alpha\n", ".mfcrc": '{"checks": ["true"]}' });
  const { pid, ended } = repo.start(["apply", "-", "--check", WAIT_FOR_GO], { input: SIMPLE });
  await until(() => repo.noted("waiting").length > 0);
  process.kill(pid, "SIGKILL");
  await ended;
  const library = await repo.open();
  await library.recover();
  repo.write({ "a.txt": "staged\n" });
  repo.git("add", "a.txt");
  assert.equal((await library.checkStaged()).status, "passed");
  const last = (await logged(repo, 0)).at(-1);
  assert.deepEqual([last.type, last.error.code], ["plan:rolled_back", "INTERRUPTED"]);
});

test.run();
