// A real Gitea on loopback, with one user, to whom `tea` is logged in.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { home, Repo, scratchFolder } from "../support/repo.js";
import { FILES } from "./scene.js";

/** Asks seldom, since each question costs Gitea time that it needs for the answer to change. */
export async function eventually(condition, what = condition.toString()) {
  for (const deadline = Date.now() + 300_000; !(await condition()); await sleep(300))
    assert.ok(Date.now() < deadline, `never happened: ${what}`);
}

async function freePort() {
  const server = net.createServer();
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

const settingsFor = (folder, port) => `
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = ${folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[queue]
TYPE = channel
BATCH_LENGTH = 1
[actions]
ENABLED = false
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`;

export class Gitea {
  projects = 0;

  /** It ends with this process. */
  static async start() {
    const folder = path.join(home, "gitea");
    const port = await freePort();
    fs.mkdirSync(folder);
    fs.writeFileSync(path.join(folder, "app.ini"), settingsFor(folder, port));
    const config = ["--config", path.join(folder, "app.ini")];
    const run = (...args) => execFileSync("gitea", [...config, ...args], { encoding: "utf8", stdio: "pipe" });
    run("migrate");
    const user = ["--username", "dev", "--password", "dummy-password", "--email", "dev@example.com"];
    const [token] = /\b[0-9a-f]{40}\b/.exec(
      run("admin", "user", "create", ...user, "--must-change-password=false", "--access-token"),
    );
    const server = spawn("gitea", [...config, "web"], { stdio: "ignore", detached: true });
    server.unref();
    process.prependListener("exit", () => process.kill(-server.pid, "SIGKILL"));
    const gitea = Object.assign(new Gitea(), { url: `http://127.0.0.1:${port}`, token });
    await eventually(() => gitea.call("GET", "user").catch(() => false), "Gitea answers");
    gitea.logIn();
    return gitea;
  }

  logIn() {
    execFileSync("tea", ["logins", "add", "--name", "test", "--url", this.url, "--token", this.token], { cwd: home });
  }

  async call(method, route, body) {
    const headers = { authorization: `token ${this.token}`, "content-type": "application/json", connection: "close" };
    const answer = await fetch(`${this.url}/api/v1/${route}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${method} ${route}: ${answer.status} ${text}`);
    return text === "" ? true : JSON.parse(text);
  }

  /** A repository whose main takes no push, and merges only what has the status `ci`, with two clones. */
  async project(files = FILES) {
    const name = `shop${(this.projects += 1)}`;
    await this.call("POST", "user/repos", { name, default_branch: "main" });
    const api = (method, route, body) => this.call(method, `repos/dev/${name}${route}`, body);
    const address = `${this.url.replace("//", `//dev:${this.token}@`)}/dev/${name}.git`;
    const first = new Repo(Repo.create(path.join(scratchFolder(), "first"), files).root);
    first.git("push", "-q", address, "main");
    await eventually(async () => !(await api("GET", "")).empty, "Gitea has seen the push");
    const rule = { rule_name: "main", enable_push: false, enable_status_check: true, status_check_contexts: ["ci"] };
    await api("POST", "/branch_protections", rule);
    const [mine, theirs] = ["mine", "theirs"].map((clone) => {
      first.git("clone", "-q", "-c", "mfc.forgeTimeout=120", address, first.beside(clone));
      return new Repo(first.beside(clone));
    });
    const request = (number) => api("GET", `/pulls/${number}`);
    const setStatus = (commit, state) => api("POST", `/statuses/${commit}`, { context: "ci", state });
    // Gitea works out in the background whether a request can be merged, and refuses until it has.
    const merge = async (number, commit, more) => {
      await setStatus(commit, "success");
      const attempt = () => api("POST", `/pulls/${number}/merge`, { Do: "squash", ...more }).catch(() => false);
      await eventually(async () => (await request(number)).merged || attempt(), `request ${number} is merged`);
    };
    const remote = new Repo(path.join(home, `gitea/data/gitea-repositories/dev/${name}.git`));
    return { mine, theirs, remote, api, request, setStatus, merge };
  }
}
