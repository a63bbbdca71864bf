export interface TextChange {
  start: number;
  end: number;
  text: string;
}

/** The changes must not overlap. One that is listed twice is made once. */
export function withChanges(text: string, changes: TextChange[]): string {
  const distinct = [...new Map(changes.map((change) => [change.start, change])).values()];
  let kept = 0;
  const pieces = distinct
    .toSorted((a, b) => a.start - b.start)
    .map((change) => {
      const piece = text.slice(kept, change.start) + change.text;
      kept = change.end;
      return piece;
    });
  return pieces.join("") + text.slice(kept);
}
