import type { VNode } from "preact";
import type { DirtyMode } from "../../../index.js";
import { Fold } from "../parts/fold.js";
import { oneLine } from "../text.js";
import { commandOf, describeOptions, type RunForm } from "./run-options.js";

const TEXTS = [
  ["branch", "Branch"],
  ["push", "Remote to push to"],
] as const;
const SWITCHES = [
  ["skipChecks", "Skip the checks"],
  ["noVerify", "Skip the commit hooks"],
  ["keep", "Keep a failed result"],
  ["again", "Land work that was undone"],
] as const;
const DIRTY_MODES = { "": "As configured", refuse: "Refuse to land", include: "Commit them too", merge: "Keep them" };

const DESTINATIONS = {
  "As configured": { local: false, pr: false, autoMerge: false },
  "This repository only": { local: true, pr: false, autoMerge: false },
  "A pull request": { local: false, pr: true, autoMerge: false },
  "A pull request that merges by itself": { local: false, pr: true, autoMerge: true },
};

function Destination({ form: { fields, edit } }: { form: RunForm }): VNode {
  const choices = Object.values(DESTINATIONS);
  const isChosen = ({ local, pr, autoMerge }: (typeof choices)[number]): boolean =>
    local === !!fields.local && pr === !!fields.pr && autoMerge === !!fields.autoMerge;
  return (
    <label>
      Where it goes
      <select
        value={choices.findIndex(isChosen)}
        onChange={({ currentTarget }) => edit({ ...choices[currentTarget.selectedIndex] })}
      >
        {Object.keys(DESTINATIONS).map((label, index) => (
          <option value={index}>{label}</option>
        ))}
      </select>
    </label>
  );
}

interface SwitchProps {
  isOn: boolean;
  /** Without it, the box is disabled. */
  set: ((isOn: boolean) => void) | undefined;
  children: VNode | string;
}

export function Switch({ isOn, set, children }: SwitchProps): VNode {
  return (
    <label class="switch">
      <input
        type="checkbox"
        checked={isOn}
        disabled={!set}
        onChange={({ currentTarget }) => set?.(currentTarget.checked)}
      />
      {children}
    </label>
  );
}

export function OptionsForm({ form, isForWorktree }: { form: RunForm; isForWorktree?: boolean }): VNode {
  const { fields, earlierChecks, options, edit } = form;
  const { droppedChecks = [] } = fields;
  const keep = (command: string, isKept: boolean): void =>
    edit({ droppedChecks: isKept ? droppedChecks.filter((one) => one !== command) : [...droppedChecks, command] });
  const summary = (
    <span class="grow">
      Options <span class="muted">{oneLine(describeOptions(options).join(" · "))}</span>
    </span>
  );
  return (
    <Fold class="card" summary={summary}>
      <div class="options">
        <label>
          Commit message
          <textarea
            value={fields.message ?? ""}
            onInput={({ currentTarget }) => edit({ message: currentTarget.value })}
          />
        </label>
        <div>
          <label>
            Further checks, one a line
            <textarea
              class="mono"
              value={fields.furtherChecks ?? ""}
              onInput={({ currentTarget }) => edit({ furtherChecks: currentTarget.value })}
            />
          </label>
          {earlierChecks.map(commandOf).map((command) => (
            <Switch isOn={!droppedChecks.includes(command)} set={(isOn) => keep(command, isOn)}>
              <span>
                Check with <code>{oneLine(command)}</code> again
              </span>
            </Switch>
          ))}
        </div>
        {isForWorktree && <Destination form={form} />}
        {TEXTS.map(([key, label]) => (
          <label>
            {label}
            <input
              class="mono"
              spellcheck={false}
              value={fields[key] ?? ""}
              onInput={({ currentTarget }) => edit({ [key]: currentTarget.value })}
            />
          </label>
        ))}
        <label>
          Your uncommitted edits to its files
          <select
            value={fields.dirty ?? ""}
            onChange={({ currentTarget }) => edit({ dirty: currentTarget.value as DirtyMode })}
          >
            {Object.entries(DIRTY_MODES).map(([mode, label]) => (
              <option value={mode}>{label}</option>
            ))}
          </select>
        </label>
        <div>
          {SWITCHES.filter(([key]) => isForWorktree || key !== "again").map(([key, label]) => (
            <Switch isOn={fields[key] ?? false} set={(isOn) => edit({ [key]: isOn })}>
              {label}
            </Switch>
          ))}
        </div>
      </div>
    </Fold>
  );
}
