import * as z from "zod";
import { clip } from "../base/text.js";
import { filledLabel } from "../model/plan.js";
import { logFilterSchema } from "../model/work-options.js";
import { firstFew } from "./bounds.js";
import { summariseRecord, summariseRow } from "./summaries.js";
import { defineTool, READ_ONLY, reply, type Tool } from "./tool.js";

const DEFAULT_ROWS = 10;
const limit = z.number().int().min(1).max(50).optional().describe(`Default: ${DEFAULT_ROWS}.`);

const findImpact = defineTool({
  name: "find_impact",
  title: "Find the files for a change",
  description: `Rank the existing files that a change will probably touch, from their words, imports and git \
history. Use it to decide what to read, or to find what usually changes with the files that you know.`,
  annotations: READ_ONLY,
  input: z.strictObject({
    text: z.string().describe("The change, in a sentence or two. Names from the code help."),
    touch: z.array(z.string()).optional().describe("Files that you already know will change."),
    limit,
  }),
  async run({ text, touch, limit: most = DEFAULT_ROWS }, { repository, signal }) {
    const { files } = await repository.impact(text, { touch, limit: most, signal });
    return reply({ files: files.map((file) => ({ ...file, reason: clip(file.reason, 200) })) });
  },
});

const { feature, status, file } = logFilterSchema.shape;

const listPlans = defineTool({
  name: "list_plans",
  title: "List changes",
  description: `List the changes (plans) that anyone has sent to mfc here, newest first. "completed" ones were \
committed; "failed" and "rolled_back" ones changed nothing; "planned" ones can still be applied.`,
  annotations: READ_ONLY,
  input: z.strictObject({
    status,
    feature: feature.describe("Only plans with this featureId."),
    file: file.describe("Only plans that touch this file or folder."),
    since: z.string().optional().describe('A date such as 2026-01-31, or an age such as "2 days ago".'),
    limit,
  }),
  async run({ limit: most = DEFAULT_ROWS, ...filter }, { repository, signal }) {
    const records = await repository.log({ ...filter, limit: most + 1, signal });
    return reply({ plans: records.slice(0, most).map(summariseRow), hasMore: records.length > most });
  },
});

const showPlan = defineTool({
  name: "show_plan",
  title: "Show one change",
  description: "Show one plan: its status, its files, why it failed, and the end of each check's output.",
  annotations: READ_ONLY,
  input: z.strictObject({
    planId: filledLabel.describe("From list_plans, plan_changes or apply_changes."),
    diff: z.boolean().optional().describe("Include its diff."),
  }),
  run: async ({ planId, diff }, { repository, signal }) =>
    reply(summariseRecord(await repository.show(planId, { diff, signal }))),
});

const showStatus = defineTool({
  name: "status",
  title: "Show the work under way",
  description: `Show the changes that are being checked or wait their turn, and for each worktree its state, its pull request, its commits, its \
uncommitted files and those that would conflict if it landed now.`,
  annotations: READ_ONLY,
  input: z.strictObject({}),
  async run(_args, { repository, signal }) {
    const { target, queue, worktrees } = await repository.status({ signal });
    return reply({
      target,
      queue: firstFew(queue, 30) ?? [],
      worktrees:
        firstFew(worktrees, 20, (one) => ({
          ...one,
          uncommitted: firstFew(one.uncommitted, 10) ?? [],
          conflicts: firstFew(one.conflicts, 10) ?? [],
          pullRequest: one.pullRequest && {
            ...one.pullRequest,
            checks: firstFew(
              one.pullRequest.checks?.filter(({ status }) => status !== "passed"),
              5,
              (check) => `${clip(check.name, 100)}: ${check.status}`,
            ),
          },
        })) ?? [],
    });
  },
});

export const lookupTools: Tool[] = [showStatus, findImpact, listPlans, showPlan];
