// Places on this machine that package managers can install from. Each gives `publish`, and the variables that name it.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { Sandbox } from "../../scripts/lib/sandbox.mjs";
import { scratchFolder } from "../support/repo.js";
import { afterTest } from "../support/suite.js";

function archive(format, prefix, files) {
  const { root } = Sandbox.create(scratchFolder(), files);
  return execFileSync("git", ["archive", `--format=${format}`, `--prefix=${prefix}`, "HEAD"], { cwd: root });
}

async function serve(type) {
  const files = new Map();
  const server = http.createServer((request, response) => {
    const body = files.get(request.url);
    response.writeHead(body ? 200 : 404, { "content-type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close().closeAllConnections());
  return { files, url: `http://127.0.0.1:${server.address().port}` };
}

export async function npmRegistry() {
  const { files, url } = await serve("application/json");
  const published = {};
  return {
    env: {
      npm_config_registry: url,
      npm_config_audit: "false",
      npm_config_update_notifier: "false",
      npm_config_fetch_retries: "0",
      npm_config_prefer_online: "true",
      YARN_NPM_REGISTRY_SERVER: url,
      YARN_UNSAFE_HTTP_WHITELIST: "127.0.0.1",
      YARN_ENABLE_TELEMETRY: "0",
    },
    files: { ".yarnrc": `registry "${url}"\ncache-folder "${scratchFolder()}"\ndisable-self-update-check true\n` },
    publish(name, version) {
      const manifest = { name, version, scripts: { install: 'touch "$BOX/script-ran"' } };
      const tarball = archive("tgz", "package/", { "package.json": JSON.stringify(manifest) });
      const file = `/${name}/-/${name}-${version}.tgz`;
      const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
      const versions = {
        ...published[name]?.versions,
        [version]: { ...manifest, dist: { tarball: url + file, integrity } },
      };
      const time = { ...published[name]?.time, [version]: "2020-01-01T00:00:00Z" };
      published[name] = { name, "dist-tags": { latest: version }, versions, time };
      files.set(file, tarball).set(`/${name}`, JSON.stringify(published[name]));
    },
  };
}

export async function pythonIndex() {
  const { files, url } = await serve("text/html");
  return {
    env: {
      UV_DEFAULT_INDEX: `${url}/simple`,
      UV_PYTHON_DOWNLOADS: "never",
      UV_NO_CACHE: "1",
      POETRY_VIRTUALENVS_CREATE: "false",
    },
    url: `${url}/simple`,
    publish(name, version) {
      const wheel = archive("zip", `${name}-${version}.dist-info/`, {
        METADATA: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
        WHEEL: "Wheel-Version: 1.0\nTag: py3-none-any\n",
      });
      const [file, page] = [`${name}-${version}-py3-none-any.whl`, `/simple/${name}/`];
      const link = `<a href="/${file}#sha256=${createHash("sha256").update(wheel).digest("hex")}">${file}</a>`;
      files.set(`/${file}`, wheel).set(page, (files.get(page) ?? "") + link);
    },
  };
}

export function crateFolder() {
  const folder = new Sandbox(scratchFolder());
  return {
    files: {
      ".cargo/config.toml": `[source.crates-io]\nreplace-with = "here"\n[source.here]\ndirectory = "${folder.root}"\n`,
    },
    publish: (name, version) =>
      folder.write({
        [`${name}-${version}/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "${version}"\n`,
        [`${name}-${version}/src/lib.rs`]: "",
        [`${name}-${version}/.cargo-checksum.json`]: JSON.stringify({ files: {}, package: "0".repeat(64) }),
      }),
  };
}

export function goProxy() {
  const folder = scratchFolder();
  return {
    env: { GOPROXY: `file://${folder}`, GOSUMDB: "off", GOFLAGS: "-modcacherw", GOTOOLCHAIN: "local" },
    publish(name, version) {
      const [module, place] = [`example.com/${name}`, path.join(folder, "example.com", name, "@v")];
      const files = { "go.mod": `module ${module}\n`, "a.go": `package ${name}\n` };
      fs.mkdirSync(place, { recursive: true });
      fs.appendFileSync(`${place}/list`, `v${version}\n`);
      fs.writeFileSync(`${place}/v${version}.info`, JSON.stringify({ Version: `v${version}` }));
      fs.writeFileSync(`${place}/v${version}.mod`, files["go.mod"]);
      fs.writeFileSync(`${place}/v${version}.zip`, archive("zip", `${module}@v${version}/`, files));
    },
  };
}
