import type { VNode } from "preact";
import type { LandOptions } from "../../../model/options.js";
import { oneLine } from "../text.js";
import { Fold } from "./fold.js";

export type RunOptions = Pick<
  LandOptions,
  "branch" | "message" | "checks" | "push" | "dirty" | "skipChecks" | "noVerify" | "keep"
>;

const TEXTS = { branch: "Branch (--branch)", push: "Remote to land on too (--push)" } as const;
const SWITCHES = {
  skipChecks: "Skip the checks (--skip-checks)",
  noVerify: "Skip the commit hooks (--no-verify)",
  keep: "Keep a failed result (--keep)",
} as const;

const commandsOf = ({ checks = [] }: RunOptions): string[] =>
  checks.map((check) => (typeof check === "string" ? check : check.run));

/** As the flags of a command, so that the user sees what a button will do. */
function summaryOf(options: RunOptions): string {
  const { branch, message, push, dirty, skipChecks, noVerify, keep } = options;
  return [
    branch && `--branch ${branch}`,
    ...commandsOf(options).map((command) => `--check ${JSON.stringify(command)}`),
    push && `--push ${push}`,
    dirty && `--dirty ${dirty}`,
    message && `-m ${JSON.stringify(message.split("\n", 1)[0])}`,
    skipChecks && "--skip-checks",
    noVerify && "--no-verify",
    keep && "--keep",
  ]
    .filter(Boolean)
    .join(" ");
}

interface Props {
  options: RunOptions;
  onChange: (options: RunOptions) => void;
}

/** The options of a landing. Each label has its flag, which is what a hint names. */
export function OptionsForm({ options, onChange }: Props): VNode {
  const set = (key: keyof RunOptions, value: unknown): void => onChange({ ...options, [key]: value || undefined });
  // A check that is still there keeps its name and its time limit.
  const setChecks = (text: string): void =>
    set(
      "checks",
      text
        .split("\n")
        .flatMap((line) => (line.trim() ? (options.checks?.[commandsOf(options).indexOf(line)] ?? line) : [])),
    );
  const summary = (
    <span class="grow">
      Options <span class="mono muted">{oneLine(summaryOf(options))}</span>
    </span>
  );
  return (
    <Fold class="card" summary={summary}>
      <div class="options">
        {Object.entries(TEXTS).map(([key, label]) => (
          <label>
            {label}
            <input
              class="mono"
              defaultValue={options[key as keyof typeof TEXTS]}
              onInput={({ currentTarget }) => set(key as keyof typeof TEXTS, currentTarget.value.trim())}
            />
          </label>
        ))}
        <label>
          Your uncommitted edits to its files (--dirty)
          <select value={options.dirty ?? ""} onChange={({ currentTarget }) => set("dirty", currentTarget.value)}>
            <option value="">As configured</option>
            {["refuse", "include", "merge"].map((mode) => (
              <option>{mode}</option>
            ))}
          </select>
        </label>
        <label>
          Message (-m)
          <textarea
            defaultValue={options.message}
            onInput={({ currentTarget: { value } }) => set("message", value.trim() && value)}
          />
        </label>
        <label>
          Further checks, one a line (--check)
          <textarea
            class="mono"
            defaultValue={commandsOf(options).join("\n")}
            onInput={({ currentTarget }) => setChecks(currentTarget.value)}
          />
        </label>
        <div>
          {Object.entries(SWITCHES).map(([key, label]) => (
            <label class="switch">
              <input
                type="checkbox"
                checked={options[key as keyof typeof SWITCHES]}
                onChange={({ currentTarget }) => set(key as keyof typeof SWITCHES, currentTarget.checked)}
              />
              {label}
            </label>
          ))}
        </div>
      </div>
    </Fold>
  );
}
