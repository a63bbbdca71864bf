import path from "node:path";
import type { Options } from "yargs";
import { MfcError, openRepository, type PlanStatus, type Repository } from "../../index.js";
import type { Command } from "../command.js";
import { SUBCOMMANDS } from "../commands/building.js";
import type { CommandLine } from "./command-line.js";

type Candidate = [word: string, description: string];

/** What the shell lists itself. */
type Listing = "files" | "folders" | "branches" | "remotes" | "nothing";

export interface Suggestions {
  listing: Listing;
  folder: string;
  typed: string;
  candidates: Candidate[];
}

interface Completions {
  listing?: Listing;
  words?: Candidate[];
  lookUp?: (repository: Repository) => Promise<Candidate[]>;
}

/** Only this many plans are offered, because reading each one takes time and Tab must feel instant. */
const NEWEST_PLANS = 50;

function plans(isWanted: (status: PlanStatus) => boolean): Completions {
  return {
    lookUp: async (repository) =>
      (await repository.log({ limit: NEWEST_PLANS }))
        .filter(({ status }) => isWanted(status))
        .map(({ planId, featureId, status }) => [planId, `${featureId}, ${status}`]),
  };
}

const BUILDS: Completions = {
  lookUp: async (repository) =>
    (await repository.listBuilds()).map(({ id, specPath, status }) => [id, `${specPath}, ${status}`]),
};

const SNAPSHOTS: Completions = {
  lookUp: async (repository) =>
    (await repository.snapshots(undefined, { limit: NEWEST_PLANS })).snapshots.map(({ id, reason, time }) => [
      id,
      `${reason}, ${time}`,
    ]),
};

function buildOperand([subcommand = "", id, ...rest]: string[]): Completions {
  const wanted = SUBCOMMANDS.get(subcommand)?.operands[id === undefined ? 0 : rest.length + 1] ?? "";
  if (wanted.includes("ID")) return BUILDS;
  if (wanted !== "TASK") return {};
  return { lookUp: async (repository) => (await repository.showBuild(id)).tasks.map((task) => [task.id, task.title]) };
}

/** How to complete an option's or an operand's value. One that is not here and has no `choices` is a file name. */
const VALUES: Record<string, (operands: string[]) => Completions> = {
  "--repo": () => ({ listing: "folders" }),
  "--branch": () => ({ listing: "branches" }),
  "--push": () => ({ listing: "remotes" }),
  "apply input": () => ({ ...plans((status) => status !== "completed" && status !== "executing"), listing: "files" }),
  "restore id": () => SNAPSHOTS,
  "--snapshot": () => SNAPSHOTS,
  "--worktree": () => ({ listing: "branches" }),
  "--session": () => ({}),
  "diff source": () => ({ listing: "branches" }),
  "remove names": () => ({ listing: "branches" }),
  "sync names": () => ({ listing: "branches" }),
  "snapshots name": () => ({ listing: "branches" }),
  "undo ids": () => plans((status) => status === "completed"),
  "show id": () => plans(() => true),
  "build tasks": () => ({ words: [...SUBCOMMANDS].map(([name, { describe }]) => [name, describe]), listing: "files" }),
  "build operands": buildOperand,
};

function offerValue(key: string, declared: Options | undefined, operands: string[]): Completions {
  if (declared?.choices) return { words: declared.choices.map((choice) => [String(choice), ""]) };
  return VALUES[key]?.(operands) ?? { listing: "files" };
}

function offer(
  { command, options, operands, valueOf, isAfterDoubleDash, typed }: CommandLine,
  commands: Command[],
): Completions {
  if (isAfterDoubleDash) return { listing: "files" };
  if (valueOf !== undefined) return offerValue(`--${valueOf}`, options.get(valueOf), operands);
  const flags = [...options].flatMap(([name, { alias, describe = "" }]) =>
    [`--${name}`, ...[alias ?? []].flat().map((short) => `-${short}`)].map((word): Candidate => [word, describe]),
  );
  if (typed.startsWith("-")) return { words: flags };
  if (!command) return operands.length > 0 ? {} : { words: commands.map(({ name, describe }) => [name, describe]) };
  const declared = Object.entries(command.operands ?? {});
  const [name, operand] = declared[operands.length] ?? declared.find(([, { array }]) => array) ?? [];
  return operand ? offerValue(`${command.name} ${name}`, operand, operands) : { words: flags };
}

/** Outside a repository no ids are offered, and no error is shown. */
export async function suggest(line: CommandLine, commands: Command[]): Promise<Suggestions> {
  const { listing = "nothing", words = [], lookUp } = offer(line, commands);
  const folder = path.resolve(...line.folders);
  const found = await (lookUp && openRepository(folder).then(lookUp))?.catch((error: unknown) => {
    if (!(error instanceof MfcError)) throw error;
  });
  const candidates = [...words, ...(found ?? [])].filter(([word]) => word.startsWith(line.typed));
  return { listing, folder, typed: line.typed, candidates };
}
