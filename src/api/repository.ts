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
import { discoverRepository, rootOf } from "../git/repository.js";
import { answerOptionsSchema, buildOptionsSchema, resumeOptionsSchema } from "../model/build.js";
import { toMfcError } from "../model/errors/errors.js";
import type { EventType, MfcEvent } from "../model/events.js";
import { hooksOptionsSchema, stagedOptionsSchema, turnOptionsSchema } from "../model/hooks.js";
import { toLogged } from "../model/logged-event.js";
import * as schemas from "../model/options.js";
import { filledLabel } from "../model/plan.js";
import * as workOptions from "../model/work-options.js";
import { doctor } from "../operations/doctor.js";
import { collectGarbage, DEFAULT_KEEP_DAYS } from "../operations/gc.js";
import { glance } from "../operations/glance/glance.js";
import { hashFiles } from "../operations/hash.js";
import { installHooks, uninstallHooks } from "../operations/hooks/install.js";
import { staleAfterMerge } from "../operations/hooks/post-merge.js";
import { checkStaged } from "../operations/hooks/pre-commit.js";
import { init } from "../operations/init.js";
import { listPlans, showPlan, withUndos } from "../operations/log.js";
import { planSource } from "../operations/plan-requirement.js";
import { cancelPlan } from "../operations/queue.js";
import { readFiles } from "../operations/read.js";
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
import type { Abortable, Repository } from "./methods.js";
import { checkOptions } from "./options.js";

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

/** Opens the repository that holds `folder`. It need not be closed, because nothing in it keeps a program running. */
export async function openRepository(folder: string = process.cwd()): Promise<Repository> {
  // If the native module for locks cannot load, fail now rather than half way through a landing.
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
