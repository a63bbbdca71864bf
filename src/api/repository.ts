import path from "node:path";
import {
  answerBuild,
  cancelBuild,
  listBuilds,
  resumeBuild,
  retryTask,
  showBuild,
  startBuild,
} from "../agent/builds/builds.js";
import { generateAndLand } from "../agent/plan-writer.js";
import { required } from "../base/collections.js";
import { applyLogged, applySource } from "../engine/apply.js";
import { rankImpact } from "../engine/impact/rank.js";
import { makeRequest } from "../engine/input/make-request.js";
import { recover } from "../engine/recovery/recover.js";
import { withContext, type Context, type OpenedRepository } from "../engine/repo/context.js";
import type { PlanSource } from "../formats/read-plan.js";
import { discoverRepository, rootOf } from "../git/repository.js";
import {
  answerOptionsSchema,
  buildOptionsSchema,
  resumeOptionsSchema,
  type AnswerOptions,
  type BuildExecution,
  type BuildOptions,
  type ResumeOptions,
} from "../model/build.js";
import { toMfcError } from "../model/errors/errors.js";
import type { EventType, MfcEvent } from "../model/events.js";
import type { GlanceResult } from "../model/views/glance.js";
import {
  hooksOptionsSchema,
  stagedOptionsSchema,
  turnOptionsSchema,
  type HooksOptions,
  type HooksResult,
  type StagedOptions,
  type StagedResult,
  type StaleWork,
  type TurnOptions,
  type TurnResult,
} from "../model/hooks.js";
import type { ImpactResult } from "../model/impact.js";
import { toLogged, type LoggedEvent } from "../model/logged-event.js";
import * as schemas from "../model/options.js";
import type {
  ApplyOptions,
  BranchOptions,
  DoctorOptions,
  GcOptions,
  LandOptions,
  PlanOptions,
  RunOptions,
  ShowOptions,
} from "../model/options.js";
import { filledLabel, type ChangePlan } from "../model/plan.js";
import type { CancelResult } from "../model/queue.js";
import type { FeatureRequirement } from "../model/requirement.js";
import type { ExecutionResult, PlanLog, QueuedResult, RecoveryReport, WaitResult } from "../model/results.js";
import type {
  DiffResult,
  ForgetResult,
  RestoreResult,
  SnapshotDiff,
  SnapshotsResult,
  WhyResult,
} from "../model/snapshots.js";
import * as workOptions from "../model/work-options.js";
import type { RemoveResult, StartResult, StatusResult, SyncResult } from "../model/worktrees.js";
import { doctor, type DoctorReport } from "../operations/doctor.js";
import { collectGarbage, DEFAULT_KEEP_DAYS, type GcResult } from "../operations/gc.js";
import { glance } from "../operations/glance/glance.js";
import { hashFiles } from "../operations/hash.js";
import { installHooks, uninstallHooks } from "../operations/hooks/install.js";
import { staleAfterMerge } from "../operations/hooks/post-merge.js";
import { checkStaged } from "../operations/hooks/pre-commit.js";
import { init, type InitResult } from "../operations/init.js";
import { listPlans, showPlan, withUndos, type ShownPlan } from "../operations/log.js";
import { planSource } from "../operations/plan-requirement.js";
import { cancelPlan } from "../operations/queue.js";
import { readFiles, type FileReading } from "../operations/read.js";
import { moveAndLand, renameAndLand } from "../operations/refactor.js";
import { runAndLand } from "../operations/run.js";
import { readStatus } from "../operations/status.js";
import { endTurn } from "../operations/turn/end-turn.js";
import { undo } from "../operations/undo/undo.js";
import { waitForPlans } from "../operations/wait.js";
import { explainFile } from "../operations/why.js";
import { followEvents, lastSeq } from "../store/event-reader.js";
import { EventWriter } from "../store/event-writer.js";
import { loadLockModule } from "../system/native.js";
import { landWork } from "../worktrees/land.js";
import { removeWorktrees } from "../worktrees/removal/remove.js";
import { diffSnapshot } from "../worktrees/snapshots/changes.js";
import { diffWork } from "../worktrees/snapshots/diff.js";
import { forgetSnapshots, listSnapshots } from "../worktrees/snapshots/list.js";
import { restoreSnapshot } from "../worktrees/snapshots/restore.js";
import { startWorktree } from "../worktrees/start.js";
import { syncWorktrees } from "../worktrees/sync/sync.js";
import { startInBackground } from "./background.js";
import { Listeners } from "./listeners.js";
import { checkOptions } from "./options.js";

