// esbuild plugins that shorten the program's start.
import { inProject } from "../lib/project.mjs";

/** In CommonJS, esbuild copies all of a module's properties for each default import: a tenth of a bare start. */
export const requireOnce = {
  name: "require-once",
  setup(builder) {
    const namespace = "require-once";
    builder.onResolve({ filter: /^node:(fs|path|os|vm)$/ }, ({ path, kind, importer }) =>
      kind === "import-statement" && !importer.includes("node_modules") ? { path, namespace } : undefined,
    );
    builder.onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: `export default require("${path}");` }));
  },
};

/** yargs needs these two functions only to lay out help, and loading them starts Unicode's text segmentation. */
export const lazyLayout = {
  name: "lazy-layout",
  setup(builder) {
    const namespace = "lazy-layout";
    builder.onResolve({ filter: /^(cliui|string-width)$/ }, async ({ path, kind, importer, resolveDir }) => {
      if (!importer.includes("node_modules/yargs/")) return undefined;
      return { path: (await builder.resolve(path, { kind, resolveDir })).path, namespace };
    });
    builder.onLoad({ filter: /./, namespace }, ({ path }) => ({
      contents: `export default (...args) => require(${JSON.stringify(path)}).default(...args);`,
      resolveDir: inProject("."),
    }));
  },
};
