/** What the brackets alone show about a JSON text. Unlike parsing, scanning them takes constant memory. */
interface Brackets {
  /** The offset at which the first value ends, or `undefined` if it never does. */
  end: number | undefined;
  /** `containers` counts all objects and arrays. `entries` counts those at the depth of a plan's files. */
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

export function scanBrackets(text: string): Brackets {
  const brackets: Brackets = { end: undefined, containers: 0, entries: 0 };
  for (let at = 0, depth = 0; at < text.length; at += 1) {
    const character = text[at];
    if (character === "{" || character === "[") {
      brackets.containers += 1;
      if ((depth += 1) === 3) brackets.entries += 1;
    } else if (character === "}" || character === "]") {
      if ((depth -= 1) === 0) return { ...brackets, end: at + 1 };
    } else if (character === '"') {
      at = endOfString(text, at);
    } else if (character === "/" && (text[at + 1] === "/" || text[at + 1] === "*")) {
      at = text.indexOf(text[at + 1] === "/" ? "\n" : "*/", at + 2);
    }
    if (at === -1) break;
  }
  return brackets;
}
