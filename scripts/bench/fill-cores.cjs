// A check that keeps every core busy: node fill-cores.cjs MS. It takes longer when something else wants the cores.
const { fork } = require("node:child_process");
const os = require("node:os");

const [ms, role] = process.argv.slice(2);
if (role === undefined) for (let core = 1; core < os.availableParallelism(); core++) fork(__filename, [ms, "child"]);
for (let used = process.cpuUsage(); used.user + used.system < ms * 1000; used = process.cpuUsage());
