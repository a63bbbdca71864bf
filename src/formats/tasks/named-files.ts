import { unique } from "../../base/collections.js";
import { normalPath } from "./fields.js";

const PATH = /^[\w.@][\w.@+/()[\]-]{0,300}$/;
const FILE_NAME = /^(?:[\w.@+-]*\.[a-z][a-z\d]{0,9}|Dockerfile|Makefile)$/;
/** The names that count as files without a folder. A looser pattern would match `user.email`. */
const BARE_NAME = /^(?:\.[a-z]+(?:ignore|rc)|\.env\.example|Dockerfile|Makefile|[\w.-]+\.(?:json|toml|ya?ml|txt|md))$/;
const CODE_NAME = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|cs|c|h|cpp|php|sh|sql|css|html|vue)$/;
const PRODUCT = /^(?:node|next|nuxt|vue|react|express|nest|three|d3|chart|angular|ember)\.js(?:\/|$)/i;
const LEADS_TO_TARGET =
  /^(?:in|into|to|at|create|add|write|update|modify|edit|delete|remove|extend|implement|file:?)$/i;
const LEADS_TO_SOURCE = /^(?:per|from|see|like|using|against|following|run|with|of|on|by|e\.g\.,?)$/i;
const SPECIFICATION = /^(?:spec|plan|research|data-model|quickstart|design|requirements|tasks)\.md$/;

/**
 * The files that a sentence clearly says to change. Folders, patterns, URLs and files that are only to be read are left
 * out.
 */
export function namedFiles(sentence: string): string[] {
  const words = sentence.split(/\s+/);
  const files = words.flatMap((word, at) => {
    const path = normalPath(word.replace(/^[("'`*]{1,4}|[)"'`*,.;:]{1,5}$/g, ""));
    const before = words[words[at - 1] === "the" ? at - 2 : at - 1] ?? "";
    if (!PATH.test(path) || PRODUCT.test(path) || LEADS_TO_SOURCE.test(before.replace("(", ""))) return [];
    if (/^(?:according|refer|similar)$/i.test(words[at - 2] ?? "")) return [];
    const name = path.slice(path.lastIndexOf("/") + 1);
    if (name !== path) return FILE_NAME.test(name) && !/^[\w-]+\.(?:com|org|io|net)\//.test(path) ? [path] : [];
    const isFile = (BARE_NAME.test(name) || CODE_NAME.test(name)) && !SPECIFICATION.test(name);
    return isFile && (LEADS_TO_TARGET.test(before) || before === "and") ? [path] : [];
  });
  return unique(files);
}
