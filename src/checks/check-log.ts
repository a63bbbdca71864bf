import type { CheckResult } from "../model/results.js";
import type { Context } from "../engine/repo/context.js";

/** Collects the results and warnings of checks, and announces each result. */
export class CheckLog {
  checks: CheckResult[] = [];
  readonly warnings = new Set<string>();

  constructor(
    protected readonly context: Context,
    private readonly planId: string,
  ) {}

  warn(message: string): void {
    this.warnings.add(message);
  }

  addCheck(check: CheckResult): void {
    this.checks.push(check);
    this.context.emit({ type: "check:finished", planId: this.planId, check });
  }
}
