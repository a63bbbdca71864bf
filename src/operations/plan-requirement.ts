import fs from "node:fs";
import path from "node:path";
import { chooseFiles } from "../agent/choose-files.js";
import { buildCorpus, openCorpus, withoutGenerated, type Corpus } from "../analysis/impact/corpus.js";
import { NO_FACTS, readFacts } from "../analysis/impact/facts.js";
import { isSkippedPath, syntaxOf } from "../analysis/impact/file-kinds.js";
import { TermCounter } from "../analysis/impact/words.js";
import { reasonFor } from "../analysis/requirement/change-set.js";
import { identifyFiles, type Identified } from "../analysis/requirement/identify.js";
import { learnLayout, outlineProject, type Layout } from "../analysis/requirement/layout.js";
import type { PlanSource } from "../formats/read-plan.js";
import { readRequirement } from "../formats/requirement-document.js";
import { unique } from "../base/collections.js";
import { isRegular } from "../model/entry.js";
import { MfcError, refuseIfAny } from "../model/errors/errors.js";
import type { PlanOptions } from "../model/options.js";
import type { ChangePlan, FileChange } from "../model/plan.js";
import { checkRequirement, type FeatureRequirement, type Requirement } from "../model/requirement.js";
import { pathFault } from "../plan/path-rules.js";
import { bestEffort, ifPresent } from "../system/files.js";
import { listProjectFiles, readIfReadable } from "../system/project-files.js";
import { tipOf } from "../engine/repo/commits.js";
import { readConfig } from "../engine/repo/context.js";
import { FILE_BYTES } from "../engine/impact/load.js";
import { readCorpus } from "../engine/impact/rank.js";
import { argumentPath, invalidPath } from "../engine/repo/paths.js";
import { planOnly } from "./plan.js";
import type { PlanRequest } from "../engine/input/request.js";

type RequirementOptions = Pick<PlanOptions, "touch" | "choose">;

/** Logs a plan from any input, which may be a plan, a patch or a requirement. */
export async function planSource(
  request: PlanRequest,
  source: PlanSource | FeatureRequirement,
  options: RequirementOptions,
): Promise<ChangePlan> {
  const document = request.options.format === undefined ? await readRequirement(source) : undefined;
  if (document) return planRequirement(request, checkRequirement(document.value, document.lineOf), options);
  if (!options.touch?.length && !options.choose) return planOnly(request, source as PlanSource);
  throw new MfcError("USAGE", `--${options.choose ? "choose" : "touch"} is for a requirement, but this is a plan.`, {
    hint: "Name the files in the plan.",
  });
}

/** Works out a requirement's files from the target's last commit, and logs them as a plan. */
export async function planRequirement(
  request: PlanRequest,
  requirement: Requirement,
  { touch = [], choose }: RequirementOptions,
): Promise<ChangePlan> {
  const { context, target } = request;
  const { objects } = context.session;
  const head = objects.at(await tipOf(context, target));
  const outline = outlineProject(await head.filesUnder(""), context.config.layers);
  const texts = new Map<string, string>();
  for (const file of outline.toRead) {
    const entry = await head.entry(file);
    const bytes = entry && isRegular(entry.mode) ? await objects.reader.readIfSmall(entry.id) : null;
    if (bytes) texts.set(file, bytes.toString());
  }

  const touched = unique(touch.map((name) => argumentPath(context, name)));
  for (const file of touched) {
    const fault = pathFault(file) ?? ((await head.treeId(file)) === null ? undefined : "names a folder, not a file");
    refuseIfAny(fault === undefined ? [] : [invalidPath(file, fault)]);
  }
  const [corpus] = await readCorpus(context, head.commit, touched);
  const found = describe(requirement, learnLayout(outline, texts), corpus, touched);
  const { files, runnersUp, warnings } = choose ? await chosenBy(request, requirement, found, touched) : found;
  return planOnly(request, { featureId: requirement.id, files, runnersUp }, warnings);
}

/** Lets the generator choose among the files and the runners-up. A file that was named with `--touch` always stays. */
async function chosenBy(
  request: PlanRequest,
  requirement: Requirement,
  found: Identified,
  touched: string[],
): Promise<Identified> {
  const planned = found.files.map(({ path: file, reason = "" }) => ({
    path: file,
    score: 0,
    reason: reason.replace(/\. Requirement: .*/s, ""),
  }));
  const chosen = new Set([...touched, ...(await chooseFiles(request, requirement, [...planned, ...found.runnersUp]))]);
  const promoted = found.runnersUp.map(({ path: file, reason }): FileChange => ({
    path: file,
    operation: "modify",
    reason: reasonFor(`Change this file, which the generator chose (${reason})`, requirement),
  }));
  const files = [...found.files, ...promoted]
    .filter((file) => chosen.has(file.path))
    .map((file) => ({ ...file, dependencies: file.dependencies?.filter((other) => chosen.has(other)) }));
  return { ...found, files, runnersUp: [...planned, ...found.runnersUp].filter((file) => !chosen.has(file.path)) };
}

/**
 * Works out a requirement's files from a folder, which need not be a repository. It uses no history, and logs nothing.
 */
export function identifyInFolder(root: string, given: FeatureRequirement): FileChange[] {
  const requirement = checkRequirement(given);
  if (!ifPresent(() => fs.statSync(root))?.isDirectory()) {
    throw new MfcError("USAGE", `There is no folder ${root}.`, { hint: "Give the project's top folder." });
  }
  const paths = listProjectFiles(root).toSorted();
  const outline = outlineProject(paths, readConfig(root).layers);
  const texts = new Map(outline.toRead.map((file) => [file, readIfReadable(path.join(root, file)) ?? ""]));
  const counter = new TermCounter();
  const known = paths
    .filter((file) => !isSkippedPath(file))
    .map((file) => {
      const place = path.join(root, file);
      const bytes = bestEffort(() => (fs.statSync(place).size < FILE_BYTES ? fs.readFileSync(place) : undefined));
      return { path: file, facts: bytes ? readFacts(bytes, syntaxOf(file), counter) : NO_FACTS };
    });
  return describe(requirement, learnLayout(outline, texts), openCorpus(buildCorpus(withoutGenerated(known), [])), [])
    .files;
}

function describe(requirement: Requirement, layout: Layout, corpus: Corpus, touched: string[]): Identified {
  const found = identifyFiles(requirement, layout, corpus, new Date(), touched);
  if (found.files.length > 0) return found;
  const hint = 'Name the thing that the feature is about, as in "Add invoices", or give its files with --touch.';
  throw new MfcError(
    "INVALID_PLAN",
    "The requirement names no entity, such as users or invoices, and matches no file.",
    { hint },
  );
}
