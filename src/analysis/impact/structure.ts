// Finds what connects an application's layers besides imports: its data models, and the names of its routes.
import { unique } from "../../base/collections.js";
import { withoutExtension } from "./file-kinds.js";
import { stemsIn, type TermCounter } from "./words.js";

export interface Model {
  name: string;
  /** The terms of its fields' names. */
  fields: Int32Array;
}

export interface Structure {
  models: Model[];
  /**
   * The keys of the routes and procedures that the file calls or serves by name. A key is made of stems, as in
   * `folder/updat`.
   */
  routes: string[];
  /** The RPC procedures that the file declares. The name of their router is in the file's path. */
  procedures: string[];
  /**
   * `reads` has the keys of the models that the file reads or writes through a database client. `writes` has only those
   * that it writes.
   */
  reads: string[];
  writes: string[];
}

export const NO_STRUCTURE: Structure = { models: [], routes: [], procedures: [], reads: [], writes: [] };

const MODEL_START = new RegExp(
  [
    String.raw`^model (\w+) \{`,
    String.raw`^export const (\w+?)(?:Table)? = \w*[tT]able(?:\.\w+)?\(`,
    String.raw`^@(?:Entity|Table)\b(?:.*\n){1,12}?(?:export |public |default )*class (\w+?)(?:Entity|Table)?\b`,
    String.raw`^class (\w+?)(?:Model)?\((?:\w+\.Model|SQLModel|\w*Base)\b`,
    String.raw`^(?:export )?class (\w+) (?:< ApplicationRecord|extends Model\b)`,
    String.raw`^type (\w+) struct \{\n(?:\s*//.*\n)*\s+(?:ID|Id|gorm\.Model)\b`,
  ].join("|"),
  "gm",
);
const FIELD = /^(?: {2,4}|\t|\t\t)(?:readonly |public |private \w+ )?(\w+)(?:[?!]?:|;| +[=A-Z*[a-z])/gm;
const MOST_FIELD_TEXT = 8000;
const RPC_CALL = /\.(\w+)\s*\.(\w+)\s*\.(?:use\w*(?:Query|Mutation)|query|mutate|\w+Options|prefetch|invalidate)\b/g;
const PROCEDURE = /^ {2,4}(\w+): \w*(?:[pP]rocedure|Route)\b/gm;
const URL_TEXT = /["'`](?:\$\{\w+\})?(\/[a-z][^\s"'`?#]{2,120}|[a-z]\w+\.[a-z]\w+(?=",\n\s+auth))/gi;
const QUERY =
  /\b(?:prisma|tx|db|client|query)\s*\.(\w+)\s*\.(find|count|create|update|upsert)|\.(insert|update|from)\((?:schema\.)?(\w+)\)/g;
const ROUTE_FOLDER = /(?:^|\/)(?:api|routes?|routers?|controllers?|[\w-]+-router)\//;
const UNNAMED_PART = /^(?:[[:({$_+].*|api|v\d+|trpc|index|routes?|routers?|page|server|src)?$/;

export function keyOf(name: string): string {
  return stemsIn(name).join("");
}

/** A route's last two fixed parts identify it, whichever prefix and parameters its caller adds. */
function routeKey(parts: string[]): string[] {
  const keys = parts
    .filter((part) => !UNNAMED_PART.test(part))
    .map((part) => keyOf(part.replace(/[-_]?(router|controller)$/i, "")));
  return keys.length > 0 ? [keys.slice(-2).join("/")] : [];
}

export function readStructure(text: string, counter: TermCounter): Structure {
  const models = Array.from(text.matchAll(MODEL_START), (match): Model => {
    const rest = text.slice(match.index + match[0].length, match.index + MOST_FIELD_TEXT);
    const [body = ""] = rest.split(/\n[^\s]/, 1);
    const names = Array.from(body.matchAll(FIELD), ([, name]) => name);
    return { name: match.slice(1).find(Boolean) ?? "", fields: counter.count(names.join(" ")).terms };
  });
  const queries = Array.from(text.matchAll(QUERY), ([, model, verb, builder, table]) => ({
    key: keyOf(model ?? table ?? ""),
    isWrite: /^(create|update|upsert|insert)$/.test(verb ?? builder ?? ""),
  }));
  const routes = [
    ...Array.from(text.matchAll(RPC_CALL), (match) => match.slice(1)),
    ...Array.from(text.matchAll(URL_TEXT), ([, url = ""]) => url.split(/[/.]/)),
  ];
  return {
    models,
    routes: unique(routes.flatMap(routeKey)),
    procedures: unique(Array.from(text.matchAll(PROCEDURE), ([, name = ""]) => name)),
    reads: unique(queries.map(({ key }) => key)),
    writes: unique(queries.flatMap(({ key, isWrite }) => (isWrite ? key : []))),
  };
}

/** The routes that a file serves because of its path: its own route, and one for each of its procedures. */
export function routesAt(path: string, { procedures }: Structure): string[] {
  const start = ROUTE_FOLDER.exec(path)?.index ?? (procedures.length > 0 ? 0 : undefined);
  if (start === undefined) return [];
  const parts = withoutExtension(path.slice(start).replace(/.*\/api\//, ""))
    .split(/[/.]/)
    .filter((part) => part !== "types");
  return [parts, ...procedures.map((name) => [...parts, name])].flatMap(routeKey);
}
