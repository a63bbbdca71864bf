export interface FileDiff {
  /** What git says before the hunks, such as a change of mode. */
  notes: string[];
  hunks: string;
  isDeleted: boolean;
  /** The old path, where git saw a rename. */
  from?: string;
}

const ESCAPES: Record<string, string> = { a: "\u0007", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const WORTH_NOTING = /^(old mode|new mode|Binary files|(new|deleted) file mode (?!100644))/;

/** Git quotes a name as C does. It is told to leave letters outside ASCII alone. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  return name
    .slice(1, -1)
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
}

/** Git's patch by path. Only the headers are read, so that a patch of many megabytes is split quickly. */
export function splitDiff(diff: string): Map<string, FileDiff> {
  const files = new Map<string, FileDiff>();
  for (const part of `\n${diff}`.split("\ndiff --git ").slice(1)) {
    const start = part.indexOf("\n@@ ");
    const [names = "", ...header] = (start === -1 ? part : part.slice(0, start)).split("\n");
    const renamed = (side: string): string | undefined => {
      const line = header.find((one) => one.startsWith(`rename ${side} `));
      return line && unquote(line.slice(`rename ${side} `.length));
    };
    // Except in a rename, the header has the same name twice, so it can be split even if the name has spaces.
    const path = renamed("to") ?? unquote(names.slice((names.length + 1) / 2)).slice("b/".length);
    const notes = header.filter((line) => WORTH_NOTING.test(line));
    const hunks = start === -1 ? "" : part.slice(start + 1).replace(/\n$/, "");
    // A file that becomes a link comes as a deletion and then a creation.
    const earlier = files.get(path);
    files.set(path, {
      notes: [...(earlier?.notes ?? []), ...notes],
      hunks: [earlier?.hunks, hunks].filter(Boolean).join("\n"),
      isDeleted: header.some((line) => line.startsWith("deleted file")),
      from: renamed("from"),
    });
  }
  return files;
}
