// npm run bench [-- <part>], where the part is one of:
//   landing [rows...] | collisions | gate-start | commands | ledger
//   proof <checkout> [--commits 50]
//   replay <checkout> [--commits 50] [--seconds 60] [--lanes 2,8] [--alone]
import { availableParallelism, loadavg } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { benchCollisions } from "./collisions.ts";
import { benchCommands } from "./commands.ts";
import { benchGateStart } from "./gate-start.ts";
import { benchLanding } from "./landing.ts";
import { benchLedger } from "./ledger.ts";
import { benchProof } from "./proof.ts";
import { benchReplay } from "./replay/replay.ts";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    commits: { type: "string", default: "50" },
    seconds: { type: "string", default: "60" },
    lanes: { type: "string", default: "2,8" },
    alone: { type: "boolean", default: false },
  },
});
const [part, ...rest] = positionals;
const checkout = resolve(process.env.INIT_CWD ?? ".", rest[0] ?? ".");
const commits = Number(values.commits);

console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}\n`);
if (!part || part === "landing") await benchLanding(rest.map(Number));
if (!part || part === "collisions") console.log(["", ...(await benchCollisions())].join("\n"));
if (!part || part === "gate-start") console.log(["", ...(await benchGateStart())].join("\n"));
if (!part || part === "commands") console.log(["", ...(await benchCommands())].join("\n"));
if (!part || part === "ledger") console.log(["", ...(await benchLedger())].join("\n"));
if (part === "proof") console.log((await benchProof(checkout, commits)).join("\n"));
if (part === "replay") {
  const lanes = values.lanes.split(",").filter(Boolean).map(Number);
  await benchReplay(checkout, { commits, seconds: Number(values.seconds), lanes, compare: !values.alone });
}
