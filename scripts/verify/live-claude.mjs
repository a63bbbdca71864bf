// One small build against the real Claude API, with the caller's key and at their cost: node scripts/verify/live-claude.mjs
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { isolateEnvironment, Sandbox } from "../lib/sandbox.mjs";

if (!process.env.ANTHROPIC_API_KEY) {
  console.error("Set ANTHROPIC_API_KEY, and ANTHROPIC_WORKSPACE_ID if the key belongs to no workspace.");
  process.exit(2);
}
const access = Object.entries(process.env).filter(([name]) => /^(ANTHROPIC_|NODE_EXTRA_CA)|_proxy$/i.test(name));
const home = isolateEnvironment();
Object.assign(process.env, Object.fromEntries(access));

const passes = (test) => JSON.stringify(`node -e 'process.exit(${test} ? 0 : 1)'`);
const repo = Sandbox.create(path.join(home, "repo"), {
  "index.cjs": "module.exports = {};\n",
  "tasks.md": `\`\`\`yaml
- id: T-1
  action: CREATE
  file: double.cjs
  requirements: [Export, as module.exports, a function that doubles a number]
  validation: ${passes('require("./double.cjs")(4) === 8')}
- id: T-2
  action: UPDATE
  file: index.cjs
  depends_on: [T-1]
  requirements: [Export that function under the name double]
  validation: ${passes('require("./index.cjs").double(2) === 4')}
\`\`\`
`,
});
const { json: build } = repo.mfc(["build", "tasks.md", "--json"]);
assert.equal(build.status, "completed", JSON.stringify(build.error ?? build.question));
assert.ok(fs.existsSync(repo.path("double.cjs")) && build.usage.outputTokens > 0);
console.log(`Landed in ${build.attempts.length} attempts. Tokens: ${JSON.stringify(build.usage)}`);
