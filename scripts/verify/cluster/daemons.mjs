// A real Slurm of two nodes and a real sshd, on loopback, with all their files in one folder.
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { killTree } from "../../lib/kill-tree.mjs";

export const NODES = ["n1", "n2"];
export const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", stdio: "pipe" }).trim();

export async function until(condition, what = condition.toString()) {
  for (const deadline = Date.now() + 240_000; !(await condition()); await sleep(100))
    assert.ok(Date.now() < deadline, `never happened: ${what}`);
}

function startDaemon(log, program, ...args) {
  const output = fs.openSync(log, "a");
  const child = spawn(program, args, { stdio: ["ignore", output, output] });
  fs.closeSync(output);
  return { stop: () => child.exitCode === null && child.signalCode === null && killTree(child.pid) };
}

export async function startSlurm(folder) {
  fs.mkdirSync(path.join(folder, "state"), { recursive: true });
  const settings = {
    ClusterName: "mfc",
    SlurmctldHost: `${os.hostname()}(127.0.0.1)`,
    SlurmUser: "root",
    AuthType: "auth/none",
    CredType: "cred/none",
    ProctrackType: "proctrack/linuxproc",
    TaskPlugin: "task/none",
    MpiDefault: "none",
    SelectType: "select/cons_tres",
    SelectTypeParameters: "CR_CPU",
    SlurmdParameters: "config_overrides",
    SlurmdTimeout: 15,
    ReturnToService: 2,
    MailProg: "/bin/true",
    StateSaveLocation: `${folder}/state`,
    SlurmdSpoolDir: `${folder}/spool-%n`,
    SlurmctldPidFile: `${folder}/slurmctld.pid`,
    SlurmdPidFile: `${folder}/slurmd-%n.pid`,
  };
  const lines = [
    ...Object.entries(settings).map((pair) => pair.join("=")),
    ...NODES.map(
      (name, at) => `NodeName=${name} NodeHostname=${os.hostname()} NodeAddr=127.0.0.1 Port=${17001 + at} CPUs=2`,
    ),
    `PartitionName=checks Nodes=${NODES.join()} Default=YES State=UP`,
  ];
  process.env.SLURM_CONF = path.join(folder, "slurm.conf");
  fs.writeFileSync(process.env.SLURM_CONF, `${lines.join("\n")}\n`);
  const controller = startDaemon(`${folder}/slurmctld.log`, "slurmctld", "-D");
  const nodes = new Map(NODES.map((name) => [name, startDaemon(`${folder}/${name}.log`, "slurmd", "-D", "-N", name)]));
  await until(
    () => spawnSync("sinfo", ["-hN", "-o", "%t"], { encoding: "utf8" }).stdout === "idle\n".repeat(NODES.length),
  );
  return {
    /** As a power cut would: its daemon and its jobs die, and none of them says so. A job's daemon has left its parent. */
    killNode(name, job) {
      nodes.get(name).stop();
      for (const [, pid] of run("ps", "-eo", "pid,args").matchAll(
        new RegExp(`^ *(\\d+) slurmstepd: \\[${job}\\.`, "gm"),
      ))
        killTree(Number(pid));
    },
    stop: () => [...nodes.values(), controller].forEach((daemon) => daemon.stop()),
  };
}

/** Writes an `ssh` into `bin` that knows it as build-box. A login there has the home `home`, and prints a banner. */
export async function startSshd(folder, { bin, home }) {
  for (const made of [folder, home, "/run/sshd"]) fs.mkdirSync(made, { recursive: true });
  for (const key of ["host", "user"]) run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", `${folder}/${key}`);
  const files = {
    banner: "Authorised users only\n",
    sshd_config: `ListenAddress 127.0.0.1:2222
      HostKey ${folder}/host
      AuthorizedKeysFile ${folder}/user.pub
      PasswordAuthentication no
      StrictModes no
      PidFile none
      Banner ${folder}/banner
      SetEnv PATH=${process.env.PATH} HOME=${home}
      ForceCommand printf 'Welcome to build-box'; eval "exec $SSH_ORIGINAL_COMMAND"`,
    known_hosts: `[127.0.0.1]:2222 ${fs.readFileSync(`${folder}/host.pub`, "utf8")}`,
    ssh_config: `Host build-box
      HostName 127.0.0.1
      Port 2222
      IdentityFile ${folder}/user
      IdentitiesOnly yes
      UserKnownHostsFile ${folder}/known_hosts`,
  };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), `${text}\n`);
  const real = (program) => run("sh", "-c", 'command -v "$0"', program);
  fs.writeFileSync(`${bin}/ssh`, `#!/bin/sh\nexec "${real("ssh")}" -F "${folder}/ssh_config" "$@"\n`, { mode: 0o755 });
  const daemon = startDaemon(`${folder}/sshd.log`, real("sshd"), "-D", "-e", "-f", `${folder}/sshd_config`);
  await until(() => spawnSync("ssh", ["-o", "BatchMode=yes", "build-box", "true"]).status === 0);
  return daemon;
}
