// Follows the recipes of docs/workers.md on a real sshd and a real Slurm of two nodes, and kills workers and a node in
// mid-check. It needs root on Linux, and from Debian: slurmctld slurmd slurm-client openssh-server iproute2.
//   node scripts/verify/workers.mjs [ssh] [slurm]
// It runs in namespaces of its own, whose network is only loopback, and every process in them ends with it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { inProject } from "../lib/project.mjs";
import { isolateEnvironment, Sandbox } from "../lib/sandbox.mjs";
import { NODES, run, startSlurm, startSshd, until } from "./cluster/daemons.mjs";

const parts = process.argv.length > 2 ? process.argv.slice(2) : ["ssh", "slurm"];
if (process.getuid() !== 0 || parts.some((part) => !["ssh", "slurm"].includes(part))) {
  console.error("Usage, as root: node scripts/verify/workers.mjs [ssh] [slurm]");
  process.exit(2);
}
if (process.env.MFC_VERIFY_IS_INSIDE === undefined) {
  const namespaces = ["--net", "--uts", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"];
  // The shell is the first process, and so collects the orphans.
  const command = ["sh", "-c", '"$@"; exit', "sh", ...process.argv];
  const env = { ...process.env, MFC_VERIFY_IS_INSIDE: "1" };
  process.exit(spawnSync("unshare", [...namespaces, ...command], { stdio: "inherit", env }).status ?? 1);
}

const home = isolateEnvironment();
process.env.PATH += ":/usr/sbin:/sbin";
run("hostname", "localhost");
run("ip", "link", "set", "lo", "up");
// With one address only, nothing resolves.
run("ip", "address", "add", "127.0.0.2/8", "dev", "lo");
run("mount", "-t", "tmpfs", "none", "/run");
Object.assign(process.env, { NPM_TOKEN: "named", OTHER_TOKEN: "made-up" });

const recipes = [...fs.readFileSync(inProject("docs/workers.md"), "utf8").matchAll(/^```\w+\n(.*?)^```/gms)];
const recipe = (part) => recipes.find(([text]) => text.includes(part))[1];
const box = new Sandbox(home);
const isAlive = (pid) => fs.existsSync(`/proc/${pid}`);

/** It notes each run, and waits while there is a file `hold`. It ends with 0 when it is told to stop, as some tools do. */
const TEST = `trap 'exit 0' TERM
worker=$$; until tr '\\0' ' ' < /proc/$worker/cmdline | grep -q 'git-mfc worker'; do worker=$(ps -o ppid= -p $worker | tr -d ' '); done
echo "$$ $worker \${SLURMD_NODENAME:--} \${SLURM_JOB_ID:--}" >> ${home}/runs
echo "tokens: \${NPM_TOKEN:--} \${OTHER_TOKEN:--} $(grep -c OTHER_TOKEN /proc/$worker/environ)"; ls -d .env* 2>/dev/null
while [ -e ${home}/hold ]; do sleep 0.1 & wait; done
! grep -r BAD src`;

const runs = () =>
  (box.read("runs")?.trim().split("\n") ?? []).map((line) => {
    const [check, worker, node, job] = line.split(" ");
    return { check: Number(check), worker: Number(worker), node, job };
  });

function project(name, rules) {
  return Sandbox.create(path.join(home, name), {
    ".mfcrc": rules,
    ".gitignore": ".env*\nnode_modules\n",
    ".npmrc": "update-notifier=false\naudit=false\nfund=false\n",
    "package.json": '{ "name": "shop", "scripts": { "test": "sh test.sh" } }\n',
    "package-lock.json": '{ "name": "shop", "lockfileVersion": 3, "packages": { "": { "name": "shop" } } }\n',
    "test.sh": TEST,
    "src/start": "",
  });
}

let works = 0;
function startLanding(repo, text = "good") {
  const name = `work${(works += 1)}`;
  const work = new Sandbox(path.join(home, name));
  assert.equal(repo.mfc(["start", name, "--path", work.root]).status, 0);
  work.write({ [`src/${name}`]: text });
  return work.start(["land", "--json"]);
}

/** Gives the result of a landing whose first run was `disturb`ed. */
async function disturbed(repo, text, disturb) {
  box.write({ hold: "" });
  const [before, tip] = [runs().length, repo.head()];
  const landing = startLanding(repo, text);
  await until(() => runs().length > before);
  const first = runs()[before];
  await disturb(first);
  await until(() => runs().length > before + 1 && !isAlive(first.check));
  assert.equal(repo.head(), tip, "nothing lands unchecked");
  box.write({ hold: null });
  const { json } = await landing.ended;
  assert.match(json.warnings.join(), /The checks were started again/);
  assert.equal(json.error?.code, text === "BAD" ? "CHECK_FAILED" : undefined);
  assert.equal(repo.head() === tip, text === "BAD");
  return { ...json, first };
}

let passed = 0;
async function step(title, body) {
  const started = Date.now();
  const note = await body();
  passed += 1;
  console.log(`ok   ${title} (${((Date.now() - started) / 1000).toFixed(1)} s)${note ? `\n     ${note}` : ""}`);
}

async function withEitherLauncher(name, repo, seen) {
  repo.write({ ".env": "made-up", ".env.test": "" });
  await step(`${name}: good work lands, with only the named variables and files`, async () => {
    const { json } = await startLanding(repo).ended;
    assert.equal(json.status, "completed", JSON.stringify(json.error));
    assert.ok(json.checks.at(-1).output.endsWith(seen), json.checks.at(-1).output);
  });
  await step(`${name}: bad work fails with its output`, async () => {
    const { status, json } = await startLanding(repo, "BAD").ended;
    assert.deepEqual([status, json.error.problems[0].detail.endsWith(":BAD")], [1, true]);
  });
  for (const text of ["good", "BAD"]) {
    await step(`${name}: a worker is killed in mid-check of ${text.toLowerCase()} work`, async () => {
      return (await disturbed(repo, text, ({ worker }) => process.kill(worker, "SIGKILL"))).warnings.at(-1);
    });
  }
  for (const how of ["cancel", "a kill of mfc"]) {
    await step(`${name}: ${how} stops the check`, async () => {
      box.write({ hold: "" });
      const before = runs().length;
      const landing = startLanding(repo);
      await until(() => runs().length > before);
      if (how === "cancel") repo.mfc(["cancel", repo.mfc(["status", "--json"]).json.queue[0].planId]);
      else process.kill(landing.pid, "SIGKILL");
      assert.equal((await landing.ended).status, how === "cancel" ? 130 : null);
      await until(() => !isAlive(runs()[before].check) && !isAlive(runs()[before].worker));
      box.write({ hold: null });
    });
  }
}

async function overSsh() {
  const far = path.join(home, "far");
  const sshd = await startSshd(path.join(home, "sshd"), { bin: path.join(home, "bin"), home: far });
  try {
    const repo = project("over-ssh", '{ "checks": ["npm test"] }');
    await step("ssh: the recipe, through a banner", () => {
      assert.equal(spawnSync("sh", ["-ec", recipe("build-box")], { cwd: repo.root }).status, 0);
    });
    await withEitherLauncher("ssh", repo, "tokens: - - 0\n");
    await step("ssh: a full disk is no verdict, and the worker recovers", async () => {
      const cache = path.join(far, ".cache");
      run("mount", "-t", "tmpfs", "-o", "size=16m", "none", cache);
      const notes = [];
      // It is full before the run, then too small for the commit, and then a check fills it.
      for (const free of [0, 2, 12]) {
        fs.rmSync(`${cache}/filler`, { force: true });
        const { bavail, bsize } = fs.statfsSync(cache);
        fs.writeFileSync(`${cache}/filler`, Buffer.alloc(Math.max(bavail * bsize - free * 2 ** 20, 0)));
        const input = {
          featureId: "F",
          files: [{ path: "big", operation: "create", content: "x\n".repeat(2_000_000) }],
        };
        const { error } = repo.mfc(["apply", "-", "--json", "--check", "head -c 20000000 /dev/zero > out"], {
          input,
        }).json;
        assert.match(`${error.code} ${error.message} ${error.hint}`, /^RUNNER_FAILED .*full/s);
        notes.push(`${error.message} ${error.hint}`);
      }
      assert.equal((await startLanding(repo).ended).json.error, undefined);
      run("umount", "--lazy", cache);
      return notes.join("\n     ");
    });
    await step("ssh: a machine that is down gives RUNNER_FAILED", async () => {
      sshd.stop();
      const { status, json } = await startLanding(repo).ended;
      assert.deepEqual([status, json.error.code], [5, "RUNNER_FAILED"]);
      assert.match(json.error.problems[0].detail, /Connection refused/);
    });
  } finally {
    sshd.stop();
  }
}

async function onSlurm() {
  const slurm = await startSlurm(path.join(home, "slurm"));
  const jobs = (state) => run("squeue", "-h", "-t", state, "-o", "%i").split("\n").filter(Boolean);
  try {
    const repo = project("on-slurm", recipe("srun"));
    await withEitherLauncher("Slurm", repo, "tokens: named - 0\n.env.test\n");
    await step("Slurm: scancel makes the check of bad work exit 0, which is no pass", async () => {
      return (await disturbed(repo, "BAD", ({ job }) => run("scancel", job))).warnings.at(-1);
    });
    await step("Slurm: two runs share the nodes, and a third that is queued is cancelled", async () => {
      box.write({ hold: "" });
      const before = runs().length;
      const landings = [];
      for (const count of [1, 2]) {
        landings.push(startLanding(repo));
        await until(() => runs().length === before + count);
      }
      assert.deepEqual(
        runs()
          .slice(before)
          .map(({ node }) => node)
          .toSorted((a, b) => a.localeCompare(b)),
        NODES,
      );
      const third = startLanding(repo);
      await until(() => jobs("pending").length === 1);
      process.kill(third.pid, "SIGINT");
      await until(() => jobs("pending").length === 0);
      box.write({ hold: null });
      const ends = await Promise.all([...landings, third].map(({ ended }) => ended));
      assert.deepEqual(
        ends.map(({ status }) => status),
        [0, 0, 130],
      );
    });
    await step("Slurm: a launcher that starts two tasks is refused", () => {
      const env = { GIT_CONFIG_PARAMETERS: "'mfc.runner=srun --ntasks=2'" };
      assert.match(
        repo.mfc(["doctor", "--checks", "--json"], { env }).json.checkRun.error.message,
        /more than one worker/,
      );
    });
    await step("Slurm: a node dies in mid-check, and the work lands from the other", async () => {
      const { first, checks, warnings } = await disturbed(repo, "good", ({ node, job }) => slurm.killNode(node, job));
      assert.equal(
        checks.at(-1).worker,
        NODES.find((name) => name !== first.node),
      );
      return warnings.at(-1);
    });
    await until(() => jobs("running,pending").length === 0);
  } finally {
    slurm.stop();
  }
}

if (parts.includes("ssh")) await overSsh();
if (parts.includes("slurm")) await onSlurm();
console.log(`${passed} passed, 0 failed`);
