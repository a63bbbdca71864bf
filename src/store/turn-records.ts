import fs from "node:fs";
import path from "node:path";
import { membersOf } from "../base/json-object.js";
import { readText, replaceFile } from "../system/plain-files.js";
import { makeSharedFolder, share } from "../system/shared-files.js";
import { entriesOf, guardFolder, nameFor } from "./read-records.js";

const FORMAT = 1;

export interface NotedEdit {
  /** An absolute path. */
  file: string;
  subagent: string | undefined;
}

/** How the last turn in one checkout ended. */
export interface LastTurn {
  /** The work and the target's commit, if the checks passed on them. */
  passed?: string;
  /** The work whose failure was sent back, and how many failures have been in a row. */
  sentBack?: string;
  timesSentBack: number;
  /** When the user was told in the agent's place, in milliseconds. */
  toldAt?: number;
}

/**
 * What `turn` knows of one agent's session. Each edit is a file of its own, so parallel tool calls need no lock. It is
 * kept beside the guard's records, and expires with them. A record that cannot be read counts as none.
 */
export class TurnRecords {
  private readonly folder: string;

  constructor(stateDir: string, session: string) {
    this.folder = path.join(guardFolder(stateDir), nameFor(JSON.stringify({ turn: session })));
  }

  noteEdit(edit: NotedEdit): void {
    this.write(this.fileOf("edit", edit), edit);
  }

  edits(): NotedEdit[] {
    return entriesOf(this.folder).flatMap((name) => {
      const { file, subagent } = name.endsWith(".edit") ? read(name) : {};
      return typeof file === "string" ? { file, subagent: typeof subagent === "string" ? subagent : undefined } : [];
    });
  }

  forgetEdits(edits: NotedEdit[]): void {
    for (const edit of edits) fs.rmSync(this.fileOf("edit", edit), { force: true });
  }

  /** `place` is the checkout's top folder, with the subagent. */
  lastTurn(place: NotedEdit): LastTurn {
    const { passed, sentBack, timesSentBack, toldAt } = read(this.fileOf("turn", place));
    const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
    return {
      passed: text(passed),
      sentBack: text(sentBack),
      timesSentBack: Number(timesSentBack) || 0,
      toldAt: Number(toldAt) || undefined,
    };
  }

  saveTurn(place: NotedEdit, turn: LastTurn): void {
    this.write(this.fileOf("turn", place), turn);
  }

  private fileOf(kind: string, { file, subagent }: NotedEdit): string {
    return path.join(this.folder, `${nameFor(JSON.stringify([file, subagent]))}.${kind}`);
  }

  private write(file: string, data: object): void {
    makeSharedFolder(this.folder);
    replaceFile(file, JSON.stringify({ format: FORMAT, ...data }));
    share(file);
  }
}

function read(file: string): Record<string, unknown> {
  try {
    return membersOf(JSON.parse(readText(file) ?? ""));
  } catch {
    return {};
  }
}
