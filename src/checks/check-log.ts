import { unique } from "../base/collections.js";
import type { Emit } from "../model/events.js";
import type { CheckResult } from "../model/results.js";

interface Named {
  name: string;
  run: string;
}

/** Collects the results and warnings of checks, and announces each result. */
export class CheckLog {
  checks: CheckResult[] = [];
  private readonly told = new Set<string>();

  constructor(
    private readonly emit: Emit,
    private readonly planId: string,
  ) {}

  get warnings(): string[] {
    const flaky = this.checks
      .filter((check) => check.flaky)
      .map(({ name }) => `The check "${name}" failed and then passed on the same files, so it may be flaky.`);
    return unique([...this.told, ...flaky]);
  }

  warn(message: string): void {
    this.told.add(message);
  }

  markFlaky(name: string): void {
    this.checks = this.checks.map((check) =>
      check.name === name && check.status === "passed" ? { ...check, flaky: true } : check,
    );
  }

  addCheck(check: CheckResult): void {
    this.checks.push(check);
    this.emit({ type: "check:finished", planId: this.planId, check });
  }

  addSkipped(check: Named): void {
    this.addCheck(skipped(check));
  }

  addRemembered(check: Named): void {
    this.addCheck({ ...skipped(check), output: "it has just passed on these files", remembered: true });
  }
}

function skipped({ name, run }: Named): CheckResult {
  return { name, command: run, status: "skipped", exitCode: null, durationMs: 0, output: "" };
}
