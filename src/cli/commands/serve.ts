import { EXIT_CODES } from "../../model/errors/errors.js";
import { defineCommand } from "../command.js";
import { countOption, listOption, valueOption } from "../options.js";
import { printable } from "../render/text.js";

export const serveCommand = defineCommand({
  name: "serve",
  describe: "Show the worktrees in a browser, and serve the REST API",
  options: {
    port: countOption("--port", "The port to listen on (default: the last one, or a free one)"),
    host: valueOption("The address to listen on (default: 127.0.0.1)"),
    "allow-host": listOption("Another host name by which clients may reach the server; repeatable"),
  },
  check({ port = 0, host }) {
    if (port > 65_535) return "--port takes a number up to 65535.";
    // Node would take an empty address to mean every interface.
    return host?.trim() !== "" || "--host is empty.";
  },
  async run({ port, host, allowHost }, { folder, terminal, signal }) {
    const { serve } = await import("../../server/serve.js");
    const onListening = (address: { url: string; token: string }): void => {
      const { url, token } = address;
      const lines = [`Page   ${url}/#token=${encodeURIComponent(token)}`, `API    ${url}/api`, `Token  ${token}`];
      terminal.announce(address, [...lines, "", "Ctrl-C stops the server, and pauses its builds."].join("\n"));
    };
    const log = (message: string): void => void process.stderr.write(`mfc: ${printable(message)}\n`);
    await serve({ folder, host, port, allowedHosts: allowHost, onListening, log, signal });
    return EXIT_CODES.INTERRUPTED;
  },
});
