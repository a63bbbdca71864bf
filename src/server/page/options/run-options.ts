// The options of a run. The form and the request are both made from `fields`, so what is shown is what is sent.
import type { Check, LandWorkOptions, PlanLog } from "../../../index.js";
import { useDraft } from "../data/drafts.js";

export type RunOptions = Pick<
  LandWorkOptions,
  | "branch"
  | "message"
  | "checks"
  | "push"
  | "dirty"
  | "skipChecks"
  | "noVerify"
  | "keep"
  | "again"
  | "pr"
  | "autoMerge"
  | "local"
>;

export interface Fields extends Omit<RunOptions, "checks"> {
  /** Commands, one a line. */
  furtherChecks?: string;
  /** The commands of the last run's checks that the user has unticked. */
  droppedChecks?: string[];
}

export interface RunForm {
  fields: Fields;
  earlierChecks: Check[];
  options: RunOptions;
  edit: (change: Fields) => void;
  /**
   * Sends `options`. The switches that skip a safeguard apply to one request. Other edits are kept until a real run
   * begins.
   */
  send: <Reply>(request: (options: RunOptions) => Promise<Reply>, how?: { isDryRun: boolean }) => Promise<Reply>;
}

export const commandOf = (check: Check): string => (typeof check === "string" ? check : check.run);

/** The options that a new run inherits from the last run's record. */
export function carriedOptions({ message, checks, push, dirty, pr }: PlanLog["options"] & RunOptions = {}): RunOptions {
  return { message, checks, push, dirty, pr };
}

function optionsOf({ furtherChecks = "", droppedChecks = [], ...fields }: Fields, earlier: Check[]): RunOptions {
  const kept = earlier.filter((check) => !droppedChecks.includes(commandOf(check)));
  const further = furtherChecks.split("\n").filter((line) => line.trim() && !kept.map(commandOf).includes(line));
  const given = Object.entries(fields).map(([key, value]) => [key, typeof value === "string" ? value.trim() : value]);
  return { ...(Object.fromEntries(given.filter(([, value]) => value)) as RunOptions), checks: [...kept, ...further] };
}

/** The second argument has the last run's options. The user's edits override them, field by field. */
export function useRunForm(subject: string, { checks: earlierChecks = [], ...earlier }: RunOptions): RunForm {
  const [edits, setEdits] = useDraft<Fields>(`options ${subject}`);
  const fields = { ...earlier, ...edits };
  const options = optionsOf(fields, earlierChecks);
  return {
    fields,
    earlierChecks,
    options,
    edit: (change) => setEdits({ ...edits, ...change }),
    async send(request, how) {
      setEdits({ ...edits, skipChecks: false, noVerify: false, again: false });
      const reply = await request(options);
      if (!how?.isDryRun) setEdits(undefined);
      return reply;
    },
  };
}

/** Describes each way in which the options differ from the defaults. */
export function describeOptions(options: RunOptions): string[] {
  const {
    branch,
    message,
    checks = [],
    push,
    dirty,
    skipChecks,
    noVerify,
    keep,
    again,
    pr,
    autoMerge,
    local,
  } = options;
  return [
    skipChecks && "skips the checks",
    noVerify && "skips the commit hooks",
    branch && `on ${branch}`,
    pr && `as a pull request${autoMerge ? " that merges by itself" : ""}`,
    local && "in this repository only",
    push && `pushes to ${push}`,
    ...(skipChecks ? [] : checks.map((check) => `checks with ${commandOf(check)}`)),
    message && `message “${message.split("\n", 1)[0]}”`,
    dirty && `${dirty}s uncommitted edits`,
    keep && "keeps a failed result",
    again && "lands undone work",
  ].filter((words) => typeof words === "string");
}
