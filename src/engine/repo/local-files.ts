// What the checkout has that its commit does not.
import { DiskView } from "../../git/checkout/disk.js";
import { ignoredAmong, isDirty } from "../../git/checkout/path-status.js";
import { readTarget, type Target } from "../../git/refs/target.js";
import type { Context } from "./context.js";
import { readRepoState } from "./state.js";

/** Those of `paths` where the target's checkout holds work that is not committed. */
export async function uncommittedAmong(context: Context, target: Target, paths: string[]): Promise<string[]> {
  const { statuses } = await readRepoState(
    context,
    await readTarget(context.repository, context.session.settings, target),
    paths,
  );
  return [...statuses.values()].filter(isDirty).map((state) => state.path);
}

/** Those of `paths` that an ignore rule matches, tracked or not. */
export async function matchingIgnoreRules({ repository }: Context, paths: string[]): Promise<Set<string>> {
  if (!repository.checkout) return new Set();
  // One path beyond a link would make git give up on all the rest, so such a path counts as ignored.
  const view = new DiskView(repository.checkout.root, repository.objectFormat);
  const blocked = new Set(paths.filter((file) => view.approach(file)?.kind === "blocked"));
  return new Set([
    ...blocked,
    ...(await ignoredAmong(
      repository.checkout,
      paths.filter((file) => !blocked.has(file)),
    )),
  ]);
}
