// A review shows one snapshot, whose id is in the page's address. It moves to a later snapshot only when the user asks,
// or when the later one adds nothing to read or the present one is empty.
import { useEffect, useRef } from "preact/hooks";
import type { DiffResult, GlancedWorktree } from "../../../index.js";
import { post } from "../data/api.js";
import { endsPlan } from "../data/feed.js";
import type { Failure } from "../data/shapes.js";
import { useStore } from "../data/store.js";
import { POLL_MS, useLive } from "../data/use-live.js";
import type { RunOptions } from "../options/run-options.js";
import { route, setReviewed } from "../route.js";
import { lookAt } from "./glance.js";

export interface Review {
  /** The diff on the screen, of the snapshot that Land sends. */
  shown?: DiffResult;
  /** A later snapshot. Its `newer` has the changes that `shown` lacks. */
  later?: DiffResult;
  failure?: Failure;
}

type Loaded = DiffResult & { asked: Pick<RunOptions, "branch" | "pr" | "local">; since?: string };

export function useReview({ path, verdict }: GlancedWorktree, { branch, pr, local }: RunOptions): Review {
  const way = JSON.stringify([branch, pr, local]);
  const { snapshot } = useStore(route);
  const diff = async (choice: { snapshot?: string; since?: string }): Promise<Loaded> => ({
    ...(await post<DiffResult>("diff", { source: path, branch, pr, local, ...choice })),
    asked: { branch, pr, local },
    since: choice.since,
  });

  const review = useLive(JSON.stringify([snapshot, way]), { load: () => diff({ snapshot }), isChangedBy: endsPlan });
  const isOfReview = (data: Loaded | undefined, id: string | null | undefined): boolean =>
    data !== undefined &&
    id === snapshot &&
    (branch === data.asked.branch || branch === data.target) &&
    pr === data.asked.pr &&
    local === data.asked.local;
  const shown = !review.failure && isOfReview(review.data, review.data?.snapshot) ? review.data : undefined;

  // Poll the worktree's status, which stores no files. Take a new snapshot only when the status has changed.
  const look = useLive("", { load: () => lookAt(path), isChangedBy: endsPlan, pollMs: () => POLL_MS });
  const news = useLive(JSON.stringify([snapshot, way, look.data?.worktrees]), {
    load: async () => (snapshot !== undefined && look.data ? diff({ since: snapshot }) : undefined),
  });
  const later = isOfReview(news.data, news.data?.since) && news.data?.snapshot !== snapshot ? news.data : undefined;

  const first = snapshot === undefined && review.isCurrent ? review.data : undefined;
  const isNothingToRead = later !== undefined && (later.newer === "" || shown?.diff === "");
  const next = (first ?? (isNothingToRead ? later : undefined))?.snapshot;
  useEffect(() => {
    if (next) setReviewed(path, next);
  }, [next]);

  // A snapshot from before a landing can no longer land, so start a new review.
  const landed = verdict?.isRunning ? undefined : verdict?.commit;
  const landedAtFirst = useRef(landed);
  useEffect(() => {
    if (landed && landed !== landedAtFirst.current) setReviewed(path, undefined);
  }, [landed]);

  return { shown, later: isNothingToRead ? undefined : later, failure: review.failure };
}
