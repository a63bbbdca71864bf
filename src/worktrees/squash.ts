import { required, unique } from "../base/collections.js";
import { appendTrailers, tidyMessage } from "../engine/input/commit-message.js";
import { PLAN_LINES, type PastCommit } from "../git/refs/history.js";
import type { PlanInput } from "../model/plan.js";

const TRAILER = /^[\w-]+: \S/;
/** If the last paragraph has one of these lines, git treats it as trailers even if it has other text too. */
const SURE_TRAILER = /^(signed-off-by: |co-authored-by: |\(cherry picked from commit )/i;

function splitTrailers(message: string): { text: string; trailers: string[] } {
  const paragraphs = tidyMessage(message.replace(PLAN_LINES, "")).split("\n\n");
  const lines = paragraphs.length > 1 ? required(paragraphs.at(-1)).split(/\n(?![ \t])/) : [];
  if (
    !lines.some((line) => SURE_TRAILER.test(line)) &&
    !(lines.length > 0 && lines.every((line) => TRAILER.test(line)))
  )
    return { text: paragraphs.join("\n\n"), trailers: [] };
  return {
    text: tidyMessage(
      [...paragraphs.slice(0, -1), lines.filter((line) => !TRAILER.test(line)).join("\n")].join("\n\n"),
    ),
    trailers: lines.filter((line) => TRAILER.test(line)).map((line) => line.replace(/\n\s+/g, " ")),
  };
}

/**
 * The message and the author of one commit that stands for `commits`. Their trailers stay trailers, and every other author
 * becomes a co-author.
 */
export function squash(commits: PastCommit[], given: string | undefined): Pick<PlanInput, "message" | "author"> {
  const [first] = commits;
  if (!first) return { message: given };
  const parts = commits.map(({ message }) => splitTrailers(message));
  const text = given ?? parts.map((part, at) => (at === 0 ? "" : "* ") + part.text).join("\n\n");
  const [own = "", ...others] = unique(commits.map(({ author }) => `${author.name} <${author.email}>`));
  const written = parts.flatMap(({ trailers }) => trailers);
  const credited = [text, ...written.filter((line) => /^co-authored-by:/i.test(line))].join("\n");
  const credits = others.filter((name) => !credited.includes(name)).map((name) => `Co-authored-by: ${name}`);
  const trailers = unique([...written, ...credits]).filter(
    (line) => commits.length === 1 || line.toLowerCase() !== `co-authored-by: ${own}`.toLowerCase(),
  );
  const { name, email } = first.author;
  return {
    message: text === "" ? undefined : tidyMessage(appendTrailers(text, trailers)),
    author: commits.length === 1 && given === undefined ? first.author : { name, email },
  };
}