interface Abortable {
  signal?: AbortSignal;
}

/**
 * The methods mirror the commands. `land`, `apply`, `applyById`, `run` and `undo` resolve with a result even when the plan does not
 * land; they reject with a `StaleWriteError` for a stale file. Every other failure rejects with an `MfcError`.
 */
export interface Repository {
  /** The checkout's top folder, or the git folder of a bare repository. */
  readonly root: string;
  /** Listens to one type of event, or with "*" to all. Gives the function that stops listening. */
  on<Type extends EventType>(type: Type, listener: (event: MfcEvent<Type>) => void): () => void;
  on(type: "*", listener: (event: MfcEvent) => void): () => void;
  /** The events of every process that works on this repository, in order, until the signal fires. */
  events(options?: schemas.EventsOptions): AsyncIterable<LoggedEvent>;
  /** The `seq` of the latest of those, or 0. */
  lastEventSeq(): number;
  apply(source: PlanSource, options?: ApplyOptions): Promise<ExecutionResult>;
  /** Applies a logged plan. A unique prefix of its id will do. */
  applyById(planId: string, options?: ApplyOptions): Promise<ExecutionResult>;
  /** Lands the work of a branch, a worktree's folder or a commit. Default: the worktree that was opened. */
  land(source?: string, options?: workOptions.LandWorkOptions): Promise<ExecutionResult>;
  /** The same in a process of its own. Resolves once the work is taken, or with the result if it ends before that. */
  landInBackground(source?: string, options?: workOptions.LandWorkOptions): Promise<QueuedResult | ExecutionResult>;
  applyByIdInBackground(
    planId: string,
    options?: Omit<ApplyOptions, "generate">,
  ): Promise<QueuedResult | ExecutionResult>;
  undoInBackground(
    planId?: string | string[],
    options?: workOptions.UndoOptions,
  ): Promise<QueuedResult | ExecutionResult>;
  /** Resolves once these plans have ended. Default: the background landings that nobody has waited for. */
  wait(planIds?: string[], options?: Abortable): Promise<WaitResult>;
  /** Makes the branch `name` and a worktree for it, ready to work in. */
  start(name: string, options?: workOptions.StartOptions): Promise<StartResult>;
  /** The plans that are under way, and what each worktree would land. */
  status(options?: workOptions.StatusOptions): Promise<StatusResult>;
  /** What `status` last found, without waiting for git, with each worktree's prompt and verdict and the queue's runs. */
  glance(options?: Abortable): Promise<GlanceResult>;
  /** Brings its target into each worktree. Default: the one that was opened. Resolves also with a conflict. */
  sync(names?: string[], options?: workOptions.SyncOptions): Promise<SyncResult>;
  /** What a source would land, with the snapshot that `land` takes to land just that. */
  diff(source?: string, options?: workOptions.DiffOptions): Promise<DiffResult>;
  /** How a snapshot's files differ from those of an earlier one, or else from its commit. */
  diffSnapshot(id: string, options?: workOptions.SnapshotDiffOptions): Promise<SnapshotDiff>;
  /** Removes worktrees, by branch or folder, and their branches. If one of those named cannot go, none does. */
  remove(names: string[], options?: workOptions.RemoveOptions): Promise<RemoveResult>;
  /** Those of a worktree, which may have been removed. Default: the one that was opened. */
  snapshots(name?: string, options?: workOptions.SnapshotsOptions): Promise<SnapshotsResult>;
  /** Deletes a worktree's snapshots, its prompts, and the files that `remove` kept. */
  forgetSnapshots(name?: string, options?: Abortable): Promise<ForgetResult>;
  /** Puts a snapshot's files back in its worktree, which is made again if it has been removed. */
  restore(id: string, options?: workOptions.RestoreOptions): Promise<RestoreResult>;
  /** The commit, plan, worktree, agent and prompts behind a file's latest change, or behind one line. */
  why(file: string, options?: workOptions.WhyOptions): Promise<WhyResult>;
  /** Stops a waiting or running plan, in whichever process it runs. */
  cancel(planId: string, options?: Abortable): Promise<CancelResult>;
  /** The work of an agent's hook at the end of its turn. */
  turn(options: TurnOptions): Promise<TurnResult>;
  /** A plan that can be read but not run resolves too, with `validationResult.valid` false. */
  plan(source: PlanSource | FeatureRequirement, options?: PlanOptions): Promise<ChangePlan>;
  /** Runs a program, given with its arguments, in the worktree, and lands what it changed. */
  run(command: string[], options?: RunOptions): Promise<ExecutionResult>;
  /** Moves a file or a folder, with what refers to it. Paths are relative to the folder that the repository was opened from. */
  move(from: string, to: string, options?: LandOptions): Promise<ExecutionResult>;
  /** Renames a top-level name or an `Outer.member` of `file`, wherever it is used. */
  rename(file: string, from: string, to: string, options?: LandOptions): Promise<ExecutionResult>;
  /** Several plans, or all those of a worktree or a session, are reversed in one commit. */
  undo(planId?: string | string[], options?: workOptions.UndoOptions): Promise<ExecutionResult>;
  log(filter?: workOptions.LogFilter): Promise<PlanLog[]>;
  show(planId: string, options?: ShowOptions): Promise<ShownPlan>;
  /** Paths are relative to the folder that the repository was opened from. */
  hash(paths: string[], options?: BranchOptions): Promise<Record<string, string>>;
  /** One reading for each path, taken as `hash` takes them. An ignored file is refused, and no link is followed. */
  read(paths: string[], options?: schemas.ReadOptions): Promise<FileReading[]>;
  /** Ranks the files of HEAD that the change described by `text` will probably touch. */
  impact(text: string, options?: schemas.ImpactOptions): Promise<ImpactResult>;
  /** Runs a task list. Resolves once the build has landed, failed or paused; rejects if it cannot start. */
  build(specPath: string, options?: BuildOptions): Promise<BuildExecution>;
  listBuilds(page?: schemas.Page): Promise<BuildExecution[]>;
  /** Default: the latest. */
  showBuild(buildId?: string, options?: Abortable): Promise<BuildExecution>;
  /** Default: the latest that has not ended. */
  resumeBuild(buildId?: string, options?: ResumeOptions): Promise<BuildExecution>;
  retryTask(buildId: string, taskId: string, options?: ResumeOptions): Promise<BuildExecution>;
  /** Records the answer; `resumeBuild` goes on. */
  answerBuild(buildId: string, answer: string, options?: AnswerOptions): Promise<BuildExecution>;
  cancelBuild(buildId: string, options?: Abortable): Promise<BuildExecution>;
  installHooks(options?: HooksOptions): Promise<HooksResult>;
  uninstallHooks(options?: HooksOptions): Promise<HooksResult>;
  /** The work of the pre-commit hook. Resolves also when a check fails. */
  checkStaged(options?: StagedOptions): Promise<StagedResult>;
  /** The work of the post-merge hook. */
  staleAfterMerge(options?: Abortable): Promise<StaleWork>;
  recover(options?: Abortable): Promise<RecoveryReport>;
  gc(options?: GcOptions): Promise<GcResult>;
  init(options?: Abortable): Promise<InitResult>;
  doctor(options?: DoctorOptions): Promise<DoctorReport>;
}

