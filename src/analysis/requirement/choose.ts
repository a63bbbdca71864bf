import { getOrCreate } from "../../base/collections.js";

/** The item with the highest score above zero. If several have it, the first wins. */
export function best<Item>(items: Iterable<Item>, scoreOf: (item: Item) => number): Item | undefined {
  let winner: Item | undefined;
  let highest = 0;
  for (const item of items) {
    const score = scoreOf(item);
    if (score > highest) [winner, highest] = [item, score];
  }
  return winner;
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) getOrCreate(groups, keyOf(item), () => []).push(item);
  return groups;
}

/** The most frequent value, not counting `undefined`. */
export function commonest<Vote>(votes: (Vote | undefined)[]): Vote | undefined {
  const groups = groupBy(votes, (vote) => vote);
  return best(groups, ([vote, all]) => (vote === undefined ? 0 : all.length))?.[0];
}

/** How many leading folders a path shares with the nearest of `others`. */
export function nearness(path: string, others: string[]): number {
  const folders = path.split("/").slice(0, -1);
  const shared = (other: string): number => {
    const theirs = other.split("/");
    const parting = folders.findIndex((folder, index) => folder !== theirs[index]);
    return parting === -1 ? folders.length : parting;
  };
  return others.reduce((most, other) => Math.max(most, shared(other)), 0);
}

export function depthOf(path: string): number {
  return path.split("/").length;
}
