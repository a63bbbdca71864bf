import fs from "node:fs";
import path from "node:path";
import { getOrCreate } from "../base/collections.js";
import { isWithin } from "../base/paths.js";
import { bestEffort } from "./plain-files.js";

/** A folder, by its real path, and the one that stands in for it. */
export type Redirect = [from: string, to: string];

/** A path that appears in a text, up to and including its first part that does not exist. */
export interface Mention {
  original: string;
  redirected: string;
}

/** A slash that starts an absolute path. An option such as -I may come directly before it. */
const PATH_START = /(?:(?<![\p{L}\p{N}_.~})*-])|(?<=:-|(?:^|[\s"'=])-[A-Za-z]{1,9}))\/(?=[^/\s])/gu;
const NAME = /[^/\r\n\0]{0,255}/y;
/** Each of these characters may end a path or be part of a name. The longest name that exists on the disk wins. */
const DELIMITER = /[\s:;,"'`=)\]}>|&\\]/g;

/** Turns a path into one folder into the same path in another, however it is spelt. The innermost folder decides. */
export class Redirects {
  readonly pairs: Redirect[];
  /** Where each path that was looked at leads; `null` if nowhere. */
  private readonly seen = new Map<string, string | null>();

  constructor(pairs: Redirect[]) {
    this.pairs = pairs.toSorted(([a], [b]) => b.length - a.length);
  }

  /** Replaces each absolute path in `text` that leads into one of the folders, if `accepts` agrees. */
  apply(text: string, accepts: (mention: Mention) => boolean = () => true): string {
    let [result, done] = ["", 0];
    for (const { index } of text.matchAll(PATH_START)) {
      if (index < done) continue;
      const [original, end] = this.read(text, index);
      const [from, to] = this.pairFor(original) ?? [];
      const redirected = `${to}${original.slice(from?.length)}`;
      const isWanted = from !== to && accepts({ original, redirected });
      result += isWanted ? text.slice(done, index) + redirected : text.slice(done, end);
      done = end;
    }
    return result + text.slice(done);
  }

  pairFor(file: string): Redirect | undefined {
    return this.pairs.find(([from]) => isWithin(file, from));
  }

  /** The path that starts at `start`, and where it ends in the text. */
  private read(text: string, start: number): [file: string, end: number] {
    let [place, end] = ["/", start];
    while (text[end] === "/") {
      NAME.lastIndex = end + 1;
      const rest = NAME.exec(text)?.[0] ?? "";
      const names = [...Array.from(rest.matchAll(DELIMITER), ({ index }) => rest.slice(0, index)), rest];
      const existing = names.findLast((name) => name !== "" && this.follow(path.join(place, name)) !== null);
      const name = existing ?? names[0] ?? "";
      if (name === "") break;
      place = this.follow(path.join(place, name)) ?? path.join(place, name);
      end += 1 + name.length;
      if (existing === undefined) break;
    }
    return [place, end];
  }

  /** Links are followed only outside the redirected folders, because a link inside one also exists in its stand-in. */
  private follow(file: string): string | null {
    return getOrCreate(this.seen, file, () => {
      const stat = bestEffort(() => fs.lstatSync(file, { throwIfNoEntry: false }));
      if (!stat) return null;
      return stat.isSymbolicLink() && !this.pairFor(file) ? (bestEffort(() => fs.realpathSync(file)) ?? null) : file;
    });
  }
}
