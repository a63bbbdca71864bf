import { required, unique } from "../base/collections.js";
import { appendTrailers, tidyMessage } from "../engine/input/commit-message.js";
import { COUNT_TRAILER, PLAN_TRAILER, UNDO_TRAILER, type PastCommit } from "../git/refs/history.js";
import type { PlanInput } from "../model/plan.js";

const CO_AUTHOR = /^co-authored-by: *(.+)$/gim;
/** Lines that name a plan, which would make the new commit pass for that plan's. */
const PLAN_LINES = new RegExp(`^(${PLAN_TRAILER}|${UNDO_TRAILER}|${COUNT_TRAILER}): .*\n?`, "gm");

/** The message and the author of one commit that stands for `commits`. Every other author becomes a co-author. */
export function squash(commits: PastCommit[], given: string | undefined): Pick<PlanInput, "message" | "author"> {
  const [first, ...others] = commits.map((one) => ({
    ...one,
    message: tidyMessage(one.message.replace(PLAN_LINES, "")),
  }));
  if (!first) return { message: given };
  if (others.length === 0 && given === undefined) return { message: first.message || undefined, author: first.author };
  const all = [first, ...others];
  const [own, ...names] = [
    ...all.map(({ author }) => `${author.name} <${author.email}>`),
    ...all.flatMap(({ message }) => Array.from(message.matchAll(CO_AUTHOR), (match) => required(match[1]))),
  ];
  const texts = all.map(({ message }, at) => (at === 0 ? "" : "* ") + message.replace(CO_AUTHOR, ""));
  const message = given ?? texts.join("\n\n");
  const credits = unique(names).filter((name) => name !== own && !message.includes(name));
  const author = { name: first.author.name, email: first.author.email };
  return {
    message: appendTrailers(
      message,
      credits.map((name) => `Co-authored-by: ${name}`),
    ),
    author,
  };
}
