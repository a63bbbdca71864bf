import path from "node:path";
import { decodeText } from "../../base/text.js";
import { mayNeedTypeCheck } from "../../checks/types/type-check.js";
import { readPlan, type PlanSource, type ReadPlan } from "../../formats/read-plan.js";
import { ignoredAmong } from "../../git/checkout/path-status.js";
import type { CommitFiles } from "../../git/objects/commit-files.js";
import { isRegular } from "../../model/entry.js";
import { lacksContent, type FileChange, type PlanInput } from "../../model/plan.js";
import { pathFault } from "../../plan/path-rules.js";
import { lstat, tolerate } from "../../system/files.js";
import { refuseOwnChecks } from "../repo/command-config-files.js";
import { tipOf } from "../repo/commits.js";
import { textAfter } from "../repo/compiler-view.js";
import { argumentPath, repositoryPath } from "../repo/paths.js";
import { titleOf } from "./commit-message.js";
import { expandRefactors } from "./expand-refactors.js";
import { withExpectedHashes } from "./expected-hashes.js";
import { order, type OrderedPlan, type Ordering } from "./order.js";
import type { PlanRequest } from "./request.js";

export async function orderInput(
  request: PlanRequest,
  input: PlanInput,
  ordering: Ordering = {},
): Promise<OrderedPlan> {
  const { context, options } = request;
  const head = await headOf(request);
  const paths = (input.files ?? []).map((file) => repositoryPath(context.root, file.path));
  const loadsCompiler = async (): Promise<boolean> =>
    !options.skipChecks &&
    paths.length > 1 &&
    mayNeedTypeCheck(
      context,
      head,
      paths.filter((file) => !pathFault(file)),
    );
  const needsWriting = (input.files ?? []).some(lacksContent);
  return order(context, withExpectedHashes(context.root, input, options.expectedHashes), head, {
    ...ordering,
    byImports: ordering.byImports || needsWriting || (await loadsCompiler()),
  });
}

async function headOf({ context, target }: PlanRequest): Promise<CommitFiles> {
  return context.session.objects.at(await tipOf(context, target));
}

/**
 * Reads input in any format, and expands its refactors. If a path could be read in two ways, the files of the target
 * and the checkout decide.
 */
export async function readSource(request: PlanRequest, source: PlanSource): Promise<ReadPlan> {
  const { root } = request.context;
  let head: Promise<CommitFiles> | undefined;
  const tidy = (given: string): string => repositoryPath(root, given);
  const exists = async (given: string): Promise<boolean> => {
    const file = tidy(given);
    if (pathFault(file) !== undefined) return false;
    if (await (await (head ??= headOf(request))).entry(file)) return true;
    return tolerate(["EACCES", "ELOOP"], () => lstat(path.join(root, file)))?.isFile() ?? false;
  };
  const isTracked = async (given: string): Promise<boolean> => {
    const file = tidy(given).replace(/\/$/, "");
    return pathFault(file) === undefined && (await (head ??= headOf(request))).exists(file);
  };
  const isIgnored = async (given: string): Promise<boolean> => {
    const { checkout } = request.context.repository;
    const file = tidy(given);
    if (!checkout || pathFault(file) !== undefined || (await isTracked(file))) return false;
    return (await ignoredAmong(checkout, [file])).has(file);
  };
  const textsOf = async (given: string, change?: FileChange): Promise<string[]> => {
    const { context } = request;
    const file = tidy(given);
    const entry = pathFault(file) === undefined ? await (await (head ??= headOf(request))).entry(file) : null;
    const isFile = entry !== null && isRegular(entry.mode);
    const old = isFile ? { bytes: await context.session.objects.reader.read(entry.id), mode: entry.mode } : undefined;
    const after = change && textAfter(context, change, old);
    return [old && decodeText(old.bytes).text, after].flatMap((text) => text ?? []);
  };
  const here = argumentPath(request.context, ".");
  const cwd = pathFault(here) === undefined ? here : "";
  const read = await readPlan(source, { tidy, exists, isTracked, isIgnored, textsOf, cwd }, request.options);
  if (request.options.refuseCommands) refuseOwnChecks(read.input);
  const named = { ...read.input, featureId: read.input.featureId ?? titleOf(read.input, request.options.message) };
  if (!named.refactors?.length) return { ...read, input: named };
  const { input, warnings } = await expandRefactors(request.context, request.target, named);
  return { input, warnings: [...read.warnings, ...warnings] };
}
