import { MfcError } from "../../model/errors/errors.js";
import type { CheckContext } from "../owner.js";

const WORKER = ["git-mfc", "worker"];
/** A busy cluster may keep a job waiting for a long time. */
const START_SECONDS = 3600;
const SILENCE_SECONDS = 120;

/** How workers are started, and which of the user's variables and files they get. */
export interface RunnerSettings {
  /** The launcher, as the user wrote it. */
  shown: string;
  argv: string[];
  variables: [name: string, value: string][];
  copy: string[];
  startSeconds: number;
  silenceSeconds: number;
}

/** `undefined` where checks run on this machine. `mfc.runner` takes the place of the command in .mfcrc. */
export function runnerSettings({
  config,
  session,
  env,
}: Pick<CheckContext, "config" | "session" | "env">): RunnerSettings | undefined {
  const { command, env: names = [], copy = [], ...limits } = config.runner ?? {};
  const own = session.settings.get("mfc.runner")?.trim();
  if (own === undefined ? !command : !session.settings.isOn("mfc.runner") || own === "") return undefined;
  if (own !== undefined && /^([[{]\s*"|(true|yes|on|1)$)/i.test(own)) {
    throw new MfcError("INVALID_CONFIG", `The git setting mfc.runner is not a command: ${own}`, {
      hint: 'Write it as in a shell, as in `git config mfc.runner "ssh build-box"`. `false` runs the checks here.',
    });
  }
  // Git gives its own settings that are commands, such as core.sshCommand, to a shell in the same way.
  const launcher = own === undefined ? (command ?? []) : ["/bin/sh", "-c", `${own} "$@"`, "mfc.runner"];
  return {
    shown: own ?? launcher.join(" "),
    argv: [...launcher, ...WORKER],
    variables: names.flatMap((name): RunnerSettings["variables"] =>
      env[name] === undefined ? [] : [[name, env[name]]],
    ),
    copy,
    startSeconds: limits.startSeconds ?? START_SECONDS,
    silenceSeconds: limits.silenceSeconds ?? SILENCE_SECONDS,
  };
}
