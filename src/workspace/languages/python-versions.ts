// Compares Python's versions. @renovatebot/pep440 is not used, because it finds 2.0 no greater than 2.0rc1, and each of
// its releases rules out some of the Node versions that mfc supports.

const VERSION =
  /^(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(a|b|c|r(?=c)|p(?=re))[a-z]*[-_.]?(\d*))?([-_.]?(?:post|rev|r)[-_.]?\d*|-\d+)?([-_.]?dev[-_.]?\d*)?/i;

/**
 * Whether the version `found` meets one clause, such as `>=1.2`. `^` and `~` are Poetry's. A clause or a version that
 * cannot be read counts as met. A local part, such as `+cpu`, is ignored.
 */
export function meets(found: string, sign: string, wanted: string): boolean {
  const [have, want] = [parse(found), parse(wanted)];
  if (!have || !want) return true;
  const differences = (a: number[], b: number[]): number[] =>
    (a.length > b.length ? a : b).map((_, at) => (a[at] ?? 0) - (b[at] ?? 0));
  const inRelease = differences(have.release, want.release);
  const order = [...inRelease, ...differences(have.stage, want.stage)].find(Boolean) ?? 0;
  const sharesFirst = (count: number): boolean =>
    !inRelease.slice(0, Math.min(count, want.release.length)).some(Boolean);
  const isEqual = wanted.endsWith("*") ? sharesFirst(want.release.length) : order === 0;
  const answers: Record<string, boolean> = {
    "==": isEqual,
    "!=": !isEqual,
    ">=": order >= 0,
    "<=": order <= 0,
    ">": order > 0,
    // `<2` rules out 2.0rc1 too.
    "<": order < 0 && (inRelease.some(Boolean) || /[a-z-]/i.test(wanted)),
    "~=": order >= 0 && sharesFirst(want.release.length - 1),
    "~": order >= 0 && sharesFirst(3),
    "^": order >= 0 && sharesFirst(want.release.findIndex(Boolean) + 1),
  };
  return answers[sign] ?? true;
}

/** `release` begins with the epoch. `stage` orders the versions of one release: dev, a, b, rc, final, post. */
function parse(version: string): { release: number[]; stage: number[] } | undefined {
  const [, epoch = "0", release, letter, count = "0", post, dev] = VERSION.exec(version) ?? [];
  if (release === undefined) return undefined;
  const numberIn = (part: string): number => Number(part.replace(/\D/g, ""));
  const early = letter && ({ a: 1, b: 2 }[letter.toLowerCase()] ?? 3);
  const phase = early || (dev && !post ? 0 : 4);
  return {
    release: [epoch, ...release.split(".")].map(Number),
    stage: [phase, Number(count), post ? numberIn(post) : -1, dev ? numberIn(dev) : Number.MAX_SAFE_INTEGER],
  };
}
