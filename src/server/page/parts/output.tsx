import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { plainOutput } from "../text.js";
import { More } from "./more.js";

const FIRST_LINES = 40;
const CHARACTERS_PER_LINE = 250;

/** The end of a program's output, which is where it says what went wrong. */
export function Output({ text, lines = FIRST_LINES }: { text: string; lines?: number }): VNode {
  const [limit, setLimit] = useState(lines);
  const plain = useMemo(() => plainOutput(text), [text]);
  const end = plain
    .slice(-limit * CHARACTERS_PER_LINE)
    .split("\n")
    .slice(-limit)
    .join("\n");
  const [shown, total] = [end, plain].map((text) => text.split("\n").length) as [number, number];
  const part =
    shown < total ? { shown, total, noun: "line" } : { shown: end.length, total: plain.length, noun: "character" };
  return (
    <div class="output">
      <More {...part} isEnd onMore={() => setLimit(limit * 10)} />
      <pre>{end || <span class="muted">No output.</span>}</pre>
    </div>
  );
}
