// With the option `unattended`, some changes must wait for a person. They land when that person runs `land` or `apply`.

import { agentSettingsPaths } from "../../agent-clients/clients.js";
import { globMatcher } from "../../base/globs.js";
import { MANAGER_FILES } from "../../git/hooks.js";
import { compareTrees } from "../../git/objects/diff.js";
import type { EntryChange } from "../../model/entry.js";
import { refuseIfAny, type Problem } from "../../model/errors/errors.js";
import type { Execution } from "../execution/execution.js";
import { findCommandFiles } from "../repo/command-config-files.js";
import type { PlannedTree } from "../tree/write-tree.js";
import { testsLostSinceFailure } from "./failed-checks.js";

const HINT = "A person must look at this first. Their own `git mfc land`, or `git mfc apply` of the plan, lands it.";

/** Looks at the draft's tree, which is what would land, whichever command made the plan. A dry run only warns. */
export async function holdForPerson(execution: Execution, { base, tree }: PlannedTree): Promise<void> {
  const { context, options, report, holdReason } = execution;
  if (!options.unattended) return;
  const { changes } = await compareTrees(context.repository, base.commit, tree);
  const held = (message: string, file?: string): Problem => ({ code: "HELD_FOR_REVIEW", file, message, hint: HINT });
  const problems = [
    ...(holdReason === undefined ? [] : [held(holdReason)]),
    ...(await filesToReview(execution, changes)).map(({ path, why }) => held(`${path} ${why}.`, path)),
    ...(await testsLostSinceFailure(execution, changes)).map(({ path, how }) =>
      held(`A test in ${path} was ${how} after a check had failed.`, path),
    ),
  ];
  if (!options.dryRun) return refuseIfAny(problems);
  for (const { message } of problems) report.warn(`This would be held for a person: ${message}`);
}

async function filesToReview(
  { context, options }: Execution,
  changes: EntryChange[],
): Promise<{ path: string; why: string }[]> {
  const ignoreCase = context.session.settings.isOn("core.ignorecase");
  const isNamed = globMatcher(context.config.review ?? [], { ignoreCase });
  const hookSettings = [...MANAGER_FILES, ...agentSettingsPaths()].map((name) => `/${name}`);
  const isHookSetting = globMatcher(hookSettings, { ignoreCase: true });
  const namesCommands = context.namesCommands ?? (await findCommandFiles(context));
  // A caller that lets a plan bring its own commands also lets it change the files that name commands.
  const mayChooseCommands = options.refuseCommands === false;
  return changes.flatMap(({ path }) => {
    if (isNamed(path)) return { path, why: 'is named by "review" in .mfcrc' };
    const isHeld = !mayChooseCommands && (isHookSetting(path) || namesCommands(path));
    return isHeld ? { path, why: "decides which checks or hooks run" } : [];
  });
}
