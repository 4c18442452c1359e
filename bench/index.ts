// npm run bench [-- landing [rows...] | gate-start | commands | ledger | proof <checkout> [commits]]
import { availableParallelism, loadavg } from "node:os";
import { resolve } from "node:path";
import { benchCommands } from "./commands.ts";
import { benchGateStart } from "./gate-start.ts";
import { benchLanding } from "./landing.ts";
import { benchLedger } from "./ledger.ts";
import { benchProof } from "./proof.ts";

const [part, ...rows] = process.argv.slice(2);
console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}\n`);
if (!part || part === "landing") await benchLanding(rows.map(Number));
if (!part || part === "gate-start") console.log(["", ...(await benchGateStart())].join("\n"));
if (!part || part === "commands") console.log(["", ...(await benchCommands())].join("\n"));
if (!part || part === "ledger") console.log(["", ...(await benchLedger())].join("\n"));
if (part === "proof") console.log((await benchProof(resolve(rows[0] ?? "."), Number(rows[1] ?? 50))).join("\n"));
