import { setOf } from "../../base/collections.js";
import { nameOf, mentions, wordsOf, type Name } from "./names.js";
import { isRoleFolder, type Role } from "./roles.js";

/**
 * The slots of a pattern, for the entity's name and for a component's whole name. They begin with a NUL, which no path
 * contains.
 */
export const ENTITY = "\0e";
export const WHOLE = "\0w";

/** An existing file, split into what it is about and how such files are named. */
export interface Example {
  path: string;
  role: Role;
  /** `undefined` for a file that serves every entity, such as `models.py` or `routes/index.ts`. */
  subject: Name | undefined;
  /** The path with slots in place of the subject. */
  pattern: string;
  /** What fills each slot. */
  spellings: string[];
  /** A component's words besides its subject: `edit` and `form` for UserEditForm. */
  traits: string[];
}

const INDEX = /^(index|mod|__init__)$/;
const ROLE_STEM = /^(\+server|routes?|router|urls|views|controllers?|handlers?|types?|models?|entity|schemas?)$/;
/** Laravel names its route files for how they are reached, such as `web.php`, and not for an entity. */
const ROUTE_GROUP = /(^|\/)routes\/\w+\.php$/;
const ROLE_SUFFIX =
  /(?:[_-](?:routes?|router|controller|handlers?|service|api|model|entity|types?)|(?<=[a-z])(?:Routes?|Router|Controller|Handlers?|Model|Entity))$/;
const PLAIN_FOLDER =
  /^(src|lib|libs|app|apps|packages|server|backend|frontend|client|web|config|db|database|prisma|drizzle|shared|common|core|internal|pkg|utils|main|http|pages|v\d+|\(.*\))$/i;

const TRAITS = setOf(`form list table card page view detail details modal dialog chart grid panel row
  editor add edit create new delete settings button picker select`);

export function isPlainFolder(name: string): boolean {
  return PLAIN_FOLDER.test(name) || isRoleFolder(name);
}

export function toExample(path: string, role: Role): Example {
  const folders = path.split("/");
  const file = folders.pop() ?? "";
  const [stem = ""] = file.split(".");
  const ending = file.slice(stem.length);
  const parent = folders.at(-1) ?? "";
  const isComponent = role === "components";
  const namedByFolder = isComponent ? /^(index|_?form|\+?page)$/.test(stem) : INDEX.test(stem) || ROLE_STEM.test(stem);
  const suffix = isComponent || namedByFolder ? "" : (ROLE_SUFFIX.exec(stem)?.[0] ?? "");
  const own = namedByFolder ? parent : stem.slice(0, stem.length - suffix.length);
  if (ROUTE_GROUP.test(path) || !/^[a-z]/i.test(own) || (namedByFolder && (isPlainFolder(own) || folders.length < 2))) {
    return { path, role, subject: undefined, pattern: path, spellings: [], traits: [] };
  }

  const all = wordsOf(own);
  const core = isComponent ? withoutTraits(all) : all;
  const subject = nameOf(core);
  const traits = isComponent
    ? [...all, ...(namedByFolder ? wordsOf(stem) : [])].filter((word) => !core.includes(word) && word !== "index")
    : [];
  const spellings: string[] = [];
  const slot = (spelling: string, kind: string): string => (spellings.push(spelling), kind);
  const parts = folders.map((folder, index) => {
    if (isPlainFolder(folder) || (index === 0 && folders.length > 1 && isRoleFolder(folders[1] ?? ""))) return folder;
    if (!isComponent) return nameOf(wordsOf(folder)) === subject ? slot(folder, ENTITY) : folder;
    if (folder === own && (!namedByFolder || stem === "index")) return slot(folder, WHOLE);
    return /^[a-z]/i.test(folder) && !/^forms?$/i.test(folder) && mentions(subject, nameOf(wordsOf(folder)))
      ? slot(folder, ENTITY)
      : folder;
  });
  const name = namedByFolder ? file : slot(own, isComponent ? WHOLE : ENTITY) + suffix + ending;
  return { path, role, subject, pattern: [...parts, name].join("/"), spellings, traits };
}

function withoutTraits(words: string[]): string[] {
  const first = words.findIndex((word) => !TRAITS.has(word));
  return first === -1 ? words.slice(-1) : words.slice(first, words.findLastIndex((word) => !TRAITS.has(word)) + 1);
}
