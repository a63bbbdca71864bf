import { mainCheckout, withCheckout, type ConfiguredContext, type Context } from "../../engine/repo/context.js";
import { targetRules, type ReadRules } from "../../engine/repo/rules.js";
import { CONFIG_FILE } from "../../formats/settings/config-document.js";
import { readTarget, type Target } from "../../git/refs/target.js";
import type { Source } from "../source.js";
import { isChosen } from "../uncommitted.js";

/** Runs `operation` as if mfc had been started in the target's checkout or, if it has none, in the main one. */
export async function fromTarget<T>(
  context: Context,
  target: Target,
  operation: (context: Context) => Promise<T>,
): Promise<T> {
  const { checkout } = await readTarget(context.repository, context.session.settings, target);
  return withCheckout(context, checkout ?? mainCheckout(context), operation);
}

/** Reads the target's .mfcrc. An edit to it that is itself being landed does not count yet. */
export function rulesFor(context: Context, source: Source | undefined, only?: string[]): ReadRules {
  return targetRules(
    context,
    ({ gitDir }) => gitDir === source?.checkout?.gitDir && (!only || isChosen(only, CONFIG_FILE)),
  );
}

/** Gives the context with the target's present .mfcrc. */
export async function underRules(
  context: Context,
  target: Target,
  source?: Source,
  only?: string[],
): Promise<ConfiguredContext> {
  const current = await readTarget(context.repository, context.session.settings, target);
  return { ...context, config: await rulesFor(context, source, only)(current) };
}
