import fs from "node:fs";
import path from "node:path";
import { membersOf } from "../base/json-object.js";
import { bestEffort, readText, replaceFile } from "../system/plain-files.js";
import { makeSharedFolder, share } from "../system/shared-files.js";
import { entriesOf, guardFolder, nameFor } from "./read-records.js";

const FORMAT = 1;

/** A file or a checkout's top folder, as an absolute path, and the subagent that a record about it is for. */
export interface Subject {
  file: string;
  subagent: string | undefined;
}

/** `edit`: an edit tool wrote the file. `changed`: it changed while a shell command ran. */
type NoteKind = "edit" | "changed";

export interface Note extends Subject {
  kind: NoteKind;
  /** For a file that a turn left uncommitted: the id that HEAD had for it then, or "" for none. */
  committed?: string;
  /** Set when the note is read. It tells the note from a later one about the same file. */
  stamp?: string;
}

/** A shell command that has begun, with the uncommitted files of each checkout at that moment. */
export interface RunningCommand {
  id: string;
  subagent: string | undefined;
  before: [root: string, files: [name: string, version: string][]][];
}

/** What is known of the main agent, or of one subagent. */
export interface AgentState {
  /** The checkout where it was given its task, or last edited. */
  home?: string;
  knowsRule?: boolean;
  /** When the user last prompted it, in milliseconds. */
  promptedAt?: number;
  /** A reply that came ahead of the end of its turn. */
  reply?: string;
  /** If it has just been sent back: how the reason began, and a hash of the reply that it answered. */
  sentBackWith?: string;
  answeredReply?: string;
}

type Mark = "edited" | "overlap";

interface Untold {
  forAgent?: string;
  forUser?: string;
}

/** How the last turn in one checkout ended. */
interface LastTurn {
  /** The work and the target's commit, if the checks passed on them. */
  passed?: string;
  /** The work whose failure was sent back to the agent, and how many times in a row that has happened. */
  sentBack?: string;
  timesSentBack: number;
  /** When the user was told instead of the agent, in milliseconds. */
  toldAt?: number;
}

/**
 * What `turn` knows of one agent's session. Each record is a file of its own, so parallel tool calls need no lock. It is
 * kept beside the guard's records, and expires with them. A record that cannot be read counts as none.
 */
export class TurnRecords {
  private readonly folder: string;

  constructor(stateDir: string, session: string) {
    this.folder = path.join(guardFolder(stateDir), nameFor(JSON.stringify({ turn: session })));
  }

  /** For what one session must know of the others. No client gives a session an empty id. */
  static ofAllSessions(stateDir: string): TurnRecords {
    return new TurnRecords(stateDir, "");
  }

  /** `edited`: an agent has edited the file. `overlap`: the agent was told that it conflicts with the `other` worktree. */
  mark(kind: Mark, file: string, other = ""): void {
    this.write(this.fileOf(kind, { file: `${file}\0${other}`, subagent: undefined }), {});
  }

  isMarked(kind: Mark, file: string, other = ""): boolean {
    return fs.existsSync(this.fileOf(kind, { file: `${file}\0${other}`, subagent: undefined }));
  }

  note({ kind, ...note }: Note): void {
    this.write(this.fileOf(kind, note), { ...note, stamp: `${process.pid} ${process.hrtime.bigint()}` });
  }

  notes(kind: NoteKind): Note[] {
    return this.readAll(kind).flatMap(({ file, subagent, committed, stamp }) =>
      typeof file === "string"
        ? { kind, file, subagent: text(subagent), committed: text(committed), stamp: text(stamp) }
        : [],
    );
  }

  /** A note that has been written again since it was read stays. It is about the next turn's work. */
  forget(notes: Note[]): void {
    for (const note of notes) {
      const file = this.fileOf(note.kind, note);
      if (note.stamp === undefined || read(file)["stamp"] === note.stamp) fs.rmSync(file, { force: true });
    }
  }

