import { isAlias, isCollection, isNode, isPair, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { messageOf, refusal, type MfcError } from "../../model/errors/errors.js";
import { toLf } from "../../base/text.js";
import { LIMITS, planTooLarge, tooManyParts } from "../../model/limits.js";
import type { KeyPath } from "../../model/errors/validate.js";
import type { ParsedDocument } from "./json.js";

interface Size {
  parts: number;
  characters: number;
}

/**
 * The size that a node would have with its aliases expanded. `anchors` has the sizes of the anchors defined before it.
 */
function sizeOf(node: unknown, anchors: Map<string, Size>): Size {
  if (isAlias(node)) return anchors.get(node.source) ?? { parts: 0, characters: 0 };
  const anchor = isNode(node) ? node.anchor : undefined;
  // An alias inside its own anchor would expand for ever.
  if (anchor) anchors.set(anchor, { parts: Infinity, characters: 0 });
  const size = { parts: isCollection(node) ? 1 : 0, characters: isScalar(node) ? (node.source?.length ?? 0) + 1 : 0 };
  for (const child of isCollection(node) ? node.items : isPair(node) ? [node.key, node.value] : []) {
    const { parts, characters } = sizeOf(child, anchors);
    size.parts += parts;
    size.characters += characters;
  }
  if (anchor) anchors.set(anchor, size);
  return size;
}

/** Reads YAML. Only the `typed` keys take numbers and booleans, so `base: 1234e56` and `replace: 010` stay text. */
export function parseYaml(text: string, as: { firstLine: number; typed: ReadonlySet<unknown> }): ParsedDocument {
  const lineCounter = new LineCounter();
  const lineOfOffset = (offset: number): number => lineCounter.linePos(offset).line + as.firstLine - 1;
  const invalid = (offset: number, cause: string): MfcError => {
    const hint = "Fix the YAML at that line. Text with a colon or a # needs quotes, or a block that begins with |.";
    const line = lineOfOffset(offset);
    return refusal([{ code: "INVALID_PLAN", at: "the plan", line, message: `not valid YAML: ${cause}`, hint }]);
  };
  const document = parseDocument(toLf(text), { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });
  const [error] = [...document.errors, ...document.warnings];
  if (error?.code === "MULTIPLE_DOCS") throw invalid(error.pos[0], "a second document begins here, and a plan is one");
  if (error) throw invalid(error.pos[0], error.message);

  const { parts, characters } = sizeOf(document.contents, new Map());
  if (parts > LIMITS.planParts) throw refusal([tooManyParts()]);
  if (characters > LIMITS.planBytes) throw refusal([planTooLarge()]);

  const lineOf = (place: KeyPath): number | undefined => {
    const node: unknown = document.getIn(place, true);
    if (isNode(node) && node.range) return lineOfOffset(node.range[0]);
    return place.length > 0 ? lineOf(place.slice(0, -1)) : undefined;
  };
  try {
    visit(document, {
      Pair: (_, { key, value }) =>
        isScalar(key) && isScalar(value) && as.typed.has(key.value) ? visit.SKIP : undefined,
      Scalar(_, node) {
        if (typeof node.value === "number" || typeof node.value === "boolean") node.value = node.source;
      },
    });
    return { value: document.toJS({ maxAliasCount: -1 }), lineOf };
  } catch (thrown) {
    throw invalid(0, messageOf(thrown));
  }
}
