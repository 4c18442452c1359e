// Stands in for the daemon in tests that stop or kill it: runs one step, and prints its result.
import { sweepStrays } from "../../../lanes/process/strays.ts";
import { supervise } from "../../../lanes/process/supervise.ts";

const { spec, state, sandbox } = JSON.parse(process.argv[2]);
if (state) await sweepStrays(state);
const run = sandbox ? (await (await import("../../../lanes/sandbox/sandbox.ts")).openSandbox(sandbox)).run : supervise;
console.log(JSON.stringify(await run(spec)));
