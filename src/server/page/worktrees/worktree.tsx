import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ExecutionResult } from "../../../model/results.js";
import type { StatusResult, WorktreeStatus } from "../../../model/worktrees.js";
import { get, post } from "../data/api.js";
import { endsPlan } from "../data/runs.js";
import { useAction } from "../data/use-action.js";
import { useLive } from "../data/use-live.js";
import { ConfirmButton } from "../parts/buttons.js";
import { Commit, IdLink } from "../parts/detail.js";
import { Fold } from "../parts/fold.js";
import { FailureNotice, Messages } from "../parts/notices.js";
import { OptionsForm, type RunOptions } from "../parts/run-options.js";
import { Status, type State } from "../parts/status.js";
import { entriesOfDiff } from "../plans/file-entries.js";
import { FileList } from "../plans/file-list.js";
import { counted, oneLine, visible } from "../text.js";

function Changes({ path, name }: { path: string; name: string }): VNode {
  const { data, failure } = useLive(path, {
    load: () => get<StatusResult>(`worktrees?${new URLSearchParams({ diffOf: path }).toString()}`),
    isChangedBy: endsPlan,
    isRunning: () => true,
  });
  const diff = data?.worktrees[0]?.diff ?? "";
  const entries = useMemo(() => entriesOfDiff(diff), [diff]);
  if (failure) return <FailureNotice failure={failure} />;
  if (entries.length === 0) return <p class="more">{data ? "No change." : "Loading…"}</p>;
  return <FileList title={`Changes in ${name}`} entries={entries} />;
}

function stateOf({ ahead, uncommitted, conflicts, problem }: WorktreeStatus): State {
  if (conflicts.length > 0) return "conflicts";
  if (problem !== undefined) return "blocked";
  return ahead + uncommitted.length > 0 ? "ready" : "idle";
}

export function Worktree({ worktree, target }: { worktree: WorktreeStatus; target: string }): VNode {
  const { path, branch, ahead, uncommitted, conflicts, problem } = worktree;
  const name = oneLine(branch ?? path.slice(path.lastIndexOf("/") + 1));
  const state = stateOf(worktree);
  const action = useAction(JSON.stringify([ahead, uncommitted, conflicts, problem]));
  const [options, setOptions] = useState<RunOptions>({});
  const [landed, setLanded] = useState<ExecutionResult>();
  const land = async (): Promise<void> => {
    setLanded(await post<ExecutionResult>("land", { ...options, source: path }));
    setOptions({});
  };
  const work = [
    ahead > 0 && counted(ahead, "commit"),
    uncommitted.length > 0 && counted(uncommitted.length, "uncommitted file"),
  ]
    .filter(Boolean)
    .join(" and ");
  return (
    <div class="card worktree">
      <div class="card-row">
        <Status state={action.isBusy ? "landing" : state} />
        <h3>{name}</h3>
        <span class="grow mono muted">{oneLine(path)}</span>
        <span class="muted">{work}</span>
        {(state === "ready" || state === "conflicts") && (
          <ConfirmButton
            action={action}
            work={land}
            question={`Land ${name} on ${oneLine(options.branch ?? target)}?`}
            consequence={`All that it holds, now ${work}, lands as one commit if the checks pass.`}
            keep="Not now"
            tone="primary"
          >
            Land
          </ConfirmButton>
        )}
      </div>
      {conflicts.length > 0 && (
        <p class="card-row">
          It would conflict with {oneLine(target)} in <span class="mono">{conflicts.map(oneLine).join(", ")}</span>
        </p>
      )}
      {problem !== undefined && <p class="card-row text">{visible(problem)}</p>}
      {action.failure && <FailureNotice failure={action.failure} isAlert />}
      {state === "idle" && landed?.commit && (
        <p class="card-row" role="status">
          Landed as <Commit id={landed.commit} /> by plan <IdLink section="plans" id={landed.planId} />
        </p>
      )}
      {!action.failure && <Messages kind="warning" texts={landed?.warnings ?? []} />}
      {(state === "ready" || state === "conflicts") && (
        <>
          <OptionsForm options={options} onChange={setOptions} />
          <Fold summary={`Diff against ${oneLine(target)}`}>
            <Changes path={path} name={name} />
          </Fold>
        </>
      )}
    </div>
  );
}
