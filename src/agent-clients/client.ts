// What mfc needs to know about a coding agent's client. This folder is loaded at each of an agent's edits, so it must
// not import zod.

import type { HookEvent } from "./event-fields.js";

/** What the agent has done, whichever client reported it. */
export type AgentAction =
  | { kind: "prompt"; text: string }
  | { kind: "subagent-start" }
  /** The paths are as the agent wrote them, so they may be relative. */
  | { kind: "edit"; files: string[] }
  /** `id` is the same at a shell command's start and at its end. */
  | { kind: "command-start"; id: string; command: string | undefined }
  | { kind: "command-end"; id: string }
  /** Some clients send the reply in an event of its own, before the turn ends. */
  | { kind: "reply"; text: string }
  | EndOfTurn
  | { kind: "worktree"; name: string };

export interface EndOfTurn {
  kind: "end";
  reply: string | undefined;
  /** Some clients send the last reply again if the model has said nothing since. A repeated reply has the same id. */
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

/** One of the client's events that mfc listens to. */
export interface ClientHook {
  event: string;
  /** The tools that it is for, if it is an event about a tool. */
  tools?: string[];
  /** An `end` or `worktree` hook may run for a long time. A hook with no role only records the event. */
  role?: "end" | "worktree";
  /** Returns `undefined` if there is nothing for mfc to do. Throws if the event is malformed. */
  read: (event: HookEvent) => AgentAction | undefined;
}

export interface Messages {
  /** Sends the agent back to work. */
  forAgent?: string;
  forUser?: string;
}

export interface AgentClient {
  title: string;
  /** The file that mfc's hooks go in, relative to the checkout's root. */
  settings: string;
  /** The other files and folders in a checkout that decide which hooks the client runs. */
  otherSettings: string[];
  /** The settings list each hook directly under its event, and not in a group with a matcher. */
  isFlat?: boolean;
  allowsComments?: boolean;
  /** Files and folders which show that a project uses this client. */
  signs: string[];
  /**
   * The environment variable that tells a hook where the client was started. It is needed if an agent can leave that
   * folder.
   */
  projectVariable?: string;
  /** One hour, in the unit that the client uses for a hook's `timeout`. */
  anHour: number;
  /** The event whose hook the client can run in the background. That hook can wake the agent later. */
  wakesAfter?: string;
  hooks: ClientHook[];
  originOf: (event: HookEvent) => Origin;
  /** The answer that adds `text` to what the model reads next. Absent if the client has none. */
  addContext?: (event: string, text: string) => object;
  /** The answer that lets the client continue after `event`, if it does not accept an empty one. */
  goOn?: (event: string) => object | undefined;
  answer: (messages: Messages) => object;
  /** The client's answers cannot carry a message for the user. The user can read standard error in the client's log. */
  hasNoUserMessage?: boolean;
}
