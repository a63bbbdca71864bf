import pLimit from "p-limit";
import {
  makeRequestFor,
  withContext,
  type ConfiguredContext,
  type Context,
  type OpenedRepository,
  type PlanRequest,
  type Target,
} from "../../engine/index.js";
import type { BuildRecord } from "../../model/build.js";
import type { Config } from "../../model/config.js";
import type { Generator } from "../../model/generation.js";
import type { ApplyOptions } from "../../model/options.js";
import type { BuildStore } from "../../store/build-store.js";
import { chooseGenerator } from "../choose-generator.js";
import { rulesOf, rulesReaderOf } from "./own-target.js";

/** A build whose lock this process holds. */
export class BuildSession {
  readonly opened: OpenedRepository;
  readonly config: Config;
  readonly generator: Generator | undefined;
  private readonly oneAtATime = pLimit(1);

  constructor(
    context: ConfiguredContext,
    private readonly store: BuildStore,
    readonly record: BuildRecord,
    readonly signal: AbortSignal,
  ) {
    const { repository, cwd, env, emit } = context;
    this.opened = { repository, cwd, env, emit };
    this.config = context.config;
    this.generator = chooseGenerator(context);
  }

  save(): Promise<void> {
    return this.oneAtATime(() => this.store.save(this.record.id, this.record));
  }

  warn(message: string): void {
    if (!this.record.warnings.includes(message)) this.record.warnings.push(message);
  }

  /** Runs an operation that needs no plan, such as reading or moving a ref. */
  look<T>(operation: (context: Context) => Promise<T>): Promise<T> {
    return withContext(this.opened, this.signal, operation);
  }

  /** Runs an operation that applies a plan to `target`. Each has its own context, because several may run at once. */
  step<T>(target: Target, options: ApplyOptions, operation: (request: PlanRequest) => Promise<T>): Promise<T> {
    return withContext(this.opened, options.signal ?? this.signal, async (context) => {
      // A checkpoint follows the .mfcrc of the build's target, so that one task cannot loosen the rules for the next.
      const rules =
        target === this.record.target
          ? rulesReaderOf(context, this.record)
          : (): Promise<Config> => rulesOf(context, this.record);
      return operation(await makeRequestFor(context, target, options, rules));
    });
  }
}
