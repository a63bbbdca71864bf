import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { create, has, makeRepo, plan, SIMPLE, test } from "../support/repo.js";

test.given(has("ssh-keygen"), "ssh-keygen")("commit.gpgsign signs the commit that hooks have changed", async () => {
  const repo = makeRepo();
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", repo.beside("key")]);
  repo.write({ "../signers": `test@example.com ${repo.read("../key.pub")}` });
  repo.git("config", "gpg.format", "ssh");
  repo.git("config", "gpg.ssh.allowedSignersFile", repo.beside("signers"));
  repo.git("config", "user.signingKey", "../key");
  await repo.lands(plan(create("unsigned", "")));
  assert.throws(() => repo.git("verify-commit", "HEAD"));

  repo.git("config", "commit.gpgsign", "true");
  repo.script(".git/hooks/commit-msg", 'echo "Change-Id: I1" >> "$1"');
  await repo.lands(SIMPLE, { checks: ["git verify-commit HEAD"] });
  repo.git("verify-commit", "HEAD");
  assert.equal(repo.git("log", "-1", "--format=%G? %GS"), "G test@example.com");

  repo.git("config", "user.signingKey", "../lost");
  await repo.refuses("SIGNING_FAILED", plan(create("n", "")));
});

test("a signer that fails or is missing changes nothing", async () => {
  const repo = makeRepo();
  repo.git("config", "commit.gpgsign", "true");
  repo.git("config", "gpg.program", repo.beside("signer"));
  await repo.refuses("SIGNING_FAILED", SIMPLE);
  repo.script("../signer", "cat > /dev/null; exit 2");
  await repo.refuses("SIGNING_FAILED", SIMPLE, { noVerify: true, skipChecks: true });
});

test("a signer that is denied its key is a signing failure, not a fault of the disk", async () => {
  const repo = makeRepo();
  repo.script("../signer", 'echo "Load key: Permission denied" >&2; exit 255');
  const settings = {
    "commit.gpgsign": "1",
    "gpg.format": "ssh",
    "user.signingKey": "key",
    "gpg.ssh.program": "../signer",
  };
  for (const [name, value] of Object.entries(settings)) repo.git("config", name, value);
  assert.match((await repo.refuses("SIGNING_FAILED", SIMPLE)).error.message, /Load key/);
});

test.run();
