// Gitea and Forgejo.

import * as z from "zod";
import { MfcError } from "../../../model/errors/errors.js";
import type { ForgeCheck } from "../../../model/team/pull-requests.js";
import { comparePage, pageSchema, type ForgeKind } from "./forge.js";
import type { ForgeTool } from "./tool.js";

const loginSchema = z.object({ name: z.string(), url: z.url(), ssh_host: z.string(), default: z.string() });
const sideSchema = z.object({ ref: z.string(), sha: z.string(), repo_id: z.number() });
const requestSchema = z.object({
  number: z.number(),
  html_url: pageSchema,
  state: z.enum(["open", "closed"]),
  merged: z.boolean(),
  merge_commit_sha: z.string().nullish(),
  body: z.string(),
  base: sideSchema,
  head: sideSchema,
});
const statusSchema = z.object({ statuses: z.array(z.object({ context: z.string(), status: z.string() })).nullish() });
const methodsSchema = z.object({ allow_squash_merge: z.boolean(), default_merge_style: z.string() });
const VERDICTS: Record<string, ForgeCheck["status"]> = { success: "passed", skipped: "passed", pending: "pending" };

async function loginOf(tool: ForgeTool): Promise<string | undefined> {
  const { host, isSsh } = tool.address;
  const logins = tool.parse(z.array(loginSchema), await tool.run(["logins", "list", "--output", "json"]));
  const fitting = logins.filter(({ url, ssh_host: sshHost }) =>
    isSsh ? [new URL(url).hostname, sshHost.split(":")[0]].includes(host) : new URL(url).host === host,
  );
  return (fitting.find((login) => login.default === "true") ?? fitting[0])?.name;
}

export const gitea: ForgeKind = {
  name: "gitea",
  program: "tea",
  hosts: /(^|\.)(gitea\.|forgejo\.|codeberg\.org$)/,
  loginCommand: () => "tea logins add",
  newRequestPage: comparePage,
  knowsHost: async (tool) => (await loginOf(tool)) !== undefined,
  connect(tool) {
    // Any part of the path before the owner is the folder that Gitea is served under. The login already includes that.
    const repo = tool.address.path.split("/").slice(-2).join("/");
    let login: Promise<string | undefined> | undefined;
    const api = async (method: string, route: string, fields: object = {}, notYet?: RegExp): Promise<string> => {
      const name = await (login ??= loginOf(tool));
      if (name === undefined) throw tool.notLoggedIn();
      // tea splits an argument at its commas, but takes a file's text as it is.
      const given = Object.entries(fields).flatMap(([key, value]) =>
        value === undefined
          ? []
          : ["--Field", `${key}=${typeof value === "string" ? `@${tool.fileWith(value)}` : value}`],
      );
      const args = ["api", "--login", name, "--repo", repo, "--include", "--method", method, ...given];
      return tool.api([...args, `repos/${repo}${route}`], { notYet });
    };
    return {
      async findOpen(branch) {
        for (let page = 1; ; page += 1) {
          const listed = tool.parse(
            z.array(requestSchema),
            await api("GET", `/pulls?state=open&limit=50&page=${page}`),
          );
          const found = listed.find(({ head, base }) => head.ref === branch && head.repo_id === base.repo_id);
          if (found || listed.length === 0) return found?.number;
        }
      },
      async read(number) {
        const found = tool.parse(requestSchema, await api("GET", `/pulls/${number}`));
        const state = found.merged ? "merged" : found.state;
        // Gitea reports the branch's current commit, even if that was pushed after the merge.
        const head = state === "open" ? found.head.sha : undefined;
        const { statuses } = head ? tool.parse(statusSchema, await api("GET", `/commits/${head}/status`)) : {};
        return {
          number,
          url: found.html_url,
          state,
          base: found.base.ref,
          body: found.body,
          head,
          mergeCommit: found.merge_commit_sha ?? undefined,
          checks:
            statuses?.map(({ context, status }) => ({ name: context, status: VERDICTS[status] ?? "failed" })) ?? [],
        };
      },
      // For a moment after a push, Gitea does not find the branch.
      open: async ({ branch, ...rest }) =>
        tool.parse(requestSchema, await api("POST", "/pulls", { head: branch, ...rest }, /^HTTP 404/)).number,
      edit: (number, changes) => api("PATCH", `/pulls/${number}`, changes),
      async mergeWhenReady(number, commit) {
        const methods = tool.parse(methodsSchema, await api("GET", ""));
        const style = methods.allow_squash_merge ? "squash" : methods.default_merge_style;
        const fields = { Do: style, head_commit_id: commit, merge_when_checks_succeed: true };
        // Gitea answers "try again later" while it is still looking for conflicts.
        await api("POST", `/pulls/${number}/merge`, fields, /try again later/i).catch((error: unknown) => {
          if (!(error instanceof MfcError) || !error.message.includes("already scheduled")) throw error;
        });
      },
      headRef: (number) => `refs/pull/${number}/head`,
    };
  },
};
