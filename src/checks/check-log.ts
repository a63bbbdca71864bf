import type { Emit } from "../model/events.js";
import type { CheckResult } from "../model/results.js";

/** Collects the results and warnings of checks, and announces each result. */
export class CheckLog {
  checks: CheckResult[] = [];
  readonly warnings = new Set<string>();

  constructor(
    private readonly emit: Emit,
    private readonly planId: string,
  ) {}

  warn(message: string): void {
    this.warnings.add(message);
  }

  addCheck(check: CheckResult): void {
    this.checks.push(check);
    this.emit({ type: "check:finished", planId: this.planId, check });
  }

  addSkipped({ name, run }: { name: string; run: string }, reason = ""): void {
    this.addCheck({ name, command: run, status: "skipped", exitCode: null, durationMs: 0, output: reason });
  }
}
