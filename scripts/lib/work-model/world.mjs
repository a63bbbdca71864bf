// A repository with a user and some agents, and what each of them has written and removed. Every line is written once,
// so its text says whose it is.
import fs from "node:fs";
import path from "node:path";
import { Sandbox, sha256 } from "../sandbox.mjs";

const SHARED = "shared.txt";
const GAPS = 24;

export class World {
  agents = [];
  /** Each line's author. A parent takes over the lines that land on it. */
  authors = new Map();
  /** The lines that have been on a target. */
  landed = new Set();
  story = [];
  count = 0;
  draws = 0;

  constructor(folder, seed) {
    Object.assign(this, { folder, seed });
    const frame = Array.from({ length: GAPS }, (_, at) => `gap ${at}\nfixed ${at}\n`).join("");
    this.repo = Sandbox.create(path.join(folder, "repo"), { [SHARED]: frame });
    this.user = { name: "user", box: this.repo, removed: new Set(), gone: new Set(), isAway: false };
  }

  random() {
    return Number.parseInt(sha256(`${this.seed} ${(this.draws += 1)}`).slice(0, 8), 16) / 2 ** 32;
  }

  pick(list) {
    return list[Math.floor(this.random() * list.length)];
  }

  /** Picks a key of `weights`. */
  choose(weights) {
    return this.pick(Object.entries(weights).flatMap(([key, weight]) => Array(weight).fill(key)));
  }

  name(prefix) {
    return `${prefix}${(this.count += 1)}`;
  }

  tell(text) {
    this.story.push(text);
  }

  /** The lines in a checkout's files, each with its file. */
  linesIn({ box }) {
    const files = fs.existsSync(box.root) ? fs.readdirSync(box.root).filter((file) => file.endsWith(".txt")) : [];
    return new Map(files.flatMap((file) => (box.read(file).match(/^L\d+$/gm) ?? []).map((line) => [line, file])));
  }

  /** The lines of each branch. */
  branches() {
    return this.linesOf(["main", ...(this.hasReview ? ["review"] : []), ...this.agents.map(({ branch }) => branch)]);
  }

  /** The lines of each of these branches or commits. */
  linesOf(names) {
    const found = new Map(names.map((name) => [name, new Set()]));
    for (const row of this.repo.git("grep", "-e", "^L[0-9]", "-e", "^gap 0$", ...names, "--").split("\n")) {
      const [name, , line] = row.split(":");
      if (line.startsWith("L")) found.get(name).add(line);
    }
    return found;
  }

  write(who) {
    const line = this.name("L");
    const own = [...new Set(this.linesIn(who).values())].filter((file) => file !== SHARED);
    const place = this.choose({ shared: 3, created: 3, appended: own.length > 0 ? 1 : 0 });
    const file = place === "shared" ? SHARED : place === "created" ? `${line}.txt` : this.pick(own);
    const text = who.box.read(file) ?? "";
    const gap = `gap ${Math.floor(this.random() * GAPS)}\n`;
    who.box.write({ [file]: place === "shared" ? text.replace(gap, `${gap}${line}\n`) : `${text}${line}\n` });
    this.authors.set(line, new Set([who]));
    this.tell(`${who.name} writes ${line} in ${file}`);
  }

  erase(who) {
    const lines = [...this.linesIn(who)];
    if (lines.length === 0) return this.write(who);
    const [line, file] = this.pick(lines);
    who.box.write({ [file]: who.box.read(file).replace(`${line}\n`, "") || null });
    // `removed` is for good. `gone` lasts until git takes the deletion back, with a reset or a stash.
    who.removed.add(line);
    if (!who.resetPast?.has(line)) who.gone.add(line);
    return this.tell(`${who.name} erases ${line} from ${file}`);
  }

  /** Runs git as `who`, and says whether that worked. */
  git(who, ...args) {
    try {
      who.box.git(...args);
      this.tell(`${who.name}: git ${args.join(" ")}`);
      return true;
    } catch {
      return false;
    }
  }

  commit(who, ...flags) {
    who.box.git("add", "-A");
    return this.git(who, "commit", "-q", ...flags, "-m", this.name("step "));
  }
}
