import { createCommit } from "../git/objects/commit.js";
import { refusal, refuseIfAny } from "../model/errors/errors.js";
import type { FileChange } from "../model/plan.js";
import { targetAt } from "./repo/commits.js";
import { observe } from "./tree/preflight.js";
import { orderInput } from "./input/read-input.js";
import { jobFor } from "./tree/bound-plan.js";
import { missingContent } from "./input/order.js";
import { resolve } from "./tree/resolve.js";
import type { Start } from "./input/request.js";
import { write } from "./tree/write-tree.js";

/** The engine's first steps alone: gives a scratch commit with `files` applied to `commit`. No ref or record is made. */
export async function advance(
  start: Start,
  commit: string | null,
  files: FileChange[],
  warn: (message: string) => void,
): Promise<string | null> {
  const { context } = start;
  const target = targetAt(commit, start.target.name);
  const options = { skipChecks: true, allowPlaceholders: start.options.allowPlaceholders };
  const { plan, problems } = await orderInput(
    { context, target, options },
    { files: files.map((file) => ({ ...file, dependencies: undefined })) },
  );
  refuseIfAny(problems);
  const job = jobFor(context, plan, target, options);
  const inspection = await observe(job, { target, head: commit, checkout: null });
  const fill = (change: FileChange): Promise<string> => Promise.reject(refusal([missingContent(change)]));
  const written = await write(
    context,
    inspection,
    await resolve(job, inspection, { fill, staged() {}, failed() {}, warn }),
  );
  return written
    ? createCommit(context.repository.git, { tree: written.tree, parent: commit, message: "scratch", sign: false })
    : commit;
}
