// npm run bench [-- landing [rows...] | commands | ledger]
import { availableParallelism, loadavg } from "node:os";
import { benchLanding } from "./landing.ts";

const [part, ...rows] = process.argv.slice(2);
console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}\n`);
if (!part || part === "landing") await benchLanding(rows.map(Number));
