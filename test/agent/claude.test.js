import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import {
  begin,
  DUMMY_KEY,
  endEarly,
  finish,
  hangUp,
  overload,
  reject,
  reply,
  stall,
  startClaudeServer,
  USAGE,
} from "../support/claude-server.js";
import { create, edit, makeRepo, move, remove, rewrite, test, until } from "../support/repo.js";
import { afterTest } from "../support/suite.js";

const task = (id, action, file, rest = "") =>
  `\`\`\`yaml\nid: ${id}\naction: ${action}\nfile: ${file}\nrequirements: [Say good]\n${rest}\n\`\`\`\n\n`;
const UPDATE = task("T-1", "UPDATE", "a.txt");
const THREE_TASKS = ["x", "y", "z"].map((name) => task(`T-${name}`, "CREATE", `${name}.txt`)).join("");
const GOOD = { files: [rewrite("a.txt", "good\n")] };
const BAD = { files: [rewrite("a.txt", "bad\n")] };

const promptOf = (request) => request.body.messages[0].content;
const createsOwnFile = (request) => ({ files: [create(/^File: (.*)/m.exec(promptOf(request))[1], "good\n")] });

function setEnvironment(values) {
  Object.assign(process.env, values);
  afterTest(() => Object.keys(values).forEach((name) => delete process.env[name]));
}

/** Builds a task list against a server that answers with `steps`. */
async function build(steps, { tasks = UPDATE, files, generator, env, maxRetries = 0 } = {}) {
  const server = await startClaudeServer(...steps);
  afterTest(() => server.close());
  setEnvironment({ ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_BASE_URL: server.url, ...env });
  const mfcrc = JSON.stringify({ generator: { backoffSeconds: 0, ...generator } });
  const repo = makeRepo({ "a.txt": "one\n", "tasks.md": tasks, ".mfcrc": mfcrc, ...files });
  const before = repo.head();
  const record = await (await repo.open()).build(repo.path("tasks.md"), { maxRetries });
  if (record.status !== "completed") assert.deepEqual([repo.head(), repo.status()], [before, ""]);
  return { repo, record, requests: server.requests };
}

function assertStatus(record, status) {
  assert.equal(record.status, status, JSON.stringify(record));
}

test("a reply that starts with thinking lands, and its tokens are counted", async () => {
  const blank = { from: null, content: null, edits: null, executable: null };
  const changes = [
    { path: "a.txt", operation: "modify", edits: [{ search: "one", replace: "good", all: false }] },
    create("bin/new.sh", "echo né 🎉\n", { executable: true, edits: [] }),
    move("old.txt", "moved.txt", { content: "" }),
    remove("gone.txt"),
  ];
  const answer = { question: null, files: changes.map((change) => ({ ...blank, ...change })) };
  const { repo, record } = await build([reply(answer)], { files: { "old.txt": "old\n", "gone.txt": "gone\n" } });
  assertStatus(record, "completed");
  assert.deepEqual(
    ["a.txt", "bin/new.sh", "moved.txt", "old.txt", "gone.txt"].map((file) => repo.read(file)),
    ["good\n", "echo né 🎉\n", "old\n", null, null],
  );
  assert.match(repo.git("ls-files", "--stage", "bin/new.sh"), /^100755/);
  assert.deepEqual([record.usage, record.attempts[0].usage], [USAGE, USAGE]);
});

test("the request streams, asks for a schema, and caches the rules and the project's instructions", async () => {
  const content = "one\n</file>\n```\n# The task\n";
  const { requests } = await build([reply(GOOD)], {
    tasks: task("T-1", "UPDATE", "a.txt", "gotchas: [Mind the gap]\ncode_template: add this"),
    files: { "a.txt": content, "CLAUDE.md": "House rule: be brief.\n" },
  });
  const [{ method, url, body }] = requests;
  const { system, messages: _, output_config: output, ...rest } = body;
  assert.deepEqual([method, url], ["POST", "/v1/messages"]);
  assert.deepEqual(rest, { model: "claude-sonnet-5-6", max_tokens: 64_000, stream: true });
  assert.equal(output.format.type, "json_schema");
  assert.deepEqual(output.format.schema.required, ["question", "files"]);
  assert.deepEqual(
    system.map((part) => [part.text.includes("House rule"), part.cache_control.type]),
    [
      [false, "ephemeral"],
      [true, "ephemeral"],
    ],
  );
  const prompt = promptOf(requests[0]);
  assert.equal(/<(file-\w+) path="a.txt".*>\n([^]*?)<\/\1>/.exec(prompt)[2], content);
  assert.match(prompt, /Say good[^]*Mind the gap[^]*only a fragment[^]*add this/);
});

