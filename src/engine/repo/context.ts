import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { CONFIG_FILE, parseConfig } from "../../formats/settings/config.js";
import { allCheckouts } from "../../git/refs/target.js";
import { rootOf, seenFrom, type Checkout, type GitRepository } from "../../git/repository.js";
import { openSession, type GitSession } from "../../git/session.js";
import type { Config } from "../../model/config.js";
import { messageOf, MfcError, systemCode, toMfcError } from "../../model/errors/errors.js";
import type { Emit } from "../../model/events.js";
import { BuildStore } from "../../store/build-store.js";
import { PlanStore } from "../../store/plan-store.js";
import { removeTree } from "../../system/files.js";

/** What stays the same for an opened repository. */
export interface OpenedRepository {
  repository: GitRepository;
  /** The folder that it was opened from, for paths given as arguments. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  emit: Emit;
}

/** What one operation works with. */
export interface Context extends OpenedRepository {
  root: string;
  session: GitSession;
  plans: PlanStore;
  signal: AbortSignal | undefined;
}

export interface ConfiguredContext extends Context {
  /** Changes while a plan waits, if the target's .mfcrc does. */
  config: Config;
  /** Present if the plan may not choose commands. It tells whether a file names commands, as .mfcrc and hooks do. */
  readonly namesCommands?: (file: string) => boolean;
}

/** Runs one operation, and turns whatever it throws into an MfcError. */
export async function withContext<T>(
  opened: OpenedRepository,
  signal: AbortSignal | undefined,
  operation: (context: Context) => Promise<T>,
): Promise<T> {
  let temporary: string | undefined;
  let context: Context | undefined;
  const scratchRoot = (): string => (temporary ??= fs.mkdtempSync(path.join(os.tmpdir(), "mfc-")));
  try {
    signal?.throwIfAborted();
    const session = await openSession(opened.repository, scratchRoot);
    const plans = new PlanStore(opened.repository.stateDir, (message) => opened.emit({ type: "warning", message }));
    context = { ...opened, root: rootOf(opened.repository), session, plans, signal };
    return await operation(context);
  } catch (error) {
    throw toMfcError(error, signal);
  } finally {
    await context?.session.objects.close();
    if (temporary !== undefined) removeTree(temporary);
  }
}

/** Adds `.mfcrc` as the user's checkout has it, or as HEAD has it in a bare repository. Never the plan's version. */
export async function configure(context: Context): Promise<ConfiguredContext> {
  const { checkout } = context.repository;
  return {
    ...context,
    config: checkout ? readConfig(checkout.root) : ((await committedConfig(context, "HEAD")) ?? {}),
  };
}

export async function committedConfig({ repository }: Context, revision: string): Promise<Config | undefined> {
  const { status, stdout } = await repository.git.attempt(["cat-file", "blob", `${revision}:${CONFIG_FILE}`]);
  return status === 0 ? parseConfig(stdout) : undefined;
}

/** Runs an operation as if the repository had been opened from `checkout`. */
export function withCheckout<T>(
  context: Context,
  checkout: Checkout | null,
  operation: (context: Context) => Promise<T>,
): Promise<T> {
  if (!checkout || checkout.gitDir === context.repository.gitDir) return operation(context);
  return withContext({ ...context, repository: seenFrom(context.repository, checkout) }, context.signal, operation);
}

export function readConfig(root: string): Config {
  let bytes: Buffer;
  try {
    bytes = fs.readFileSync(path.join(root, CONFIG_FILE));
  } catch (error) {
    if (systemCode(error) === "ENOENT") return {};
    const hint = "Make it a readable file, or remove it.";
    throw new MfcError("INVALID_CONFIG", `Cannot read ${CONFIG_FILE}: ${messageOf(error)}`, { hint, cause: error });
  }
  return parseConfig(bytes);
}

export function buildStoreOf({ repository, emit }: Context): BuildStore {
  return new BuildStore(repository.stateDir, (message) => emit({ type: "warning", message }));
}

export function mainCheckout({ repository, session }: Context): Checkout | null {
  return allCheckouts(repository, session.settings).find(({ gitDir }) => gitDir === repository.commonDir) ?? null;
}
