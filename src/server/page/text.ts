const HIDDEN = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu;
const TERMINAL_CODES =
  // oxlint-disable-next-line no-control-regex
  /(?:\u001b\[|\u009b)[0-?]*[ -/]*[@-~]|\u001b\][^\u0007\u001b\n]*(?:\u0007|\u001b\\)|\u001b\([0-B]/g;

/** Spells out the characters that could hide text or reorder it. Tabs and line ends stay. */
export function visible(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(HIDDEN, escape);
}

/** A path or a name, on one line. */
export function oneLine(text: string): string {
  return visible(text.replaceAll("\r", "\\r").replaceAll("\n", "\\n").replaceAll("\t", "\\t"));
}

/** A program's output, without its colours. */
export function plainOutput(output: string): string {
  return visible(output.replace(TERMINAL_CODES, "").replace(/\r\n?/g, "\n")).trimEnd();
}

export const number = (value: number): string => value.toLocaleString("en");
export const counted = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** The first few of some names, on one line. */
export function listed(names: string[], most = 3): string {
  const all = [...new Set(names)];
  return (
    all.slice(0, most).map(oneLine).join(", ") + (all.length > most ? ` and ${number(all.length - most)} more` : "")
  );
}

export const lastName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export function elapsed(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  if (seconds >= 60) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return seconds >= 1 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms)} ms`;
}

export function timeBetween(start?: string, end?: string | null): string | undefined {
  return start && end ? elapsed(Date.parse(end) - Date.parse(start)) : undefined;
}
