import { countOf } from "../../base/text.js";

const PAGE = 4096;
/** Only this many characters of a search text are looked for. Every page but the last is longer. */
const PROBE = 200;
/** A page that has been read this often is worth a filter. */
const READS_BEFORE_FILTER = 8;

interface Page {
  text: string;
  breaks: number;
  reads: number;
  /** A Bloom filter of the runs of four characters that start in this page or just after it. */
  filter?: Uint8Array;
}

function toPages(text: string): Page[] {
  const count = Math.max(Math.ceil(text.length / PAGE), 1);
  const edge = (index: number): number => Math.floor((index * text.length) / count);
  return Array.from({ length: count }, (_, index) => {
    const part = text.slice(edge(index), edge(index + 1));
    return { text: part, breaks: countOf(part, "\n"), reads: 0 };
  });
}

function bitsOf(text: string): Uint16Array {
  const bits = new Uint16Array(Math.max(text.length - 3, 0));
  for (let at = 0, run = 0; at < text.length; at += 1) {
    run = (run << 8) | (text.charCodeAt(at) & 0xff);
    if (at >= 3) bits[at - 3] = Math.imul(run, 0x9e3779b1) >>> 17;
  }
  return bits;
}

function filterOf(text: string): Uint8Array {
  const filter = new Uint8Array(PAGE);
  for (const bit of bitsOf(text)) filter[bit >> 3] = (filter[bit >> 3] ?? 0) | (1 << (bit & 7));
  return filter;
}

/** A large text that can be searched and changed thousands of times, without being read or copied whole each time. */
export class PagedText {
  private pages: Page[];
  length: number;

  constructor(text: string) {
    this.pages = toPages(text);
    this.length = text.length;
  }

  /** Offsets between which every occurrence of `part` starts; `undefined` if there is none. */
  span(part: string): [first: number, last: number] | undefined {
    const probe = part.slice(0, PROBE);
    const bits = bitsOf(probe);
    let span: [number, number] | undefined;
    let offset = 0;
    for (const [index, page] of this.pages.entries()) {
      const { text, filter } = page;
      if (!filter || bits.every((bit) => (filter[bit >> 3] ?? 0) & (1 << (bit & 7)))) {
        const window = text + (this.pages[index + 1]?.text.slice(0, PROBE) ?? "");
        const at = window.indexOf(probe);
        if (at !== -1) span = [span?.[0] ?? offset + at, offset + window.lastIndexOf(probe)];
        if ((page.reads += 1) === READS_BEFORE_FILTER) page.filter = filterOf(window);
      }
      offset += text.length;
    }
    return span;
  }

  slice(from = 0, to = this.length): string {
    const [first, last] = [this.pageAt(from), this.pageAt(to)];
    return this.joined(first.index, last.index + 1).slice(from - first.offset, to - first.offset);
  }

  replace(from: number, to: number, text: string): void {
    // Rebuild a page on either side too, so that no page gets too short and no filter goes out of date.
    const first = this.pageAt(Math.max(this.pageAt(from).offset - 1, 0));
    const end = this.pageAt(to).index + 2;
    const old = this.joined(first.index, end);
    const pages = toPages(old.slice(0, from - first.offset) + text + old.slice(to - first.offset));
    this.pages = this.pages.slice(0, first.index).concat(pages, this.pages.slice(end));
    this.length += text.length - (to - from);
  }

  /** The line, from 0, that holds `offset`. */
  lineAt(offset: number): number {
    const page = this.pageAt(offset);
    return page.line + countOf(this.joined(page.index, page.index + 1).slice(0, offset - page.offset), "\n");
  }

  /** Where a line starts, or the length if there is no such line. */
  startOf(line: number): number {
    let [offset, left] = [0, line];
    for (const { text, breaks } of this.pages) {
      if (left <= breaks) {
        let at = 0;
        for (; left > 0; left -= 1) at = text.indexOf("\n", at) + 1;
        return offset + at;
      }
      offset += text.length;
      left -= breaks;
    }
    return offset;
  }

  private pageAt(wanted: number): { index: number; offset: number; line: number } {
    const place = { index: 0, offset: 0, line: 0 };
    for (const { text, breaks } of this.pages) {
      if (wanted < place.offset + text.length || place.index === this.pages.length - 1) break;
      place.index += 1;
      place.offset += text.length;
      place.line += breaks;
    }
    return place;
  }

  private joined(from: number, to: number): string {
    return this.pages
      .slice(from, to)
      .map((page) => page.text)
      .join("");
  }
}
