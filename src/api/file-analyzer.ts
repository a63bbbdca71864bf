import path from "node:path";
import { makeRequest } from "../engine/input/make-request.js";
import { withContext } from "../engine/repo/context.js";
import { toMfcError } from "../model/errors/errors.js";
import { planOptionsSchema, type PlanOptions } from "../model/options.js";
import type { ChangePlan, FileChange } from "../model/plan.js";
import { checkRequirement, type FeatureRequirement } from "../model/requirement.js";
import { identifyInFolder, planRequirement } from "../operations/plan-requirement.js";
import { checkOptions } from "./options.js";
import { openForOperations } from "./repository.js";

/** Works out the files that a requirement needs, as `plan --describe` does, without logging anything. */
export class FileAnalyzer {
  private readonly root: string;

  /** `root` is the project's top folder. It need not be a git repository. */
  constructor(root: string = process.cwd()) {
    this.root = path.resolve(root);
  }

  /** Throws an `MfcError` for a requirement that is not valid, or that names no entity and matches no file. */
  identifyChanges(requirement: FeatureRequirement): FileChange[] {
    try {
      return identifyInFolder(this.root, requirement);
    } catch (error) {
      throw toMfcError(error);
    }
  }
}

/** Plans a requirement and logs the plan, for `executeChangePlan`. */
export async function createChangePlan(
  requirement: FeatureRequirement,
  { root = process.cwd(), ...given }: PlanOptions & { root?: string } = {},
): Promise<ChangePlan> {
  const options = checkOptions(planOptionsSchema, given);
  return withContext(await openForOperations(root), options.signal, async (context) =>
    planRequirement(await makeRequest(context, options), checkRequirement(requirement), options),
  );
}
