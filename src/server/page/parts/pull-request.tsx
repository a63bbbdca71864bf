import type { VNode } from "preact";
import type { PullRequest } from "../../../model/team/pull-requests.js";
import { listed, oneLine } from "../text.js";

function checksOf({ checks = [] }: PullRequest): string | false {
  const named = (wanted: string): string[] => checks.filter(({ status }) => status === wanted).map(({ name }) => name);
  if (named("failed").length > 0) return `${listed(named("failed"))} failed`;
  return checks.length > 0 && (named("pending").length > 0 ? "its checks are running" : "its checks passed");
}

/**
 * A landing's record has the pull request's state from when the landing ended. With `isPast`, only the link is shown.
 */
export function PullRequestLine({ request, isPast }: { request: PullRequest; isPast?: boolean }): VNode {
  const { state, url, number, remote, branch, autoMerge, problem } = request;
  const name = number === undefined ? `Pushed to ${oneLine(`${remote}/${branch}`)}` : `Pull request #${number}`;
  const remarks = [
    state !== "pushed" && state,
    state === "open" && checksOf(request),
    state === "open" && autoMerge && "merges by itself",
    problem !== undefined && "may be out of date",
  ].filter(Boolean);
  return (
    <span title={problem && oneLine(problem)}>
      {/^https?:\/\//.test(url ?? "") ? (
        <a href={url} target="_blank" rel="noreferrer">
          {name}
        </a>
      ) : (
        name
      )}
      {!isPast && remarks.length > 0 && `: ${remarks.join(", ")}.`}
    </span>
  );
}
