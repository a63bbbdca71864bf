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
