import path from "node:path";
import { doBackgroundJob } from "../api/background-job.js";
import { AS_BACKGROUND_JOB } from "../api/background.js";
import { openRepository, type Repository } from "../index.js";
import { toMfcError } from "../model/errors/errors.js";
import { parseArguments } from "./arguments.js";
import { watchSignals } from "./signals.js";
import { skipNodegitCertificates } from "./skip-certificates.js";
import { Terminal } from "./terminal.js";

skipNodegitCertificates();
const args = process.argv.slice(2);
const ownArguments = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
const interruption = watchSignals();
const terminal = new Terminal(ownArguments.includes("--json"));

async function main(): Promise<number> {
  try {
    if (process.send && args.at(-1) === AS_BACKGROUND_JOB)
      return await doBackgroundJob(interruption.signal).then(() => 0);
    const parsed = await parseArguments(args, terminal);
    if (!parsed) return 0;
    const folder = path.resolve(...(parsed.args.repo ?? []));
    const open = async (): Promise<Repository> => terminal.listenTo(await openRepository(folder));
    return (await parsed.command.run(parsed.args, { terminal, signal: interruption.signal, folder, open })) ?? 0;
  } catch (error) {
    return terminal.fail(toMfcError(error, interruption.signal));
  }
}

void main().then((status) => (process.exitCode = interruption.exitStatus(status)));
