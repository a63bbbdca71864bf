import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted, visible } from "../text.js";
import { Capped } from "./more.js";

export const FIRST_LINES = 300;
const FIRST_CHARACTERS = 1000;

export interface CodeLine {
  kind: "added" | "removed" | "same" | "note";
  text: string;
  before?: number;
  after?: number;
}

const SIGNS = { added: "+", removed: "−", same: "", note: "" };

export function linesOf(text: string, kind: CodeLine["kind"]): CodeLine[] {
  return (text === "" ? [] : text.replace(/\n$/, "").split("\n")).map((line) => ({ kind, text: line }));
}

/** Unified hunks. Lines are numbered if their hunk's header has line numbers. */
export function hunkLines(hunks: string): CodeLine[] {
  let [before, after] = [Number.NaN, Number.NaN];
  return linesOf(hunks, "note").map((line): CodeLine => {
    const [sign, text] = [line.text[0], line.text.slice(1)];
    if (sign === "+") return { kind: "added", text, after: after++ };
    if (sign === "-") return { kind: "removed", text, before: before++ };
    if (sign === " ") return { kind: "same", text, before: before++, after: after++ };
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(line.text);
    if (sign === "@") [before, after] = [Number(header?.[1]), Number(header?.[2])];
    return line;
  });
}

function Line({ line: { kind, text, before, after } }: { line: CodeLine }): VNode {
  const [limit, setLimit] = useState(FIRST_CHARACTERS);
  const content = text.replace(/\r$/, "");
  return (
    <div class={`line ${kind}`}>
      <span class="number" aria-hidden="true">
        {before || ""}
      </span>
      <span class="number" aria-hidden="true">
        {after || ""}
      </span>
      <span class="sign">{SIGNS[kind]}</span>
      <span class="content">
        {visible(content.slice(0, limit))}
        {content.length > limit && (
          <button class="link" onClick={() => setLimit(limit * 20)}>
            … {counted(content.length - limit, "more character")}
          </button>
        )}
        {content !== text && <span class="ending">\r</span>}
      </span>
    </div>
  );
}

/** `read` runs only when this is shown, and again only for a new `source`. */
export function CodeLines<Source>({ source, read }: { source: Source; read: (source: Source) => CodeLine[] }): VNode {
  const lines = useMemo(() => read(source), [source]);
  return useMemo(
    () => (
      <div class={lines.some(({ before, after }) => before || after) ? "lines numbered" : "lines"}>
        <Capped items={lines} first={FIRST_LINES} noun="line">
          {(line) => <Line line={line} />}
        </Capped>
      </div>
    ),
    [lines],
  );
}
