import { spawnSync } from "node:child_process";
import { hasSandbox } from "../sandbox/available.ts";

const asRoot = process.getuid() === 0 ? ["--runas", "0", "--netns-only"] : [];
const noPorts = ["-t", "none", "-u", "none", "-T", "none", "-U", "none"];
const args = ["--quiet", "--foreground", "--config-net", ...noPorts, ...asRoot, "--", "true"];
const trial = spawnSync("pasta", args, { stdio: "ignore", timeout: 20_000 });

/** For `test.skipIf(!hasPrivateLoopback)`. Even CI may lack one, because it needs access to /dev/net/tun. */
export const hasPrivateLoopback = hasSandbox && trial.status === 0;

if (!hasPrivateLoopback) process.stderr.write("Skipping the tests that need pasta, which does not work here.\n");
