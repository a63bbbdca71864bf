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
import { PROJECT, SCENES } from "./agents/scenes.mjs";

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

/** Answers each request of the conversation with the next step. Gives the server, and what it was asked. */
async function scriptedModel(client, steps) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const body = await text(request);
    if (request.method !== "POST") return response.writeHead(404).end();
    const step = client.isTurn(JSON.parse(body)) ? steps[requests.push(body) - 1] : undefined;
    step?.first?.();
    response.writeHead(200, { "content-type": "text/event-stream" });
    return response.end(client.reply(step ?? { say: "Nothing more." }, `step_${requests.length}`));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, requests, url: `http://127.0.0.1:${server.address().port}` };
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
  const { cwd, args = [], steps, verify } = scene.play(repo, name, client.tools);
  const { server, requests, url } = await scriptedModel(client, steps);
  const home = new Sandbox(path.join(place, "home"));
  home.write({ ...client.files(url), ".gitconfig": new Sandbox(scratch).read(".gitconfig") });
  const options = { cwd, env: { ...process.env, HOME: home.root, ...client.env(url) } };
  try {
    if (client.addServer) await runClient(name, client.addServer, options);
    const { stdout, stderr } = await runClient(name, [...client.args, ...args], options);
    const said = `It printed: ${stdout}${stderr}`;
    assert.equal(requests.length, steps.length, `The model was asked ${requests.length} times. ${said}`);
    for (const [at, { hears }] of steps.entries())
      assert.ok(!hears || hears.test(requests[at]), `The model did not hear ${hears}. ${said}`);
    verify();
  } finally {
    server.close().closeAllConnections();
  }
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
