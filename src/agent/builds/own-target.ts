// A build uses the .mfcrc and the task list of its own target, whichever branch is checked out now.
import path from "node:path";
import {
  chooseTarget,
  readCommitted,
  readTarget,
  targetRules,
  tipOf,
  uncommittedAmong,
  type Context,
  type PlanRequest,
  type Target,
} from "../../engine/index.js";
import { CONFIG_FILE } from "../../formats/settings/config-document.js";
import type { BuildRecord } from "../../model/build.js";
import type { Config } from "../../model/config.js";
import { MfcError } from "../../model/errors/errors.js";
import { lstat } from "../../system/files.js";

const HEAD: Target = { ref: "HEAD", name: "HEAD" };

function stateOf({ repository, session }: Context, target: Target): ReturnType<typeof readTarget> {
  return readTarget(repository, session.settings, target);
}

/**
 * Returns a function that reads the target's .mfcrc. If the target never had one, the .mfcrc of another branch that is
 * checked out now is not used in its place.
 */
export function rulesReaderOf(context: Context, { hadNoConfig }: BuildRecord): ReturnType<typeof targetRules> {
  return async (state, commit = state.head) => {
    const hasNone = hadNoConfig && !state.checkout && !(await context.session.objects.at(commit).exists(CONFIG_FILE));
    return hasNone ? {} : targetRules(context)(state, commit);
  };
}

export async function rulesOf(context: Context, record: BuildRecord): Promise<Config> {
  return rulesReaderOf(context, record)(await stateOf(context, record.target));
}

/** Each checkout has its own HEAD, so a build for a detached HEAD can continue only in the checkout where it began. */
export function refuseOtherCheckout({ root }: Context, { id, target, startedIn = root }: BuildRecord): void {
  if (target.ref !== HEAD.ref || startedIn === root) return;
  throw new MfcError("BUILD_STATE", `Build ${id} is for the detached HEAD of ${startedIn}.`, {
    hint: "Resume it there, or cancel it.",
  });
}

/**
 * With --branch, the target may not have the task list that the user names. In that case, returns the branch that has
 * it.
 */
export async function foreignListBranch({ context, target }: PlanRequest, file: string): Promise<Target | undefined> {
  const here = await chooseTarget(context.repository, undefined);
  if (path.isAbsolute(file) || here.ref === target.ref) return undefined;
  const textOn = async (branch: Target): Promise<Buffer | undefined> =>
    readCommitted(context, await tipOf(context, branch), file);
  const [ours, theirs] = [await textOn(here), await textOn(target)];
  const isShared = ours && theirs?.equals(ours) && (await uncommittedAmong(context, here, [file])).length === 0;
  return isShared ? undefined : here;
}

/**
 * The build's task list as it is now: a file's path, or the committed bytes. Returns `undefined` if the build should
 * keep the tasks that it has.
 */
export async function currentList(context: Context, record: BuildRecord): Promise<string | Buffer | undefined> {
  const { specPath, target, base, listBranch, startedIn = context.root } = record;
  if (path.isAbsolute(specPath)) return specPath;
  // If the list came from a detached HEAD, it cannot be found again, because that HEAD may have moved.
  if (listBranch?.ref === HEAD.ref) return undefined;
  const { head, checkout } = await stateOf(context, listBranch ?? target);
  const inCheckout = checkout && path.join(checkout.root, specPath);
  if (inCheckout && lstat(inCheckout)) return inCheckout;
  const committed = await readCommitted(context, head, specPath);
  if (committed) {
    // The build may have started from uncommitted edits to the list, so the committed list counts only if it has
    // changed.
    const hasChanged = !listBranch && !(await readCommitted(context, base, specPath))?.equals(committed);
    return hasChanged ? committed : undefined;
  }
  // A list that git does not track stays where it is when the user switches branches.
  const isTracked = await context.session.objects.at(await tipOf(context, HEAD)).exists(specPath);
  return startedIn === context.root && !isTracked ? path.join(startedIn, specPath) : undefined;
}
