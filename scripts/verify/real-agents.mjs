// Runs Claude Code, Codex and Gemini CLI with mfc, against a scripted model. Linux only: they run in a network namespace
// that has nothing but loopback, with a scratch home folder and a dummy key.
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { isolateEnvironment, Sandbox } from "../lib/sandbox.mjs";
import { CLIENTS } from "./agents/clients.mjs";
import { DELEGATED, PROJECT, SCENES } from "./agents/scenes.mjs";

const USAGE = `Usage: node scripts/verify/real-agents.mjs FOLDER [${Object.keys(CLIENTS).join(" | ")}]...
In FOLDER, first run: npm install @anthropic-ai/claude-code @openai/codex @google/gemini-cli`;
const TIME_LIMIT_MS = 120_000;

const [folder, ...chosen] = process.argv.slice(2);
if (!folder || chosen.some((name) => !Object.hasOwn(CLIENTS, name))) {
  console.error(USAGE);
  process.exit(2);
}
if (!process.env.MFC_IN_NAMESPACE) {
  const asRoot = process.getuid() === 0 ? [] : ["--map-root-user"];
  const inside = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...process.argv];
  const env = { ...process.env, MFC_IN_NAMESPACE: "1" };
  const { status, error } = spawnSync("unshare", ["--net", ...asRoot, ...inside], { env, stdio: "inherit" });
  if (error) console.error(`This needs unshare and ip: ${error.message}`);
  process.exit(status ?? 2);
}
assert.deepEqual(Object.keys(os.networkInterfaces()), ["lo"], "the agents must have no network but loopback");

const scratch = isolateEnvironment();

/** Answers each request with the next step of its conversation: the main agent's, or that of the subagent. */
async function scriptedModel(client) {
  const model = { conversations: [], replies: 0 };
  model.server = http.createServer(async (request, response) => {
    const body = await text(request);
    if (request.method !== "POST") return response.writeHead(404).end();
    const asked = JSON.parse(body);
    const isDelegated = JSON.stringify(asked.messages?.[0] ?? "").includes(DELEGATED);
    const { steps, requests } = model.conversations[isDelegated ? 1 : 0];
    const step = client.isTurn(asked) ? steps[requests.push(body) - 1] : undefined;
    await step?.first?.();
    response.writeHead(200, { "content-type": "text/event-stream" });
    return response.end(client.reply(step ?? { say: "Nothing more." }, `step_${(model.replies += 1)}`));
  });
  await once(model.server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(model, { url: `http://127.0.0.1:${model.server.address().port}` });
}

async function runClient(name, args, options) {
  const program = path.resolve(folder, "node_modules/.bin", name);
  const running = promisify(execFile)(program, args, { ...options, timeout: TIME_LIMIT_MS });
  running.child.stdin.end();
  return running;
}

async function play(name, scene, place) {
  const client = CLIENTS[name];
  const repo = Sandbox.create(path.join(place, "shop"), PROJECT);
  const { cwd, prompts } = scene.play(repo, name, client.tools);
  const model = await scriptedModel(client);
  const home = new Sandbox(path.join(place, "home"));
  home.write({ ...client.files(model.url), ".gitconfig": new Sandbox(scratch).read(".gitconfig") });
  const options = { cwd, env: { ...process.env, HOME: home.root, ...client.env(model.url) } };
  try {
    if (client.addServer) await runClient(name, client.addServer, options);
    for (const { args = client.start ?? [], resumes, steps, delegated = [], verify } of prompts) {
      model.conversations = [steps, delegated].map((list) => ({ steps: list, requests: [] }));
      const { stdout, stderr } = await runClient(name, [...client.args, ...(resumes ? client.resume : args)], options);
      for (const conversation of model.conversations) assertPlayed(conversation, `It printed: ${stdout}${stderr}`);
      verify();
    }
  } finally {
    model.server.close().closeAllConnections();
  }
}

function assertPlayed({ steps, requests }, said) {
  assert.equal(requests.length, steps.length, `The model was asked ${requests.length} times. ${said}`);
  for (const [at, { hears }] of steps.entries())
    assert.ok(!hears || hears.test(requests[at]), `The model did not hear ${hears}. ${said}`);
}

for (const name of chosen.length > 0 ? chosen : Object.keys(CLIENTS)) {
  console.log(`${name} ${(await runClient(name, ["--version"])).stdout.trim()}`);
  for (const [at, [title, scene]] of Object.entries(SCENES).entries()) {
    if ((scene.only ?? name) !== name) continue;
    const failure = await play(name, scene, path.join(scratch, `${name}-${at}`)).catch((error) => error);
    console.log(failure ? `  FAIL ${title}\n${failure.message}` : `  ok   ${title}`);
    if (failure) process.exitCode = 1;
  }
}
