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
    const command = await parseArguments(args, terminal);
    return command ? await command({ terminal, signal: interruption.signal }) : 0;
  } catch (error) {
    return terminal.fail(toMfcError(error, interruption.signal));
  }
}

void main().then((status) => (process.exitCode = interruption.adjust(status)));
