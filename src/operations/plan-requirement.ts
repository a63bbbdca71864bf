import fs from "node:fs";
import path from "node:path";
import { reasonFor } from "../analysis/requirement/change-set.js";
import { identifyFiles, type Identified } from "../analysis/requirement/identify.js";
import { existing, learnLayout, outlineProject, type Layout } from "../analysis/requirement/layout.js";
import type { PlanSource } from "../formats/read-plan.js";
import { readRequirement } from "../formats/requirement-document.js";
import type { Snapshot } from "../git/objects/snapshot.js";
import { unique } from "../base/collections.js";
import { isRegular } from "../model/entry.js";
import { MfcError, refuseIfAny } from "../model/errors/errors.js";
import type { ChangePlan, FileChange } from "../model/plan.js";
import { checkRequirement, type FeatureRequirement, type Requirement } from "../model/requirement.js";
import { layerFinder } from "../plan/order/layers.js";
import { pathFault } from "../plan/path-rules.js";
import { ifPresent } from "../system/files.js";
import { listProjectFiles, readIfReadable } from "../system/project-files.js";
import { tipOf } from "../engine/repo/commits.js";
import { readConfig } from "../engine/repo/context.js";
import { rankNear } from "../engine/impact/rank.js";
import { argumentPath, invalidPath } from "../engine/repo/paths.js";
import { planOnly } from "./plan.js";
import type { PlanRequest } from "../engine/input/request.js";

const MOST_HITS = 3;
const LEAST_SCORE = 0.1;
const NO_ENTITY = "The requirement names no entity, such as users or invoices";

/** What `plan` does with any input. */
export async function planSource(
  request: PlanRequest,
  source: PlanSource | FeatureRequirement,
  touch: string[] = [],
): Promise<ChangePlan> {
  const document = request.options.format === undefined ? await readRequirement(source) : undefined;
  if (document) return planRequirement(request, checkRequirement(document.value, document.lineOf), touch);
  if (touch.length === 0) return planOnly(request, source as PlanSource);
  throw new MfcError("USAGE", "--touch is for a requirement, but this is a plan.", {
    hint: "Add the file to the plan.",
  });
}

/** Works out a requirement's files from the target's last commit, and logs them as a plan. */
export async function planRequirement(
  request: PlanRequest,
  requirement: Requirement,
  touch: string[] = [],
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
  const { files, warnings } = describe(
    requirement,
    learnLayout(outline, texts),
    touched,
    await likelyFiles(request, requirement, head, touched),
  );
  return planOnly(request, { featureId: requirement.id, files }, warnings);
}

/** The best hits of `impact`. An old migration is history, however well it matches. */
async function likelyFiles(
  { context }: PlanRequest,
  requirement: Requirement,
  head: Snapshot,
  touched: string[],
): Promise<FileChange[]> {
  const text = [requirement.description, ...requirement.criteria].join("\n");
  const files = await rankNear(context, head.commit, text, touched, MOST_HITS);
  const layerOf = layerFinder(context.config.layers);
  const hits = files.filter(({ path: file, score }) => score >= LEAST_SCORE && layerOf(file) !== "migrations");
  return hits.map(({ path: file, reason }) => ({
    path: file,
    operation: "modify",
    reason: reasonFor(`Change this file only if the feature needs it (${reason})`, requirement),
  }));
}

/** The same from the files in a folder, which need not be a repository. Nothing is logged. */
export function identifyInFolder(root: string, given: FeatureRequirement): FileChange[] {
  const requirement = checkRequirement(given);
  if (!ifPresent(() => fs.statSync(root))?.isDirectory()) {
    throw new MfcError("USAGE", `There is no folder ${root}.`, { hint: "Give the project's top folder." });
  }
  const outline = outlineProject(listProjectFiles(root), readConfig(root).layers);
  const texts = new Map(outline.toRead.map((file) => [file, readIfReadable(path.join(root, file)) ?? ""]));
  return describe(requirement, learnLayout(outline, texts), []).files;
}

function describe(requirement: Requirement, layout: Layout, touched: string[], likely: FileChange[] = []): Identified {
  const { files, warnings } = identifyFiles(requirement, layout, new Date(), touched);
  if (files.length + touched.length + likely.length === 0) {
    const hint = 'Name the thing that the feature is about, as in "Add invoices", or give its files with --touch.';
    throw new MfcError("INVALID_PLAN", `${NO_ENTITY}.`, { hint });
  }
  if (files.length === 0)
    warnings.push(`${NO_ENTITY}, so the plan holds only the touched files and those that match its words.`);
  const joining = touched.map((file): FileChange => {
    const isNew = !existing(layout, file);
    const reason = reasonFor(
      `${isNew ? "Write" : "Change"} this file, which was named as part of the feature`,
      requirement,
    );
    return { path: existing(layout, file) ?? file, operation: isNew ? "create" : "modify", reason };
  });
  return { files: withOthers(files, [...joining, ...likely]), warnings };
}

/** Adds files from another source of evidence. One that is planned already keeps its own reason. */
function withOthers(files: FileChange[], others: FileChange[]): FileChange[] {
  return [...files, ...others.filter((other) => !files.some((file) => file.path === other.path))];
}
