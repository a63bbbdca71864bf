import fs from "node:fs";
import path from "node:path";
import { bestEffort, listFolder, lstat } from "./files.js";
import { runProcess } from "./process.js";

// Which other programs are running. Linux has /proc for that; elsewhere `ps` and `lsof` answer.

export interface ListedProcess {
  pid: number;
  parent: number;
  /** The program's file name. */
  name: string;
  /** A function, since reading them for every process would be slow. */
  args: () => string[];
}

const hasProc = (): boolean => lstat("/proc/self/cwd") !== undefined;

/** Returns nothing where the program is missing. */
async function outputLines(program: string, args: string[]): Promise<string[]> {
  const result = await runProcess(program, args, { cwd: "/", env: process.env }).catch(() => undefined);
  return result?.stdout.toString().split("\n") ?? [];
}

/** Every process that can be seen. */
export async function listProcesses(): Promise<ListedProcess[]> {
  if (!hasProc()) {
    return (await outputLines("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="])).flatMap((line) => {
      const [pid, parent, program, ...args] = line.trim().split(/\s+/);
      return program
        ? { pid: Number(pid), parent: Number(parent), name: path.basename(program), args: () => args }
        : [];
    });
  }
  return listFolder("/proc").flatMap((pid) => {
    const read = (file: string): string => bestEffort(() => fs.readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "";
    const [, name, parent] = (/^\d+$/.test(pid) && /^\d+ \((.*)\) [^Z] (\d+)/s.exec(read("stat"))) || [];
    if (name === undefined) return [];
    const args = (): string[] => read("cmdline").split("\0").slice(1, -1);
    return { pid: Number(pid), parent: Number(parent), name, args };
  });
}

/** `undefined` for a process that has ended, or that is another user's. */
export async function currentFolderOf(pid: number): Promise<string | undefined> {
  if (hasProc()) return bestEffort(() => fs.readlinkSync(`/proc/${pid}/cwd`));
  const lines = await outputLines("lsof", ["-a", "-d", "cwd", "-Fn", "-p", String(pid)]);
  return lines.find((line) => line.startsWith("n/"))?.slice(1);
}
