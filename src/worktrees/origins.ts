// Which worktree, sessions and prompts a landing's work came from. This is read from the worktrees' histories, so it is
// known only on this machine, and is in no commit.

import { listSome, unique } from "../base/collections.js";
import { splitPath } from "../base/paths.js";
import type { Context } from "../engine/repo/context.js";
import type { GitRepository } from "../git/repository.js";
import { MfcError } from "../model/errors/errors.js";
import { readAllHistories, sessionsInTurn, type AgentSession, type PastEntry } from "../store/worktree-history.js";
import { knownWorktreeId } from "../store/worktree-ids.js";
import { worktreesNamed } from "./names.js";

type Prompt = PastEntry & { type: "prompt" };

export interface WorkOrigin {
  /** The worktree's id, name and folder. */
  worktree: string;
  name: string;
  path: string;
  /** The sessions that worked there between the previous landing and `until`, the latest last. */
  authors: AgentSession[];
  since: string;
  until: string;
}

export class Origins {
  private readonly histories: Map<string, PastEntry[]>;
  private readonly main: string | undefined;
  /** The origin of each plan, by its id. */
  readonly plans = new Map<string, WorkOrigin>();

  constructor({ stateDir, commonDir }: GitRepository) {
    this.histories = readAllHistories(stateDir);
    this.main = knownWorktreeId(commonDir);
    for (const [worktree, history] of this.histories) {
      for (const [at, entry] of history.entries()) {
        if (entry.type === "taken") this.plans.set(entry.planId, this.originAt(worktree, at, entry));
        // What an agent sends through MCP lands without `land`.
        if (entry.type === "landed" && !this.plans.has(entry.planId))
          this.plans.set(entry.planId, this.originAt(worktree, at, { ...entry, name: splitPath(entry.path)[1] }));
      }
    }
  }

  /** The origin of the work that a worktree holds now. */
  ofUnlanded(worktree: string, place: { name: string; path: string }): WorkOrigin {
    return this.originAt(worktree, Infinity, { ...place, time: new Date().toISOString() });
  }

  /** The prompts that the authors got since their work last landed, in whichever worktree they were. Oldest first. */
  promptsOf({ authors, since, until }: WorkOrigin): Prompt[] {
    const all = [...this.histories.values()].flat().toSorted((a, b) => a.time.localeCompare(b.time));
    const prompts = unique(authors.map(({ session }) => session)).flatMap((session) => {
      const own = all.filter((entry) => "session" in entry && entry.session === session && entry.time <= until);
      const landedAt = own.findLast((entry) => entry.type === "turn" && entry.status === "landed")?.time ?? "";
      const asked = own.filter((entry) => entry.type === "prompt");
      const fresh = asked.filter(({ time }) => time > landedAt && time > since);
      // One prompt can lead to several landings.
      return fresh.length > 0 ? fresh : asked.slice(-1);
    });
    return prompts.toSorted((a, b) => a.time.localeCompare(b.time));
  }

  /** The whole id of the only session whose id starts with `prefix`. */
  session(prefix: string): string {
    const all = unique(
      [...this.histories.values()].flat().flatMap((entry) => ("session" in entry ? entry.session : [])),
    );
    const [found, ...more] = all.includes(prefix) ? [prefix] : all.filter((id) => id.startsWith(prefix));
    if (found !== undefined && more.length === 0) return found;
    const message =
      found === undefined
        ? `mfc knows of no session ${prefix}.`
        : `${prefix} is the start of several sessions: ${listSome([found, ...more])}.`;
    throw new MfcError("USAGE", message, { hint: "`git mfc why FILE` and `git mfc snapshots --json` name sessions." });
  }

  private originAt(
    worktree: string,
    at: number,
    { planId, name, path, time }: { planId?: string; name: string; path: string; time: string },
  ): WorkOrigin {
    const history = this.histories.get(worktree) ?? [];
    const before = history.slice(0, at);
    const start = before.findLastIndex(({ type }) => type === "landed");
    const turns = before.slice(start + 1).filter((entry) => entry.type === "turn" && entry.status !== "landed");
    const ending = history.slice(at).find((entry) => entry.type === "turn" && entry.planId === planId);
    // The main checkout also holds the user's own work, so a landing from there is an agent's only if its turn made it.
    const isShared = worktree === this.main && planId !== undefined;
    const others = isShared ? [] : [...turns, ...sessionsInTurn(before, Date.parse(time))];
    const authors = [...others, ...(ending ? [ending] : [])].flatMap((entry) => ("session" in entry ? entry : []));
    return { worktree, name, path, authors, since: before[start]?.time ?? "", until: time };
  }
}

/** The plans that came from a worktree, a session or both. Gives `undefined` if neither is named. */
export async function plansFrom(
  context: Context,
  { worktree, session }: { worktree?: string; session?: string },
): Promise<Map<string, WorkOrigin> | undefined> {
  if (worktree === undefined && session === undefined) return undefined;
  const origins = new Origins(context.repository);
  const ids = worktree === undefined ? undefined : await worktreesNamed(context, worktree);
  const whole = session === undefined ? undefined : origins.session(session);
  const isWanted = (origin: WorkOrigin): boolean =>
    (!ids || ids.includes(origin.worktree)) &&
    (whole === undefined || origin.authors.some((author) => author.session === whole));
  return new Map([...origins.plans].filter(([, origin]) => isWanted(origin)));
}
