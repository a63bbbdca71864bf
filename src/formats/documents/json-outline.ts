/** What the brackets alone show about a JSON text. Finding it takes constant memory. */
interface JsonOutline {
  /** Where the first value ends; `undefined` if it never does. */
  end: number | undefined;
  /** The number of objects and arrays, and the number of those at the depth of a plan's files. */
  containers: number;
  entries: number;
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === "\\") backslashes += 1;
    if (backslashes % 2 === 0) return at;
  }
  return -1;
}

export function outlineOf(text: string): JsonOutline {
  const outline: JsonOutline = { end: undefined, containers: 0, entries: 0 };
  for (let at = 0, depth = 0; at < text.length; at += 1) {
    const character = text[at];
    if (character === "{" || character === "[") {
      outline.containers += 1;
      if ((depth += 1) === 3) outline.entries += 1;
    } else if (character === "}" || character === "]") {
      if ((depth -= 1) === 0) return { ...outline, end: at + 1 };
    } else if (character === '"') {
      at = endOfString(text, at);
    } else if (character === "/" && (text[at + 1] === "/" || text[at + 1] === "*")) {
      at = text.indexOf(text[at + 1] === "/" ? "\n" : "*/", at + 2);
    }
    if (at === -1) break;
  }
  return outline;
}
