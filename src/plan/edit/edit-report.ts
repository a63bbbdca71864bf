import { listSome } from "../../base/collections.js";
import type { Problem } from "../../model/errors/errors.js";
import type { Lines, Placed } from "./lines.js";
import { findAlreadyApplied, nearestPassage } from "./nearest.js";

type EditProblem = Omit<Problem, "file">;

/** Finding the nearest passage reads the whole file, so only this many problems get one. */
const MOST_PASSAGES = 50;
const COPY_HINT = "Read the file again, and copy the lines to replace exactly as they are.";

/** Collects the problems and notes from one file's edits or hunks, worded the same for every format. */
export class EditReport {
  readonly problems: EditProblem[] = [];
  readonly notes: string[] = [];

  noMatch(name: string, lines: Lines, change: { old: string[]; next: string[] }): void {
    const isDetailed = this.problems.length < MOST_PASSAGES;
    const done = isDetailed ? findAlreadyApplied(lines, change.next) : undefined;
    if (done !== undefined) {
      const hint = "Leave out what has already been applied.";
      return this.refuse(`${name} matches nothing, and its new text is already there, at line ${done + 1}`, { hint });
    }
    const near = isDetailed ? nearestPassage(lines, change.old) : undefined;
    const where = near ? `; the nearest passage is at line ${near.line}` : "";
    this.refuse(`${name} matches nothing${where}`, near);
  }

  /** `starts` are lines from 0. */
  ambiguous(name: string, starts: number[], hint = "Add the lines around it until only one place fits."): void {
    const message = `${name} matches in ambiguous places, at lines ${listSome(
      starts.map((at) => String(at + 1)),
      10,
    )}`;
    this.refuse(message, { code: "AMBIGUOUS_MATCH", hint });
  }

  nestsDifferently({ name, at }: Placed): void {
    const message = `${name} matches at line ${at + 1} only if indentation is ignored, and is nested differently there`;
    this.refuse(message, { line: at + 1 });
  }

  overlap(first: Placed, second: Placed): void {
    const message = `${first.name} and ${second.name} change the same lines, near line ${second.at + 1}`;
    this.refuse(message, { line: second.at + 1, hint: "Make them one hunk." });
  }

  matchedLoosely({ name, at, tier }: Placed): void {
    this.notes.push(`${name} matched at line ${at + 1}, ignoring ${tier.ignoring}.`);
  }

  refuse(message: string, more: Partial<EditProblem> = {}): void {
    this.problems.push({ code: "NO_MATCH", message: `${message}.`, hint: COPY_HINT, ...more });
  }
}
