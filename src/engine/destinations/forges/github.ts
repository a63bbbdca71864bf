import * as z from "zod";
import type { ForgeCheck } from "../../../model/team/pull-requests.js";
import { comparePage, pageSchema, passesAuthStatus, type ForgeKind } from "./forge.js";

const numbered = z.object({ number: z.number() });
const text = z.string().nullish();
/** A check run has a name, and a conclusion once it has ended. A commit status has a context and a state. */
const checkSchema = z.object({ name: text, conclusion: text, context: text, state: text });
const requestSchema = numbered.extend({
  url: pageSchema,
  state: z.enum(["OPEN", "MERGED", "CLOSED"]),
  body: z.string(),
  baseRefName: z.string(),
  headRefOid: z.string(),
  mergeCommit: z.object({ oid: z.string() }).nullable(),
  statusCheckRollup: z.array(checkSchema).nullable(),
});
const STATES = { OPEN: "open", MERGED: "merged", CLOSED: "closed" } as const;
const allowed = z.boolean().optional();
const methodsSchema = z.object({ allow_squash_merge: allowed, allow_merge_commit: allowed });

function checkOf({ name, context, conclusion, state }: z.infer<typeof checkSchema>): ForgeCheck {
  const verdict = conclusion || state || "PENDING";
  const hasPassed = ["SUCCESS", "NEUTRAL", "SKIPPED"].includes(verdict);
  const status = hasPassed ? "passed" : ["PENDING", "EXPECTED"].includes(verdict) ? "pending" : "failed";
  return { name: name || context || "check", status };
}

export const github: ForgeKind = {
  name: "github",
  program: "gh",
  hosts: /(^|\.)(github\.|ghe\.com$)/,
  loginCommand: ({ host }) => `gh auth login --hostname ${host}`,
  newRequestPage: (address, branch, base) => `${comparePage(address, branch, base)}?expand=1`,
  knowsHost: passesAuthStatus,
  connect(tool) {
    const { host, path } = tool.address;
    const repo = ["--repo", `${host}/${path}`];
    const api = (method: string, route: string, body?: object): Promise<string> =>
      tool.api(
        ["api", `repos/${path}${route}`, "--hostname", host, "--include", "--method", method].concat(
          body ? ["--input", "-"] : [],
        ),
        { input: body && JSON.stringify(body) },
      );
    return {
      async findOpen(branch) {
        const head = encodeURIComponent(`${path.split("/")[0]}:${branch}`);
        return tool.parse(z.array(numbered), await api("GET", `/pulls?state=open&head=${head}`))[0]?.number;
      },
      async read(number) {
        const fields = Object.keys(requestSchema.shape).join();
        const found = tool.parse(requestSchema, await tool.run(["pr", "view", `${number}`, ...repo, "--json", fields]));
        const { url, body, baseRefName: base, headRefOid: head } = found;
        const checks = found.statusCheckRollup?.map(checkOf) ?? [];
        return {
          number,
          url,
          state: STATES[found.state],
          base,
          body,
          head,
          mergeCommit: found.mergeCommit?.oid,
          checks,
        };
      },
      open: async ({ branch, ...rest }) =>
        tool.parse(numbered, await api("POST", "/pulls", { head: branch, ...rest })).number,
      edit: (number, changes) => api("PATCH", `/pulls/${number}`, changes),
      async mergeWhenReady(number, commit) {
        const { allow_squash_merge: squash = true, allow_merge_commit: merge } = tool.parse(
          methodsSchema,
          await api("GET", ""),
        );
        const method = squash ? "--squash" : merge ? "--merge" : "--rebase";
        await tool.run(["pr", "merge", `${number}`, ...repo, "--auto", method, "--match-head-commit", commit]);
      },
      headRef: (number) => `refs/pull/${number}/head`,
    };
  },
};
