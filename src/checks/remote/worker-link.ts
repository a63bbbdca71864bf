// The conversation with a worker that has started. It sends the orders, and answers the worker's requests for objects
// and files.
import path from "node:path";
import type { Checkout } from "../../git/repository.js";
import { readText, sha256 } from "../../system/plain-files.js";
import { conversionsOf } from "../../workspace/check-out.js";
import { projectName } from "../../workspace/location.js";
import { checkoutRoots } from "../../workspace/supply/supply.js";
import type { CheckContext, CommandOwner } from "../owner.js";
import { runsAtOnce } from "../run-limit.js";
import { ConnectionLost } from "./channel.js";
import { BASIC_VARIABLES, runnerFailure, type Launch } from "./launch.js";
import { LAUNCHER_MARK, type Done, type Hello, type Open, type Request, type ToWorker } from "./protocol.js";
import { sendCopy, sendLfsFiles } from "./send-files.js";
import { ObjectSender } from "./send-objects.js";
import type { RunnerSettings } from "./settings.js";

/**
 * The worker has reported that it cannot continue, for example because its disk is full. Another worker may succeed.
 */
export class WorkerFault extends ConnectionLost {
  constructor(
    message: string,
    readonly hint: string | undefined,
  ) {
    super(message);
  }
}

type Order = Extract<ToWorker, { type: "open" | "check" }>;

export class WorkerLink {
  private constructor(
    private readonly channel: Launch["channel"],
    readonly host: string,
    private readonly objects: ObjectSender,
  ) {}

  static async start(owner: CommandOwner, launch: Launch, settings: RunnerSettings): Promise<WorkerLink> {
    const { context, planId, target } = owner;
    const { repository, session, config } = context;
    const hello = await launch.greeting();
    const objects = await ObjectSender.open(session, target, launch.channel);
    const { setup, keep, reuse } = config.worktree ?? {};
    launch.channel.send({
      type: "start",
      project: projectName(repository),
      repositoryId: sha256(repository.commonDir + repository.objectFormat).slice(0, 12),
      objectFormat: repository.objectFormat === "sha256" ? "sha256" : "sha1",
      planId,
      target,
      worktree: { setup, keep, reuse },
      concurrency: runsAtOnce(context, "on workers"),
      silenceSeconds: settings.silenceSeconds,
      variables: settings.variables,
      withheld: withheldFrom(hello, context.env),
      checkouts: checkoutRoots(session),
      filters: smudgingFilters(context),
      conversions: sha256(conversionsOf(session)),
      attributes: readText(path.join(repository.commonDir, "info/attributes")) ?? "",
      ...objects.summary,
    });
    return new WorkerLink(launch.channel, hello.host, objects);
  }

  /** `source` is the checkout that has the submodules, and the files that `runner.copy` names. */
  async order({ context, planId }: CommandOwner, order: Order, source: Checkout | null): Promise<Done> {
    const { channel, host } = this;
    if (order.type === "open")
      context.emit({ type: "plan:progress", planId, message: `Preparing the worker on ${host}` });
    channel.send(order);
    for (;;) {
      const message = await channel.next();
      context.signal?.throwIfAborted();
      if (message.type === "done") return message;
      if (message.type === "started")
        context.emit({ type: "check:started", planId, name: message.name, command: message.command });
      if (message.type === "output")
        context.emit({ type: "check:output", planId, name: message.name, text: message.text });
      if (message.type === "request" && order.type === "open") {
        // If the worker has stopped reading, its next message may say why.
        await this.answer(context, message.request, order, source).catch((thrown: unknown) => {
          if (!(thrown instanceof ConnectionLost)) throw thrown;
        });
      }
      if (message.type === "fault") {
        const { message: cause, hint } = message.error;
        if (message.isFinal) throw runnerFailure(`The worker on ${host} cannot check this commit. ${cause}`, hint);
        throw new WorkerFault(`could not go on: ${cause.split("\n")[0]}`, hint && `On ${host}: ${hint}`);
      }
    }
  }

  private async answer(
    { session }: CheckContext,
    request: Request,
    order: Open,
    source: Checkout | null,
  ): Promise<void> {
    const { channel, objects } = this;
    if (request.wants === "history") return objects.sendHistory(order, request);
    if (request.wants === "submodule") return objects.findSubmodule(source, request);
    if (request.wants === "objects") return objects.sendObjects(request);
    if (request.wants === "lfs") await sendLfsFiles(channel, objects.gitOf(request), session.scratch(), request);
    else if (source && order.copies.some(([file]) => file === request.path))
      await sendCopy(channel, source, request.path);
    channel.send({ type: "end" });
  }
}

/** The names of the variables that the worker has only because its launcher passed them on. */
function withheldFrom({ inherited = [] }: Hello, env: NodeJS.ProcessEnv): string[] {
  const passedOn = inherited.filter(([name, hash]) => env[name] !== undefined && sha256(env[name]) === hash);
  return [LAUNCHER_MARK, ...passedOn.map(([name]) => name).filter((name) => !BASIC_VARIABLES.includes(name))];
}

function smudgingFilters({ session }: CheckContext): string[] {
  const commands = new Map(session.settings.matching(/^filter\..+\.(smudge|process)$/));
  return [...commands].flatMap(([key, command]) =>
    /^(cat|)$/.test(command) ? [] : key.replace(/^filter\.|\.\w+$/g, ""),
  );
}
