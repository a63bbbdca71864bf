import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { makeRepo, scratchFolder, SIMPLE, test } from "../support/repo.js";

test("cached bytecode is used, and one that is damaged or not private costs nothing but time", () => {
  const [repo, cache] = [makeRepo(), scratchFolder()];
  const folder = path.join(cache, "mfc/compiled");
  const logs = () => assert.equal(repo.mfc(["log", "--json"], { env: { XDG_CACHE_HOME: cache } }).stdout, "[]\n");
  for (let run = 0; run < 3; run += 1) logs();
  const file = path.join(folder, fs.readdirSync(folder)[0]);
  const sound = fs.readFileSync(file);
  logs();
  assert.ok(fs.readFileSync(file).equals(sound), "a sound cache is not written again");

  for (const damaged of [Buffer.from(sound).fill(7, 1000, 200_000), sound.subarray(0, 5000), Buffer.of()]) {
    fs.writeFileSync(file, damaged);
    logs();
    assert.ok(!fs.readFileSync(file).equals(damaged), "a damaged cache is replaced");
  }
  fs.rmSync(file);
  fs.chmodSync(folder, 0o777);
  logs();
  assert.deepEqual(fs.readdirSync(folder), []);
});

test("checks get the user's own SSL_CERT_FILE, or none", () => {
  const repo = makeRepo();
  const args = ["apply", "-", "--json", "--dry-run", "--check", 'echo "${SSL_CERT_FILE-none}"'];
  const seen = (env) => repo.mfc(args, { input: SIMPLE, env }).json.checks[0].output;
  assert.deepEqual([seen({}), seen({ SSL_CERT_FILE: "/my/certificates" })], ["none\n", "/my/certificates\n"]);
});

test.run();
