import { required, unique } from "../../base/collections.js";
import { joinPath, splitPath } from "../../base/paths.js";
import { best, commonest, nearness } from "./choose.js";
import { configuredFolder, type Layout } from "./layout.js";
import type { MigrationFile, Series } from "./migration-series.js";
import { nextVersion } from "./migration-versions.js";
import { casingOf, mentions, plural, spell, wordsOf, type Name } from "./names.js";
import type { PlannedFile } from "./planned-file.js";

const DEFAULT_FOLDER = "database/migrations";
const RETIRED = /(^|[/_-])(old|legacy|archived?|deprecated|backup)([/_-]|$)/i;

const lastOf = (series: Series): MigrationFile => required(series.at(-1));

/**
 * The series that an entity belongs in. It is the one nearest to the entity's files or, if several are as near, the
 * longest.
 */
export function seriesFor(layout: Layout, entity: Name, near: string[]): Series | undefined {
  return best(layout.series, (series) => {
    const isNamed = series.some(({ title }) => mentions(title, entity)) || mentions(lastOf(series).folder, entity);
    if (RETIRED.test(lastOf(series).folder)) return 0.5;
    return nearness(lastOf(series).path, near) * 1e6 + series.length * (isNamed ? 3 : 1);
  });
}

export function prismaSchema(layout: Layout): string | undefined {
  return layout.sources.find((path) => splitPath(path)[1] === "schema.prisma");
}

/** Hands out the migrations of one plan, so that no two get the same version. */
export class Migrations {
  private readonly versions = new Map<string, string>();

  constructor(
    private readonly layout: Layout,
    private readonly now: Date,
  ) {}

  next(entity: Name, chosen: Series | undefined, isStored: boolean): PlannedFile[] {
    if (!chosen) return this.continued([this.start()], [], entity, isStored);
    // A project may have one series for each SQL dialect. They end with the same migration, and each needs the new one.
    const dialectOf = (series: Series): string =>
      lastOf(series).folder.replace(/\b(mysql|mariadb|postgres(ql)?|pg|sqlite3?|mssql|oracle)\b/i, "");
    const perDialect = this.layout.series.filter(
      (series) => dialectOf(series) === dialectOf(chosen) && lastOf(series).title === lastOf(chosen).title,
    );
    return perDialect.flatMap((series) => this.continued(series, chosen, entity, isStored));
  }

  /** An imaginary migration before the first, which sets the style for a project that has none. */
  private start(): MigrationFile {
    const configured = configuredFolder(this.layout, "migrations");
    const schema = prismaSchema(this.layout);
    const blank = { path: "", separator: "_", title: "" };
    if (schema !== undefined && configured === undefined) {
      const folder = joinPath(splitPath(schema)[0], "migrations");
      return { ...blank, folder, version: "20000101000000", ending: "/migration.sql" };
    }
    const keeper = /\/\.(git)?keep$/;
    const empty = [...this.layout.paths.values()].find((path) => /migrations\/\.(git)?keep$/.test(path));
    return {
      ...blank,
      folder: configured ?? empty?.replace(keeper, "") ?? DEFAULT_FOLDER,
      version: "000",
      ending: ".sql",
    };
  }

  /** The next migration in `series`, with a title in the style of those in `style`. */
  private continued(series: Series, style: Series, entity: Name, isStored: boolean): PlannedFile[] {
    const last = lastOf(series);
    const { folder, separator } = last;
    const version = nextVersion(this.versions.get(folder) ?? last.version, this.now);
    this.versions.set(folder, version);

    const titles = style.map(({ title }) => wordsOf(title).join(" "));
    const creation = new RegExp(`^(create|add) (table )?(${entity}|${plural(entity)})( table)?$`);
    const exists = isStored || titles.some((title) => creation.test(title));
    const verb = exists ? "update" : titles.some((title) => title.startsWith("create ")) ? "create" : "add";
    const noun = titles.filter((title) => title.endsWith(" table")).length * 2 > titles.length ? " table" : "";
    const casing = commonest(style.map(({ title }) => casingOf(title))) ?? (separator === "-" ? "kebab" : "snake");
    const title = separator === "" ? "" : separator + spell(`${verb} ${plural(entity)}${noun}`, casing);

    const parts = series.filter((file) => file.folder === folder && file.version === last.version);
    const isUndo = (ending: string): boolean => /\b(down|undo|rollback)\b/.test(ending);
    const endings = unique(parts.map(({ ending }) => ending)).toSorted((a, b) => Number(isUndo(a)) - Number(isUndo(b)));
    const change = `${exists ? "changes" : "creates"} the ${spell(plural(entity), "snake")} table`;
    return endings.map((ending) => ({
      path: joinPath(folder, version + title + ending),
      task: isUndo(ending) ? `Reverse the migration that ${change}` : `Write the migration that ${change}`,
      model: parts.find((file) => file.ending === ending)?.path || undefined,
      isDefault: last.path === "" && folder === DEFAULT_FOLDER,
    }));
  }
}
