import { LIMITS } from "../../model/limits.js";

/** Follows git's delta: two sizes, then runs to copy from `base` or to insert. `undefined` if it does not fit. */
export function applyDelta(base: Buffer, delta: Buffer): Buffer | undefined {
  let at = 0;
  const next = (): number => delta[at++] ?? 0;
  const size = (): number => {
    let [value, scale, byte] = [0, 1, 0x80];
    for (; byte & 0x80; scale *= 128) value += ((byte = next()) & 0x7f) * scale;
    return value;
  };
  /** A number of up to `count` bytes, of which only those flagged in `present` are stored. */
  const sparse = (present: number, count: number): number => {
    let value = 0;
    for (let byte = 0; byte < count; byte += 1) if (present & (1 << byte)) value += next() * 256 ** byte;
    return value;
  };
  const [baseSize, resultSize] = [size(), size()];
  if (baseSize !== base.length || !(resultSize <= LIMITS.fileBytes)) return undefined;
  const result = Buffer.alloc(resultSize);
  let written = 0;
  while (at < delta.length) {
    const command = next();
    const isCopy = command >= 0x80;
    const from = isCopy ? sparse(command, 4) : at;
    const length = isCopy ? sparse(command >> 4, 3) || 0x10000 : command;
    const source = isCopy ? base : delta;
    if (length === 0 || from + length > source.length || written + length > resultSize) return undefined;
    written += source.copy(result, written, from, from + length);
    if (!isCopy) at += length;
  }
  return written === resultSize ? result : undefined;
}
