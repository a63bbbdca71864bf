import type { LayerConfig } from "../../model/config.js";
import { layerFinder } from "../../plan/order/layers.js";
import { groupBy } from "./choose.js";
import { isIgnorable } from "./roles.js";

/** One file of a migration: `folder/` + `version` + `separator` + `title` + `ending`. */
export interface MigrationFile {
  path: string;
  folder: string;
  version: string;
  separator: string;
  title: string;
  /** Such as `.sql`, `.up.sql` or `/migration.sql`. */
  ending: string;
}

/** The migrations of one database, oldest first. */
export type Series = MigrationFile[];

const FOLDER = /(^|\/)([\w-]*migrations?|migrate|drizzle|alembic\/versions|db\/changelog)\//i;
const VERSION = String.raw`[\da-f]{12}(?=_)|\d{4}[_-]\d\d[_-]\d\d(?:[_T-]?\d{6})?|V\d+(?:[._]\d+)*|(?:Version|m)?\d+(?:_\d{6}(?=_))?`;
const NAME = new RegExp(
  String.raw`^(?:(.*)/)?(${VERSION})(?:([_-]+|\.(?=[^./]+\.))([^./]+))?((?:/[a-z]+)?(?:\.[a-z]+)*\.(?:sql|[cm]?[jt]s|py|rb|go|php|exs|java|kt|cs|rs|xml|ya?ml))$`,
);

export function findSeries(paths: string[], config: LayerConfig): Series[] {
  const layerOf = layerFinder({ migrations: config.migrations });
  const holds = (path: string): boolean =>
    config.migrations === undefined ? FOLDER.test(path) && !isIgnorable(path) : layerOf(path) === "migrations";
  const files = paths.filter(holds).flatMap((path) => {
    const [, folder = "", version, separator = "", title = "", ending = ""] = NAME.exec(path) ?? [];
    return version === undefined ? [] : { path, folder, version, separator, title, ending };
  });
  const order = new Intl.Collator("en", { numeric: true });
  const inOrder = files.toSorted((a, b) => order.compare(a.folder, b.folder) || order.compare(a.version, b.version));
  // Folders for releases, such as `1.4/`, continue one series.
  return [...groupBy(inOrder, ({ folder }) => folder.replace(/\/v?[\d.]+$/, "")).values()];
}
