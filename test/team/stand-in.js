// Stand-ins for GitHub and GitLab on loopback, for the real gh and glab. They answer only the calls that the two
// manuals describe, with the fields that those give, and know a request's commits from a bare repository.
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";
import { scratchFolder, setVariable } from "../support/repo.js";
import { afterTest } from "../support/suite.js";
import { squashMerge, team } from "./scene.js";

const TOKEN = "dummy-token";

function github({ method, url, body }, forge) {
  const route = `${method} ${url.pathname}`;
  const shown = (one) => ({
    id: `PR_${one.number}`,
    number: one.number,
    title: one.title,
    url: `https://github.localhost/team/shop/pull/${one.number}`,
    state: one.state.toUpperCase(),
    body: one.body,
    baseRefName: one.base,
    headRefName: one.branch,
    headRefOid: forge.headOf(one),
    headRepositoryOwner: { login: "team" },
    mergeCommit: one.mergeCommit ? { oid: one.mergeCommit } : null,
    mergeStateStatus: "BLOCKED",
    commits: { nodes: [{ commit: { oid: forge.headOf(one) } }] },
    statusCheckRollup: { nodes: [{ commit: { statusCheckRollup: { contexts: { nodes: runsOf(one) } } } }] },
  });
  const runsOf = ({ verdict }) => [
    { __typename: "CheckRun", name: "pipeline", ...(verdict ? { status: "COMPLETED", conclusion: "FAILURE" } : {}) },
  ];
  if (route === "GET /repos/team/shop") return { allow_squash_merge: true, allow_merge_commit: true };
  if (route === "GET /repos/team/shop/pulls")
    return forge.openFrom(url.searchParams.get("head").replace("team:", "")).map(({ number }) => ({ number }));
  if (route === "POST /repos/team/shop/pulls")
    return { number: forge.add({ branch: body.head, base: body.base, title: body.title, body: body.body }).number };
  if (route.startsWith("PATCH /repos/team/shop/pulls/")) return Object.assign(forge.at(route), body);
  if (route !== "POST /graphql") return undefined;
  const { query, variables } = body;
  if (query.includes("PullRequestByNumber"))
    return { data: { repository: { pullRequest: shown(forge.requests[variables.pr_number - 1]) } } };
  if (query.includes("__type")) return { data: {} };
  if (!query.includes("enablePullRequestAutoMerge")) return undefined;
  const { pullRequestId, mergeMethod, expectedHeadOid } = variables.input;
  forge.at(pullRequestId).autoMerge = { squash: mergeMethod === "SQUASH", commit: expectedHeadOid };
  return { data: { enablePullRequestAutoMerge: { clientMutationId: "" } } };
}

function gitlab({ method, url, body }, forge) {
  const route = `${method} ${url.pathname.replace("/api/v4/projects/team%2Fshop/merge_requests", "")}`;
  const shown = (one) => ({
    iid: one.number,
    source_project_id: 7,
    target_project_id: 7,
    web_url: `https://gitlab.localhost/team/shop/-/merge_requests/${one.number}`,
    state: one.state === "open" ? "opened" : one.state,
    description: one.body,
    target_branch: one.base,
    sha: forge.headOf(one),
    merge_commit_sha: null,
    squash_commit_sha: one.mergeCommit ?? null,
    merge_when_pipeline_succeeds: one.autoMerge !== undefined,
    head_pipeline: { status: one.verdict ?? "running" },
  });
  if (route === "GET /api/v4/user") return { username: "dev" };
  if (route === "GET ") return forge.openFrom(url.searchParams.get("source_branch")).map(shown);
  if (route === "POST ") {
    const { source_branch: branch, target_branch: base, title, description, squash } = body;
    return shown(forge.add({ branch, base, title, body: description, squash }));
  }
  if (!/^(GET|PUT) \/\d+(\/merge)?$/.test(route)) return undefined;
  const one = forge.at(route);
  if (route.endsWith("/merge") && body.auto_merge) one.autoMerge = { squash: one.squash, commit: body.sha };
  else if (body) Object.assign(one, { base: body.target_branch ?? one.base, body: body.description ?? one.body });
  return shown(one);
}

export const KINDS = {
  gh: {
    host: "github.localhost",
    answer: github,
    headRef: (number) => `refs/pull/${number}/head`,
    limit: [403, "API rate limit exceeded for user ID 1."],
    logIn: (token) => setVariable("GH_TOKEN", token),
  },
  glab: {
    host: "gitlab.localhost",
    answer: gitlab,
    headRef: (number) => `refs/merge-requests/${number}/head`,
    limit: [429, "Retry later"],
    logIn(token, host = "gitlab.localhost") {
      const hosts = `hosts:\n  ${host}:\n    api_protocol: http\n    token: "${token}"\n`;
      fs.writeFileSync(path.join(process.env.GLAB_CONFIG_DIR, "config.yml"), hosts, { mode: 0o600 });
    },
  },
};

/** A team whose remote has the address of a forge. `trouble` may answer a call in the forge's place. */
export async function standIn(program, host = KINDS[program].host) {
  const kind = KINDS[program];
  const { remote, mine, theirs } = team();
  mine.git("remote", "set-url", "origin", `https://user:secret@${host}/team/shop.git`);
  mine.git("config", `url.${remote.root}.insteadOf`, `https://user:secret@${host}/team/shop.git`);
  mine.git("config", "mfc.forgeTimeout", "120");
  const forge = {
    ...kind,
    remote,
    mine,
    theirs,
    requests: [],
    calls: 0,
    trouble: undefined,
    at: (name) => forge.requests[/\d+/.exec(name)[0] - 1],
    add: (fields) =>
      (forge.requests[forge.requests.length] = { ...fields, number: forge.requests.length + 1, state: "open" }),
    openFrom: (branch) => forge.requests.filter((one) => one.branch === branch && one.state === "open"),
    headOf: (one) => one.head ?? remote.git("rev-parse", one.branch),
    /** By a squash, after which the branch is deleted. */
    merge(one) {
      Object.assign(one, { state: "merged", head: forge.headOf(one), mergeCommit: squashMerge(theirs, one.branch) });
      remote.git("update-ref", kind.headRef(one.number), one.head);
      remote.git("branch", "-D", one.branch);
    },
  };
  const server = http.createServer(async (request, response) => {
    const sent = await text(request);
    const call = { method: request.method, url: new URL(request.url), body: sent ? JSON.parse(sent) : undefined };
    const reply = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    const answer = () => kind.answer(call, forge);
    forge.calls += 1;
    if (forge.trouble?.({ call, reply, answer, socket: request.socket })) return;
    const isKnown = `${request.headers.authorization} ${request.headers["private-token"]}`.includes(TOKEN);
    const body = isKnown ? answer() : undefined;
    reply(isKnown ? (body ? 200 : 404) : 401, body ?? { message: isKnown ? "Not Found" : "Bad credentials" });
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  afterTest(() => (server.closeAllConnections(), server.close()));
  // As their proxy, it is all that the tools can reach.
  const proxy = `http://127.0.0.1:${server.address().port}`;
  const quiet = { GH_TELEMETRY: "false", DO_NOT_TRACK: "1", GLAB_SEND_TELEMETRY: "false" };
  const folders = { GH_CONFIG_DIR: scratchFolder(), GLAB_CONFIG_DIR: scratchFolder() };
  for (const [name, value] of Object.entries({ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ...quiet, ...folders }))
    setVariable(name, value);
  kind.logIn(TOKEN);
  return Object.assign(forge, { token: TOKEN });
}