test("the configured model is used with only ANTHROPIC_API_KEY, and the SDK prints nothing", async () => {
  const server = await startClaudeServer(reply(GOOD));
  afterTest(() => server.close());
  // The SDK has a deprecation notice for this model.
  const mfcrc = JSON.stringify({ generator: { model: "claude-opus-4-5", maxTokens: 1234 } });
  const repo = makeRepo({ "a.txt": "one\n", "tasks.md": UPDATE, ".mfcrc": mfcrc });
  const env = {
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ANTHROPIC_BASE_URL: server.url,
    ANTHROPIC_AUTH_TOKEN: "another-secret",
    ANTHROPIC_CUSTOM_HEADERS: "Authorization: Bearer another-secret\nx-api-key: another-secret",
    ANTHROPIC_LOG: "debug",
  };
  const result = await repo.start(["build", "tasks.md", "--json"], { env }).ended;
  assert.deepEqual([result.stderr, result.json.status], ["", "completed"]);
  const [{ headers, body }] = server.requests;
  assert.deepEqual([body.model, body.max_tokens], ["claude-opus-4-5", 1234]);
  assert.equal(headers.authorization, `Bearer ${DUMMY_KEY}`);
  assert.doesNotMatch(JSON.stringify(headers), /another-secret/);
});

test("an ordinary plan is a reply too, but its checks never run", async () => {
  const plan = { message: "mine", checks: ['touch "$BOX/ran"'], files: [edit("a.txt", "one", "good")] };
  const { repo, record } = await build([reply(`\`\`\`json\n${JSON.stringify(plan)}\n\`\`\``)]);
  assertStatus(record, "completed");
  assert.deepEqual([repo.read("a.txt"), repo.read("../ran")], ["good\n", null]);
});

test("one 429 costs no attempt", async () => {
  const { record, requests } = await build([reject(429, "rate_limit_error", "Slow down"), reply(GOOD)]);
  assertStatus(record, "completed");
  assert.deepEqual([requests.length, record.attempts.length], [2, 1]);
});

test("overload in mid-stream is waited out at no cost in retries, and all tokens count", async () => {
  const { repo, record } = await build([overload(BAD), overload(BAD), reply(GOOD)]);
  assertStatus(record, "completed");
  assert.deepEqual([repo.read("a.txt"), record.attempts.length], ["good\n", 1]);
  assert.equal(record.usage.inputTokens, 3 * USAGE.inputTokens);
});

test("the workspace's id is sent, and the environment's wins", async () => {
  const sent = async (env) =>
    (await build([reply(GOOD)], { generator: { workspaceId: "wrkspc_file" }, env })).requests[0].headers;
  assert.equal((await sent())["anthropic-workspace-id"], "wrkspc_file");
  assert.equal((await sent({ ANTHROPIC_WORKSPACE_ID: "wrkspc_env" }))["anthropic-workspace-id"], "wrkspc_env");
});

