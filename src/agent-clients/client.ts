// What mfc needs to know of a coding agent. No zod in this folder: it is loaded at each of an agent's edits.

import type { HookEvent } from "./event-fields.js";

/** What a client's event means for `turn`. */
export type Happening =
  | { kind: "prompt"; text: string }
  | { kind: "subagent-start" }
  /** The files are spelled as the agent spelled them. */
  | { kind: "edit"; files: string[] }
  /** `id` is the same at a shell command's start and at its end. */
  | { kind: "command-start"; id: string; command: string | undefined }
  | { kind: "command-end"; id: string }
  /** From a client that sends the reply ahead of the end of the turn. */
  | { kind: "reply"; text: string }
  | EndOfTurn
  | { kind: "worktree"; name: string };

export interface EndOfTurn {
  kind: "end";
  reply: string | undefined;
  /** From a client that repeats its last reply if the model has said nothing since. It tells such a repeat. */
  replyId?: string;
  runningSubagents?: string[];
}

/** Who an event is from. */
export interface Origin {
  session: string;
  subagent: string | undefined;
  /** The folder that the agent is in, if the event names one. */
  cwd: string | undefined;
}

/** One event of the client's that mfc listens to. */
export interface ClientHook {
  event: string;
  /** The tools that it is for, if it is an event about a tool. */
  tools?: string[];
  /** `end` and `worktree` hooks may take long. The default is a hook that only takes a note. */
  role?: "end" | "worktree";
  /** Gives `undefined` where there is nothing for mfc to do. Throws for a malformed event. */
  read: (event: HookEvent) => Happening | undefined;
}

export interface Messages {
  /** Sends the agent back to work. */
  forAgent?: string;
  forUser?: string;
}

export interface AgentClient {
  title: string;
  /** The file that mfc's hooks go in, from a checkout's top. */
  settings: string;
  /** What else in a checkout decides which of its hooks run. */
  otherSettings: string[];
  /** Its hooks stand directly under their event, in no group. */
  isFlat?: boolean;
  allowsComments?: boolean;
  /** Files and folders that show that a project is worked on with it. */
  signs: string[];
  /** The variable in which its hooks find the folder that it was started in, if an agent can leave that folder. */
  projectVariable?: string;
  /** An hour, in the unit of its `timeout`. */
  anHour: number;
  /** The event whose hook it can run without waiting, and by which it can wake the agent later. */
  wakesAfter?: string;
  hooks: ClientHook[];
  originOf: (event: HookEvent) => Origin;
  /** The answer that adds `text` to what the model reads next. Absent if the client has none. */
  addContext?: (event: string, text: string) => object;
  /** What it needs to hear to go on after `event`, if silence will not do. */
  goOn?: (event: string) => object | undefined;
  answer: (messages: Messages) => object;
  /** Its answers have no key for a message to the user, who can read standard error in its log. */
  hasNoUserMessage?: boolean;
}
