import * as z from "zod";
import type { ForgeCheck } from "../../../model/team/pull-requests.js";
import { pageSchema, passesAuthStatus, type ForgeKind } from "./forge.js";

const text = z.string().nullish();
const listedSchema = z.object({ iid: z.number(), source_project_id: z.number(), target_project_id: z.number() });
const requestSchema = z.object({
  web_url: pageSchema,
  /** It is `locked` while it is being merged. */
  state: z.enum(["opened", "locked", "merged", "closed"]),
  description: text,
  target_branch: z.string(),
  sha: text,
  merge_commit_sha: text,
  squash_commit_sha: text,
  merge_when_pipeline_succeeds: z.boolean().optional(),
  head_pipeline: z.object({ status: z.string() }).nullish(),
});
const STATES = { opened: "open", locked: "open", merged: "merged", closed: "closed" } as const;
const VERDICTS: Record<string, ForgeCheck["status"]> = {
  success: "passed",
  skipped: "passed",
  failed: "failed",
  canceled: "failed",
};
/** GitLab has not seen the push yet, or is still working out whether the request can be merged. */
const NOT_YET = /^HTTP (405|406|409|422)/;

export const gitlab: ForgeKind = {
  name: "gitlab",
  program: "glab",
  hosts: /(^|\.)gitlab\./,
  loginCommand: ({ host }) => `glab auth login --hostname ${host}`,
  newRequestPage({ page }, branch, base) {
    const query = { "merge_request[source_branch]": branch, "merge_request[target_branch]": base };
    return `${page}/-/merge_requests/new?${new URLSearchParams(query).toString()}`;
  },
  knowsHost: passesAuthStatus,
  connect(tool) {
    const { host, path } = tool.address;
    const api = (method: string, route: string, body?: object, notYet?: RegExp): Promise<string> => {
      const endpoint = `projects/${encodeURIComponent(path)}/merge_requests${route}`;
      const input = body ? ["--header", "Content-Type: application/json", "--input", "-"] : [];
      const args = ["api", endpoint, "--hostname", host, "--include", "--method", method, ...input];
      return tool.api(args, { input: body && JSON.stringify(body), notYet });
    };
    return {
      async findOpen(branch) {
        const listed = await api("GET", `?state=opened&source_branch=${encodeURIComponent(branch)}`);
        return tool.parse(z.array(listedSchema), listed).find((one) => one.source_project_id === one.target_project_id)
          ?.iid;
      },
      async read(number) {
        const found = tool.parse(requestSchema, await api("GET", `/${number}`));
        const { head_pipeline: pipeline } = found;
        return {
          number,
          url: found.web_url,
          state: STATES[found.state],
          base: found.target_branch,
          body: found.description ?? "",
          head: found.sha ?? undefined,
          // A fast-forward makes no commit of its own.
          mergeCommit: found.merge_commit_sha ?? found.squash_commit_sha ?? found.sha ?? undefined,
          checks: pipeline ? [{ name: "pipeline", status: VERDICTS[pipeline.status] ?? "pending" }] : [],
          autoMerge: found.merge_when_pipeline_succeeds,
        };
      },
      async open({ branch, base, title, body }) {
        const fields = { source_branch: branch, target_branch: base, title, description: body, squash: true };
        return tool.parse(listedSchema, await api("POST", "", fields)).iid;
      },
      edit: (number, { base, body }) => api("PUT", `/${number}`, { target_branch: base, description: body }),
      async mergeWhenReady(number, sha) {
        // GitLab renamed the parameter in 17.11.
        await api("PUT", `/${number}/merge`, { sha, auto_merge: true, merge_when_pipeline_succeeds: true }, NOT_YET);
      },
      headRef: (number) => `refs/merge-requests/${number}/head`,
    };
  },
};
