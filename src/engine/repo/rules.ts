import { CONFIG_FILE } from "../../formats/settings/config-document.js";
import type { TargetState } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import type { Config } from "../../model/config.js";
import { sameEntry, type Entry } from "../../model/entry.js";
import { committedConfig, mainCheckout, readConfig, type Context } from "./context.js";

/** Reads the rules for a plan that is built on `commit`: the target's own commit, or one that is ahead of it. */
export type ReadRules = (at: TargetState, commit?: string | null) => Promise<Config>;

/**
 * The rules come from the target's .mfcrc, so that no work can turn off its own checks. Normally that is the file in
 * the target's checkout. If there is no checkout, or the file is part of the work (`isInWork`), it is the committed
 * file. If none is committed, it is the checkout's or the main checkout's after all.
 */
export function targetRules(context: Context, isInWork: (checkout: Checkout) => boolean = () => false): ReadRules {
  const entryAt = (commit: string | null): Promise<Entry | null> =>
    context.session.objects.at(commit).entry(CONFIG_FILE);
  return async ({ head, checkout }, commit = head) => {
    if (commit !== null && commit !== head && !sameEntry(await entryAt(head), await entryAt(commit)))
      return (await committedConfig(context, commit)) ?? {};
    const committed =
      head !== null && (!checkout || isInWork(checkout)) ? await committedConfig(context, head) : undefined;
    if (committed) return committed;
    const home = checkout ?? mainCheckout(context);
    return home ? readConfig(home.root) : {};
  };
}
