import { MfcError, refusal } from "../model/errors/errors.js";
import { LIMITS, planTooLarge } from "../model/limits.js";
import type { ApplyOptions, InputFormat } from "../model/options.js";
import { filesOfInput, type FileChange, type PlanInput } from "../model/plan.js";
import { unique } from "../base/collections.js";
import { lineAt } from "../base/text.js";
import { unexplainedBlocks } from "./reply/code-blocks.js";
import { combine } from "./reply/combine.js";
import { blocksRefusal, firstProblem, knownFilesOf } from "./reply/possible-problems.js";
import { fromRootOrHere } from "./reply/folders.js";
import { readInputText, withoutMargin, type InputText } from "./reply/input-text.js";
import type { ParsedDocument } from "./documents/json.js";
import { scanBrackets } from "./documents/json-brackets.js";
import { parsePlanText, validatePlan, withSlashesInPaths } from "./documents/plan-document.js";
import { scan, type Scan } from "./reply/scan.js";
import type { Lookup } from "./reply/section.js";
import { notUnicode } from "./unicode.js";

/** A plan as an object, or the text or bytes of a change in any format. */
export type PlanSource = PlanInput | string | Uint8Array;

export interface ReadPlan {
  input: PlanInput;
  /** Warnings about the parts of the text that were not read as changes. */
  warnings: string[];
}

const LEADING_COMMENTS = /^(?:\s+|\/\/.*|\/\*[^]*?\*\/){0,200}/;

/** Turns any input into a plan. `format` overrides the detection. */
export async function readPlan(
  source: PlanSource,
  lookup: Lookup,
  { format, ignoreCodeBlocks }: Pick<ApplyOptions, "format" | "ignoreCodeBlocks"> = {},
): Promise<ReadPlan> {
  const fromDocument = (document: ParsedDocument): Promise<PlanInput> =>
    withSlashesInPaths(validatePlan(document), lookup);
  if (typeof source !== "string" && !(source instanceof Uint8Array))
    return { input: await fromDocument({ value: source }), warnings: [] };
  if (Buffer.byteLength(source) > LIMITS.planBytes) throw refusal([planTooLarge()]);
  const input = readInputText(source);
  if (input.text.trim() === "") throw new MfcError("INVALID_PLAN", "The input is empty.", { hint: "Give a change." });

  const isJson = /[{[]/.test(input.text.charAt(LEADING_COMMENTS.exec(input.text)?.[0].length ?? 0));
  let failure: unknown;
  if (isJson && (format ?? "plan") === "plan") {
    const parsing = parsePlanText({ syntax: "json", text: decodePlan(input.text, input, 0), at: 0 });
    const document = await parsing.catch((error: unknown) => void (failure = error));
    if (document) return { input: await fromDocument(document), warnings: [] };
    if (scanBrackets(input.text).end === undefined && /^\s*\{\s*"/.test(input.text)) throw failure;
    if (failure instanceof MfcError && failure.code === "LIMIT_EXCEEDED") throw failure;
  }

  const found = scan(withoutMargin(input.text), { format, decode: input.decode, tidy: lookup.tidy });
  const { scanner, plans, sections } = found;
  const [plan, second] = plans;
  if (!plan && sections.length === 0 && input.text.includes("\0"))
    throw notUnicode({ code: "INVALID_PLAN", name: "the input" }, lineAt(input.text, input.text.indexOf("\0")));
  if (!plan && sections.length === 0)
    throw failure ?? (await firstProblem(scanner, knownFilesOf([], input, lookup))) ?? nothingFound(found, format);
  if (plan && (second ?? sections[0])) {
    const hint = "Send one plan that holds every change, or name the format to read with --format.";
    throw scanner.error(
      `there is a plan at line ${plan.at + 1}, and another change here`,
      hint,
      (second ?? sections[0])?.at,
    );
  }
  const document = plan && (await parsePlanText({ ...plan, text: decodePlan(plan.text, input, plan.at) }));
  scanner.refuseIfCertain();
  const readFrom = (start: string): Promise<FileChange[]> => combine(found, input, lookup, start);
  const read = document
    ? await fromDocument(document)
    : validatePlan({ value: { ...commitOf(found), files: await fromRootOrHere(scanner, lookup, readFrom) } });
  const known = knownFilesOf(filesOfInput(read), input, lookup);
  const unexplained = ignoreCodeBlocks ? [] : await unexplainedBlocks(found.blocks, known);
  const problem = await firstProblem(scanner, known);
  if (problem ?? unexplained[0]) throw problem ?? blocksRefusal(unexplained);
  const leftOut = found.blocks.flatMap(({ at, writesFiles }) =>
    writesFiles ? [] : `The code block at line ${at + 1} is not a change, and was left out.`,
  );
  return { input: read, warnings: unique([...scanner.warnings, ...leftOut]) };
}

/**
 * Decodes a plan, and refuses one that is not Unicode. A guess at its encoding could corrupt the files that it writes.
 */
function decodePlan(text: string, input: InputText, at: number): string {
  const decoded = input.decode(text);
  const offset = input.isBytes && decoded === text ? text.search(/[\x80-\xff]/) : -1;
  if (offset === -1) return decoded;
  throw notUnicode({ code: "INVALID_PLAN", name: "the plan" }, at + lineAt(text, offset));
}

/** A series of mails becomes one commit, by the first author, with all the messages. */
function commitOf({ mails, sections, scanner }: Scan): Pick<PlanInput, "featureId" | "message" | "author"> {
  if ((mails.at(-1)?.at ?? -1) > (sections.at(-1)?.at ?? 0)) throw scanner.cutOff("a mail, before its diff");
  const commits = mails.filter((mail) => !mail.isCoverLetter && mail.message !== "");
  const [first] = commits;
  if (!first) return {};
  const others = commits.flatMap(({ author }) =>
    author && author.email !== first.author?.email ? `Co-authored-by: ${author.name} <${author.email}>` : [],
  );
  const message = [...commits.map((mail) => mail.message), unique(others).join("\n")].join("\n\n").trim();
  return { featureId: message.split("\n")[0], message, author: first.author };
}

function nothingFound({ scanner, mails }: Scan, format: InputFormat | undefined): MfcError {
  if (mails.length > 0) return scanner.cutOff("a mail, before its diff");
  const where = format ? ` in the format ${format}` : scanner.afterReasoning > 0 ? " outside its reasoning" : "";
  const message = `The input holds no change${where}.`;
  const hint = "Give a JSON or YAML plan with files, a unified diff, a Begin Patch, or SEARCH/REPLACE blocks.";
  return new MfcError("INVALID_PLAN", message, { hint });
}
