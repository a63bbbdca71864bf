import { createCommit } from "../../git/objects/commit.js";
import { refusal, refuseIfAny } from "../../model/errors/errors.js";
import type { FileChange } from "../../model/plan.js";
import { missingContent } from "../input/order.js";
import { orderInput } from "../input/read-input.js";
import type { PlanRequest } from "../input/request.js";
import { targetAt } from "../repo/commits.js";
import { jobFor } from "./bound-plan.js";
import { observe } from "./preflight.js";
import { resolve } from "./resolve.js";
import { write } from "./write-tree.js";

/** The engine's first steps alone: gives a scratch commit with `files` applied to `commit`. No ref or record is made. */
export async function advance(
  request: PlanRequest,
  commit: string | null,
  files: FileChange[],
  warn: (message: string) => void,
): Promise<string | null> {
  const { context } = request;
  const target = targetAt(commit, request.target.name);
  const options = { skipChecks: true, allowPlaceholders: request.options.allowPlaceholders };
  const { plan, problems } = await orderInput(
    { context, target, options },
    { files: files.map((file) => ({ ...file, dependencies: undefined })) },
  );
  refuseIfAny(problems);
  const bound = jobFor(context, plan, target, options);
  const preflight = await observe(bound, { target, head: commit, checkout: null });
  const fill = (change: FileChange): Promise<string> => Promise.reject(refusal([missingContent(change)]));
  const written = await write(
    context,
    preflight,
    await resolve(bound, preflight, { fill, staged() {}, failed() {}, warn }),
  );
  return written
    ? createCommit(context.repository.git, { tree: written.tree, parent: commit, message: "scratch", sign: false })
    : commit;
}