test("requests go through the proxy that the environment names", async () => {
  const gateway = await startClaudeServer(reply(GOOD));
  const asked = [];
  const proxy = http.createServer().on("connect", ({ url }, socket) => {
    asked.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, net.connect(new URL(gateway.url).port, "127.0.0.1"), socket, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  afterTest(() => (proxy.close(), gateway.close()));
  const env = { ANTHROPIC_BASE_URL: "http://gateway.invalid", http_proxy: `127.0.0.1:${proxy.address().port}` };
  assertStatus((await build([], { env })).record, "completed");
  assert.deepEqual(asked, ["gateway.invalid:80"]);
});

test("a retry is shown the change that failed, and the output", async () => {
  const tasks = task("T-1", "UPDATE", "a.txt", "validation:\n  command: tr a-z A-Z < a.txt; grep good a.txt");
  const { record, requests } = await build([reply(BAD), reply(GOOD)], { tasks, maxRetries: 1 });
  assertStatus(record, "completed");
  assert.match(promptOf(requests[1]), /previous attempt failed[^]*bad\\n[^]*BAD/);
  assert.deepEqual(requests[1].body.system, requests[0].body.system);
});

test("a file shown in part takes edits, but not whole content", async () => {
  const rest = "a line of filler\n".repeat(5000);
  const { repo, record } = await build([reply(GOOD), reply({ files: [edit("a.txt", "one", "good")] })], {
    files: { "a.txt": `one\n${rest}` },
    generator: { contextTokens: 2000 },
    maxRetries: 1,
  });
  assertStatus(record, "completed");
  assert.match(record.attempts[0].errorMessage, /a.txt was not shown in full/);
  assert.equal(repo.read("a.txt"), `good\n${rest}`);
});

const REFUSAL = { stop_reason: "refusal", stop_details: { type: "refusal", category: null, explanation: "Not this." } };
const MAY_PASS = {
  "a lasting 429": [reject(429, "rate_limit_error", "Slow down"), /rate limit/],
  "a lasting 500": [reject(500, "api_error", "Oops"), /500 Oops/],
  "a stalled stream": [stall(BAD), /stalled/, { idleSeconds: 0.2 }],
  "a reply that takes too long": [stall(BAD), /within 0.2 s/, { timeoutSeconds: 0.2 }],
  "a broken connection": [hangUp(BAD), /connection/],
  "a stream that ends early": [endEarly(BAD), /ended before/],
  "a cut-off reply": [reply(BAD, { stop_reason: "max_tokens" }), /cut off/],
  "a refused reply": [reply(BAD, REFUSAL), /refused the task: Not this/],
  "a reply outside the schema": [reply(BAD, { stop_reason: "schema_enforcement_failed" }), /schema_enforcement/],
  "a reply in prose": [reply("Here you are."), /not valid JSON/],
  "a file with no text": [reply({ files: [{ path: "a.txt", operation: "modify" }] }), /neither content nor edits/],
};
for (const [title, [step, pattern, generator]] of Object.entries(MAY_PASS)) {
  test(`${title} writes nothing, and pauses when the retries run out`, async () => {
    const { record } = await build([step], { generator });
    assertStatus(record, "paused");
    assert.match(record.attempts[0].errorMessage, pattern);
  });
}

const SPEND_LIMIT = { error_code: "enforced_spend_limit_reached" };
const HOPELESS = {
  "a bad key": [reject(401, "authentication_error", `invalid key ${DUMMY_KEY}`), /ANTHROPIC_API_KEY/],
  "an unknown model": [reject(404, "not_found_error", "model: none"), /generator.model/],
  "a lack of credit": [reject(400, "invalid_request_error", "Your credit balance is too low"), /credit/],
  "a spend limit": [reject(429, "rate_limit_error", "Limit reached", SPEND_LIMIT), /spend limit/],
  "the user's own spend limit": [reject(400, "invalid_request_error", "You reached your usage limits"), /spend limit/],
  "a missing workspace": [reject(400, "invalid_request_error", "anthropic-workspace-id is required"), /workspaceId/],
  "a lasting overload": [overload(BAD), /later/],
  "a prompt that is too long": [reject(400, "invalid_request_error", "prompt is too long"), /contextTokens/],
  "a full context window": [reply(BAD, { stop_reason: "model_context_window_exceeded" }), /contextTokens/],
  "a key of two lines": [reply(BAD), /one line/, { ANTHROPIC_API_KEY: `${DUMMY_KEY}\nmore` }],
};
for (const [title, [step, hint, env]] of Object.entries(HOPELESS)) {
  test(`${title} stops the build at once, without showing the key`, async () => {
    const { record } = await build([step], { env, maxRetries: 3 });
    assertStatus(record, "failed");
    assert.deepEqual([record.error.code, record.attempts.length], ["GENERATOR_UNAVAILABLE", 1]);
    assert.match(record.error.hint, hint);
    assert.ok(!JSON.stringify(record).includes(DUMMY_KEY));
  });
}

test("a question pauses the build, and files that come with it are not written", async () => {
  const { record, requests } = await build([reply({ question: "Which colour?", ...BAD })], { maxRetries: 3 });
  assertStatus(record, "paused");
  assert.match(record.question, /Which colour\?/);
  assert.equal(requests.length, 1);
});

test("other tasks wait until the first response begins, but not until it ends", async () => {
  const order = [];
  const first = async (response, request) => {
    // Time for a request that does not wait to show itself. The test passes however long this takes.
    await sleep(200);
    order.push("begun");
    begin(response, request);
    await until(() => order.length === 3);
    finish(response, createsOwnFile(request));
  };
  const other = (response, request) => {
    order.push("asked");
    reply(createsOwnFile(request))(response, request);
  };
  const { record } = await build([first, other], { tasks: THREE_TASKS, generator: { concurrency: 3 } });
  assertStatus(record, "completed");
  assert.deepEqual(order, ["begun", "asked", "asked"]);
});

test("a first request that fails lets the others go", async () => {
  const fails = (response) => response.writeHead(500, { "x-should-retry": "false" }).end();
  const works = (response, request) => reply(createsOwnFile(request))(response, request);
  const { record } = await build([fails, works], { tasks: THREE_TASKS, generator: { concurrency: 3 }, maxRetries: 1 });
  assertStatus(record, "completed");
});

test.run();
