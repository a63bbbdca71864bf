// What a plan's running checks have printed so far, for other processes to read. It goes when the plan ends.
import path from "node:path";
import * as z from "zod";
import { runningCheckSchema, type RunningCheck } from "../model/results.js";
import { bestEffort, makeParent, readText, replaceFile } from "../system/plain-files.js";
import { Claim } from "./claims.js";

const MOST_CHARACTERS = 16_000;
const WRITE_MS = 1000;

const fileOf = (stateDir: string, planId: string): string => path.join(Claim.scratchOf(stateDir, planId), "output");

export class LiveOutput {
  private readonly checks = new Map<string, RunningCheck>();
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;
  private readonly file: string;

  constructor(stateDir: string, planId: string) {
    this.file = fileOf(stateDir, planId);
  }

  start(name: string): void {
    if (this.checks.delete(name)) this.add(name, "");
  }

  add(name: string, text: string): void {
    const output = ((this.checks.get(name)?.output ?? "") + text).slice(-MOST_CHARACTERS);
    this.checks.set(name, { name, output });
    if (!this.isStopped) this.timer ??= setTimeout(() => bestEffort(() => this.write()), WRITE_MS).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private write(): void {
    this.timer = undefined;
    makeParent(this.file);
    replaceFile(this.file, JSON.stringify([...this.checks.values()]));
  }
}

export function readLiveOutput(stateDir: string, planId: string): RunningCheck[] | undefined {
  const text = bestEffort(() => readText(fileOf(stateDir, planId)));
  return text === undefined ? undefined : z.array(runningCheckSchema).safeParse(JSON.parse(text)).data;
}
