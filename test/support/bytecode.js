// Each test file has a home of its own, where mfc would have to compile itself and TypeScript all over again.
import fs from "node:fs";
import path from "node:path";

const changedAt = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Hard links are safe, since mfc replaces these files and never writes into one. */
function linkNewer(from, to) {
  for (const folder of [from, to]) fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of fs.readdirSync(from).filter((one) => !one.endsWith(".partial"))) {
    const [source, target] = [path.join(from, name), path.join(to, name)];
    if (changedAt(source) <= changedAt(target)) continue;
    const partial = `${target}.${process.pid}.partial`;
    fs.linkSync(source, partial);
    fs.renameSync(partial, target);
  }
}

/** Starts `home` with the bytecode in the folder `shared`, and adds its own to that folder when this process ends. */
export function shareBytecode(shared, home) {
  const own = path.join(home, process.platform === "darwin" ? "Library/Caches" : ".cache", "mfc/compiled");
  linkNewer(shared, own);
  // Before the listener that removes the home.
  process.prependListener("exit", () => linkNewer(own, shared));
}
