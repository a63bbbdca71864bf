// All that is random about a case, from the seed and the case's number alone.
import { sha256 } from "../../lib/sandbox.mjs";
import { OPERATIONS } from "./operations.mjs";

/** Most can go wrong once files have changed, which is a small part of the time. */
const KILL_AIMS = ["run", "landing", "landing", "swap", "swap", "swap"];
const ACTIVITIES_AT_LANDING = 0.6;
const MOST_ACTIVITIES = 3;

export function choose({ seed, kinds, activities }, number) {
  const random = (...name) => Number.parseInt(sha256([seed, number, ...name].join(" ")).slice(0, 8), 16) / 2 ** 32;
  const pick = (list, ...name) => list[Math.floor(random(...name) * list.length)];
  const kill = {
    moment: { within: pick(KILL_AIMS, "aim"), share: random("delay") },
    takesTree: random("tree") < 0.5,
  };
  // Squared, because most can go wrong just as the landing takes its locks.
  const momentOf = (turn) =>
    random("aim", turn) < ACTIVITIES_AT_LANDING
      ? { within: "landing", share: random("delay", turn) ** 2 }
      : { within: "run", share: random("delay", turn) };
  const order = ({ within, share }) => Number(within === "landing") + share;
  const count = activities.length > 0 ? Math.floor(random("count") * (MOST_ACTIVITIES + 1)) : 0;
  return {
    number,
    kind: kinds[number % kinds.length],
    operation: pick(Object.keys(OPERATIONS), "operation"),
    writer: pick(["nodegit", "git"], "writer"),
    kill,
    activities: Array.from({ length: count }, (_, turn) => ({
      name: pick(activities, "activity", turn),
      moment: momentOf(turn),
    })).toSorted((a, b) => order(a.moment) - order(b.moment)),
  };
}