export async function openForOperations(folder: string, listeners = new Listeners()): Promise<OpenedRepository> {
  const cwd = path.resolve(folder);
  const { env } = process;
  try {
    const repository = await discoverRepository(cwd, env);
    const writer = new EventWriter(repository.stateDir);
    listeners.add("*", (event: MfcEvent) => {
      const logged = toLogged(event);
      if (logged) writer.add(logged);
    });
    return { repository, cwd, env, emit: (event) => listeners.emit(event) };
  } catch (error) {
    throw toMfcError(error);
  }
}

function optionalName(name: string | undefined): string | undefined {
  return name === undefined ? name : checkOptions(filledLabel, name);
}

/** Opens the repository that holds `folder`. There is nothing to close: what stays open between calls does not keep a program running. */
export async function openRepository(folder: string = process.cwd()): Promise<Repository> {
  // Without locks, a landing would stop half way.
  loadLockModule();
  const listeners = new Listeners();
  const opened = await openForOperations(folder, listeners);
  const call = async <Options extends Abortable, Result>(
    schema: schemas.OptionsSchema<Options>,
    given: Options | undefined,
    operation: (context: Context, options: Options) => Result | Promise<Result>,
  ): Promise<Result> => {
    const options = checkOptions(schema, given);
    return withContext(opened, options.signal, async (context) => operation(context, options));
  };
  const { stateDir } = opened.repository;
  const { applyOptionsSchema, landOptionsSchema, planOptionsSchema, abortableSchema } = schemas;
  return {
    root: rootOf(opened.repository),
    on: (type: EventType | "*", listener: (event: never) => void) => listeners.add(type, listener),
    events(given) {
      const { since = lastSeq(stateDir), signal } = checkOptions(schemas.eventsOptionsSchema, given);
      return followEvents(stateDir, since, signal);
    },
    lastEventSeq: () => lastSeq(stateDir),
    apply: (source, given) =>
      call(applyOptionsSchema, given, async (context, options) =>
        applySource(await makeRequest(context, options), source, { land: generateAndLand, suggestsFix: true }),
      ),
    applyById: (id, given) =>
      call(applyOptionsSchema, given, async (context, options) =>
        applyLogged(await makeRequest(context, options), id, generateAndLand),
      ),
    land: (source, given) =>
      call(workOptions.landWorkOptionsSchema, given, (context, options) =>
        landWork(context, optionalName(source), options),
      ),
    landInBackground: (source, given) =>
      call(workOptions.landWorkOptionsSchema, given, (context, options) =>
        startInBackground(context, { kind: "land", source: optionalName(source), options }),
      ),
    applyByIdInBackground: (id, given) =>
      call(applyOptionsSchema.omit({ generate: true }), given, (context, options) =>
        startInBackground(context, { kind: "apply", id, options }),
      ),
    undoInBackground: (id, given) =>
      call(workOptions.undoOptionsSchema, given, (context, options) =>
        startInBackground(context, { kind: "undo", ids: [id ?? []].flat(), options }),
      ),
    wait: (ids = [], given) =>
      call(abortableSchema, given, (context) => waitForPlans(context, checkOptions(filledLabel.array(), ids))),
    start: (name, given) =>
      call(workOptions.startOptionsSchema, given, (context, options) =>
        startWorktree(context, checkOptions(filledLabel, name), options),
      ),
    status: (given) => call(workOptions.statusOptionsSchema, given, readStatus),
    glance: (given) => call(abortableSchema, given, glance),
    sync: (names = [], given) =>
      call(workOptions.syncOptionsSchema, given, (context, options) =>
        syncWorktrees(context, checkOptions(filledLabel.array(), names), options),
      ),
    diff: (source, given) =>
      call(workOptions.diffOptionsSchema, given, (context, options) =>
        diffWork(context, optionalName(source), options),
      ),
    diffSnapshot: (id, given) =>
      call(workOptions.snapshotDiffOptionsSchema, given, (context, { since }) =>
        diffSnapshot(context, checkOptions(filledLabel, id), since),
      ),
    remove: (names, given) =>
      call(workOptions.removeOptionsSchema, given, (context, options) =>
        removeWorktrees(context, checkOptions(filledLabel.array(), names), options),
      ),
    snapshots: (name, given) =>
      call(workOptions.snapshotsOptionsSchema, given, (context, options) =>
        listSnapshots(context, optionalName(name), options),
      ),
    forgetSnapshots: (name, given) =>
      call(abortableSchema, given, (context) => forgetSnapshots(context, optionalName(name))),
    restore: (id, given) =>
      call(workOptions.restoreOptionsSchema, given, (context, { paths }) =>
        restoreSnapshot(context, checkOptions(filledLabel, id), paths),
      ),
    why: (file, given) =>
      call(workOptions.whyOptionsSchema, given, (context, options) =>
        explainFile(context, checkOptions(filledLabel, file), options),
      ),
    cancel: (id, given) =>
      call(abortableSchema, given, (context) => cancelPlan(context, checkOptions(filledLabel, id))),
    turn: (given) => call(turnOptionsSchema, given, endTurn),
    plan: (source, given) =>
      call(planOptionsSchema, given, async (context, options) =>
        planSource(await makeRequest(context, options), source, options),
      ),
    run: (command, given) =>
      call(schemas.runOptionsSchema, given, async (context, { stdio, allow, ...options }) =>
        runAndLand(await makeRequest(context, options), checkOptions(schemas.commandSchema, command), { stdio, allow }),
      ),
    move: (from, to, given) =>
      call(landOptionsSchema, given, async (context, options) =>
        moveAndLand(
          await makeRequest(context, options),
          checkOptions(filledLabel, from),
          checkOptions(filledLabel, to),
        ),
      ),
    rename: (file, from, to, given) =>
      call(landOptionsSchema, given, async (context, options) =>
        renameAndLand(await makeRequest(context, options), checkOptions(filledLabel, file), from, to),
      ),
    undo: (id, given) =>
      call(workOptions.undoOptionsSchema, given, (context, options) => undo(context, [id ?? []].flat(), options)),
    log: (given) => call(workOptions.logFilterSchema, given, listPlans),
    show: (id, given) => call(schemas.showOptionsSchema, given, (context, { diff }) => showPlan(context, id, !!diff)),
    hash: (paths, given) =>
      call(schemas.branchOptionsSchema, given, (context, { branch }) => hashFiles(context, paths, branch)),
    read: (paths, given) =>
      call(schemas.readOptionsSchema, given, (context, options) => readFiles(context, paths, options)),
    impact: (text, given) =>
      call(schemas.impactOptionsSchema, given, (context, { touch, limit }) =>
        rankImpact(context, { text, touch, limit }),
      ),
    build: (file, given) => call(buildOptionsSchema, given, (context, options) => startBuild(context, file, options)),
    listBuilds: (given) =>
      call(schemas.pageSchema, given, async (context, page) => withUndos(context, await listBuilds(context, page))),
    showBuild: (id, given) =>
      call(abortableSchema, given, async (context) =>
        required((await withUndos(context, [await showBuild(context, id)]))[0]),
      ),
    resumeBuild: (id, given) =>
      call(resumeOptionsSchema, given, (context, options) => resumeBuild(context, id, options)),
    retryTask: (id, task, given) =>
      call(resumeOptionsSchema, given, (context, options) => retryTask(context, id, task, options)),
    answerBuild: (id, answer, given) =>
      call(answerOptionsSchema, given, (context, options) =>
        answerBuild(context, id, checkOptions(filledLabel, answer), options),
      ),
    cancelBuild: (id, given) => call(abortableSchema, given, (context) => cancelBuild(context, id)),
    installHooks: (given) => call(hooksOptionsSchema, given, installHooks),
    uninstallHooks: (given) => call(hooksOptionsSchema, given, uninstallHooks),
    checkStaged: (given) =>
      call(stagedOptionsSchema, given, (context, { indexFile }) => checkStaged(context, indexFile)),
    staleAfterMerge: (given) => call(abortableSchema, given, staleAfterMerge),
    recover: (given) => call(abortableSchema, given, recover),
    gc: (given) =>
      call(schemas.gcOptionsSchema, given, (context, { keepDays }) =>
        collectGarbage(context, keepDays ?? DEFAULT_KEEP_DAYS),
      ),
    init: (given) => call(abortableSchema, given, init),
    doctor: (given) => call(schemas.doctorOptionsSchema, given, doctor),
  };
}
