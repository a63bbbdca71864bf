// Why a worktree is in its state, and what to press next.
import type { VNode } from "preact";
import type { GlancedPlan, GlancedWorktree, Problem } from "../../../index.js";
import { get } from "../data/api.js";
import type { Plan } from "../data/shapes.js";
import { QUICK_POLL_MS, useLive } from "../data/use-live.js";
import { Switch } from "../options/options-form.js";
import { Capped } from "../parts/more.js";
import { FailureNotice, Hint, Messages } from "../parts/notices.js";
import { Prose } from "../parts/prose.js";
import { CheckList } from "../plans/checks.js";
import { CancelButton } from "../plans/plan-actions.js";
import { counted } from "../text.js";
import { nameOf } from "./glance.js";
import { timeLeft } from "./queue.js";

/** Few enough that the diff stays in sight. */
const LINES_OF_OUTPUT = 12;

/** The held-back files that the user has allowed to land. */
export interface AllowedFiles {
  files: string[];
  /** Absent while there is no diff on the screen to judge by. */
  set: ((files: string[]) => void) | undefined;
}

function UnderWay({ worktree, plan, queue }: { worktree: GlancedWorktree; plan: Plan; queue: GlancedPlan[] }): VNode {
  const place = queue.find(({ planId }) => planId === plan.planId);
  const run = queue.filter(({ checkedBy }) => checkedBy !== undefined && checkedBy === place?.checkedBy);
  const checks = run.find((one) => one.checks)?.checks ?? plan.liveOutput ?? [];
  const company = run.length > 1 ? `, in one run with ${counted(run.length - 1, "other landing")}` : "";
  const words = place && run.length === 0 ? "It waits for its turn" : `It is being checked${company}`;
  return (
    <>
      <div class="notice busy with-button">
        <p>
          {words}. <span class="muted">{timeLeft(place?.msLeft)}</span>
        </p>
        <CancelButton planId={plan.planId} title={nameOf(worktree)} />
      </div>
      <CheckList checks={checks} lines={LINES_OF_OUTPUT} />
    </>
  );
}

function Held({ problems, allowed }: { problems: Problem[]; allowed: AllowedFiles }): VNode {
  const { files, set } = allowed;
  const isSuspicious = problems.some(({ code }) => code === "SUSPICIOUS_CHANGE");
  return (
    <div class="notice warn held">
      <strong>{isSuspicious ? "This was held back." : "This waits for you."}</strong>
      <Capped items={problems} first={50} noun="reason">
        {({ code, file, message }) =>
          code === "SUSPICIOUS_CHANGE" && file !== undefined ? (
            <Switch
              isOn={files.includes(file)}
              set={set && ((isOn) => set(isOn ? [...files, file] : files.filter((one) => one !== file)))}
            >
              <span>
                <Prose text={message} />
              </span>
            </Switch>
          ) : (
            <p>
              <Prose text={message} />
            </p>
          )
        }
      </Capped>
      <p>
        {isSuspicious
          ? "Have it taken out, or tick what is meant to land and press Land."
          : "Read the diff, and press Land if you want it."}
      </p>
    </div>
  );
}

function adviceOn({ state, conflicts = [], problem, next = "" }: GlancedWorktree, plan: Plan | undefined): string {
  if (state === "conflict" && conflicts.length > 0 && problem === undefined)
    return "Press Sync to mark the places in its files.";
  if (state === "undone")
    return plan?.undoneBy ? `To bring the work back, open landing ${plan.undoneBy} and press Undo.` : "";
  if (next.endsWith("--again"))
    return "To propose it again, open Options, tick “Land work that was undone”, and press Land.";
  if (next.endsWith("--pr")) return "Press Land to update the pull request.";
  return next.startsWith("git mfc ") ? "" : next;
}

interface Props {
  worktree: GlancedWorktree;
  queue: GlancedPlan[];
  allowed: AllowedFiles;
}

export function Standing({ worktree, queue, allowed }: Props): VNode | null {
  const { state, reason, problem, verdict } = worktree;
  const { data } = useLive(JSON.stringify([state, verdict]), {
    load: async () => verdict && get<Plan>(`plans/${verdict.planId}`),
    pollMs: (loaded) => loaded?.isRunning === true && QUICK_POLL_MS,
  });
  const plan = data?.planId === verdict?.planId ? data : undefined;
  if (state === "queued") return plan ? <UnderWay worktree={worktree} plan={plan} queue={queue} /> : null;
  if (state === "landed") return <Messages kind="warning" texts={plan?.warnings ?? []} />;

  // The last landing's error is shown only if it is the reason for the state. The files may have changed since.
  const error = problem === undefined && plan?.error?.message === reason ? plan?.error : undefined;
  if (error?.code === "SUSPICIOUS_CHANGE" || error?.code === "HELD_FOR_REVIEW")
    return <Held problems={error.problems ?? [error]} allowed={allowed} />;
  if (error) {
    const failed = plan?.checks?.filter(({ status }) => status === "failed" || status === "timed_out") ?? [];
    return (
      <>
        <FailureNotice failure={error} shownOutput={failed.map(({ output }) => output)} />
        <CheckList checks={failed} lines={LINES_OF_OUTPUT} />
      </>
    );
  }
  if (reason === undefined) return null;
  return (
    <div class={`notice ${state === "conflict" || state === "failed" ? "bad" : "warn"}`}>
      <strong>
        <Prose text={reason} />
      </strong>
      <Hint text={adviceOn(worktree, plan)} />
    </div>
  );
}
