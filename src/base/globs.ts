import { expand } from "brace-expansion";
import ignore from "ignore";

/**
 * Globs as in .gitignore, with braces: one without a slash matches at any depth, a folder covers its files, and `!`
 * excludes. The last glob that matches decides, even inside a folder that an earlier one matched. An accent
 * matches however it is encoded.
 */
export function globMatcher(globs: string[], { ignoreCase = false } = {}): (path: string) => boolean {
  const rules = globs.map((glob) => {
    const excludes = glob.startsWith("!");
    const patterns = ignore({ ignorecase: ignoreCase, allowRelativePaths: true });
    return { excludes, patterns: patterns.add(readingsOf(glob.slice(excludes ? 1 : 0).normalize())) };
  });
  return (path) => rules.findLast(({ patterns }) => patterns.ignores(path.normalize()))?.excludes === false;
}

/**
 * Every plausible meaning of a glob, as a .gitignore pattern. Missing one could let a protected file land, or skip a
 * check.
 */
function readingsOf(glob: string): string[] {
  const withChoices = glob.replace(/[@+]?\(([^()]*\|[^()]*)\)/g, (_, names: string) => `{${names.split("|").join()}}`);
  return [glob, ...expand(withChoices)].flatMap((one) => {
    const bare = one.replace(/\/+$/, "");
    const rooted = bare.includes("/") ? `/${bare.replace(/^\.?\//, "")}` : `**/${bare}`;
    // `vendor/**` covers a submodule or a link named vendor too.
    const pattern = rooted.replace(/(?<=\/[^*?/]+)\/\*\*$/, "");
    // In `app/[id]`, the brackets are part of the folder's name.
    return [pattern, pattern.replace(/(?<!\\)\[/g, "[[]")];
  });
}