  /** Records whether a turn has ended but mfc has not read its work yet. The client does not wait for that. */
  setEnding(isEnding: boolean): void {
    if (isEnding) this.write(this.endingFile, { since: Date.now() });
    else fs.rmSync(this.endingFile, { force: true });
  }

  /** When `setEnding` was called, in milliseconds. */
  endingSince(): number | undefined {
    return Number(read(this.endingFile)["since"]) || undefined;
  }

  /** Keeps the messages for a turn whose hook had already exited when they were ready. */
  keepUntold({ forAgent, forUser }: Untold): void {
    if (forAgent === undefined && forUser === undefined) return;
    const id = `${Date.now()} ${process.pid}`;
    this.write(this.fileOf("untold", { file: id, subagent: undefined }), { id, forAgent, forUser });
  }

  /** Returns the kept messages, and removes them. */
  takeUntold(): Untold[] {
    return this.readAll("untold")
      .toSorted((a, b) => String(a["id"]).localeCompare(String(b["id"])))
      .map(({ id, forAgent, forUser }) => {
        fs.rmSync(this.fileOf("untold", { file: String(id), subagent: undefined }), { force: true });
        return { forAgent: text(forAgent), forUser: text(forUser) };
      });
  }

  /** Of two commands with one id, the earlier start counts. */
  startCommand(command: RunningCommand): void {
    const file = this.fileOf("command", { file: command.id, subagent: command.subagent });
    if (!fs.existsSync(file)) this.write(file, command);
  }

  runningCommands(): RunningCommand[] {
    return this.readAll("command").flatMap(({ id, subagent, before }) =>
      typeof id === "string" && Array.isArray(before) ? { id, subagent: text(subagent), before } : [],
    );
  }

  endCommand({ id, subagent }: RunningCommand): void {
    fs.rmSync(this.fileOf("command", { file: id, subagent }), { force: true });
  }

  stateOf(subagent: string | undefined): AgentState {
    const state = read(this.fileOf("agent", { file: "", subagent }));
    return {
      home: text(state["home"]),
      knowsRule: state["knowsRule"] === true,
      promptedAt: Number(state["promptedAt"]) || undefined,
      reply: text(state["reply"]),
      sentBackWith: text(state["sentBackWith"]),
      answeredReply: text(state["answeredReply"]),
    };
  }

  update(subagent: string | undefined, change: AgentState): void {
    this.write(this.fileOf("agent", { file: "", subagent }), { ...this.stateOf(subagent), ...change });
  }

  /** Notes that the session has gone to a checkout by itself, as with `cd`. */
  noteVisit(root: string): void {
    this.write(this.fileOf("visit", { file: root, subagent: undefined }), { file: root });
  }

  hasVisited(root: string): boolean {
    return fs.existsSync(this.fileOf("visit", { file: root, subagent: undefined }));
  }

  lastTurn(checkout: Subject): LastTurn {
    const { passed, sentBack, timesSentBack, toldAt } = read(this.fileOf("turn", checkout));
    return {
      passed: text(passed),
      sentBack: text(sentBack),
      timesSentBack: Number(timesSentBack) || 0,
      toldAt: Number(toldAt) || undefined,
    };
  }

  saveTurn(checkout: Subject, turn: LastTurn): void {
    this.write(this.fileOf("turn", checkout), turn);
  }

  private get endingFile(): string {
    return this.fileOf("ending", { file: "", subagent: undefined });
  }

  private fileOf(kind: string, { file, subagent }: Subject): string {
    return path.join(this.folder, `${nameFor(JSON.stringify([file, subagent]))}.${kind}`);
  }

  private readAll(kind: string): Record<string, unknown>[] {
    return entriesOf(this.folder)
      .filter((name) => name.endsWith(`.${kind}`))
      .map(read);
  }

  private write(file: string, data: object): void {
    makeSharedFolder(this.folder);
    replaceFile(file, JSON.stringify({ format: FORMAT, ...data }));
    share(file);
  }
}

function text(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function read(file: string): Record<string, unknown> {
  return membersOf(bestEffort((): unknown => JSON.parse(readText(file) ?? "")));
}
