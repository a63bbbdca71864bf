// Finds the checkouts that hold an agent's work, from what its hooks have recorded.

import path from "node:path";
import { agentSettingsPaths } from "../../agent-clients/clients.js";
import { getOrCreate, unique } from "../../base/collections.js";
import type { Context } from "../../engine/repo/context.js";
import { findCheckout } from "../../git/find-checkout.js";
import { resolveCommit } from "../../git/refs/refs.js";
import { allCheckouts } from "../../git/refs/target.js";
import type { Checkout } from "../../git/repository.js";
import { uncommittedFiles } from "../../git/uncommitted-files.js";
import { isNewWorktree } from "../../guard/note-event.js";
import { MfcError } from "../../model/errors/errors.js";
import type { Note, TurnRecords } from "../../store/turn-records.js";

/** A checkout, with the session's notes about its files. */
export interface AgentCheckout {
  checkout: Checkout;
  notes: Note[];
  /**
   * The subagent that has this worktree to itself, if any. It is ignored if the checkout turns out to be the target's.
   */
  owner: string | undefined;
}

/**
 * The checkouts where the session has edited files. The agent's home is included too if a command changed files there,
 * or if the agent has edited nothing. `here` is where the turn ends. It is used only if no home is known, because the
 * agent may have gone there just to read.
 */
export function checkoutsOf(
  context: Context,
  records: TurnRecords,
  subagent: string | undefined,
  here: Checkout,
): AgentCheckout[] {
  const { repository, session } = context;
  const roots = new Map<string, string | undefined>();
  const rootOf = ({ file }: Note): string | undefined =>
    getOrCreate(roots, path.dirname(file), () => findCheckout(path.dirname(file))?.root);
  const all = [...records.notes("edit"), ...records.notes("changed")];
  const parentHome = records.stateOf(undefined).home;
  const isGivenHere = subagent === undefined || isNewWorktree({ ...here, stateDir: repository.stateDir }, records);
  const home = records.stateOf(subagent).home ?? (isGivenHere ? here.root : undefined);

  const places = allCheckouts(repository, session.settings).map((checkout): AgentCheckout & { isEdited: boolean } => {
    const notes = all.filter((note) => rootOf(note) === checkout.root);
    const editors = unique(notes.filter(({ kind }) => kind === "edit").map((note) => note.subagent));
    const authors = unique([...editors, ...(checkout.root === home ? [subagent] : [])]);
    const owner = authors.length === 1 && checkout.root !== parentHome ? authors[0] : undefined;
    const isEdited = subagent === undefined ? editors.length > 0 : editors.includes(subagent);
    return { checkout, notes, owner, isEdited };
  });
  const hasEdited = places.some(({ isEdited, owner }) => isEdited && owner === subagent);
  const isKnownHome = records.stateOf(subagent).home !== undefined;
  return places.filter(({ checkout, notes, owner, isEdited }) => {
    if (subagent !== undefined && owner !== subagent) return false;
    return isEdited || (checkout.root === home && (!hasEdited || (isKnownHome && notes.length > 0)));
  });
}

/** The agent's uncommitted files in a checkout that it shares with the user. The paths are absolute. */
interface AgentFiles {
  edited: string[];
  /** Other files that changed while its shell commands ran. They may be its work, or someone else's. */
  unclear: string[];
}

/**
 * Also drops the notes on files that were since committed or reverted, so that a user's later edit is not taken for the
 * agent's.
 */
export async function filesOfAgent(
  context: Context,
  records: TurnRecords,
  { checkout, notes }: AgentCheckout,
): Promise<AgentFiles> {
  if (notes.length === 0) return { edited: [], unclear: [] };
  const uncommitted = uncommittedFiles(checkout.root, context.env);
  if (!uncommitted) {
    const hint = "Run `git status` there to see why.";
    throw new MfcError("GIT_FAILED", `Git cannot list the uncommitted files in ${checkout.root}.`, { hint });
  }
  const head = context.session.objects.at(await resolveCommit(checkout.git, "HEAD"));
  // A change to a client's settings is not the agent's work. The client makes it, as when the user allows a command.
  const settings = agentSettingsPaths();
  const live: Note[] = [];
  for (const note of notes) {
    const name = path.relative(checkout.root, note.file);
    const isWork = uncommitted.has(name) && (note.kind === "edit" || !settings.includes(name));
    const committed = isWork ? ((await head.entry(name))?.id ?? "") : undefined;
    if (committed === undefined || committed !== (note.committed ?? committed)) {
      records.forget([note]);
    } else {
      if (note.committed === undefined) records.note({ ...note, committed });
      live.push(note);
    }
  }
  const edited = new Set(live.filter(({ kind }) => kind === "edit").map(({ file }) => file));
  const unclear = unique(live.map(({ file }) => file)).filter((file) => !edited.has(file));
  return { edited: [...edited].toSorted(), unclear: unclear.toSorted() };
}
