import { spawnSync } from "node:child_process";

const [program, ...args] =
  process.platform === "darwin"
    ? ["/usr/bin/sandbox-exec", "-p", "(version 1)(allow default)", "true"]
    : ["bwrap", "--ro-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "true"];
const trial = spawnSync(program, args, { encoding: "utf8" });

/** For `test.skipIf(!hasSandbox)`. CI may leave nothing out, so there a missing sandbox is an error. */
export const hasSandbox = trial.status === 0;

if (!hasSandbox) {
  const reason = `${program} does not work here (${trial.error?.message ?? trial.stderr.trim()})`;
  if (process.env.CI === "true") throw new Error(`${reason}, and CI must run the sandbox tests.`);
  process.stderr.write(`Skipping the tests that need the sandbox: ${reason}.\n`);
}
