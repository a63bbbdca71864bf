import { MfcError, refusal } from "../model/errors/errors.js";
import type { Patch, PatchBody } from "../model/patch.js";
import type { FileChange } from "../model/plan.js";
import { startsDiff } from "./patches/unified-diff.js";
import { scan } from "./reply/scan.js";
import { Scanner } from "./reply/scanner.js";

/** Parses a change's `patch`. Every part applies to the change's own file, whichever file its header names. */
export function readPatches({ patch = [], path }: FileChange): Patch[] {
  try {
    return [patch].flat().map((part) => {
      const isBytes = typeof part !== "string";
      return { ...readOne(isBytes ? Buffer.from(part.base64, "base64").toString("latin1") : part), isBytes };
    });
  } catch (error) {
    if (!(error instanceof MfcError)) throw error;
    throw refusal(error.problems.map((problem) => ({ ...problem, at: `the patch of ${path}`, file: path })));
  }
}

function readOne(text: string): PatchBody {
  const lacksHeader = /^[-+ ]/.test(text) && !startsDiff(new Scanner(text)) && !/^-{5,9} ?SEARCH/.test(text);
  const { scanner, sections } = scan(lacksHeader ? `@@\n${text}` : text, { isEmbedded: true });
  const [section, second] = sections;
  if (!section) throw scanner.error("it holds no hunk", "Write @@, then lines that begin with a space, - or +.", 0);
  if (second) {
    const hint = "Give each file its own entry in the plan. For several steps on one file, make patch a list.";
    throw scanner.error("a second change begins here", hint, second.at);
  }
  scanner.refuseIfCertain();
  return section.body;
}
