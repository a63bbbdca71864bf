// A file with a running plan's progress and its checks' output, for other processes to read. It is removed when the
// plan ends.
import path from "node:path";
import type { Emit } from "../model/events.js";
import { planProgressSchema, type PlanProgress, type RunningCheck } from "../model/results.js";
import { bestEffort, makeParent, readText, replaceFile } from "../system/plain-files.js";
import { Claim } from "./claims.js";

const MOST_CHARACTERS = 16_000;
const WRITE_MS = 250;

const fileOf = (stateDir: string, planId: string): string => path.join(Claim.scratchOf(stateDir, planId), "output");

export class LiveOutput {
  private readonly checks = new Map<string, RunningCheck>();
  private readonly staged = new Set<string>();
  private waiting: string | undefined;
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;
  private readonly file: string;

  constructor(
    stateDir: string,
    planId: string,
    private readonly dryRun: boolean,
  ) {
    this.file = fileOf(stateDir, planId);
  }

  /** Takes each event of the plan. */
  note(event: Parameters<Emit>[0]): void {
    if (event.type !== "warning") this.waiting = event.type === "plan:waiting" ? event.message : undefined;
    if (event.type === "file:applied") this.staged.add(event.path);
    if (event.type === "check:started") {
      const { name, command } = event;
      this.checks.set(name, { name, command, status: "running", since: new Date().toISOString(), output: "" });
    }
    if (event.type === "check:output") {
      const check = this.checks.get(event.name);
      if (check) check.output = (check.output + event.text).slice(-MOST_CHARACTERS);
    }
    if (event.type === "check:finished") this.checks.set(event.check.name, { ...event.check });
    if (!this.isStopped) this.timer ??= setTimeout(() => bestEffort(() => this.write()), WRITE_MS).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private write(): void {
    const { dryRun, waiting, staged, checks } = this;
    const progress: PlanProgress = { dryRun, waiting, filesStaged: staged.size, checks: [...checks.values()] };
    this.timer = undefined;
    makeParent(this.file);
    replaceFile(this.file, JSON.stringify(progress));
  }
}

export function readProgress(stateDir: string, planId: string): PlanProgress | undefined {
  return bestEffort(() => planProgressSchema.parse(JSON.parse(readText(fileOf(stateDir, planId)) ?? "")));
}
